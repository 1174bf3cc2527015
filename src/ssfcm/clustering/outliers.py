"""The one rule for outliers: a row is one if it lies far beyond the others from its nearest centre."""

import numpy as np

from ssfcm.arrays import Matrix, Vector

FENCE = 3.0  # interquartile ranges above the upper quartile
LEAST_MULTIPLE = 1.5  # of the median: distances bunch in many dimensions, which would draw the fence too tight


def outlier_limits(distances: Matrix | Vector, fence: float | Vector = FENCE) -> Vector:
    """Tukey's fence on the distances in each column. It is infinite where the middle half are all equal."""
    lower, median, upper = np.quantile(distances, [0.25, 0.5, 0.75], axis=0)
    limits = np.maximum(upper + fence * (upper - lower), LEAST_MULTIPLE * median)
    return np.where(upper > lower, limits, np.inf)
