"""NCA, MCML and LMNN against their papers' equations."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.preprocessing import scale

from ssfcm import LMNN, MCML, NCA
from ssfcm.learners.lmnn import lmnn_loss, target_neighbours
from ssfcm.learners.mcml import mcml_loss
from ssfcm.learners.nca import nca_loss
from ssfcm.utils.errors import InputError
from tests.learners import literal
from tests.learners.literal import blobs, metric_of

EQUATIONS = {NCA: literal.nca, MCML: literal.mcml, LMNN: literal.lmnn}
BOUNDS = np.array([0, 7, 8, 10, 15])


def with_targets(X, bounds, **options):
    return lmnn_loss(X, bounds, target_neighbours(X, bounds, 3), **options)


@pytest.mark.usefixtures("_any_blocks")
@pytest.mark.parametrize(
    "loss_on", [nca_loss, partial(nca_loss, softness=0.1), mcml_loss, with_targets, partial(with_targets, corner=0.3)]
)
def test_gradient_matches_finite_differences(loss_on):
    generator = np.random.default_rng(0)
    literal.assert_gradient_matches(loss_on(generator.normal(size=(15, 4)), BOUNDS), generator.normal(size=(3, 4)) / 2)


@pytest.mark.usefixtures("_any_blocks")
@pytest.mark.parametrize("learner", EQUATIONS)
@pytest.mark.parametrize(
    ("sizes", "n_features", "n_components"), [((9, 7, 3, 2, 1), 3, None), ((9, 8), 4, 1), ((4, 4, 3), 20, None)]
)
def test_objective_is_the_papers_at_the_components(learner, sizes, n_features, n_components):
    X, y = blobs(sizes, n_features)
    fitted = learner(n_components=n_components).fit(X, y)
    assert fitted.objective_ == pytest.approx(EQUATIONS[learner](metric_of(fitted), X, y), rel=1e-8, abs=1e-8)


def test_mcml_reaches_a_generic_optimisers_minimum():
    X, y = blobs()
    best = literal.generic_minimum(lambda A: literal.mcml(A, X, y), 3)
    assert MCML().fit(X, y).objective_ == pytest.approx(best, rel=1e-3)
    assert MCML(tol=1e-10).fit(X, y).objective_ == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_lmnn_reaches_the_minimum_of_the_linear_programme(seed):
    X, y = blobs((9, 8, 7), n_features=2, seed=seed)
    # A metric of the plane is a non-negative mix of projections on lines, so a fine fan of lines spans them all.
    angles = np.linspace(0, np.pi, 360, endpoint=False)
    along = X @ np.array([np.cos(angles), np.sin(angles)])
    squares = (along[:, None] - along) ** 2
    links = [(i, j) for i in range(len(X)) for j in literal.targets_of(X, y, i)]
    gaps = np.array([squares[i, j] - squares[i, other] for i, j in links for other in np.flatnonzero(y != y[i])])
    costs = np.concatenate([sum(squares[link] for link in links), np.ones(len(gaps))])
    best = linprog(costs, A_ub=np.hstack([gaps, -np.eye(len(gaps))]), b_ub=-np.ones(len(gaps))).fun
    assert LMNN().fit(X, y).objective_ == pytest.approx(best, rel=1e-3)


def test_nca_stops_at_a_local_maximum():
    X, y = blobs((12, 12), spread=0.5)
    L = NCA(tol=1e-9).fit(X, y).components_
    nearby = L * (1 + 1e-3 * np.random.default_rng(0).normal(size=(10, *L.shape)))
    assert max(literal.nca(M.T @ M, X, y) for M in nearby) < literal.nca(L.T @ L, X, y) + 1e-5


def test_nca_does_not_saturate_on_unscaled_data():
    X, y = load_wine(return_X_y=True)
    peer = NeighborhoodComponentsAnalysis().fit(scale(X), y)
    assert NCA().fit(X, y).objective_ > literal.nca(metric_of(peer), scale(X), y) - 0.01


@pytest.mark.parametrize("learner", [MCML, LMNN])
def test_single_precision_finds_the_double_precision_optimum(learner):
    X, y = load_breast_cancer(return_X_y=True)
    X, y = X[::2], y[::2]
    assert learner().fit(X, y).objective_ == pytest.approx(learner(tol=1e-8).fit(X, y).objective_, rel=2e-3)


@pytest.mark.parametrize("learner", EQUATIONS)
def test_the_map_is_invertible_so_that_mahalanobis_distances_are_unchanged(learner):
    X, y = load_breast_cancer(return_X_y=True)

    def mahalanobis(Z):
        Z = scale(Z)
        return np.einsum("ij,ij->i", Z @ np.linalg.pinv(Z.T @ Z, rcond=1e-12), Z)

    np.testing.assert_allclose(mahalanobis(learner().fit(X[::4], y[::4]).transform(X)), mahalanobis(X), rtol=1e-5)


def test_a_zero_optimum_still_gives_a_metric():
    X, y = np.array([[0.0], [1], [2], [3]]), np.array([0, 1, 1, 0])
    fitted = LMNN(n_neighbors=1).fit(X, y)
    assert 0 < fitted.components_[0, 0] < 1e-4
    assert fitted.objective_ == pytest.approx(literal.lmnn(np.zeros((1, 1)), X, y, 1))


def test_targets_are_other_rows_of_the_class_and_ties_go_to_the_earlier():
    X = np.array([[0.3], [0.4], [0.2], [0.3], [5], [6], [9]])
    targets = target_neighbours(X, np.array([0, 4, 6, 7]), 2)
    assert targets.T.tolist() == [[3, 1], [0, 3], [0, 3], [0, 1], [5, 4], [4, 5], [6, 6]]


@pytest.mark.parametrize("k", [1, 5, 10**9])
def test_lmnn_takes_any_number_of_neighbours(k):
    X, y = blobs()
    fitted = LMNN(n_neighbors=k).fit(X, y)
    assert fitted.objective_ == pytest.approx(literal.lmnn(metric_of(fitted), X, y, k))


@pytest.mark.parametrize("learner", EQUATIONS)
def test_one_class_is_refused(learner):
    with pytest.raises(InputError, match="2 classes or more, but y names 1"):
        learner().fit(np.eye(4), [0, 0, -1, -1])
