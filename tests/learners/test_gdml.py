import numpy as np
import pytest
from scipy.sparse import issparse
from sklearn.datasets import load_iris

from ssfcm import GDML
from ssfcm.learners.base import known_rows
from ssfcm.learners.gdml import separation
from ssfcm.learners.xing import solve_diagonal
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import ContradictionWarning, check_side_information
from tests.learners import literal
from tests.learners.literal import blobs, metric_of, pairs_of

both_forms = pytest.mark.parametrize("diagonal", [True, False])


@pytest.mark.usefixtures("_any_blocks")
@pytest.mark.parametrize("shape", [(3,), (2, 3)])
def test_gradient_matches_finite_differences(shape):
    X, y = blobs()
    y[:6] = -1
    known = known_rows(X, check_side_information(len(X), y, None, [[0, 1], [2, 9], [3, 0], [4, 12], [1, 2]]))
    literal.assert_gradient_matches(separation(known.standardised.rows, known), np.random.default_rng(0).random(shape))


@both_forms
@pytest.mark.parametrize("ridge", [0, 0.1])
def test_reaches_a_generic_optimisers_minimum(diagonal, ridge):
    X, y = blobs()
    must, cannot = pairs_of(y)
    fitted = GDML(diagonal, ridge).fit(X, y)
    mask = np.eye(3) if diagonal else 1
    best = literal.generic_minimum(lambda A: literal.gdml(A * mask, X, must, cannot, ridge), 3)
    assert fitted.objective_ == pytest.approx(best, abs=1e-5)
    assert fitted.objective_ == pytest.approx(literal.gdml(metric_of(fitted), X, must, cannot, ridge), abs=1e-7)
    assert literal.gdml_terms(metric_of(fitted), X, must, cannot, ridge)[0] == pytest.approx(0.5)


def test_agrees_with_the_solver_for_listed_differences_on_iris():
    X, y = load_iris(return_X_y=True)
    must_sq, cannot_sq = ((X[pairs[:, 0]] - X[pairs[:, 1]]) ** 2 for pairs in pairs_of(y))
    expected = solve_diagonal(must_sq.sum(axis=0), cannot_sq)
    np.testing.assert_allclose(np.diag(metric_of(GDML(ridge=0).fit(X, y))), expected.weights, rtol=1e-3, atol=1e-8)


@both_forms
@pytest.mark.usefixtures("_any_blocks")
def test_labels_pairs_or_a_mix_give_one_metric(diagonal):
    X, y = blobs()
    must, cannot = pairs_of(y)
    expected = metric_of(GDML(diagonal).fit(X, y))
    for n_hidden in (6, len(y)):
        some = np.where(np.arange(len(y)) < n_hidden, -1, y)
        fitted = GDML(diagonal).fit(X, some, must[must[:, 0] < n_hidden], cannot[cannot[:, 0] < n_hidden])
        np.testing.assert_allclose(metric_of(fitted), expected, atol=1e-5 * expected.max())


@both_forms
def test_a_contradicting_pair_is_named_and_used(diagonal):
    X, y = blobs()
    must, cannot = pairs_of(y)
    with pytest.warns(ContradictionWarning, match=rf"must-link \({cannot[0, 0]}, {cannot[0, 1]}\)"):
        fitted = GDML(diagonal, ridge=0).fit(X, y, must_link=cannot[:1])
    expected = literal.gdml(metric_of(fitted), X, np.vstack([must, cannot[:1]]), cannot, 0)
    assert fitted.objective_ == pytest.approx(expected, abs=1e-7)


@both_forms
def test_a_direction_without_must_link_scatter_needs_the_ridge(diagonal):
    X, y = blobs()
    X = np.column_stack([np.ones(len(y)), X, y == 0])
    with pytest.raises(InputError, match="features 4, .* ridge" if diagonal else "Raise ridge"):
        GDML(diagonal, ridge=0).fit(X, y)
    A = metric_of(GDML(diagonal).fit(X, y))
    assert literal.gdml_terms(A, X, *pairs_of(y), GDML().ridge)[0] == pytest.approx(0.5)


@both_forms
def test_a_direction_in_which_no_pair_differs_needs_no_ridge(diagonal):
    X = np.array([[0, 0], [1, 0], [0, 7], [3, 7]])
    fitted = GDML(diagonal, ridge=0).fit(X, must_link=[[0, 1]], cannot_link=[[2, 3]])
    np.testing.assert_allclose(metric_of(fitted), [[0.5, 0], [0, 0]], atol=1e-12)


@both_forms
def test_lost_rank_is_exact(diagonal):
    X, y = blobs((30, 30), n_features=8, spread=3)
    L = GDML(diagonal).fit(X, y).components_
    used = L[L.any(axis=1)]
    assert len(used) < 8
    assert np.linalg.cond(used * X.std(axis=0)) < 100


def test_n_components_keeps_the_strongest_features_at_their_own_optimum():
    X, y = blobs((8,) * 6, n_features=6, spread=5)
    assert np.count_nonzero(GDML().fit(X, y).components_) > 1
    fitted = GDML(n_components=1).fit(X, y)
    [feature] = fitted.components_.nonzero()[1]
    assert fitted.objective_ == pytest.approx(GDML().fit(X[:, [feature]], y).objective_)


def test_a_wide_diagonal_metric_is_sparse():
    X, y = blobs((5, 5), n_features=1500)
    fitted = GDML().fit(X, y)
    assert issparse(fitted.components_)
    assert type(fitted.transform(X)) is np.ndarray
    np.testing.assert_array_equal(fitted.transform(X), X * fitted.components_.diagonal())


@both_forms
def test_nothing_to_separate_is_refused(diagonal):
    X = [[0, 1], [0, 1], [2, 3]]
    with pytest.raises(InputError, match="needs cannot_link pairs"):
        GDML(diagonal).fit(X, must_link=[[0, 2]])
    with pytest.raises(InputError, match="No cannot-link pair joins two rows that differ"):
        GDML(diagonal).fit(X, must_link=[[0, 2]], cannot_link=[[0, 1]])
