"""Rows that are assigned, and rows that are none of these."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from ssfcm import GuidedFCM
from ssfcm.model_selection.calls import FdrCurve
from ssfcm.utils.errors import InputError
from tests.clustering.guided.tables import first_labels


def fit(X, y=None, n_clusters="auto", **parameters):
    return GuidedFCM(n_clusters, random_state=1, **parameters).fit(X, y)


@pytest.fixture(scope="module")
def overlapping():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 6000)
    X = rng.normal(size=(6000, 6)) + 2.2 * np.eye(6)[truth]
    y = first_labels(truth[:3000], 60)
    return X, truth, y, fit(X[:3000], y)


@pytest.mark.parametrize("error_rate", [0.02, 0.05, 0.1])
def test_new_rows_are_wrong_no_more_often_than_was_asked(overlapping, error_rate):
    X, truth, _, model = overlapping
    assigned = model.set_params(error_rate=error_rate).predict_assigned(X[3000:])
    model.set_params(error_rate=0.05)
    assert np.mean((model.predict(X[3000:]) != truth[3000:])[assigned]) < error_rate + 0.015
    assert assigned.mean() > 0.2 + 4 * error_rate


def test_a_call_depends_on_its_own_row_alone(overlapping):
    X, _, y, model = overlapping
    together = model.predict_assigned(X[:3000])
    np.testing.assert_array_equal(model.assigned_, together | (y >= 0))
    assert [model.predict_assigned(X[[row]])[0] for row in range(400, 420)] == together[400:420].tolist()
    assert model.doubts_[model.assigned_ & (y < 0)].mean() <= 0.05


def test_clear_rows_are_assigned_but_no_blend_and_no_far_row():
    X, truth = make_blobs(600, centers=[[0, 0], [12, 0]], random_state=0)
    model = fit(X, first_labels(truth, 30))
    assert model.assigned_.mean() > 0.95
    assert model.predict_assigned([[0, 0], [6, 0], [-12, 0], [12, 9]]).tolist() == [True, False, False, False]


def test_background_is_unassigned_and_a_hidden_class_is_found_among_many():
    rng = np.random.default_rng(0)
    centres, truth = 3 * rng.normal(size=(20, 10)), np.arange(2000) % 20
    X = np.vstack([centres[truth] + 0.6 * rng.normal(size=(2000, 10)), 3 * rng.normal(size=(1000, 10))])
    model = fit(X, np.append(first_labels(np.where(truth == 7, -1, truth), 20), [-1] * 1000))
    assert model.assigned_[2000:].mean() < 0.03
    assert model.assigned_[:2000][truth == 7].mean() > 0.8
    assert adjusted_rand_score(truth, model.labels_[:2000]) > 0.99


def test_a_class_may_lie_in_two_places():
    X, place = make_blobs(800, centers=[[0, 0], [6, 0], [6, 6], [0, 6]], random_state=0)
    model = fit(X, first_labels(place % 2, 40), None)
    assert np.mean(model.labels_ == place % 2) > 0.98


@pytest.mark.parametrize("shape", [(150, 8), (60, 1000)])
def test_arbitrary_labels_on_noise_assign_next_to_nothing(shape):
    y = np.where(np.arange(shape[0]) < 20, np.arange(shape[0]) % 2, -1)
    models = [fit(np.random.default_rng(seed).normal(size=shape), y) for seed in range(5)]
    assert np.mean([model.assigned_[20:] for model in models]) <= 0.01


def test_the_threshold_keeps_the_mean_within_the_rate():
    curve = FdrCurve.of(np.array([0, 0, 0.0305, 0.1505, 0.18]))
    assert curve.threshold(0.05) == pytest.approx(0.179)  # with the last row, the mean would be 0.072
    assert curve.threshold(0.01) == pytest.approx(0.030)
    assert FdrCurve.of(np.zeros(1000)).threshold(0.05) == pytest.approx(0.2)


def test_an_impossible_error_rate_is_refused():
    with pytest.raises(InputError, match="error_rate must be a number from 0 to 0.5, but is 5"):
        fit(np.eye(3), error_rate=5)
