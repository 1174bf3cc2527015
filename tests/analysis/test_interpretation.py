"""What was planted comes back, and what was not does not."""

import numpy as np
import pytest

from ssfcm.config.figures import FigureStyle
from ssfcm.utils.errors import InputError
from tests.analysis.cohort import Analysis, as_table, read_csv

pytestmark = pytest.mark.slow

CLASSES = np.array(["a", "b", "c"])
PLANTED = {"a": range(10), "b": range(10, 20), "c": range(20, 30)}


def names(numbers, prefix="f"):
    return [f"{prefix}{number}" for number in numbers]


def write_gmt(path, sets):
    path.write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items()))
    return path


def planted_table(seed=0):
    """Three classes with ten markers each, up in a and b and down in c. Stage and age follow them; sex does not."""
    rng = np.random.default_rng(seed)
    truth = np.arange(90) % 3
    X = rng.normal(size=(90, 300))
    for code, (columns, shift) in enumerate(zip(PLANTED.values(), (3, 3, -3), strict=True)):
        X[np.ix_(truth == code, columns)] += shift
    stage = np.where(rng.random(90) < 0.85, np.array(["I", "II", "III"])[truth], "I")
    age, weight = (50 + 10 * truth + rng.normal(0, 5, 90)).round(1), rng.normal(70, 9, 90).round(1)
    label = np.where(np.arange(90) < 30, CLASSES[truth], "")
    return as_table(X, label=label, stage=stage, sex=rng.choice(["F", "M"], 90), age=age, weight=weight)


@pytest.mark.parametrize("seed", range(3))
def test_markers_gene_sets_and_associations_of_samples(tmp_path, seed):
    rng = np.random.default_rng(seed)
    sets = {f"unplanted {k}": names(rng.choice(range(30, 300), 15, replace=False)) for k in range(30)}
    sets |= {"of a": [*names(range(8), "F"), "f100", "absent"], "of c": names(range(20, 28))}
    options = {"gene_sets": write_gmt(tmp_path / "sets.gmt", sets), "annotation_columns": ["age", "weight"]}
    found = Analysis(tmp_path, planted_table(seed), label_column="label", **options)
    markers = found["markers"]
    assert markers.groupby("cluster").feature.agg(set).to_dict() == {k: set(names(v)) for k, v in PLANTED.items()}
    np.testing.assert_allclose(markers.groupby("cluster").effect.mean(), [3, 3, -3], atol=0.4)
    assert all(own.abs().is_monotonic_decreasing for _, own in markers.groupby("cluster").effect)
    assert not [column for column in markers if column.startswith("p_")]
    enriched = found["enrichment"].query("p_adjusted < 0.05")[["cluster", "gene_set", "tested", "set_size"]]
    assert enriched.to_numpy().tolist() == [["a", "of a", "up markers", 9], ["c", "of c", "down markers", 8]]
    associated = found["associations"].set_index("annotation")
    assert (associated.strength[["stage", "age"]] > 0.6).all() and (
        associated.p_adjusted[["stage", "age"]] < 1e-3
    ).all()
    assert (associated.strength[["sex", "weight"]] < 0.3).all() and (
        associated.p_adjusted[["sex", "weight"]] > 0.01
    ).all()


def test_when_rows_are_genes_the_cores_are_tested_and_times_are_in_order(tmp_path):
    rng = np.random.default_rng(0)
    hours, truth = np.array([24, 0, 0.5, 2, 8]), np.arange(150) % 2
    X = np.where(truth[:, None], 1, -1) * np.log1p(hours) + 0.2 * rng.normal(size=(150, 5))
    table = as_table(X).set_axis(["id", "Day1", "0h", "30 min", "2h", "8h"], axis=1)
    sets = {"rising": names(range(1, 40, 2), "r"), "mixed": names(range(40), "r")}
    found = Analysis(tmp_path, table, clusters=2, resamples=5, gene_sets=write_gmt(tmp_path / "sets.gmt", sets))
    (hit,) = found["enrichment"].query("p_adjusted < 0.05").itertuples()
    assert (hit.gene_set, hit.tested, hit.cluster) == ("rising", "core", found["memberships"].cluster[1])
    found.result.write_report(found.out, FigureStyle(formats=["png"], dpi=40))
    assert list(read_csv(found.out / "figures/profiles.csv"))[3:] == ["0h", "30 min", "2h", "8h", "Day1"]


def test_gene_sets_with_other_ids_are_refused_before_the_fit(tmp_path):
    with pytest.raises(InputError, match="names none of the table's genes"):
        Analysis(tmp_path, planted_table(), gene_sets=write_gmt(tmp_path / "sets.gmt", {"set": ["TP53", "EGFR"]}))


@pytest.mark.parametrize("method", ["guided", "fcm"])
def test_stability_tells_real_clusters_from_an_arbitrary_cut(tmp_path, method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(160, 8))
    X[:40, :3] += 10
    real, cut = (Analysis(tmp_path, as_table(X), method=method, clusters=k, resamples=10).summary for k in (2, 4))
    assert all(
        cluster["stability"] > 0.95 and cluster["n_core"] > 0.9 * cluster["size"] for cluster in real["clusters"]
    )
    assert min(cluster["stability"] for cluster in cut["clusters"]) < 0.75


@pytest.mark.parametrize("method", ["guided", "ssfcm"])
def test_typicality_mixtures_and_the_nearest_class(tmp_path, method):
    table = planted_table().drop(columns=["age", "weight"])
    features = names(range(300))
    table.loc[89, features] = (table.loc[0:84:3, features].mean() + table.loc[1:85:3, features].mean()) / 2
    table.loc[87, features] *= 3
    found = Analysis(tmp_path, table, label_column="label", method=method, clusters=3, folds=0)
    rows, shares = found["memberships"], found["mixtures"].set_index("id")
    assert (
        rows.typicality.between(0, 1).all() and rows.typicality[87] <= 0.02 and rows.nearest_class.equals(rows.cluster)
    )
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_allclose(shares.loc["r89"], [0.5, 0.5, 0], atol=0.15)


def test_the_methods_paragraph_states_this_run(tmp_path):
    options = {"floor": -2, "top_features": 50, "seed": 7, "folds": 3, "method": "lmnn+ssfcm"}
    found = Analysis(tmp_path, planted_table(), label_column="label", **options)
    paragraph = (found.out / "methods.txt").read_text()
    facts = ["90 rows on 50 features", "seed 7", "below -2", "LMNN", "30 labels in 3 classes", "3-fold", np.__version__]
    assert [fact for fact in facts if fact not in paragraph] == []
    assert not any(step in paragraph for step in ("Logarithms", "Gene sets", "Stability", "batch"))
