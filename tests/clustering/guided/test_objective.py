"""The one objective, the one matrix of priors, and the support that a call needs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_t
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score

from ssfcm import GuidedFCM
from ssfcm.clustering.guided.mixture import Components, fit_mixture
from ssfcm.clustering.guided.space import Space
from ssfcm.knowledge.markers import marker_evidence, on_probabilities
from ssfcm.utils.errors import InputError
from ssfcm.utils.geometry import groups_around, one_hot
from tests.clustering.guided.tables import first_labels

WINE, CULTIVARS = load_wine(return_X_y=True)


def fit(X, y=None, n_clusters="auto", **side):
    return GuidedFCM(n_clusters, random_state=1).fit(X, y, **side)


@given(st.integers(0, 10_000), st.integers(1, 6), st.integers(1, 4))
def test_each_iteration_lowers_the_objective(seed, n_axes, n_clusters):
    rng = np.random.default_rng(seed)
    points = rng.standard_t(3, (80, n_axes)) + 3 * rng.normal(size=(3, n_axes))[np.arange(80) % 3]
    space = Space(np.eye(n_axes), points / points.std(), rng.random() * 0.1 * np.eye(n_axes))
    start = one_hot(np.where(np.arange(80) < 12, np.arange(80) % n_clusters, -1), n_clusters)
    log_prior = rng.normal(size=(80, n_clusters + 1)) * rng.integers(2)
    log_prior[:12] = np.where(np.pad(start[:12], ((0, 0), (0, 1))), 0, -np.inf)
    objectives = fit_mixture(space, log_prior, start, max_iter=30, tol=0).objectives
    assert (np.diff(objectives) <= 1e-7).all() and objectives[-1] < objectives[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("side", [{"y": first_labels(CULTIVARS, 4)}, {"must_link": [[0, 9], [70, 99]]}, {}])
def test_the_estimator_reports_that_objective(side):
    fits = [GuidedFCM(3, max_iter=steps, tol=0, random_state=0).fit(WINE, **side) for steps in (1, 2, 3, 6)]
    assert (np.diff([each.objective_ for each in fits]) < 0).all()


def test_a_component_is_a_student_t_distribution():
    rng = np.random.default_rng(0)
    metric, centre, points = rng.normal(size=(3, 3)), rng.normal(size=(1, 3)), rng.normal(size=(9, 3))
    component = Components(metric, centre @ metric, np.array([1.7]), 0.0)
    literal = multivariate_t(centre[0], 1.7 * np.linalg.inv(metric @ metric.T), df=7).logpdf(points)
    assert np.ptp(component.as_network(np.eye(3))(points)[:, 0] - literal) < 1e-9  # they differ by a constant


def test_a_label_is_a_one_among_zeros():
    y = first_labels(CULTIVARS, 6)
    prior = np.where(y[:, None] < 0, 1, one_hot(y, 3))
    np.testing.assert_allclose(fit(WINE, prior=prior).memberships_, fit(WINE, y).memberships_)
    named = fit(WINE, prior=pd.DataFrame(prior, columns=["c", "a", "b"]))
    assert np.mean(named.labels_ == np.array(["c", "a", "b"])[CULTIVARS]) > 0.93


def test_a_parent_keeps_its_rows_among_its_children():
    prior = np.ones((len(WINE), 3))
    prior[170:] = [1, 1, 0]  # against the measurements
    assert np.isin(fit(WINE, first_labels(CULTIVARS, 6), prior=prior).labels_[170:], [0, 1]).all()


@pytest.mark.parametrize("n_clusters", [None, "auto"])
def test_a_row_of_no_class_is_called_none(n_clusters):
    prior = np.ones((len(WINE), 3))
    prior[[20, 100]] = 0
    model = fit(WINE, first_labels(CULTIVARS, 6), n_clusters, prior=prior)
    assert not (model.assigned_ & (model.labels_ < 3))[[20, 100]].any()
    assert model.assigned_.mean() > 0.6


def test_a_row_of_no_class_may_be_in_a_pair():
    prior = np.ones((len(WINE), 3))
    prior[20] = 0
    model = fit(WINE, first_labels(CULTIVARS, 6), prior=prior, must_link=[[20, 21]])
    assert np.mean(model.labels_ == CULTIVARS) > 0.9


def test_a_zero_in_a_graded_prior_is_no_evidence_for_its_class():
    prior = np.array([[0.6, 0.4, 0], [0, 0.6, 0.4], [0.4, 0, 0.6]])[CULTIVARS]
    assert np.mean(fit(WINE, prior=prior).labels_ == CULTIVARS) > 0.9


def test_a_label_that_the_prior_repeats_is_still_held_out():
    y = first_labels(CULTIVARS, 6)
    repeated = np.where(y[:, None] < 0, 1, 5 * one_hot(y, 3))
    np.testing.assert_allclose(fit(WINE, y, prior=repeated).memberships_, fit(WINE, y).memberships_)


def test_a_prior_that_no_cluster_bears_out_leaves_the_tables_own_clusters():
    X, truth = make_blobs(150, 5, centers=3, random_state=0)
    model = fit(X.repeat(2, axis=0), prior=np.tile([1e-3, 2e-3], (300, 1)), groups=np.arange(300) // 2)
    assert model.labels_.min() == 2 and adjusted_rand_score(truth.repeat(2), model.labels_) == 1


def test_rows_of_no_class_reveal_one_that_has_no_gap_around_it():
    X, truth = make_blobs(600, centers=[[0, 0], [10, 0], [12.5, 0]], random_state=0)
    prior = np.ones((600, 2))
    prior[np.flatnonzero(truth == 2)[:6]] = 0
    model = fit(X, first_labels(np.where(truth < 2, truth, -1), 4), prior=prior)
    assert (model.assigned_ & (model.labels_ == 1))[truth == 2].mean() < 0.1


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (np.ones((5, 3)), "shape"),
        (-np.ones((178, 3)), "not negative"),
        (one_hot(first_labels(CULTIVARS, 6), 3), "all ones"),
        (np.ones((178, 2)), "not the classes of y"),
    ],
)
def test_a_bad_prior_is_refused(prior, message):
    with pytest.raises(InputError, match=message):
        fit(WINE, first_labels(CULTIVARS, 6), prior=prior)


def marked_cells(n_kinds):
    """Three markers for each of five kinds, of which the first few are in the table."""
    truth, signs = np.arange(400) % n_kinds, np.eye(5).repeat(3, axis=1)
    return np.random.default_rng(0).normal(size=(400, 15)) + 5 * signs[truth], truth, signs


def test_markers_name_their_classes_but_no_absent_and_no_unknown_one():
    X, truth, signs = marked_cells(4)
    model = fit(X, prior=marker_evidence(on_probabilities(X, np.arange(15)), signs[[0, 1, 2, 4]]))
    assert (model.assigned_ & (model.labels_ == truth))[truth < 3].mean() > 0.95
    assert model.memberships_[:, 3].max() == 0 and (model.labels_[truth == 3] == 4).all()


def test_the_data_overrule_a_wrong_sign():
    X, truth, signs = marked_cells(3)
    signs[0, [3, 14]], signs[1, 4] = 1, -1
    np.testing.assert_array_equal(
        fit(X, prior=marker_evidence(on_probabilities(X, np.arange(15)), signs[:3])).labels_, truth
    )


def test_a_class_without_labels_that_touches_a_labelled_one_is_mostly_not_called():
    X, truth = make_blobs(900, centers=[[0, 0], [10, 0], [13, 0]], random_state=0)
    model = fit(X, first_labels(np.where(truth < 2, truth, -1), 25), None)
    assert model.assigned_[truth == 2].mean() < 0.25 and model.assigned_[truth < 2].mean() > 0.7


def test_labels_for_two_phases_of_a_cycle_hide_no_other():
    truth, rng = np.arange(400) % 5, np.random.default_rng(0)
    X = np.cos(np.linspace(0, 4 * np.pi, 16) - 2 * np.pi * truth[:, None] / 5) + rng.normal(0, 0.5, (400, 16))
    labelled = fit(X, first_labels(np.where(np.isin(truth, [1, 3]), truth, -1), 8))
    assert adjusted_rand_score(truth, labelled.labels_) > adjusted_rand_score(truth, fit(X).labels_) - 0.02


def test_a_class_that_is_rare_among_the_labels_is_called():
    X, truth = make_blobs([600, 600, 150], 8, cluster_std=2.5, shuffle=False, random_state=2)
    y = first_labels(truth, 500)
    y[1204:] = -1
    model = fit(X, y)
    assert (model.assigned_ & (model.labels_ == 2))[1204:].mean() > 0.7


@given(st.integers(0, 10_000), st.integers(5, 60))
def test_anchors_are_means_of_five_rows_that_no_other_anchor_has(seed, n_rows):
    rng = np.random.default_rng(seed)
    groups = groups_around(rng.normal(size=(n_rows, 3)).round(), rng.permutation(n_rows), 8)
    assert groups.shape[1] == 5 and len(np.unique(groups)) == groups.size
