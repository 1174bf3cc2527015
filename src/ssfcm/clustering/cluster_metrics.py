"""A diagonal metric for each cluster: its pairs, the paper's random search, and what makes the metrics comparable."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.learners.xing import check_bounded
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.compiling import compiled
from ssfcm.utils.side_information import SideInformation

_MOST_VALUES, _FEWEST_PAIRS = 1_000_000, 200  # the limit on one cluster's cannot-links, as pairs times features
START_TEMPERATURE, COOLING_OFFSET = 1000.0, 5.0  # the paper's T0 and alpha
N_STEPS, STEP = 1000, 0.1  # the paper gives neither. STEP is the deviation of a change in a weight's logarithm
_STEPS_AT_ONCE = 100  # bounds the memory of the draws on a wide table


class ClusterPairs(NamedTuple):
    """(11) for one cluster. `cannot_sq` holds the squared differences of a `sampled` share of its cannot-links."""

    scatter: Vector
    n_must: int
    cannot_sq: Matrix
    sampled: float


def cluster_problem(
    points: Matrix, side: SideInformation, inside: Indices, label_pairs: bool, rng: RandomState
) -> ClusterPairs:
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
    return ClusterPairs(scatter, n_must, _sq_differences(points, pairs), len(pairs) / max(total, 1))


def _sq_differences(points: Matrix, pairs: Indices) -> Matrix:
    return (points[pairs[:, 0]] - points[pairs[:, 1]]) ** 2


def solve_each(
    problems: Iterable[ClusterPairs],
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


def anneal(scatter: Vector, cannot_sq: Matrix, rng: RandomState) -> tuple[Vector, float]:
    """The best weights seen on a walk from the Euclidean metric, and their `scatter @ a - log sum sqrt(cannot_sq @ a)`.

    Each state is taken at its best scale, where `scatter @ a` is 1/2, so the walk searches among shapes alone.
    """
    by_feature = np.ascontiguousarray(cannot_sq.T)
    useful = (scatter > 0).astype(np.float64)
    states = np.tile(useful / (2 * scatter.sum()), (2, 1))  # the current one and the best
    energies = np.full(2, _energy(states[0], by_feature))
    for first in range(0, N_STEPS, _STEPS_AT_ONCE):
        factors = np.exp(STEP * rng.standard_normal((_STEPS_AT_ONCE, len(scatter))))
        temperatures = START_TEMPERATURE / np.log(np.arange(first, first + _STEPS_AT_ONCE) + COOLING_OFFSET)
        # Metropolis accepts a rise with probability exp(-rise / T): that is, one below T times an exponential draw.
        _walk(scatter, by_feature, factors, temperatures * rng.standard_exponential(_STEPS_AT_ONCE), states, energies)
    return states[1], float(energies[1])


@compiled(nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _energy(weights: Vector, by_feature: Matrix) -> float:
    squares = np.zeros(by_feature.shape[1])
    for k in range(len(weights)):
        weight = weights[k]
        for pair in range(len(squares)):
            squares[pair] += weight * by_feature[k, pair]
    return 0.5 - np.log(np.sqrt(squares).sum())


@compiled(nogil=True, error_model="numpy")
def _walk(
    scatter: Vector, by_feature: Matrix, factors: Matrix, allowances: Vector, states: Matrix, energies: Vector
) -> None:
    for step in range(len(factors)):
        trial = states[0] * factors[step]
        trial /= 2 * (scatter * trial).sum()
        energy = _energy(trial, by_feature)
        for kept, allowance in enumerate((allowances[step], 0.0)):
            if energy < energies[kept] + allowance:
                energies[kept] = energy
                for k in range(len(trial)):
                    states[kept, k] = trial[k]
