import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer

from ssfcm import FuzzyCMeans, SemiSupervisedFCM
from ssfcm.clustering.base import DegenerateClustersWarning
from ssfcm.clustering.ssfcm import DISTANCES
from ssfcm.utils.errors import InputError
from tests.clustering import literal

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
SCALE_FREE = ["mahalanobis", "fuzzy_mahalanobis"]


@pytest.mark.parametrize("anchor", [True, False])
@pytest.mark.parametrize(
    ("distance", "update"), [*((name, "paper") for name in DISTANCES), ("euclidean", "exact"), ("mahalanobis", "exact")]
)
def test_matches_algorithm_1(distance, update, anchor):
    X, _, y = literal.blobs(spread=1)
    model = SemiSupervisedFCM(distance=distance, center_update=update, anchor_unlabelled=anchor, max_iter=4, tol=0)
    model.fit(X, y)
    centres, u, by_distance, objective = literal.ssfcm(X, y, distance, 4, anchor, update == "exact")
    assert_allclose(model.cluster_centers_, centres, atol=1e-10)
    assert_allclose(model.memberships_, np.where(y[:, None] >= 0, u, by_distance), atol=1e-10)
    assert_allclose(model.predict_proba(X), by_distance, atol=1e-10)
    assert model.objective_ == pytest.approx(objective, rel=1e-10)


@pytest.mark.parametrize("distance", DISTANCES)
@given(seed=st.integers(0, 999), anchor=st.booleans(), n=st.integers(8, 40))
def test_exact_update_never_raises_the_objective(distance, seed, anchor, n):
    X, _, y = literal.blobs(seed, n, spread=1)
    model = SemiSupervisedFCM(distance=distance, center_update="exact", anchor_unlabelled=anchor, tol=0)
    values = [model.set_params(max_iter=k).fit(X, y).objective_ for k in (1, 2, 3, 4, 5, 20, 21)]
    assert (np.diff(values) <= 1e-12 * values[0]).all()


@pytest.mark.parametrize("distance", SCALE_FREE)
@given(seed=st.integers(0, 999))
def test_mahalanobis_undoes_any_invertible_map(distance, seed):
    X, truth = load_breast_cancer(return_X_y=True)
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(len(X)) < 0.3, truth, -1)
    mapped = X @ (rng.normal(size=(30, 30)) * 10 ** rng.uniform(-12, 12, size=30))
    model = SemiSupervisedFCM(distance=distance, max_iter=5)
    plain, changed = (model.fit(Z[::2], y[::2]).predict_proba(Z[1::2]) for Z in (X, mapped))
    assert model.whitening_.shape == (30, 30)
    assert_allclose(changed, plain, atol=1e-6)
    assert_array_equal(changed.argmax(axis=1), plain.argmax(axis=1))


@pytest.mark.parametrize("distance", SCALE_FREE)
def test_columns_that_add_nothing_add_no_rank(distance):
    X, _, y = literal.blobs()
    rounding = (X[:, 0] + 0.3) - X[:, 0]
    padded = np.column_stack([X, 1e9 * X[:, 0] + X[:, 1], 1e-20 * X[:, 2], X[:, 3] + 1e5, rounding, np.zeros(60)])
    model = SemiSupervisedFCM(distance=distance).fit(padded, y)
    assert model.whitening_.shape == (10, 5)
    assert_allclose(model.memberships_, SemiSupervisedFCM(distance=distance).fit(X, y).memberships_, atol=1e-6)


def test_far_rows_go_to_the_nearest_centre_under_the_kernel():
    model = SemiSupervisedFCM(distance="kernel").fit([[0], [1], [8], [9]], [0, -1, -1, 1])
    assert model.predict([[-1e4], [1e4]]).tolist() == [0, 1]


def test_a_further_cluster_finds_the_unlabelled_class():
    X, truth, y = literal.blobs(spread=6)
    names = np.array(["a", "b", None, None], dtype=object)
    model = SemiSupervisedFCM(3, anchor_unlabelled=False).fit(X, names[y])
    assert_array_equal(model.labels_, np.array(["a", "b", "new_1"])[truth])


def test_without_labels_it_is_fuzzy_c_means():
    X, _, _ = literal.blobs()
    model = SemiSupervisedFCM(3, tol=1e-10).fit(X)
    assert model.objective_ == pytest.approx(FuzzyCMeans(3, m=2, random_state=0).fit(X).objective_)


def test_flat_memberships_warn():
    X, truth = load_breast_cancer(return_X_y=True)
    with pytest.warns(DegenerateClustersWarning, match="close to 1/2.*lower m"):
        SemiSupervisedFCM(distance="mahalanobis").fit(X, np.where(np.arange(len(X)) % 10, -1, truth))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"distance": "mahalonobis"}, "Did you mean 'mahalanobis'"),
        ({"center_update": "exakt"}, "Did you mean 'exact'"),
        ({"alpha": -1}, "alpha"),
        ({"confidence": 0.2}, "above 1/3"),
        ({"n_clusters": 2}, "fewer than the 3 labelled classes"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    X, _, y = literal.blobs()
    with pytest.raises(InputError, match=message):
        SemiSupervisedFCM(**parameters).fit(X, y)
