"""Columns that are no measurement: set aside before the fit, whatever program wrote the table."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from ssfcm.io.non_measurements import check_missing_codes, non_measurements
from ssfcm.utils.errors import InputError
from tests.io.samples import read

RNG = np.random.default_rng(0)
N = 40
INTENSITIES = np.exp(RNG.normal(16, 1, (6, N))).round()
FRACTIONS = dict(zip("abcde", RNG.dirichlet(np.ones(5), N).T, strict=True))
CLINIC = {"age": RNG.integers(30, 90, N), "bmi": RNG.normal(27, 4, N).round(1), "crp": RNG.gamma(2, 2, N).round(1)}
COUNT, SHARE, EVENT = RNG.integers(1, 30, N), RNG.random(N) ** 4, RNG.integers(2, size=N)
NAMES = [f"P{row}x" for row in range(N)]


def read_frame(folder, frame, **options):
    return read(folder, pd.DataFrame(frame).to_csv(sep="\t", index=False), **options)


@pytest.mark.parametrize(
    ("measured", "odd", "kind"),
    [
        (FRACTIONS, {"Peptides": COUNT, "Mascot": 100 * SHARE + 20}, "lengths, counts or scores"),
        (dict(zip("abc", INTENSITIES, strict=False)), {"Length": 20 * COUNT}, "lengths, counts or scores"),
        (FRACTIONS, {"adj.P.Val": SHARE, "pvalue": SHARE / 2}, "p-values"),
        (CLINIC, {"time": 40 * COUNT, "status": EVENT}, "follow-up times"),
        (CLINIC, {"OS_MONTHS": COUNT + SHARE, "dead": EVENT}, "follow-up times"),
        (CLINIC, {"n_peptides": COUNT, "NumberPSM": 2 * COUNT, "ReferenceIntensity": 20 + SHARE}, "search engine"),
        (CLINIC, {"OS": EVENT, "OS.time": 40 * COUNT, "BCR": 1 - EVENT, "BCR.time": 30 * COUNT}, "follow-up times"),
        (FRACTIONS, {"start": 10**6 * COUNT, "end": 10**6 * COUNT + 50 * COUNT, "length": 50 * COUNT}, "positions"),
        (FRACTIONS, {"plate": EVENT + 1, "Site_No": COUNT % 3}, "codes of plates"),
        (CLINIC, {"seen": 44_000 + 20 * COUNT}, "dates"),
        (CLINIC, {"all": CLINIC["age"] + CLINIC["bmi"] + CLINIC["crp"]}, "sums or means"),
    ],
)
@pytest.mark.parametrize("transpose", [False, True])
def test_each_kind_is_set_aside_unless_it_is_asked_for(tmp_path, measured, odd, kind, transpose):
    table = read_frame(tmp_path, {"id": NAMES} | measured | odd, transpose=transpose)
    assert (table.ids if transpose else table.feature_names) == list(measured)
    assert list(table.descriptions if transpose else table.annotations) == list(odd)
    assert kind in table.notes[1] and all(name in table.notes[1] for name in odd)
    asked = read_frame(tmp_path, {"id": NAMES} | measured | odd, columns=[*measured, *odd])
    assert asked.feature_names == [*measured, *odd]


def test_follow_up_is_found_among_thousands_of_genes():
    values = np.column_stack([RNG.gamma(2, 2, (N, 1502)), 40 * COUNT, EVENT])
    names = [*(f"G{k}" for k in range(1500)), "Survivin", "OSM", "PFI.time", "PFI"]
    assert list(non_measurements(names, values)) == ["PFI.time", "PFI"]


def test_measurements_that_resemble_those_kinds_are_kept():
    alike = {
        "Survivin": 9 * SHARE,
        "osmo": 30 * COUNT,
        "birth weight": 3100 + 20 * COUNT,
        "mobile hours": COUNT,
        "platelets": 9 * COUNT,
    }
    spectrum = np.outer(RNG.normal(size=N), np.linspace(1, 1.01, 20))
    for table in (pd.DataFrame(CLINIC | alike), pd.DataFrame(FRACTIONS | {"PEP": SHARE}), pd.DataFrame(spectrum)):
        assert not non_measurements(list(map(str, table)), table.to_numpy(float))


@pytest.mark.parametrize("code", [999, -9, -1, 9999.9])
def test_a_code_for_no_answer_is_refused_until_it_is_explained(tmp_path, code):
    columns = {"id": NAMES} | CLINIC | {"age": np.where(np.arange(N) < 4, code, CLINIC["age"])}
    with pytest.raises(InputError, match=f"in age.*--missing-words={code}"):
        read_frame(tmp_path, columns)
    assert np.isnan(read_frame(tmp_path, columns, missing_words=[str(code)]).X[:4, 0]).all()
    assert (read_frame(tmp_path, columns, missing_words=["none"]).X[:4, 0] == code).all()


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer])
def test_real_measurements_are_kept(load):
    data = load()
    assert not non_measurements(list(data.feature_names), data.data)
    check_missing_codes(list(data.feature_names), data.data)


@pytest.mark.parametrize("seed", range(10))
def test_nor_do_counts_answers_or_logarithms(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(np.exp(rng.normal(2, 2, 300)), (50, 300))
    for values in (counts, counts.T, np.log2(counts + 0.5), rng.integers(1, 6, (80, 20)), rng.normal(size=(30, 12))):
        names = [f"g{column}" for column in range(values.shape[1])]
        assert not non_measurements(names, values.astype(float))
        check_missing_codes(names, values.astype(float))


def test_one_huge_row_does_not_make_a_sample_the_mean_of_its_neighbours():
    counts = np.random.default_rng(0).poisson([[1e6], *[[30]] * 15], (16, 40)).astype(float)
    names = [*(f"s{column}" for column in range(40)), "mean"]
    assert not non_measurements(names[1:], counts)
    with_mean = np.column_stack([counts, counts.mean(axis=1).round(1)])
    assert non_measurements(names, with_mean) == {"mean": "sums or means of other columns"}


A, B, C, D = INTENSITIES[:4]
MAXQUANT = {"Protein IDs": NAMES, "Peptides": COUNT}
REPORTER = "Reporter intensity corrected"


@pytest.mark.parametrize(
    ("others", "samples"),
    [
        (
            MAXQUANT | {f"{REPORTER} 1": A + C, f"{REPORTER} 2": B + D},
            {f"{REPORTER} 1 x": A, f"{REPORTER} 2 x": B, f"{REPORTER} 1 y": C, f"{REPORTER} 2 y": D},
        ),
        (
            MAXQUANT | {f"{REPORTER} 1": A + C, f"{REPORTER} 2": B + D},
            {f"{REPORTER} 1 1": A, f"{REPORTER} 2 1": B, f"{REPORTER} 1 2": C, f"{REPORTER} 2 2": D},
        ),
        (
            MAXQUANT | {"Intensity L": A + C, "Intensity H": B + D, "Intensity x": A + B, "Intensity y": C + D},
            {"Intensity L x": A, "Intensity H x": B, "Intensity L y": C, "Intensity H y": D},
        ),
        (MAXQUANT, {"Intensity x": A, "Intensity x 2": B, "Intensity x 3": C}),
        ({"Sequence": NAMES, "Leading razor protein": "Q", "PEP": SHARE}, {"Intensity x": A, "Intensity y": B}),
        ({"Genes": NAMES, "N.Sequences": COUNT, "N.Proteotypic.Sequences": COUNT}, {"x.raw": A, "y.raw": B}),
        (
            {"Protein": "sp", "Protein ID": NAMES, "Entry Name": "E", "x Spectral Count": COUNT, "x Intensity": C},
            {"x MaxLFQ Intensity": A, "y MaxLFQ Intensity": B},
        ),
        ({"gene": NAMES, "AveExpr": COUNT, "F": 9 * SHARE, "P.Value": SHARE}, {"t1": A / 1e7, "t2": B / 1e7}),
        ({"gene": NAMES, "logCPM": COUNT, "F": 9 * SHARE, "FDR": SHARE}, {"logFC.t1": A / 1e7, "logFC.t2": B / 1e7}),
    ],
    ids=["TMT", "numbered plexes", "SILAC", "no sum", "peptides", "DIA-NN 2", "FragPipe", "limma", "edgeR"],
)
def test_a_programs_table_gives_its_samples_alone(tmp_path, others, samples):
    table = read_frame(tmp_path, others | samples, transpose=True)
    assert (table.ids, table.feature_names, table.warnings) == (list(samples), NAMES, [])


@pytest.mark.parametrize("kind", ["Spectral Count", "Intensity"])
def test_samples_that_are_named_like_a_search_engines_columns_are_clean(kind):
    assert not non_measurements([f"{name} {kind}" for name in ("Reference", "a", "b")], INTENSITIES[:3].T)


def test_a_decoy_peptide_is_dropped(tmp_path):
    columns = {"Sequence": NAMES, "Leading razor protein": "Q", "Intensity x": A, "Intensity y": B}
    assert read_frame(tmp_path, columns | {"Reverse": ["+"] + [""] * (N - 1)}).ids == NAMES[1:]


def test_a_long_report_is_refused_with_the_name_of_the_matrix(tmp_path):
    with pytest.raises(InputError, match="pg_matrix"):
        read_frame(tmp_path, {"Run": "s0", "Precursor.Id": NAMES, "Precursor.Quantity": A, "RT": SHARE})


def test_cbioportals_samples(tmp_path):
    rows = "".join(f"T{k}\tT{k}-01\t{kind}\t{k}.5\n" for k, kind in enumerate(["Ductal", "[Not Available]", "Lobular"]))
    top = "#Patient\tSample Identifier\tType\tTMB\n#STRING\tSTRING\tSTRING\tNUMBER\n#1\t1\t1\t1\n"
    clinical = read(tmp_path, f"{top}PATIENT_ID\tSAMPLE_ID\tKIND\tTMB\n{rows}", "clinical.txt", label_column="KIND")
    mrna = "Hugo_Symbol\tT0-01\tT1-01\tT2-01\nA\t0.1\t0.2\t0.4\nB\t1.5\t2.5\t0.5\n"
    joined = read(tmp_path, mrna, transpose=True, sample_sheet=tmp_path / "clinical.txt", label_column="KIND")
    for table in (clinical, joined):
        assert (table.ids, table.labels.tolist()) == (["T0-01", "T1-01", "T2-01"], ["Ductal", None, "Lobular"])


def test_arff_as_its_specification_has_it(tmp_path):
    top = "@relation r\n@attribute id string\n@attribute a real % mg\n@attribute day date 'yyyy-MM-dd'\n"
    top += "@attribute c {'Crohn\\'s','5% fat',x}\n@data\n"
    rows = "p,1.5,2020-01-02,x % checked\nq\t2\t2020-01-03\t'Crohn\\'s'\n% none\nr, 3, ?, '5% fat'\n"
    table = read(tmp_path, top + rows, label_column="c")
    assert (table.ids, table.X.ravel().tolist()) == (["p", "q", "r"], [1.5, 2, 3])
    assert table.labels.tolist() == ["x", "Crohn's", "5% fat"]
    with pytest.raises(InputError, match="not valid ARFF.*line 7"):
        read(tmp_path, top + "p,1.5,2020-01-02,y\n")


def test_merged_cells_in_an_opendocument_file_hold_for_each_row(tmp_path):
    def cell(text, span=""):
        return f'<table:table-cell office:value-type="string"{span}><text:p>{text}</text:p></table:table-cell>'

    kinds = [cell("kind"), cell("A", ' table:number-rows-spanned="2"'), "<table:covered-table-cell/>", cell("B")]
    rows = zip(["id", *"pqr"], kinds, ["x", 1.5, 2.5, 0.5], strict=True)
    body = "".join(f"<table:table-row>{cell(name)}{kind}{cell(x)}</table:table-row>" for name, kind, x in rows)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="S">{body}</table:table></office:body>')
    assert read(tmp_path, content.getvalue(), "a.ods", label_column="kind").labels.tolist() == ["A", "A", "B"]


def test_whole_numbers_that_no_name_explains_beside_one_assay_are_refused(tmp_path):
    assay = {"id": NAMES} | {f"f{k}": RNG.random(N) for k in range(10)}
    with pytest.raises(InputError, match="of hits.*--annotation-columns"):
        read_frame(tmp_path, assay | {"hits": COUNT})
    for name, options in [("hits", {"columns": "f0:hits"}), ("age", {}), ("f10", {})]:
        assert read_frame(tmp_path, assay | {name: COUNT}, **options).feature_names[-1] == name
