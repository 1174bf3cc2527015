"""The problem of Xing et al. (2002): minimise sum_S d² - log sum_D d over diagonal or full metrics.

In coordinates where the must-link scatter is the identity, and with the metric written as a factor L, this is
|L|² - log separation(L), with no constraint left. The separation is the sum of the cannot-link distances.
"""

from typing import NamedTuple

import numpy as np

from ssfcm.learners.descent import Loss, Minimum, minimise
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.errors import InputError, listing

NEGLIGIBLE_SHARES = (1e-2, 1e-3, 1e-4, 1e-6, 1e-8, 1e-12)
NO_SEPARATION = "No cannot-link pair joins two rows that differ. Give labels of two classes, or more cannot-links."


class DiagonalSolution(NamedTuple):
    weights: Vector
    objective: float
    n_iter: int
    converged: bool


def solve_diagonal(scatter: Vector, cannot_sq: Matrix, *, max_iter: int = 1000, tol: float = 1e-9) -> DiagonalSolution:
    """Minimise `scatter @ a - log(sum(sqrt(cannot_sq @ a)))` over a >= 0.

    `scatter` (d,) sums the squared differences of the must-link pairs, ridge included, and `cannot_sq` (p, d) holds
    those of each cannot-link pair. At the result `scatter @ a` is 1/2, and unused features weigh exactly 0.
    """
    useful = cannot_sq.sum(axis=0) > 0
    check_bounded(scatter, useful)
    ratios = cannot_sq[:, useful] / scatter[useful]

    def separation(factor: Vector) -> tuple[float, Vector]:
        distances = np.sqrt(ratios @ factor**2)
        inverse = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0)
        return float(distances.sum()), factor * (inverse @ ratios)

    best = solve_whitened(separation, np.sqrt(ratios.sum(axis=0)), max_iter=max_iter, tol=tol)
    weights = np.zeros(len(scatter))
    weights[useful] = best.point**2 / scatter[useful]
    return DiagonalSolution(weights, best.value, best.n_iter, best.converged)


def check_bounded(scatter: Vector, separating: Vector) -> None:
    """Refuse a problem without an optimum. `separating` marks the features in which a cannot-link pair differs."""
    if not separating.any():
        raise InputError(NO_SEPARATION)
    if len(free := np.flatnonzero(separating & (scatter <= 0))):
        raise InputError(
            f"No must-link pair differs in features {listing(free)}, so their weights have no bound. Set ridge above 0."
        )


def solve_whitened(separation: Loss, start: Matrix, *, max_iter: int, tol: float) -> Minimum:
    """Minimise |L|² - log separation(L), where L is a matrix or the vector of a diagonal one."""
    start = _at_best_scale(start)
    unit = separation(start)[0]  # keeps the loss near 1, so that `tol` does not depend on the number of pairs

    def loss(factor: Matrix) -> tuple[float, Matrix]:
        total, gradient = separation(factor)
        if total == 0:
            return np.inf, gradient
        return float(np.vdot(factor, factor) - np.log(total / unit)), 2 * factor - gradient / total

    best = minimise(loss, start, max_iter=max_iter, tol=tol)
    slack = tol if best.converged else 0
    factor, value = _pruned(loss, _at_best_scale(best.point), slack)
    return best._replace(point=factor, value=value - float(np.log(unit)))


def _at_best_scale(factor: Matrix) -> Matrix:
    """Along any ray the loss is t²|L|² - log t plus a constant, which is least where the first term is 1/2."""
    return factor / np.sqrt(2 * np.vdot(factor, factor))


def _pruned(loss: Loss, factor: Matrix, slack: float) -> tuple[Matrix, float]:
    """Optima are sparse or of low rank, which descent only approaches: zero the most that costs under `slack`."""
    if factor.ndim == 1:
        shares = factor**2
    else:
        shares, axes = np.linalg.eigh(factor @ factor.T)
        shares = shares[::-1, None]
        factor = axes.T[::-1] @ factor  # a row for each principal axis, the strongest first
    value = loss(factor)[0]
    for limit in NEGLIGIBLE_SHARES:
        pruned = _at_best_scale(factor * (shares > limit * shares.max()))
        if (pruned_value := loss(pruned)[0]) <= value + slack:
            return pruned, pruned_value
    return factor, value
