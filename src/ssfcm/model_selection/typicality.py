"""How well a row fits its cluster: its typicality, and whether it is an outlier or ambiguous."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssfcm.utils.arrays import Matrix, Vector

FENCE = 3.0  # interquartile ranges above the upper quartile
LEAST_MULTIPLE = 1.5  # of the median: distances bunch in many dimensions, which would draw the fence too tight
LEVELS = np.linspace(0, 1, 101)


def outlier_limits(distances: Matrix | Vector, fence: float | Vector = FENCE) -> Vector:
    """Tukey's fence on the distances in each column. It is infinite where the middle half are all equal."""
    lower, median, upper = np.quantile(distances, [0.25, 0.5, 0.75], axis=0)
    limits = np.maximum(upper + fence * (upper - lower), LEAST_MULTIPLE * median)
    return np.where(upper > lower, limits, np.inf)


class Typicality(NamedTuple):
    """How far reference rows lie from their nearest cluster, by any one distance."""

    quantiles: Vector  # at `LEVELS`; empty if they are unknown
    limit: float  # beyond which a row is an outlier

    @classmethod
    def of(cls, distances: Vector, fence: float = FENCE) -> "Typicality":
        return cls(np.quantile(distances, LEVELS), float(outlier_limits(distances, fence)))

    def levels(self, distances: Vector) -> Vector:
        """The share of the reference rows that lie farther out."""
        if len(self.quantiles) == 0:
            return np.full(len(distances), np.nan)
        return 1 - np.interp(distances, self.quantiles, LEVELS)

    def outliers(self, distances: Vector) -> NDArray[np.bool_]:
        return distances > self.limit


def ambiguous_rows(memberships: Matrix) -> NDArray[np.bool_]:
    """The rows whose second membership is at least half of their first."""
    ordered = np.sort(memberships, axis=1)
    return 2 * ordered[:, -2] >= ordered[:, -1] if memberships.shape[1] > 1 else np.zeros(len(ordered), dtype=bool)
