"""The simulated annealing of Ceccarelli and Maratea 2008, equations (11) to (13)."""

import numpy as np
from numpy.random import RandomState

from ssfcm.arrays import Matrix, Vector
from ssfcm.compiling import compiled

START_TEMPERATURE, COOLING_OFFSET = 1000.0, 5.0  # the paper's T0 and alpha
N_STEPS, STEP = 1000, 0.1  # the paper gives neither. STEP is the deviation of a change in a weight's logarithm
_STEPS_AT_ONCE = 100  # bounds the memory of the draws on a wide table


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
