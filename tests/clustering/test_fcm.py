import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from ssfcm import ClusterMetricFCM, FuzzyCMeans
from ssfcm.clustering import kernels
from ssfcm.clustering.base import DegenerateClustersWarning
from ssfcm.clustering.cmeans import estimate_fuzzifier, fuzzy_memberships
from ssfcm.clustering.kmeans import KMeans
from ssfcm.utils.errors import InputError
from tests.clustering import literal

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize(("m", "n", "d"), [(2, 60, 5), (1.5, 300, 8), (1.23, 4100, 3), (3, 60, 1)])
def test_matches_bezdeks_equations(m, n, d):
    X, _, _ = literal.blobs(n=n, d=d)
    start = X[:3] + 0.5
    model = FuzzyCMeans(m=m, init=start, max_iter=3, tol=0).fit(X)
    centres, memberships, objective = literal.fcm(X, start, m, 3)
    assert model.n_iter_ == 3
    assert_allclose(model.cluster_centers_, centres, atol=1e-11)
    assert_allclose(model.memberships_, memberships, atol=1e-11)
    assert model.objective_ == pytest.approx(objective, rel=1e-11)


@given(seed=st.integers(0, 999), m=st.floats(1.001, 20))
def test_compiled_powers_match_numpy(seed, m):
    sq = 10 ** np.random.default_rng(seed).uniform(-20, 20, size=(40, 4))
    weights = (sq.min(axis=1, keepdims=True) / sq) ** (1 / (m - 1))
    assert_allclose(fuzzy_memberships(sq, m), weights / weights.sum(axis=1, keepdims=True), rtol=1e-11, atol=1e-250)
    assert_allclose(kernels.kernel_distances(sq, m), -2 * np.expm1(-sq / m), rtol=1e-13)


@pytest.mark.parametrize("m", [1 + 1e-12, 1.5, 2, 50])
def test_rows_on_centres_and_beyond_all(m):
    found = fuzzy_memberships(np.array([[0, 1, 2], [0, 0, 1], [np.inf] * 3, [-1e-17, 1, 1]]), m)
    assert_allclose(found, [[1, 0, 0], [0.5, 0.5, 0], [1 / 3] * 3, [1, 0, 0]])


@pytest.mark.filterwarnings("ignore::ssfcm.clustering.base.DegenerateClustersWarning")
@given(seed=st.integers(0, 999), m=st.floats(1.01, 4))
def test_objective_never_rises(seed, m):
    X, _, _ = literal.blobs(seed, spread=1)
    values = [FuzzyCMeans(m=m, init=X[:4], max_iter=k, tol=0).fit(X).objective_ for k in range(1, 7)]
    assert (np.diff(values) <= 1e-12 * values[0]).all()


def test_m_barely_above_one_is_k_means():
    X, _, _ = literal.blobs(spread=1)
    crisp, ours = FuzzyCMeans(m=1 + 1e-9, init=X[:3]).fit(X), KMeans(init=X[:3]).fit(X)
    theirs = cluster.KMeans(3, init=X[:3], n_init=1, tol=0).fit(X)
    for model in (crisp, ours):
        assert_array_equal(model.labels_, theirs.labels_)
        assert_allclose(model.cluster_centers_, theirs.cluster_centers_)
        assert model.objective_ == pytest.approx(theirs.inertia_)


def test_zero_tol_runs_every_iteration():
    assert FuzzyCMeans(init=[[0], [1]], tol=0, max_iter=17).fit([[0], [0], [1]]).n_iter_ == 17


@pytest.mark.parametrize("seed", range(3))
def test_defaults_find_many_blobs_and_wide_ones(seed):
    for shape, c, box in [((1000, 8), 25, (-10, 10)), ((150, 200), 5, (-1, 1))]:
        X, truth = make_blobs(*shape, centers=c, center_box=box, random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert adjusted_rand_score(truth, FuzzyCMeans(c, random_state=seed).fit_predict(X)) >= 0.95


@pytest.mark.parametrize("kind", [FuzzyCMeans, ClusterMetricFCM])
def test_flat_memberships_and_coinciding_centres_warn(kind):
    X, _ = make_blobs(150, 200, centers=5, center_box=(-1, 1), random_state=0)
    with pytest.warns(DegenerateClustersWarning) as caught:
        kind(5, m=2, n_init=1, random_state=0).fit(X)
    assert "close to 1/5" in str(caught[0].message) and "lower m" in str(caught[0].message)
    X, _, _ = literal.blobs()
    with pytest.warns(DegenerateClustersWarning, match="coincide: 0 and 2"):
        kind(init=X[[0, 1, 0]]).fit(X)


def test_fuzzifier_estimate_is_capped_and_ignores_dead_columns():
    assert estimate_fuzzifier(3000, 17) == pytest.approx(1.149, abs=5e-4)
    assert estimate_fuzzifier(150, 4) == 2
    X, _, _ = literal.blobs(d=12)
    assert FuzzyCMeans(3).fit(np.hstack([X, 0 * X])).m_ == estimate_fuzzifier(60, 12)


def test_a_random_start_skips_repeated_rows():
    X = np.repeat([[0.0], [1], [2]], [200, 1, 1], axis=0)
    assert_allclose(np.sort(FuzzyCMeans(3, init="random", n_init=1).fit(X).cluster_centers_.ravel()), [0, 1, 2])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"m": 1}, "greater than 1, but is 1"),
        ({"m": "two"}, "greater than 1"),
        ({"init": "kmeans++"}, "Did you mean 'k-means"),
        ({"init": np.zeros((2, 5))}, r"shape \(3, 5\).*has shape \(2, 5\)"),
        ({"init": np.full((3, 5), np.nan)}, "NaN"),
        ({"n_init": 0}, "n_init"),
    ],
)
@pytest.mark.parametrize("kind", [FuzzyCMeans, ClusterMetricFCM])
def test_bad_parameters_are_named(kind, parameters, message):
    with pytest.raises(InputError, match=message):
        kind(3, **parameters).fit(literal.blobs()[0])
