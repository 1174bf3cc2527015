"""The built-in data sets: where each file comes from, whom to credit, and how it becomes a table.

The workflow reads this module while it plans, so it imports nothing heavy.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
_GITHUB = "https://raw.githubusercontent.com"
_UCI_LICENCE = "CC BY 4.0 (UCI Machine Learning Repository)"
_NO_LICENCE = "None stated; published research data"


@dataclass(frozen=True)
class Source:
    """One file, known by its checksum. `pinned` is a copy at a fixed commit of a public repository."""

    file: str
    sha256: str
    origin: str | None
    pinned: str
    origin_differs: bool = False  # the origin holds other bytes, so it is credited but never tried

    def is_at(self, path: Path) -> bool:
        """Whether `path` holds exactly this file."""
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


@dataclass(frozen=True)
class Layout:
    """How a file becomes features and classes. Columns are counted from 0."""

    features: Mapping[int, str]  # column to name
    label: int  # rows where it is blank are dropped
    classes: Mapping[str, str] = field(default_factory=dict)  # label in the file to name; others keep their label
    separator: str = ","
    decimal: str = "."
    header_rows: int = 0
    sheet: str | None = None
    drop_incomplete_rows: bool = False  # those with a `?` among the features
    log2: bool = False


@dataclass(frozen=True)
class Dataset:
    """A built-in data set. One without a source ships with scikit-learn, whose loader `bundled` names."""

    title: str
    credit: str
    licence: str
    source: Source | None = None
    layout: Layout | None = None
    bundled: str | None = None


def _named(first: int, names: str) -> dict[int, str]:
    return dict(enumerate(names.split(), start=first))


def _coded(names: str) -> dict[str, str]:
    return {str(code): name for code, name in enumerate(names.split(", "), start=1)}


DATASETS: dict[str, Dataset] = {
    "iris": Dataset("Iris", "Fisher 1936", _UCI_LICENCE, bundled="load_iris"),
    "wine": Dataset("Wine", "Aeberhard and Forina", _UCI_LICENCE, bundled="load_wine"),
    "wdbc": Dataset("WDBC", "Wolberg, Mangasarian and Street 1993", _UCI_LICENCE, bundled="load_breast_cancer"),
    "ionosphere": Dataset(
        "Ionosphere",
        "Sigillito, Wing, Hutton and Baker 1989",
        _UCI_LICENCE,
        Source(
            "ionosphere.data",
            "46d52186b84e20be52918adb93e8fb9926b34795ff7504c24350ae0616a04bbd",
            f"{_UCI}/ionosphere/ionosphere.data",
            f"{_GITHUB}/liulizhi1996/CBA/8ed294e78a16bc6626f7fe68b0a468bfc48a1a0e/datasets/ionosphere.data",
        ),
        Layout({k: f"attribute_{k + 1}" for k in range(34)}, label=34, classes={"g": "good", "b": "bad"}),
    ),
    "yeast": Dataset(
        "Yeast",
        "Nakai; Horton and Nakai 1996",
        _UCI_LICENCE,
        Source(
            "yeast.data",
            "7cf61776fc04f527f93bf57a327b863893a1225d82df02d457e8950173218258",
            f"{_UCI}/yeast/yeast.data",
            f"{_GITHUB}/Weg-Ada/yeast-dataset/853e7cdced4bcaf98b143ecb1a6b62775e816748/yeast.data",
        ),
        Layout(_named(1, "mcg gvh alm mit erl pox vac nuc"), label=9, separator=r"\s+"),
    ),
    "wobc": Dataset(
        "WOBC",
        "Wolberg and Mangasarian 1990",
        _UCI_LICENCE,
        Source(
            "breast-cancer-wisconsin.data",
            "402c585309c399237740f635ef9919dc512cca12cbeb20de5e563a4593f22b64",
            f"{_UCI}/breast-cancer-wisconsin/breast-cancer-wisconsin.data",
            f"{_GITHUB}/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/breast-cancer-wisconsin.data",
        ),
        Layout(
            # Column 6, Bare Nuclei, holds every missing value.
            _named(1, "clump_thickness size_uniformity shape_uniformity marginal_adhesion epithelial_cell_size")
            | _named(7, "bland_chromatin normal_nucleoli mitoses"),
            label=10,
            classes={"2": "benign", "4": "malignant"},
        ),
    ),
    "arrhythmia": Dataset(
        "Arrhythmia",
        "Guvenir, Acar, Demiroz and Cekin 1997",
        _UCI_LICENCE,
        Source(
            "arrhythmia.data",
            "a7f0f4ca289a4c58b5ed85a9adb793189acd38425828ce3dfbb70adb45f30169",
            f"{_UCI}/arrhythmia/arrhythmia.data",
            f"{_GITHUB}/SijieGuo/classifierDependency/305b0bf8857a60d3b9bcb0770a3735a68fdc2db2/arrhythmia.data",
        ),
        Layout(
            {k: f"attribute_{k + 1}" for k in range(279) if k != 13},  # attribute 14 is missing in 376 of 452 rows
            label=279,
            classes={"1": "normal", **{str(code): "arrhythmia" for code in range(2, 16)}, "16": "unclassified"},
            drop_incomplete_rows=True,
        ),
    ),
    "pima": Dataset(
        "Pima",
        "Smith et al. 1988; National Institute of Diabetes and Digestive and Kidney Diseases",
        "None stated; no longer offered by UCI",
        Source(
            "pima-indians-diabetes.data",
            "06f5b7c2cd7bca686fda4f92eab5f61e7ff6426a9acefa2e3dda04fc54293cf5",
            None,
            f"{_GITHUB}/liulizhi1996/CBA/8ed294e78a16bc6626f7fe68b0a468bfc48a1a0e/datasets/pima-indians-diabetes.data",
        ),
        Layout(
            _named(0, "pregnancies glucose blood_pressure skin_fold insulin body_mass_index pedigree age"),
            label=8,
            classes={"0": "no diabetes", "1": "diabetes"},
        ),
    ),
    "cardiotocography": Dataset(
        "Cardiotocography",
        "Campos and Bernardes 2000, doi:10.24432/C51S4N",
        _UCI_LICENCE,
        Source(
            "CTG.xls",
            "d6aa62e82625e59f9d5b05bc8fc52af9ea67bdf2a23f1faca8511d5618fcb421",
            f"{_UCI}/00193/CTG.xls",
            f"{_GITHUB}/cyniphile/ctg/0d5e9715bfe661f08dca7353545a4eeeffafbacf/data/CTG.xls",
        ),
        Layout(
            _named(10, "LB AC FM UC DL DS DP ASTV MSTV ALTV MLTV")
            | _named(21, "Width Min Max Nmax Nzeros Mode Mean Median Variance Tendency"),
            label=45,
            classes=_coded("normal, suspect, pathologic"),
            header_rows=2,
            sheet="Data",
        ),
    ),
    "dermatology": Dataset(
        "Dermatology",
        "Ilter and Guvenir 1998",
        _UCI_LICENCE,
        Source(
            "dermatology.data",
            "455eba77f72cd087ce54a5a266c514c5f34e85000c8689ad09e796d68ad45742",
            f"{_UCI}/dermatology/dermatology.data",
            f"{_GITHUB}/SijieGuo/classifierDependency/437a9c67117d8eb696c24839957062c1fe7a3d20/dermatology.data",
        ),
        Layout(
            {k: f"attribute_{k + 1}" for k in range(33)},  # attribute 34, age, holds every missing value
            label=34,
            classes=_coded(
                "psoriasis, seborrhoeic dermatitis, lichen planus, pityriasis rosea, chronic dermatitis, "
                "pityriasis rubra pilaris"
            ),
        ),
    ),
    "rat_cns": Dataset(
        "Rat CNS",
        "Wen, Fuhrman, Michaels, Carr, Smith, Barker and Somogyi 1998, PNAS 95:334; copy by the GGobi authors",
        _NO_LICENCE,
        Source(
            "ratcns.csv",
            "8ce87f868abe3792fc8acd52561b5d3d761c29a99adaa95676135db8bc044dde",
            None,
            f"{_GITHUB}/ggobi/ggobi/4bab0998c26edc5e59337adb4d991b633c47e1ff/data/ratcns.csv",
        ),
        Layout(
            _named(1, "E11 E13 E15 E18 E21 P0 P7 P14 A"),
            label=10,
            classes=_coded("class 1, class 2, class 3, class 4"),
            header_rows=1,
        ),
    ),
    "sporulation": Dataset(
        "Sporulation",
        "Chu, DeRisi, Eisen, Mulholland, Botstein, Brown and Herskowitz 1998, Science 282:699",
        _NO_LICENCE,
        Source(
            "spospread.txt",
            "e96c10355058e29c3603d96bc1d7b4fdecc065ac3d639aeb470051b0a4ac9a2f",
            "http://cmgm.stanford.edu/pbrown/sporulation/additional/spospread.txt",
            f"{_GITHUB}/anamdgr/R_MicroarrayGeneExpressionDataClustering/"
            "cf4aaf91fa31027e5b829ff77ee7517fe980ebc0/spospread.txt",
            origin_differs=True,
        ),
        Layout(
            _named(69, "0h 0.5h 2h 5h 7h 9h 11.5h"), label=81, separator="\t", decimal=",", header_rows=1, log2=True
        ),
    ),
    "cell_cycle": Dataset(
        "Cell cycle",
        "Cho et al. 1998, Mol Cell 2:65; Yeung et al. 2001",
        _NO_LICENCE,
        Source(
            "norm_cellcycle_384_17.txt",
            "269116cafad01426b2c20bfff98b30a3d4b71d57cfb553a296895ba40bd0bdde",
            "http://faculty.washington.edu/kayee/model/",
            f"{_GITHUB}/sumrania/compgen/ef42c182212307f5e0a5b3dbb182e9842bfc321c/data/norm_cellcycle_384_17.txt",
            origin_differs=True,
        ),
        Layout(
            {k + 1: f"c{k}" for k in range(1, 18)},
            label=1,
            classes=_coded("phase 1, phase 2, phase 3, phase 4, phase 5"),
            header_rows=1,
        ),
    ),
}
