"""Stochastic neighbours, as NCA and MCML define them: row i picks row j != i with odds exp(-d_ij²)."""

from collections.abc import Iterator

import numpy as np

from ssfcm.arrays import Matrix, Vector
from ssfcm.learners.pairs import distance_factors

# Odds of exp(-36) are lost beside the nearest neighbour's 1, and far smaller ones are denormal, which is slow.
LEAST_LOG_ODDS = -36.0


def neighbour_odds(points: Matrix, blocks: list[slice]) -> Iterator[tuple[slice, Matrix, Vector]]:
    """For each block of rows: the odds of every neighbour relative to the nearest, and its squared distance."""
    left, right = distance_factors(points)
    n_rows = len(points)
    floor = np.full(n_rows, LEAST_LOG_ODDS, dtype=points.dtype)
    for rows in blocks:
        block = left[rows] @ right
        block.ravel()[rows.start :: n_rows + 1] = np.inf
        nearest = block.min(axis=1)
        np.subtract(nearest[:, None], block, out=block)
        np.maximum(block, floor, out=block)
        yield rows, np.exp(block, out=block), nearest
