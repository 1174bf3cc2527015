"""Stochastic neighbours, as NCA and MCML define them: row i picks row j != i with odds exp(-d_ij²)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ssfcm.learners.pairs import distance_factors
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.compiling import compiled

# Odds of exp(-36) are lost beside the nearest neighbour's 1, and far smaller ones are denormal, which is slow.
LEAST_LOG_ODDS = -36.0
# The Taylor series of exp, long enough to reach each precision within ln(2) / 2 of zero.
_EXP_SERIES = {
    np.dtype(kind): tuple(kind(1 / math.factorial(k)) for k in range(degree, -1, -1))
    for kind, degree in ((np.float32, 7), (np.float64, 13))
}


def neighbour_odds(points: Matrix, blocks: list[slice]) -> Iterator[tuple[slice, Matrix, Vector]]:
    """For each block of rows: the odds of every neighbour relative to the nearest, and its squared distance."""
    left, right = distance_factors(points)
    n_rows = len(points)
    for rows in blocks:
        block = left[rows] @ right
        block.ravel()[rows.start :: n_rows + 1] = np.inf
        nearest = block.min(axis=1)
        _to_odds(block, nearest, _EXP_SERIES[block.dtype])
        yield rows, block, nearest


@compiled(error_model="numpy", fastmath={"contract"})
def _to_odds(block: Matrix, nearest: Vector, series: tuple[Any, ...]) -> None:
    """Overwrite squared distances with exp(nearest - d²), in one pass. NumPy's three took half of a fit."""
    real = block.dtype.type
    floor, ln2, log2e, half = real(LEAST_LOG_ODDS), real(math.log(2)), real(1 / math.log(2)), real(0.5)
    for i in range(len(block)):
        row, least = block[i], nearest[i]
        for j in range(len(row)):
            x = least - row[j]
            x = floor if x < floor else x  # unlike max, this keeps a NaN
            exponent = np.int32(x * log2e - half)
            rest, value = x - real(exponent) * ln2, real(0)
            for coefficient in series:
                value = value * rest + coefficient
            row[j] = value * np.int32((exponent + 127) << 23).view(np.float32)  # 2**exponent, from its bits
