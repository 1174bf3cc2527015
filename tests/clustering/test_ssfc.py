from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.metrics import adjusted_rand_score

from ssfcm import ClusterMetricFCM
from ssfcm.clustering import cluster_metrics
from ssfcm.clustering.pair_classes import classes_of_paired_rows
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import ContradictionWarning, check_side_information
from tests.clustering import literal

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def paired():
    X, truth, _ = literal.blobs(spread=2)
    must, cannot = literal.disjoint_pairs(truth)
    return X * [1, 10, 0.1, 3, 1], truth, np.where(np.isin(np.arange(len(X)), must), truth, -1), must, cannot


def of_class(pairs, truth, j):
    return [(p, q) for p, q in pairs if j in (truth[p], truth[q])]


@pytest.mark.parametrize("solver", ["exact", "annealing"])
def test_metrics_minimise_equation_11(paired, solver):
    X, truth, y, must, cannot = paired
    model = ClusterMetricFCM(solver=solver, label_pairs=False, random_state=0).fit(X, y, must, cannot)
    for j, weights in enumerate(model.feature_weights_):
        ours, theirs = of_class(must, truth, j), of_class(cannot, truth, j)

        def g(a, ours=ours, theirs=theirs):
            return literal.cluster_objective(a, X, ours, theirs, model.ridge)

        optimum = minimize(lambda root: g(root**2 / X.var(axis=0)), np.full(5, 0.1)).fun
        euclidean = min(g(np.full(5, size)) for size in np.logspace(-6, 0, 200))
        assert g(weights) == pytest.approx(model.metric_objectives_[j])
        assert g(weights) + np.log(sum(np.sqrt(weights @ (X[p] - X[q]) ** 2) for p, q in theirs)) == pytest.approx(0.5)
        assert optimum - 1e-5 <= g(weights) <= (optimum + 1e-5 if solver == "exact" else euclidean)


def test_annealing_follows_equations_12_and_13():
    rng = np.random.default_rng(0)
    scatter, cannot_sq = rng.random(4), rng.random((6, 4))

    def energy(a):
        return scatter @ a - np.log(np.sqrt(cannot_sq @ a).sum())

    draws = np.random.RandomState(1)
    state = best = np.ones(4) / (2 * scatter.sum())
    for first in range(0, 1000, 100):
        steps, uniforms = draws.standard_normal((100, 4)), np.exp(-draws.standard_exponential(100))
        for epoch, step, uniform in zip(range(first, first + 100), steps, uniforms, strict=True):
            trial = state * np.exp(0.1 * step)
            trial /= 2 * scatter @ trial
            if uniform < np.exp(-(energy(trial) - energy(state)) / (1000 / np.log(epoch + 5))):
                state = trial
            best = min(best, state, key=energy)
    assert_allclose(cluster_metrics.anneal(scatter, cannot_sq, np.random.RandomState(1))[0], best)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_clustering_matches_equation_14(paired):
    X, _, y, must, cannot = paired
    model = ClusterMetricFCM(init=X[:3] + 1, max_iter=4, tol=0).fit(X, y, must, cannot)
    centres, memberships, objective = literal.fcm(X, X[:3] + 1, 1.5, 4, model.feature_weights_)
    assert_allclose(model.cluster_centers_, centres)
    assert_allclose(model.memberships_, memberships, atol=1e-12)
    assert model.objective_ == pytest.approx(objective)


def test_labels_imply_each_of_their_pairs_once(paired):
    X, _, y, must, cannot = paired
    every = np.array(list(combinations(np.flatnonzero(y >= 0), 2)))
    same = y[every[:, 0]] == y[every[:, 1]]
    listed = ClusterMetricFCM(label_pairs=False).fit(X, y, every[same], every[~same])
    for model in (ClusterMetricFCM().fit(X, y), ClusterMetricFCM().fit(X, y, must, cannot)):
        assert_allclose(model.metric_objectives_, listed.metric_objectives_, atol=1e-6)


def test_a_sample_of_the_cannot_links_gives_nearly_the_same_metric(monkeypatch):
    X, truth, _ = literal.blobs(n=300)
    whole = ClusterMetricFCM().fit(X, truth)
    monkeypatch.setattr(cluster_metrics, "_MOST_VALUES", 20_000)
    sampled = ClusterMetricFCM(random_state=0).fit(X, truth)
    assert 0 < np.abs(sampled.metric_objectives_ - whole.metric_objectives_).max() < 0.03


def test_pairs_alone_recover_the_classes(paired):
    X, truth, y, must, cannot = paired
    alone = ClusterMetricFCM(3, random_state=0).fit(X, must_link=must, cannot_link=cannot)
    told = ClusterMetricFCM(label_pairs=False).fit(X, y, must, cannot)
    assert_allclose(np.sort(alone.metric_objectives_), np.sort(told.metric_objectives_))
    assert adjusted_rand_score(alone.labels_, told.labels_) == 1


@given(seed=st.integers(0, 999))
def test_groups_stay_whole_and_two_clusters_break_no_cannot_link(seed):
    rng = np.random.RandomState(seed)
    truth, pairs = rng.randint(2, size=30), rng.randint(30, size=(25, 2))
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    side = check_side_information(30, None, pairs[same], pairs[~same])
    codes = classes_of_paired_rows(rng.normal(size=(30, 2)), side, 2, rng)  # the rows say nothing of the classes
    assert_array_equal(codes[pairs[:, 0]] == codes[pairs[:, 1]], same)


def test_must_links_carry_a_label_to_unlabelled_rows(paired):
    X, _, y, must, cannot = paired
    half = np.where(np.isin(np.arange(len(X)), must[:, 1]), -1, y)
    fits = [ClusterMetricFCM(label_pairs=False).fit(X, labels, must, cannot) for labels in (y, half)]
    assert_array_equal(fits[0].feature_weights_, fits[1].feature_weights_)


def test_a_class_without_a_must_link_takes_the_mean_metric(paired):
    X, truth, y, must, cannot = paired
    model = ClusterMetricFCM(label_pairs=False).fit(X, y, must[truth[must[:, 0]] != 1], cannot)
    assert np.isnan(model.metric_objectives_).tolist() == [False, True, False]
    assert_allclose(model.feature_weights_[1], model.feature_weights_[[0, 2]].mean(axis=0))
    with pytest.warns(UserWarning, match="keeps the Euclidean metric"):
        assert np.ptp(model.fit(X, y).feature_weights_) == 0


def test_without_cannot_links_the_classes_give_them(paired):
    X, _, y, must, _ = paired
    apart = [(p, q) for p, q in combinations(np.flatnonzero(y >= 0), 2) if y[p] != y[q]]
    fits = [ClusterMetricFCM(label_pairs=False).fit(X, y, must, cannot) for cannot in (None, apart)]
    assert_allclose(fits[0].metric_objectives_, fits[1].metric_objectives_)


@pytest.mark.parametrize(("kind", "pair"), [("must_link", [0, 1]), ("cannot_link", [0, 3])])
def test_a_contradicting_pair_is_named_and_used(paired, kind, pair):
    X, _, y, _, _ = paired
    model = ClusterMetricFCM()
    with pytest.warns(ContradictionWarning, match=rf"\({pair[0]}, {pair[1]}\)"):
        model.fit_predict(X, y, **{kind: [pair]})
    changed = model.metric_objectives_ != ClusterMetricFCM().fit(X, y).metric_objectives_
    assert changed.tolist() == [True, kind == "must_link", False]


def test_common_scale_and_shrinkage(paired):
    X, _, y, _, _ = paired
    plain, level, half, whole = (
        ClusterMetricFCM(**options).fit(X, y).feature_weights_
        for options in ({}, {"common_scale": True}, {"shrinkage": 0.5}, {"shrinkage": 1})
    )
    assert_allclose(level, plain / (plain @ X.var(axis=0))[:, None])
    assert_allclose(whole, np.outer(plain @ X.var(axis=0) / X.var(axis=0).sum(), np.ones(5)))
    assert_allclose(half, (plain + whole) / 2)


def test_exact_metrics_undo_the_units_of_each_column(paired):
    X, _, y, _, _ = paired
    rescaled = X * [1e-8, 1, 1e9, 5, 1e3]
    assert_allclose(
        ClusterMetricFCM().fit(rescaled, y).memberships_, ClusterMetricFCM().fit(X, y).memberships_, atol=1e-4
    )


@pytest.mark.parametrize("solver", ["exact", "annealing"])
def test_no_optimum_without_a_ridge_is_refused(paired, solver):
    X, truth, y, _, _ = paired
    with pytest.raises(InputError, match="features 5.*ridge"):
        ClusterMetricFCM(solver=solver, ridge=0).fit(np.column_stack([X, truth]), y)
