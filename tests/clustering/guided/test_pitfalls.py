"""Tables on which a clusterer is easily wrong, or sure of itself without cause."""

import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from ssfcm import GuidedFCM
from ssfcm.model_selection.sampling import must_links
from ssfcm.utils.side_information import ContradictionWarning
from tests.clustering.guided.tables import first_labels

IRIS, SPECIES = load_iris(return_X_y=True)
WDBC, DIAGNOSES = load_breast_cancer(return_X_y=True)


def fit(X, y=None, n_clusters="auto", **side):
    return GuidedFCM(n_clusters, random_state=1).fit(X, y, **side)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def overlapping(rng):
    """Two classes of unequal size that no gap divides, in skewed features."""
    truth = (rng.random(600) < 0.35).astype(int)
    return np.exp(0.4 * (rng.normal(size=(600, 8)) + np.outer(truth, [1.1, 0.6, 0.5, 0.3, 0, 0, 0, 0]))), truth


def test_a_random_binary_column_makes_no_clusters(rng):
    model = fit(np.column_stack([IRIS, rng.integers(2, size=150)]), first_labels(SPECIES, 5))
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.feature_weights_.argmin() == 4


@pytest.mark.parametrize("kind", ["coins", "answers", "counts", "scaled rows"])
def test_ties_and_circles_are_no_clusters(rng, kind):
    X = {
        "coins": rng.random((250, 12)) < 0.5,
        "answers": rng.integers(5, size=(250, 5)),
        "counts": rng.poisson(0.3, size=(250, 30)),
        "scaled rows": zscore(rng.normal(size=(400, 3)), axis=1),
    }[kind]
    assert len(fit(X).classes_) == 1


def test_a_column_that_only_the_labelled_rows_have_is_left_out(rng):
    X, truth = overlapping(rng)
    y = np.where(rng.random(600) < 0.2, truth, -1)
    follow_up = np.where(y >= 0, truth + rng.normal(0, 0.5, 600), np.nan)
    with pytest.warns(UserWarning, match="unlabelled rows mostly lack them: x8"):
        model = fit(np.column_stack([X, follow_up]), y)
    assert np.mean(model.labels_ == truth) > np.mean(fit(X, y).labels_ == truth) - 0.02
    assert model.feature_weights_[-1] == 0


@pytest.mark.parametrize("patterns", [[[5, 6, 8], [8, 6, 5], [5, 8, 5]], [[5, 6, 7, 8], [8, 7, 6, 5], [5, 8, 8, 5]]])
def test_short_scaled_profiles_keep_their_patterns_despite_a_gap(rng, patterns):
    truth = np.arange(36) % 3
    X = np.array(patterns)[truth] + rng.normal(0, 0.15, (36, len(patterns[0])))
    if X.shape[1] == 4:
        X[3, 1] = np.nan
    assert adjusted_rand_score(truth, fit(zscore(X, axis=1, nan_policy="omit")).labels_) == 1


@pytest.mark.parametrize("n_clusters", ["auto", 2])
def test_a_repeated_row_or_another_order_changes_nothing(rng, n_clusters):
    labels, order = fit(WDBC, None, n_clusters).labels_, rng.permutation(len(WDBC))
    assert adjusted_rand_score(labels[order], fit(WDBC[order], None, n_clusters).labels_) == 1
    for row in order[:3]:
        assert adjusted_rand_score(labels, fit(np.vstack([WDBC, WDBC[row]]), None, n_clusters).labels_[:-1]) > 0.97


def test_a_row_in_the_wrong_unit_is_flagged_and_takes_no_cluster():
    X = IRIS.copy()
    X[70] *= 100
    model = fit(X, None, 3)
    assert np.flatnonzero(model.outliers_).tolist() == [70]
    assert adjusted_rand_score(SPECIES, model.labels_) > 0.85


@pytest.mark.parametrize("n_zeros", [400, 1000])
def test_rows_of_zeros_are_one_cluster_and_spoil_no_other(n_zeros):
    X, truth = make_blobs(150, 6, centers=3, random_state=0)
    model = fit(np.vstack([X, np.zeros((n_zeros, 6))]))
    assert adjusted_rand_score(np.append(truth, [3] * n_zeros), model.labels_) == 1
    assert model.outliers_.sum() <= 2


def test_flat_genes_are_less_typical_than_those_with_a_pattern(rng):
    times = np.linspace(0, 1, 8)
    patterns = np.repeat([2 * times, -2 * times, 2 * np.sin(np.pi * times), 0 * times], [40, 40, 40, 120], axis=0)
    model = fit(zscore(patterns + rng.normal(0, 0.05, patterns.shape), axis=1), None, 3)
    assert adjusted_rand_score(np.arange(120) // 40, model.labels_[:120]) == 1
    assert roc_auc_score(np.arange(240) < 120, model.typicality_) > 0.95


@pytest.mark.parametrize("n_clusters", [None, "auto"])
def test_a_large_class_with_two_labels_keeps_its_rows(rng, n_clusters):
    y = np.full(len(WDBC), -1)
    for code, count in enumerate([100, 2]):
        y[rng.choice(np.flatnonzero(code == DIAGNOSES), count, replace=False)] = code
    model = fit(WDBC, y, n_clusters)
    assert np.mean(model.labels_ == DIAGNOSES) > 0.85  # giving all its rows away would leave 0.38


def test_a_few_labelled_groups_survive_beside_a_huge_new_one(rng):
    X, truth = make_blobs([40, 40, 2000], centers=[[4, 0, 0], [0, 4, 0], [0, 0, 0]], shuffle=False, random_state=0)
    model = fit(X, np.where((truth < 2) & (rng.random(len(X)) < 0.7), truth, -1))
    assert len(model.classes_) == 3
    assert np.mean(model.predict(X[:80]) == truth[:80]) > 0.8


def test_true_must_links_alone_do_no_harm(rng):
    X, truth = overlapping(rng)
    linked = fit(X, None, 2, must_link=must_links(truth, 0.6, rng)).labels_
    assert np.bincount(linked).min() > 60
    assert adjusted_rand_score(truth, linked) >= adjusted_rand_score(truth, fit(X, None, 2).labels_)


def test_random_must_links_are_doubted_and_collapse_nothing(rng):
    X, truth = load_wine(return_X_y=True)
    with pytest.warns(ContradictionWarning, match="little better than they would random ones"):
        model = fit(X, None, 3, must_link=rng.integers(len(X), size=(60, 2)))
    assert adjusted_rand_score(truth, model.labels_) > 0.85


def test_arbitrary_labels_on_noise_give_unsure_memberships(rng):
    y = np.where(np.arange(60) < 20, np.arange(60) % 2, -1)
    tops = [fit(rng.normal(size=(60, 2000)), y, None).memberships_[20:].max(axis=1).mean() for _ in range(3)]
    assert np.mean(tops) < 0.65


def test_must_links_in_a_wide_table_do_not_sort_samples_by_noisiness(rng):
    truth = np.arange(200) % 4
    noise = rng.normal(size=(200, 400)) * rng.choice([0.5, 2], (200, 1))
    X = 0.4 * rng.normal(size=(4, 400))[truth] + noise
    assert adjusted_rand_score(truth, fit(X, None, 4, must_link=must_links(truth, 0.3, rng)).labels_) > 0.8
