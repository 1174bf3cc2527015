"""The solvers that Lai et al. (2014) and their sources describe, for GDML and MCML.

They start from the identity in the caller's units and stop by their authors' rules, often far from the optimum.
Each takes centred rows (n, d), in the order of `KnownRows`, and returns a metric A as the `point` of a `Minimum`.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ssfcm.learners.base import KnownRows
from ssfcm.learners.descent import Minimum
from ssfcm.learners.gdml import separation_pulls
from ssfcm.learners.mcml import mcml_divergence
from ssfcm.learners.pairs import distance_factors, must_link_pulls, pair_scatter, row_blocks
from ssfcm.utils.arrays import Indices, Matrix, Vector

# The constants of Xing's published program
NEWTON_TOL = 1e-3  # on the relative change of the objective
NEWTON_RIDGE = 1e-6  # on the Hessian's diagonal, and under each distance
PROJECTION_TOL = 0.01  # on the relative excess of the must-link sum over its bound
STEP_TOL = 0.01  # on the size of a step, relative to the metric's
FIRST_STEP, STEP_GROWTH = 0.1, 1.05
BOUND_SHARE = 0.01  # of the must-link sum at the start
MAX_PROJECTIONS, MAX_HALVINGS = 10_000, 100  # our own limits. Alternating projections converge slowly
# Those of van der Maaten's toolbox and its line search
MCML_TOL = 1e-4  # on the change of the summed divergence
SUFFICIENT_DECREASE = 0.05  # the share of what the gradient promises that a step must gain
MCML_TRIALS = 20


def newton_gdml(X: Matrix, known: KnownRows, max_iter: int) -> Minimum:
    """Newton-Raphson on `sum_S d² - log sum_D d` over weights (d,), with each step cut off at 0."""
    scatter = np.einsum("ij,ij->j", X, must_link_pulls(X, known.bounds, known.must_link))
    separation = separation_pulls(X, known)

    def objective(weights: Vector) -> float:
        return float(scatter @ weights - np.log(separation(X * np.sqrt(weights))[0])) if weights.any() else np.inf

    weights = np.ones(X.shape[1])
    value = objective(weights)
    for n_iter in range(1, max_iter + 1):
        gradient, hessian = _log_separation_derivatives(X, known, weights)
        step = np.linalg.solve(NEWTON_RIDGE * np.eye(len(weights)) - hessian, scatter - gradient)
        best, best_value = weights, value
        for halvings in range(MAX_HALVINGS):  # halve for as long as that helps
            trial = np.maximum(weights - step / 2**halvings, 0)
            trial_value = objective(trial)
            if trial_value < best_value:
                best, best_value = trial, trial_value
            elif best is not weights:
                break
        gain = value - best_value
        weights, value = best, best_value
        if gain <= NEWTON_TOL * abs(value):
            return Minimum(weights, value, n_iter, True)
    return Minimum(weights, value, max_iter, False)


def _log_separation_derivatives(X: Matrix, known: KnownRows, weights: Vector) -> tuple[Vector, Matrix]:
    """The gradient (d,) and Hessian (d, d) of log sum_D d in the weights."""
    total, gradient, hessian = 0.0, np.zeros(len(weights)), np.zeros((len(weights), len(weights)))
    for differences in _cannot_link_differences(X, known):
        squares = differences**2
        distances = np.maximum(np.sqrt(squares @ weights), NEWTON_RIDGE)
        total += distances.sum()
        gradient += (0.5 / distances) @ squares
        squares *= (0.5 / distances**1.5)[:, None]
        hessian -= squares.T @ squares
    return gradient / total, hessian / total - np.outer(gradient, gradient) / total**2


def _cannot_link_differences(X: Matrix, known: KnownRows) -> Iterator[Matrix]:
    """Blocks (pairs, d) of the listed pairs and of those between classes."""
    for block in row_blocks(0, len(known.cannot_link), X.shape[1]):
        first, second = known.cannot_link[block].T
        yield X[first] - X[second]
    n_labelled = known.bounds[-1]
    for start, stop in zip(known.bounds[:-2], known.bounds[1:-1], strict=True):
        later_classes = X[stop:n_labelled]
        for block in row_blocks(start, stop, later_classes.size):
            yield (X[block, None] - later_classes).reshape(-1, X.shape[1])


def projected_gdml(X: Matrix, known: KnownRows, max_iter: int) -> Minimum:
    """Gradient ascent on `sum_D d` over A (d, d), with `sum_S d²` held to a share of its Euclidean value.

    The `value` is GDML's objective at the best scale of A.
    """
    scatter = pair_scatter(X, must_link_pulls(X, known.bounds, known.must_link))
    bound = BOUND_SHARE * np.trace(scatter)
    normal = scatter / (np.linalg.norm(scatter) or 1)
    separation = separation_pulls(X, known)

    def total_and_direction(metric: Matrix) -> tuple[float, Matrix]:
        """The direction is the part of the gradient that leaves the must-link sum alone, at unit length."""
        total, pulls = separation(X @ principal_factor(metric).T)
        gradient = pair_scatter(X, pulls)
        gradient -= np.vdot(gradient, normal) * normal
        return total, gradient / (np.linalg.norm(gradient) or 1)

    metric, _ = _project(np.eye(X.shape[1]), scatter, bound)
    total, direction = total_and_direction(metric)
    step, n_iter = FIRST_STEP * STEP_GROWTH, 1
    while n_iter < max_iter and step >= STEP_TOL * np.linalg.norm(metric):
        trial, is_feasible = _project(metric + step * direction, scatter, bound)
        trial_total, trial_direction = total_and_direction(trial)
        if is_feasible and trial_total > total:
            metric, total, direction = trial, trial_total, trial_direction
            step *= STEP_GROWTH
        else:
            step /= 2
        n_iter += 1
    must_link_sum = max(float(np.vdot(scatter, metric)), np.finfo(float).tiny)
    value = 0.5 + 0.5 * np.log(2 * must_link_sum) - np.log(total)
    return Minimum(metric, value, n_iter, n_iter < max_iter)


def _project(metric: Matrix, scatter: Matrix, bound: float) -> tuple[Matrix, bool]:
    """Project in turn on the bound and on the semi-definite cone. Also says whether both then hold."""
    for _ in range(MAX_PROJECTIONS):
        excess = np.vdot(scatter, metric) - bound
        if excess > 0:
            metric = metric - excess * scatter / np.vdot(scatter, scatter)
        factor = principal_factor(metric)
        metric = factor.T @ factor
        if np.vdot(scatter, metric) <= (1 + PROJECTION_TOL) * bound:
            return metric, True
    return metric, False


def projected_mcml(X: Matrix, bounds: Indices, start: Matrix, max_iter: int, underflows: bool) -> Minimum:
    """Gradient steps on MCML's summed divergence over A (d, d), each projected on the semi-definite cone.

    If the divergence `underflows`, as the toolbox's does, it is flat in every pair that is far apart, while the
    gradient is not. Where such pairs dominate, no step gains what the gradient promises, and the descent stays put.
    """
    divergence = mcml_divergence(X, bounds)

    def loss(factor: Matrix) -> tuple[float, Matrix]:
        value, gradient = divergence(factor)
        excess = _underflowed_divergence(X @ factor.T, bounds) if underflows else 0
        return len(X) * value - excess, len(X) * gradient

    metric = start
    value, gradient = loss(principal_factor(metric))
    step = 1 / (1 + float(np.vdot(gradient, gradient)))
    for n_iter in range(1, max_iter + 1):
        for _ in range(MCML_TRIALS):
            factor = principal_factor(metric - step * gradient)
            trial = factor.T @ factor
            trial_value, trial_gradient = loss(factor)
            if trial_value <= value + SUFFICIENT_DECREASE * np.vdot(gradient, trial - metric):
                break
            step /= 2
        else:
            return Minimum(metric, value, n_iter, True)
        gain = value - trial_value
        metric, value, gradient = trial, trial_value, trial_gradient
        step *= 2
        if gain < MCML_TOL:
            return Minimum(metric, value, n_iter, True)
    return Minimum(metric, value, max_iter, False)


def _underflowed_divergence(points: Matrix, bounds: Indices) -> float:
    """The part of the divergence that is lost when each p_ij is held above the least positive float."""
    left, right = distance_factors(points)
    lost = 0.0
    for start, stop in pairwise(bounds):
        for rows in row_blocks(start, stop, len(points)):
            squares = left[rows] @ right
            np.fill_diagonal(squares[:, rows], np.inf)
            # Beyond the nearest neighbour's d², -log p_ij is the rest of d_ij², to within the log of n.
            surprises = squares[:, start:stop] - squares.min(axis=1, keepdims=True)
            beyond = surprises[np.isfinite(surprises)] + np.log(np.finfo(float).tiny)
            lost += np.maximum(beyond, 0).sum() / max(stop - start - 1, 1)
    return lost


def principal_factor(metric: Matrix) -> Matrix:
    """The L (d, d), strongest axis first, for which LᵀL is the semi-definite matrix nearest to `metric`."""
    squares, axes = np.linalg.eigh(metric)
    return (axes * np.sqrt(np.maximum(squares, 0))).T[::-1]
