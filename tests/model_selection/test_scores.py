from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.metrics import brier_score_loss, normalized_mutual_info_score

from ssfcm.analysis.embedding import principal_components
from ssfcm.benchmark.geometry import pair_sums
from ssfcm.model_selection import scores
from ssfcm.model_selection.scores import brier_score, calibration_error, normalised_mutual_information

labellings = st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=2, max_size=30).map(np.transpose)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(labellings)
def test_scores_equal_scikit_learns(both):
    truth, found = both
    assert scores.accuracy(truth, found) == pytest.approx(metrics.accuracy_score(truth, found))
    assert scores.balanced_accuracy(truth, found) == pytest.approx(metrics.balanced_accuracy_score(truth, found))
    assert scores.adjusted_rand_index(truth, found) == pytest.approx(metrics.adjusted_rand_score(truth, found))
    assert scores.class_f1(truth, found, truth[0]) == pytest.approx(
        metrics.f1_score(truth == truth[0], found == truth[0])
    )


@given(labellings)
def test_f_measure_counts_pairs(both):
    same_class, same_cluster = ([a == b for a, b in combinations(labels, 2)] for labels in both)
    assert scores.f_measure(*both) == pytest.approx(metrics.f1_score(same_class, same_cluster, zero_division=1))


def test_log_loss_equals_scikit_learns():
    shares, truth = np.random.default_rng(0).dirichlet([2, 2, 2], 9), np.arange(9) % 3
    assert scores.log_loss(truth, shares) == pytest.approx(metrics.log_loss(truth, shares))


def test_pair_sums_equal_the_sums_over_ordered_pairs():
    X, classes = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 3
    squares, same = np.square(X[:, None] - X).sum(axis=2), classes[:, None] == classes
    assert pair_sums(X, classes) == pytest.approx((squares[same].sum(), squares[~same].sum()))


def test_components_past_the_rank_are_zero():
    coordinates, shares = principal_components(np.arange(5.0)[:, None] * [1, 2])
    assert list(shares) == [1, 0, 0]
    assert coordinates[:, 0].any() and not coordinates[:, 1:].any()


@pytest.mark.parametrize("seed", range(10))
def test_nmi_and_the_brier_score_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, clusters, shares = rng.integers(2, size=50), rng.integers(-1, seed, size=50), rng.random(50)
    assert normalised_mutual_information(truth, clusters) == pytest.approx(
        normalized_mutual_info_score(truth, clusters)
    )
    assert brier_score(truth, np.column_stack([1 - shares, shares])) == pytest.approx(
        2 * brier_score_loss(truth, shares)
    )


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    probabilities = np.repeat([[0.95, 0.05], [0.25, 0.75]], 4, axis=0)
    assert calibration_error(np.array([0, 0, 1, 1, 1, 1, 1, 0]), probabilities) == pytest.approx(0.45 / 2)
