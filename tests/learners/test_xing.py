import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from ssfcm.learners.xing import solve_diagonal
from ssfcm.utils.errors import InputError


def problem(seed, n_pairs=30, n_features=5):
    generator = np.random.default_rng(seed)
    return generator.uniform(1, 2, n_features), generator.normal(size=(n_pairs, n_features)) ** 2


def test_reaches_a_generic_optimisers_minimum():
    scatter, cannot_sq = problem(0)

    def objective(a):
        return scatter @ a - np.log(np.sqrt(cannot_sq @ a).sum())

    solution = solve_diagonal(scatter, cannot_sq)
    generic = minimize(objective, np.full(5, 0.1), method="SLSQP", bounds=[(1e-12, None)] * 5, tol=1e-13)
    assert solution.objective == pytest.approx(objective(solution.weights), abs=1e-12)
    assert solution.objective == pytest.approx(generic.fun, abs=1e-8)


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 12))
def test_meets_the_conditions_for_an_optimum(seed, n_pairs, n_features):
    scatter, cannot_sq = problem(seed, n_pairs, n_features)
    weights, _, _, converged = solve_diagonal(scatter, cannot_sq)
    distances = np.sqrt(cannot_sq @ weights)
    gains = (0.5 / distances) @ cannot_sq / distances.sum() / scatter
    assert converged
    assert scatter @ weights == pytest.approx(0.5)
    assert gains.max() < 1.001
    assert (weights[gains < 0.95] == 0).all()


def test_idle_features_and_coincident_pairs_are_ignored():
    weights = solve_diagonal(np.array([2.0, 0, 3]), np.array([[1.0, 0, 0], [0, 0, 0]])).weights
    np.testing.assert_allclose(weights, [0.25, 0, 0])


def test_reports_being_cut_short():
    solution = solve_diagonal(*problem(0), max_iter=1)
    assert (solution.n_iter, solution.converged) == (1, False)


@pytest.mark.parametrize(("cannot_sq", "message"), [([[1.0, 1.0]], "features 1, "), ([[0.0, 0.0]], "No cannot-link")])
def test_a_problem_without_an_optimum_is_refused(cannot_sq, message):
    with pytest.raises(InputError, match=message):
        solve_diagonal(np.array([1.0, 0.0]), np.array(cannot_sq))
