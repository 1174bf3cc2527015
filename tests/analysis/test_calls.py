"""Which rows are assigned, and what is promised of them."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.analysis.cohort import Analysis, as_table, blobs, named, read_csv, ssfcm

pytestmark = pytest.mark.slow

ROWS = np.arange(600)
LETTERS = np.array(list("abcdefghijkl"))


def predicted(found, table, *options):
    """What `predict` prints, and its table."""
    new, out = found.out.parent / "new.csv", found.out.parent / "new-out.csv"
    table.to_csv(new, index=False)
    return ssfcm("predict", found.out / "model.npz", new, "--out", out, *options), read_csv(out)


@pytest.fixture(scope="module")
def overlapping(tmp_path_factory):
    X, truth = blobs(600, 3, gap=2.5)
    table = as_table(X, label=named(truth, ROWS < 120))
    return Analysis(tmp_path_factory.mktemp("overlapping"), table, label_column="label", resamples=5), LETTERS[truth]


def test_calls_keep_to_the_error_rate_and_the_answer_counts_them(overlapping):
    found, truth = overlapping
    rows = found["memberships"]
    assigned = rows.call != "unassigned"
    assert rows.call[assigned].equals(rows.cluster[assigned]) and assigned[:120].all() and 0.5 < assigned.mean() < 0.95
    error, expected = (rows.call != truth)[assigned & (ROWS >= 120)].mean(), found.summary["expected_error_assigned"]
    assert expected <= 0.05 and abs(error - expected) < 0.04
    assert (
        found.summary["n_assigned"] == assigned.sum() == sum(each["n_assigned"] for each in found.summary["clusters"])
    )
    assert f"Assigned: {assigned.sum() - 120} of the 480 unlabelled rows" in " ".join(found.answer)
    assert rows.core.any() and not rows.core[~assigned].any()
    assert not found.summary["labels_are_easier"] and found.summary["expected_accuracy"] > 0.8
    assert found.result.details["count_reason"].startswith("No group of the 480 unlabelled rows stood apart")


def test_each_class_has_its_held_out_precision_and_recall(overlapping):
    found, _ = overlapping
    classes, counts = found["classes"], found["confusion"][list("abc")].to_numpy()
    assert list(classes) == ["class", "n_labels", "precision", "recall", "n_assigned"]
    assert classes.n_labels.tolist() == counts.sum(axis=1).tolist() == [40, 40, 40]
    np.testing.assert_allclose(classes.recall, np.diag(counts) / 40)
    np.testing.assert_allclose(classes.precision, np.diag(counts) / counts.sum(axis=0))
    assert np.trace(counts) / 120 == found.summary["comparisons"][0]["with"] < 1
    assert classes.n_assigned.tolist() == found["memberships"].call.value_counts()[list("abc")].tolist()


def test_markers_rest_on_assigned_rows(overlapping):
    found, _ = overlapping
    values, calls = read_csv(found.out.parent / "table.csv").f0, found["memberships"].call
    (marker,) = found["markers"].query("cluster == 'a' and feature == 'f0'").itertuples()
    assert marker.mean_in_cluster == pytest.approx(values[calls == "a"].mean())


def test_predict_repeats_the_calls_and_takes_another_rate(overlapping):
    found, _ = overlapping
    table = read_csv(found.out.parent / "table.csv")[120:]
    same, strict = (predicted(found, table, *options)[1].call for options in ([], ["--error-rate", 0.005]))
    assert same.tolist() == found["memberships"].call[120:].tolist()
    assert (strict == "unassigned").sum() > (same == "unassigned").sum() + 50
    assert ((strict == same) | (strict == "unassigned")).all()


@pytest.mark.parametrize("method", ["ssfcm", "lmnn+kmeans"])
def test_other_clusterers_leave_outliers_unassigned_and_take_their_error_from_held_out_rows(tmp_path, method):
    X, truth = blobs(300, 3, d=3, gap=4 if method == "ssfcm" else 2.5)
    X[-1] = 12
    table = as_table(X, label=named(truth, ROWS[:300] < 120))
    found = Analysis(tmp_path, table, label_column="label", method=method, error_rate=0.2)
    rows = found["memberships"][120:]
    error = (rows.nearest_class != LETTERS[truth[120:]])[rows.call != "unassigned"].mean()
    assert rows.call.iloc[-1] == "unassigned" and (rows.call != "unassigned").mean() > 0.5
    assert found.summary["expected_error_assigned"] == pytest.approx(error, abs=0.06)
    assert predicted(found, table[120:])[1].call.tolist() == rows.call.tolist()


def test_crisp_memberships_promise_no_error_rate(tmp_path):
    found = Analysis(tmp_path, as_table(blobs(90, 3)[0]), method="kmeans", clusters=3)
    assert found.summary["expected_error_assigned"] is None and "it is unknown" in " ".join(found.answer)
    assert not found["memberships"].core.any()  # without refits, nothing is known of stability
    assert [each["n_core"] for each in found.summary["clusters"]] == [None] * 3


@pytest.mark.parametrize("method", ["guided", "lmnn+kmeans"])
def test_easy_labels_are_noticed_and_no_accuracy_is_promised(tmp_path, method):
    X, truth = blobs(450, 3, d=3, gap=2)
    margin = X[ROWS[:450], truth] - np.where(np.eye(3)[truth], -9, X).max(axis=1)
    table = as_table(X, label=named(truth, margin > np.quantile(margin, 0.85)))
    found = Analysis(tmp_path, table, label_column="label", clusters=3, method=method)
    assert found.summary["labels_are_easier"] and "easier than the rest" in found.answer[0]
    assert found.summary["expected_accuracy"] is found.summary["expected_accuracy_interval"] is None
    assert "easier than the rest" in found.result.predict(table).answer[0]


def test_nobody_is_assigned_to_void_clusters(tmp_path):
    table = as_table(np.random.default_rng(0).normal(size=(100, 5)))
    found = Analysis(tmp_path, table, method="kmeans", clusters=2)
    said, again = predicted(found, table)
    assert set(found["memberships"].call) == set(again.call) == {"unassigned"} and "no better than noise" in said
    assert (found.summary["n_assigned"], found.summary["expected_error_assigned"]) == (0, None)


@pytest.mark.parametrize("method", ["guided", "fcm"])
def test_slices_of_a_continuum_keep_their_markers(tmp_path, method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 12))
    X[:, :4] += 1.5 * rng.normal(size=(300, 1))
    markers = Analysis(tmp_path, as_table(X), clusters=2, method=method, error_rate=0.001)["markers"]
    assert markers.groupby("cluster").feature.agg(set).tolist() == [{"f0", "f1", "f2", "f3"}] * 2


def test_a_class_without_labels_is_a_new_cluster_and_background_is_unassigned(tmp_path):
    X, truth = blobs(500, 10, d=12)
    X[-50:] = np.random.default_rng(1).uniform(-4, 10, (50, 12))
    table = as_table(X, label=named(truth, (ROWS[:500] < 150) & (truth < 9)))
    calls = Analysis(tmp_path, table, label_column="label", folds=0)["memberships"].call
    assert calls[9:450:10].str.startswith("new_").mean() > 0.8 and (calls[-50:] == "unassigned").mean() > 0.9


def test_a_new_cluster_without_an_assigned_row_is_named_apart(overlapping):
    result = overlapping[0].result
    clusters = result.details["clusters"]
    new = [{**clusters[0], "name": f"new_{n}", "is_class": False, "n_assigned": n} for n in (0, 9)]
    said = " ".join(replace(result, details=result.details | {"clusters": [*clusters, *new]}).answer)
    assert "classes: new_9." in said and "too doubtful to assign any row to: new_0." in said


def test_the_verdict_is_about_the_labels_and_the_cost_of_new_clusters_is_said_apart(tmp_path):
    X, truth = blobs(240, 2)
    X[(ROWS[:240] % 4 == 0) & (ROWS[:240] >= 36), 2] += 12  # a half of class a that has a single label, in row 36
    found = Analysis(tmp_path, as_table(X, label=named(truth, ROWS[:240] < 40)), label_column="label", clusters=3)
    n_lost = found["confusion"].elsewhere.sum()
    assert n_lost >= 1 and found.summary["comparisons"][0]["with"] > 1 - n_lost / 40
    assert found.summary["verdict"] != "worse" and f"took {n_lost} of the 40 held-out" in " ".join(found.answer)


def test_a_doubtful_label_shows_the_memberships_that_raised_the_doubt(tmp_path):
    X, truth = blobs(60, 2, d=300, gap=0)
    X[:, :30] += 2 * truth[:, None]
    labels = named(truth, ROWS[:60] < 30)
    labels[0] = "b"
    found = Analysis(tmp_path, as_table(X, label=labels), label_column="label", folds=0)["doubtful_labels"]
    assert (found.id[0], found.other_cluster[0]) == ("r0", "a") and (found.other_membership > 0.5).all()


def test_a_class_that_is_rare_among_the_labels_and_common_in_the_table_is_called(tmp_path):
    X, truth = blobs(600, 2)
    labels = np.where((truth == 0) & (ROWS < 200), "kidney", np.where(np.isin(ROWS, [1, 3, 5]), "liver", ""))
    found = Analysis(tmp_path, as_table(X, label=labels), label_column="label", folds=0, clusters=2)
    calls = found["memberships"].call
    assert (calls[truth == 1] == "liver").mean() > 0.8 and not (calls[truth == 0] == "liver").any()


def test_a_batch_that_is_a_class_is_said_first_and_erases_nothing(tmp_path):
    X, truth = blobs(120, 2)
    table = as_table(X, label=named(truth, ROWS[:120] < 24), plate=LETTERS[truth + 5])
    found = Analysis(tmp_path, table, label_column="label", batch_column="plate")
    assert found.answer[0].startswith("Batch and class cannot be told apart") and found.summary["concerns"] == [
        "batch_is_class"
    ]
    assert found["memberships"].cluster.tolist() == LETTERS[truth].tolist()


def test_tiny_batches_without_an_effect_cost_nothing(tmp_path):
    X, truth = blobs(300, 3, gap=5)
    table = as_table(X, label=named(truth, ROWS[:300] < 30), run=np.random.default_rng(1).permutation(300) // 3)
    found = Analysis(tmp_path, table, label_column="label", batch_column="run", folds=0)
    assert adjusted_rand_score(truth, found["memberships"].cluster) > 0.98


def test_predict_calls_no_row_of_a_batch_that_is_shifted_as_far_as_a_class(tmp_path):
    X, truth = blobs(180, 3, d=20)
    site = ROWS[:180] // 90
    X[:, 5:] += 0.5 * site[:, None]
    table = as_table(X, label=named(truth, ROWS[:180] % 5 == 0), site=LETTERS[site + 5])
    found = Analysis(tmp_path, table, label_column="label", batch_column="site", folds=0)
    other_tissue = blobs(60, 1, d=20, seed=1)[0][:, ::-1]
    said, rows = predicted(found, as_table(other_tissue, site="x"))
    assert "batch x" in said and (rows.call == "unassigned").all()
    assert "Warning" not in predicted(found, as_table(blobs(60, 3, d=20, seed=1)[0] + 0.3, site="x"))[0]


def test_one_column_in_other_units_changes_nothing(tmp_path):
    X, truth = blobs(60, 2, d=300, gap=0)
    X[:, :30] += 2 * truth[:, None]
    platelets = np.random.default_rng(1).normal(250_000, 60_000, 60).round()
    table = as_table(X, platelets=platelets, label=named(truth, ROWS[:60] < 10))
    found = Analysis(tmp_path, table, label_column="label", folds=0)
    assert found["memberships"].cluster.tolist() == LETTERS[truth].tolist()
