"""Unit-free features: linear in the bulk of each column, logarithmic in its tails."""

from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Matrix, Vector

BEND = 2.0  # where the tails begin, in upper quartiles of the distance from the median


class Scaling(NamedTuple):
    """arcsinh((x - location) / spread), so that one wild value neither sets a column's scale nor drags a centre."""

    locations: Vector
    spreads: Vector

    def linear(self, X: Matrix) -> Matrix:
        return (X - self.locations) / self.spreads

    def inward(self, X: Matrix) -> Matrix:
        return np.arcsinh(self.linear(X))

    def outward(self, scaled: Matrix) -> Matrix:
        return np.sinh(scaled) * self.spreads + self.locations


def fit_scaling(X: Matrix) -> tuple[Scaling, Vector]:
    """The scaling, and which columns vary by more than rounding."""
    locations = np.median(X, axis=0).astype(np.float64)
    deviations = np.sort(np.abs(X - locations), axis=0)
    # Rows on the median are left out, or a column that is mostly one value would have no spread.
    n_tied = (deviations <= 4 * np.finfo(np.float64).eps * np.abs(locations)).sum(axis=0)
    varying = n_tied < len(X)
    quartiles = deviations[(n_tied + 3 * (len(X) - 1)) // 4, np.arange(X.shape[1])]
    fallback = np.where(locations == 0, 1.0, np.abs(locations))
    return Scaling(locations, np.where(varying, BEND * quartiles, fallback)), varying
