import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from ssfcm.learners.descent import minimise


@pytest.mark.parametrize(("precision", "error"), [(np.float64, 1e-6), (np.float32, 1e-2)])
def test_follows_a_curved_valley_in_the_precision_given(precision, error):
    best = minimise(lambda x: (float(rosen(x)), rosen_der(x)), np.array([-1.2, 1], precision), max_iter=100, tol=0)
    assert best.converged
    assert best.point.dtype == precision
    np.testing.assert_allclose(best.point, 1, atol=error)


@pytest.mark.parametrize("max_iter", [0, 3])
def test_says_when_it_ran_out_of_iterations(max_iter):
    best = minimise(lambda x: (float(rosen(x)), rosen_der(x)), np.array([-1.2, 1]), max_iter=max_iter, tol=0)
    assert (best.n_iter, best.converged) == (max_iter, False)
    assert best.value == pytest.approx(rosen(best.point))


def test_stops_near_a_bound_that_is_never_reached():
    best = minimise(lambda x: (np.exp(-x[0]), -np.exp(-x)), np.ones(1), max_iter=100, tol=1e-4, bound=0)
    assert best.converged
    assert 1e-6 < best.value < 1e-4


def test_passes_kinks():
    weights = np.array([1.0, 3.0, 10.0])
    best = minimise(lambda x: (weights @ np.abs(x - 2), weights * np.sign(x - 2)), np.ones(3), max_iter=200, tol=1e-9)
    np.testing.assert_allclose(best.point, 2, atol=1e-5)
