"""A diagonal metric for each cluster, from its own pairs: (5), (6) and (11) of Ceccarelli and Maratea 2008."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.learners.xing import check_bounded
from ssfcm.side_information import SideInformation

_MOST_VALUES, _FEWEST_PAIRS = 1_000_000, 200  # the limit on one cluster's cannot-links, as pairs times features


class Problem(NamedTuple):
    """(11) for one cluster. `cannot_sq` holds the squared differences of a `sampled` share of its cannot-links."""

    scatter: Vector
    n_must: int
    cannot_sq: Matrix
    sampled: float


def cluster_problem(
    points: Matrix, side: SideInformation, inside: Indices, label_pairs: bool, rng: RandomState
) -> Problem:
    """The pairs with an end among the rows that the mask `inside` marks, and those that their labels imply."""
    must, cannot = (pairs[inside[pairs].any(axis=1)] for pairs in (side.must_link, side.cannot_link))
    must = must[must[:, 0] != must[:, 1]]
    implying = side.labelled & label_pairs
    ours, theirs = np.flatnonzero(inside & implying), np.flatnonzero(~inside & implying)
    # A given pair that the labels imply as well counts once.
    must = must[~(implying & inside)[must].all(axis=1)]
    cannot = cannot[~(implying[cannot].all(axis=1) & ~inside[cannot].all(axis=1))]
    scatter = _sq_differences(points, must).sum(axis=0)
    n_must = len(must) + len(ours) * (len(ours) - 1) // 2
    if len(ours) > 1:
        scatter += len(ours) ** 2 * (points[ours] - points[ours[0]]).var(axis=0)
    if len(cannot) + len(ours) * len(theirs) == 0:  # as the paper says, the classes give the cannot-links
        ours, theirs = np.flatnonzero(inside), np.flatnonzero(~inside)

    total, most = len(cannot) + len(ours) * len(theirs), max(_MOST_VALUES // points.shape[1], _FEWEST_PAIRS)
    numbers = np.arange(total) if total <= most else rng.randint(total, size=most, dtype=np.int64)
    first, second = np.divmod(numbers[numbers >= len(cannot)] - len(cannot), max(len(theirs), 1))
    pairs = np.vstack([cannot[numbers[numbers < len(cannot)]], np.column_stack([ours[first], theirs[second]])])
    return Problem(scatter, n_must, _sq_differences(points, pairs), len(pairs) / max(total, 1))


def _sq_differences(points: Matrix, pairs: Indices) -> Matrix:
    return (points[pairs[:, 0]] - points[pairs[:, 1]]) ** 2


def solve_each(
    problems: Iterable[Problem],
    solve: Callable[[Vector, Matrix], tuple[Vector, float]],
    variances: Vector,
    ridge: float,
) -> tuple[Matrix, Vector]:
    """Weights (c, d) and each cluster's (11). One that lacks either kind of pair gets the others' mean, and NaN."""
    solutions = []
    for problem in problems:
        diagonal, value = np.ones(len(variances)), np.nan
        if problem.n_must and problem.cannot_sq.any():
            scatter = problem.scatter + ridge * problem.n_must * variances
            check_bounded(scatter, problem.cannot_sq.max(axis=0) > 0)
            diagonal, value = solve(scatter, problem.cannot_sq)
            value += np.log(problem.sampled)
        solutions.append((diagonal, value))
    weights, objectives = map(np.array, zip(*solutions, strict=True))
    learned = ~np.isnan(objectives)
    if learned.any():
        weights[~learned] = weights[learned].mean(axis=0)
    return weights, objectives


def temper(weights: Matrix, variances: Vector, shrinkage: float, common_scale: bool) -> Matrix:
    """Shrink and level the metrics. The size of one is its mean squared distance to the grand mean."""
    sizes = (weights * variances).sum(axis=1, keepdims=True)
    if not sizes.all():
        return weights  # every row is the same
    mixed = (1 - shrinkage) * weights + shrinkage * sizes / variances.sum()
    return mixed / sizes if common_scale else mixed
