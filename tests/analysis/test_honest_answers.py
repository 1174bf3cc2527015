"""Tables on which a report could claim too much, each with the right answer."""

import numpy as np
import pytest
from sklearn.datasets import load_wine

from ssfcm.io.groups import likely_replicates
from ssfcm.utils.errors import InputError
from tests.analysis.cohort import Analysis, as_table, blobs, cohort, read_csv, ssfcm

pytestmark = pytest.mark.slow

WINE, CULTIVARS = load_wine(return_X_y=True)
PATIENTS = np.arange(120) // 4


def replicated_noise(ids, **columns):
    """Thirty patients with four samples each, and labels that have nothing to do with them."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 40))[PATIENTS] + 0.4 * rng.normal(size=(120, 40))
    return as_table(X, ids, label=np.array(["a", "b"])[PATIENTS % 2], **columns)


@pytest.mark.parametrize(
    ("ids", "options", "is_guessed"),
    [
        ([f"P{patient}" for patient in PATIENTS], {}, False),
        (None, {"group_column": "Donor"}, False),
        ([f"{300 + patient}_{row % 4}" for row, patient in enumerate(PATIENTS)], {"group_pattern": "^[^_]+"}, False),
        ([f"s{row}-m{patient}" for row, patient in enumerate(PATIENTS)], {"group_pattern": r"m(\d+)"}, False),
        ([f"{300 + patient}_{row % 4}" for row, patient in enumerate(PATIENTS)], {}, True),
        (None, {}, True),
    ],
)
def test_replicates_do_not_make_arbitrary_labels_help(tmp_path, ids, options, is_guessed):
    table = replicated_noise(ids, **({"donor": 100 + PATIENTS} if "group_column" in options else {}))
    found = Analysis(tmp_path, table, label_column="label", **options)
    assert found.summary["verdict"] != "helped" and found.summary["expected_accuracy"] < 0.7
    assert found.summary["comparisons"][0]["n_groups"] == 30 and found.summary["n_features"] == 40
    assert any("look like replicates" in warning for warning in found.summary["warnings"]) == is_guessed
    assert len(found["groups"]) == (0 if is_guessed else 30)


def test_the_guess_of_replicates_can_be_undone(tmp_path):
    found = Analysis(tmp_path, replicated_noise(None), label_column="label", group_column="none")
    assert found.summary["comparisons"][0]["n_groups"] == 120


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("d", [2, 6, 200])
def test_independent_rows_are_not_taken_for_replicates(seed, d):
    X, truth = blobs(90, 2, d, seed)
    assert likely_replicates([f"class{code}_{row}" for row, code in enumerate(truth)], X, 2) is None


def test_each_group_gets_one_call(tmp_path):
    X, truth = blobs(60, 2)
    X[0] = X[1]  # one of the first patient's three samples lies with the other class
    found = Analysis(tmp_path, as_table(X, [f"P{row % 20}" for row in range(60)]), clusters=2)
    first = found["groups"].iloc[0]
    assert (first.group, first.n_rows, round(first.agreement, 2)) == ("P0", 3, 0.67)
    rows = found["memberships"]
    assert (
        rows.group_cluster.groupby(truth).nunique().tolist() == [1, 1] and int(rows.cluster[0]) != rows.group_cluster[0]
    )


def test_a_pattern_that_finds_no_groups_is_refused(tmp_path):
    with pytest.raises(InputError, match="fewer than two groups"):
        Analysis(tmp_path, cohort()[0], group_pattern="^mouse")


def test_arbitrary_labels_on_wide_noise_open_the_report_and_get_no_markers(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 2000))
    found = Analysis(tmp_path, as_table(X, label=["a", "b"] * 10 + [""] * 40), label_column="label")
    assert found.answer[0].startswith("Your labels cannot be predicted")
    assert not any(claim in " ".join(found.answer) for claim in ("belong clearly", "best tell", "helped"))
    assert (
        found["markers"].empty
        and not found["memberships"].core.any()
        and "learned_pc1" not in found.result.details["maps"]
    )


def test_a_method_that_fails_on_clear_clusters_takes_the_blame(tmp_path):
    rng, truth = np.random.default_rng(0), np.arange(90) % 3
    X = 3 * rng.normal(size=(3, 6))[truth] + rng.normal(size=(90, 6))
    table, options = as_table(X, label=["a", "b", "c"] * 5 + [""] * 75), {"label_column": "label", "resamples": 0}
    first = Analysis(tmp_path, table, method="ssfc", **options).answer[0]
    assert first.startswith("This method did not learn your labels") and "without labels get 100% right" in first
    calls = Analysis(tmp_path, table, method="ssfcm", **options).answer[1]
    assert calls.startswith("Assigned: 0 of the 75") and "those of ssfcm are no calibrated probabilities" in calls


@pytest.mark.parametrize("options", [{}, {"method": "fcm"}, {"clusters": 3}, {"method": "kmeans", "clusters": 2}])
def test_noise_is_said_to_have_no_clusters(tmp_path, options):
    found = Analysis(tmp_path, as_table(np.random.default_rng(0).normal(size=(200, 6))), **options)
    assert "no clear sign of more than one cluster" in found.answer[0] and found["markers"].empty
    assert (found.summary["verdict"], found.summary["expected_accuracy"]) == ("not_tested", None)


@pytest.mark.parametrize("method", ["guided", "fcm"])
def test_real_clusters_raise_no_concern(tmp_path, method):
    assert Analysis(tmp_path, as_table(blobs(90, 3)[0]), method=method, clusters=3).summary["concerns"] == []


def test_true_labels_help_and_the_expected_accuracy_holds(tmp_path):
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 2
    X = rng.normal(size=(300, 6))
    X[:, 0] += 2.5 * truth
    X[:, 1:4] += 8 * rng.integers(2, size=(300, 1))  # a louder split that the labels do not follow
    table = as_table(X, label=np.where(np.arange(300) < 100, np.array(["a", "b"])[truth], ""))
    found = Analysis(tmp_path, table, label_column="label", clusters=2)
    low, high = found.summary["expected_accuracy_interval"]
    assert found.summary["verdict"] == "helped"
    assert low < np.mean(found["memberships"].cluster[100:] == np.array(["a", "b"])[truth[100:]]) < high < low + 0.2


def test_rescaling_alone_is_no_help(tmp_path):
    labels = np.where(np.arange(len(WINE)) % 3 == 0, CULTIVARS.astype(str), "")
    found = Analysis(tmp_path, as_table(WINE, label=labels), label_column="label", method="nca+ssfcm")
    (comparison,) = found.summary["comparisons"]
    assert (comparison["scale"], found.summary["verdict"]) == ("standardised", "no_clear_difference")
    assert comparison["without"] > 0.9


def test_random_must_links_do_not_help(tmp_path):
    pairs = [(i, j, "must") for i, j in np.random.default_rng(0).choice(len(WINE), (150, 2)) if i != j]
    found = Analysis(tmp_path, as_table(WINE), pairs, clusters=3)
    assert found.summary["verdict"] != "helped" and found["memberships"].cluster.value_counts().max() < 140


def test_pairs_that_all_share_one_row_are_one_case(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 20))
    found = Analysis(tmp_path, as_table(X), [(0, row, "cannot") for row in range(1, 61)], clusters=2)
    assert found.summary["verdict"] == "not_tested" and "no_structure" in found.summary["concerns"]


def test_one_label_for_each_class_is_not_tested_and_voids_nothing(tmp_path):
    found = Analysis(tmp_path, as_table(blobs(90, 6)[0], label=[*"abcdef", *[""] * 84]), label_column="label")
    assert (found.summary["verdict"], found.summary["concerns"]) == ("not_tested", []) and len(found["markers"]) == 6


def test_labels_too_few_to_test_do_not_vouch_for_noise(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 5))
    found = Analysis(tmp_path, as_table(X, label=[*"aabb", *[""] * 96]), label_column="label")
    assert found.summary["concerns"][0] == "no_structure" and found["markers"].empty


def test_pairs_that_are_not_met_are_listed(tmp_path):
    X, _ = blobs(60, 3)
    X[3] = X[0] + 0.01
    found = Analysis(tmp_path, as_table(X), [(0, 3, "cannot"), (1, 4, "must")], clusters=3, method="debie+kmeans")
    assert found.answer[0].startswith("1 of your 2 pairs is not met: cannot-link (r0, r3)")
    assert found["unmet_pairs"].iloc[:, :3].to_numpy().tolist() == [["r0", "r3", "cannot"]]


def test_a_tiny_gain_is_called_too_small(tmp_path):
    X, truth = blobs(600, 5)
    pairs = np.random.default_rng(0).choice(600, (2000, 2))
    pairs = [(i, j, "must" if truth[i] == truth[j] else "cannot") for i, j in pairs if i != j]
    found = Analysis(tmp_path, as_table(X), pairs, clusters=5)
    assert found.summary["verdict"] == "no_clear_difference" and "too small to matter" in " ".join(found.answer)


def test_one_cluster_that_takes_nearly_all_opens_the_report(tmp_path):
    X, _ = blobs(100, 1)
    X[:4] += 30
    found = Analysis(tmp_path, as_table(X), method="kmeans", clusters=2)
    assert any("takes nearly all the rows: 96 of 100" in sentence for sentence in found.answer[:2])


def two_sites():
    X, truth = blobs(120, 2, d=12)
    site = np.arange(120) // 60
    X[:, 4:] += 9 * site[:, None]
    return as_table(X, site=np.array(["north", "south"])[site]), truth


def test_clusters_that_follow_a_batch_open_the_report(tmp_path):
    assert Analysis(tmp_path, two_sites()[0], clusters=2).answer[0].startswith("The clusters follow the batch 'site'")


def test_a_stated_batch_is_no_cluster_in_the_fit_or_in_prediction(tmp_path):
    table, truth = two_sites()
    found = Analysis(tmp_path, table, batch_column="site")
    clusters = found["memberships"].cluster
    assert found.summary["concerns"] == [] and clusters.groupby(truth).nunique().tolist() == [1, 1]
    assert set(found["markers"].feature) == {"f0", "f1"}
    for rows, said in ((table, "Batches: north"), (table[:60].drop(columns="site"), "'site'")):
        rows.to_csv(tmp_path / "new.csv", index=False)
        assert said in ssfcm(
            "predict", found.out / "model.npz", tmp_path / "new.csv", "--out", tmp_path / "new-out.csv"
        )
        assert read_csv(tmp_path / "new-out.csv").cluster.tolist() == clusters[: len(rows)].tolist()


@pytest.mark.parametrize("method", ["guided", "fcm"])
def test_predict_refuses_another_scale_and_warns_of_foreign_rows(tmp_path, method):
    X = 2 ** (10 + blobs(90, 3)[0] / 2)
    model = Analysis(tmp_path, as_table(X), log=2, method=method, clusters=3).out / "model.npz"

    def said(rows, succeeds=True):
        as_table(rows).to_csv(tmp_path / "new.csv", index=False)
        return ssfcm("predict", model, tmp_path / "new.csv", "--out", tmp_path / "new-out.csv", succeeds=succeeds)

    assert "Warning" not in said(X) + said(X[::3])  # the second holds one cluster alone
    assert "logged already" in said(np.log2(X), succeeds=False)
    foreign = said(X * [1, 1, 1, 1, 1, 4000])
    assert "Most rows are foreign" in foreign and "another scale" not in foreign
