"""What GuidedFCM finds in data whose answer is known."""

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score, log_loss

from ssfcm import GuidedFCM
from ssfcm.model_selection.sampling import cannot_links, must_links, with_wrong_pairs
from ssfcm.utils.errors import InputError
from tests.clustering.guided import tables
from tests.clustering.guided.tables import first_labels


def fit(X, y=None, n_clusters=None, **pairs):
    return GuidedFCM(n_clusters, random_state=1).fit(X, y, **pairs)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize("per_class", [1, 5, 30])
def test_auto_invents_no_cluster(rng, load, per_class):
    X, truth = load(return_X_y=True)
    order = rng.permutation(len(X))  # the wines are listed by year, so the first few are no fair sample
    X, truth = X[order], truth[order]
    assert fit(X, first_labels(truth, per_class), "auto").classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("hidden", range(3))
def test_auto_finds_the_class_that_nobody_labelled(hidden):
    X, truth = load_wine(return_X_y=True)
    model = fit(X, first_labels(np.where(truth == hidden, -1, truth), 12), "auto")
    assert len(model.classes_) == 3
    assert np.mean((model.labels_ == model.classes_[-1]) == (truth == hidden)) > 0.93
    evidence = model.selection_
    assert set(evidence) == {
        "n_clusters",
        "criterion",
        "xie_beni",
        "fuzzy_silhouette",
        "partition_entropy",
        "stability",
    }
    assert len({len(column) for column in evidence.values()}) == 1
    assert evidence["n_clusters"][evidence["criterion"].argmin()] == 3


@pytest.mark.parametrize("shape", [(300, 2), (40, 1000)])
def test_auto_finds_one_cluster_in_noise(rng, shape):
    assert len(fit(rng.normal(size=shape)).classes_) == 1


def test_auto_counts_the_groups_of_a_short_wide_table():
    X, truth = make_blobs(45, 1000, centers=3, center_box=(-1, 1), random_state=0)
    model = fit(X)
    assert adjusted_rand_score(truth, model.labels_) == 1
    assert model.selection_["stability"][2] > 0.9 > model.selection_["stability"][3:].min()


def test_auto_does_not_copy_a_class_whose_centre_is_noisy(rng):
    truth = rng.choice(2, 2000)
    X = rng.normal(size=(2000, 100)) + rng.normal(size=(2, 100))[truth]
    assert len(fit(X, first_labels(truth, 20), "auto").classes_) == 2


def test_labels_choose_between_two_groupings(rng):
    X, truth = tables.two_groupings(rng)
    assert adjusted_rand_score(truth, fit(X, n_clusters=2).labels_) < 0.1
    assert adjusted_rand_score(truth, fit(X, first_labels(truth, 10)).labels_) > 0.8


@pytest.mark.parametrize("wrong", [0, 0.1])
def test_pairs_choose_between_two_groupings(rng, wrong):
    X, truth = tables.two_groupings(rng)
    must = must_links(truth, 0.3, rng)
    must, cannot = with_wrong_pairs(must, cannot_links(truth, must, rng), wrong, rng)
    model = fit(X, None, 2, must_link=must, cannot_link=cannot)
    assert adjusted_rand_score(truth, model.predict(X)) > 0.8
    assert model.feature_weights_.argmax() == 0


def test_idle_features_get_little_weight(rng):
    X, truth = tables.noise_features(rng)
    model = fit(X, first_labels(truth, 20))
    assert model.feature_weights_[:4].min() > 4 * model.feature_weights_[4:].max()
    assert np.mean(model.labels_ == truth) > 0.9


def test_a_feature_that_marks_a_few_rows_gets_little_weight(rng):
    X, truth = tables.moons(rng)
    rare = np.isin(np.arange(len(X)), np.flatnonzero(truth == 1)[:6])
    model = fit(np.column_stack([X, rare]), truth)
    assert model.feature_weights_[-1] < 0.05


def test_curved_classes_are_told_apart(rng):
    X, truth = tables.moons(rng)
    model = fit(X, first_labels(truth, 100))
    assert np.mean(model.predict(X) == truth) > 0.97


def test_the_classes_within_a_group_stay_apart(rng):
    X, truth = tables.nested(rng)
    labels = fit(X, first_labels(truth, 10)).labels_
    assert min(np.mean(labels[truth == code] == code) for code in range(6)) > 0.9


def test_memberships_come_close_to_the_true_probabilities(rng):
    truth = rng.choice(2, 3000)
    X = rng.normal(size=(3000, 10))
    X[:, 0] += 2 * truth - 1
    best = log_loss(truth, 1 / (1 + np.exp(-2 * X[:, 0])))
    assert log_loss(truth, fit(X, first_labels(truth, 75)).predict_proba(X)) < best + 0.04


def test_a_far_row_is_an_outlier_even_in_an_idle_feature(rng):
    X, truth = tables.noise_features(rng)
    model = fit(X, first_labels(truth, 20))
    assert not model.outliers_.any()
    assert model.predict_outliers(X[:3] + 20 * np.eye(104)[[0, 50, 103]]).all()


def test_wrong_labels_are_listed_worst_first():
    X, truth = make_blobs(300, centers=[[0, 0], [8, 0]], random_state=0)
    X[:2], truth[:2] = [[8, 0], [5.5, 0]], 1
    y = first_labels(truth, 40)
    assert len(fit(X, y).doubtful_labels_) == 0
    y[:2] = 0
    assert fit(X, y).doubtful_labels_.tolist() == [0, 1]


def test_suggestions_begin_with_the_cluster_that_has_no_label():
    X, truth = load_wine(return_X_y=True)
    model = fit(X, first_labels(np.where(truth == 2, -1, truth), 10), 3)
    rows = model.suggest_labels(X, 8)
    assert truth[rows[0]] == 2
    np.testing.assert_array_equal(model.suggest_labels(X, 3), rows[:3])
    with pytest.raises(InputError, match="178 were fitted"):
        model.suggest_labels(X[:50], 3)


def test_groups_in_a_tenth_of_the_features_are_found_without_labels(rng):
    truth = rng.integers(6, size=600)
    X = rng.normal(size=(600, 500)) + np.pad(rng.normal(size=(6, 50)), ((0, 0), (0, 450)))[truth]
    assert adjusted_rand_score(truth, fit(X, n_clusters=6).labels_) > 0.95


def test_a_factor_that_moves_all_features_does_not_hide_the_classes(rng):
    X, truth = tables.shared_factor(rng)
    assert np.mean(fit(X, first_labels(truth, 30)).predict(X) == truth) > 0.9


def test_new_rows_of_a_wide_table_are_not_all_outliers(rng):
    truth = np.arange(80) % 2
    X = np.maximum(rng.normal(size=(80, 2000)) + np.outer(truth, np.arange(2000) < 50), 1)  # floored, as arrays are
    model = fit(X[:30], truth[:30])
    assert model.predict_outliers(X[30:]).mean() < 0.1
    assert model.predict_outliers(X[30:] + 1.5).all()


@pytest.mark.parametrize(("width", "n_classes"), [(80, 3), (120, 3), (200, 3), (400, 3), (150, 1), (500, 1)])
def test_neither_fitted_nor_new_rows_of_plain_blobs_are_outliers(rng, width, n_classes):
    truth = np.arange(400) % n_classes
    X = rng.normal(size=(n_classes, width))[truth] + rng.normal(size=(400, width))
    model = fit(X[:200], first_labels(truth[:200], 5) if n_classes > 1 else None, "auto")
    assert model.outliers_.mean() <= 0.03 and model.predict_outliers(X[200:]).mean() <= 0.04
    assert 0.3 < np.median(model.typicality_) < 0.8


@pytest.mark.parametrize(("n_labelled", "per_class"), [(1, 2), (1, 5), (1, 12), (2, 2), (2, 3)])
def test_a_handful_of_labels_hides_no_plain_cluster(rng, n_labelled, per_class):
    truth = np.arange(90) % 3
    X = 2 * rng.normal(size=(3, 30))[truth] + rng.normal(size=(90, 30))
    model = fit(X, first_labels(np.where(truth < n_labelled, truth, -1), per_class), "auto")
    assert adjusted_rand_score(truth, model.labels_) == 1


@pytest.mark.parametrize(("n_kinds", "n_labelled", "n_rows"), [(5, 2, 300), (6, 2, 600), (12, 4, 1200)])
def test_many_plain_clusters_without_labels_are_neither_merged_nor_missed(n_kinds, n_labelled, n_rows):
    X, truth = make_blobs(n_rows, 12, centers=n_kinds, random_state=n_kinds)
    model = fit(X, first_labels(np.where(truth < n_labelled, truth, -1), 5), "auto")
    assert adjusted_rand_score(truth, model.labels_) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_a_large_class_with_no_more_labels_than_the_small_ones_is_not_sliced(seed):
    truth = np.repeat(np.arange(15), [400, 250] + [40] * 13)
    X = 6 * np.eye(15)[truth] + np.random.default_rng(seed).normal(size=(len(truth), 15))
    assert len(fit(X, first_labels(truth, 20), "auto").classes_) == 15
