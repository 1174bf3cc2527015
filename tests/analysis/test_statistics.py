import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from ssfcm.analysis.associations import associations
from ssfcm.analysis.columns import tidied
from ssfcm.analysis.enrichment import enrichment
from ssfcm.analysis.markers import find_markers
from ssfcm.analysis.time_course import time_course


def counts(seed):
    rng = np.random.default_rng(seed)
    clusters = np.arange(120) % 3
    return rng.poisson(0.5 + 6 * (clusters[:, None] == np.arange(30))).astype(float), clusters


@given(st.integers(0, 1000))
def test_markers_are_the_same_when_sparse_shuffled_or_in_other_units(seed):
    X, clusters = counts(seed)
    order, expected = np.random.default_rng(seed).permutation(120), find_markers(X, clusters)
    for found in (
        find_markers(sparse.csr_array(X), clusters),
        find_markers(X[order], clusters[order]),
        find_markers(1e6 + X * np.arange(1, 31), clusters),
    ):
        np.testing.assert_allclose(found[["cluster", "feature", "effect"]], expected[["cluster", "feature", "effect"]])
    own = expected.query("feature == 0").iloc[0]
    assert own.mean_in_cluster == pytest.approx(X[clusters == 0, 0].mean())
    assert own.mean_elsewhere == pytest.approx(X[clusters != 0, 0].mean())


def test_gaps_are_left_out_of_a_markers_means():
    X, clusters = counts(0)
    X[:30:3, 0] = np.nan
    assert find_markers(X, clusters).mean_in_cluster[0] == pytest.approx(np.nanmean(X[clusters == 0, 0]))


def test_a_batch_that_leans_to_one_cluster_makes_no_marker():
    rng = np.random.default_rng(0)
    clusters = np.arange(200) % 2
    batch = np.where(rng.random(200) < 0.85, clusters, 1 - clusters)
    X = rng.normal(size=(200, 20))
    X[:, 0] += 3 * clusters
    X[:, 1] += 5 * batch
    assert set(find_markers(X, clusters).feature) == {0, 1}
    assert set(find_markers(X, clusters, batch).feature) == {0}


def test_neither_one_patients_replicates_nor_a_few_known_values_make_markers():
    rng = np.random.default_rng(0)
    groups = np.maximum(np.arange(100), 19)
    X = rng.normal(size=(100, 1000))[groups] + 0.2 * rng.normal(size=(100, 1000))
    assert find_markers(X, (groups == 19).astype(int), groups=groups).empty
    X[4:], X[:4] = np.nan, rng.normal(size=(4, 1000))
    assert find_markers(X, np.arange(100) % 2).empty


def test_numbered_plates_are_categories_and_a_stray_word_leaves_ages_numbers():
    plates = np.arange(120) % 12
    annotations = {"plate": plates.astype(str).tolist(), "age": ["<1", *map(str, 200 * (plates[1:] % 2) + range(119))]}
    found = associations(annotations.items(), plates % 2, "12", categorical=["plate"]).set_index("annotation")
    assert (found.strength > 0.8).all() and found.n.to_dict() == {"plate": 120, "age": 119}


def test_enrichment_is_fishers_one_sided_test_on_the_measured_genes():
    genes = [f"g{number}" for number in range(200)]
    sets = {"hit": {*genes[10:40], "not measured"}, "miss": set(genes[100:120])}
    (row,) = enrichment({("1", "core"): set(genes[:25])}, sets, set(genes)).itertuples()
    assert row.p_value == pytest.approx(stats.fisher_exact([[15, 10], [15, 160]], alternative="greater").pvalue)
    assert row.p_adjusted == pytest.approx(2 * row.p_value)  # the set without overlap was tested too


def test_unrelated_annotations_are_seldom_associated_even_in_replicates():
    rng = np.random.default_rng(0)
    groups = np.arange(150) // 5
    annotations = {f"site {k}": rng.choice(list("abc"), 30)[groups].tolist() for k in range(60)}
    annotations |= {f"age {k}": rng.normal(size=30)[groups].astype(str).tolist() for k in range(60)}
    assert (associations(annotations.items(), groups % 2, "12", groups).p_value < 0.05).mean() < 0.1
    assert (associations(annotations.items(), groups % 2, "12").p_value < 0.05).mean() > 0.3


def test_annotations_that_say_nothing_are_left_out_and_spellings_are_merged():
    annotations = {"note": [f"n{row}" for row in range(40)], "same": ["x"] * 40, "sex": ["F", "M", "f", "m ", "NA"] * 8}
    tidy = [(name, tidied(cells)) for name, cells in annotations.items()]
    (row,) = associations(tidy, np.array([0, 1, 0, 1, 0] * 8), "12").itertuples()
    assert (row.annotation, row.n, row.strength) == ("sex", 32, pytest.approx(1, abs=0.01))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Day8", "Day0", "Day10", "Day4"], [1, 3, 0, 2]),
        (["2 h", "30min", "1d", "0h"], [3, 1, 0, 2]),
        (["t11.5 g/r ratio", "t0.5 g/r ratio", "t2 g/r ratio"], [1, 2, 0]),
        (["WT 4h", "KO 0h", "WT 0h", "KO 4h", "WT 2h", "KO 2h"], [2, 4, 0, 1, 5, 3]),
        (["15 min", "-30 min", "0 min"], [1, 2, 0]),
        (["WT-8h", "WT-2h", "WT-0h"], [2, 1, 0]),
        (["spo0", "spo30", "spo2"], []),  # these have no unit, and 30 may be minutes
        (["CD4", "CD8", "CD3"], []),
        (["S3", "S1", "S2"], []),
        (["0h", "2h", "4h", "weight"], []),
    ],
)
def test_times_are_ordered_only_where_the_names_state_them(names, expected):
    assert [point["feature"] for point in time_course(names)] == expected


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (["Day10_rep1_S1", "Day0_rep2_S2", "Day2_rep1_S3", "Day0_rep1_S4"], [1, 3, 2, 0]),
        (["2h", "0_5h", "0h", "1_5h", "1h"], [2, 1, 4, 3, 0]),
        (["WT_1_8h", "WT_1_0h", "WT_1_2h"], [1, 2, 0]),
    ],
)
def test_numbers_beside_a_time_are_no_time(names, order):
    assert [point["feature"] for point in time_course(names)] == order


def test_categories_that_are_named_by_numbers_are_tested_as_categories():
    leiden = np.arange(240) % 12
    found = associations([("leiden", leiden.astype(str))], np.isin(leiden, [0, 1, 2, 9, 10, 11]) * 1, ["a", "b"])
    assert found["strength"][0] > 0.95 and found["measure"][0] == "Cramér's V"
