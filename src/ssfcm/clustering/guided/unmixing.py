"""Each row as a blend of the clusters' pure profiles."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ssfcm.arrays import Matrix, Vector

# Weights of the equation that the shares sum to 1, beside the profiles' mean squared length.
FIXED_TOTAL, FREE_TOTAL = 1e4, 1e-6
RIDGE = 1e-8  # settles a tie between blends, where the profiles are more than the features can tell apart


class Profiles(NamedTuple):
    """Rows are compared with the pure profiles as (row - origin) * scales."""

    origin: Vector
    scales: Vector
    pure: Matrix  # (k, d), already in those terms
    total_weight: float

    def shares(self, rows: Matrix) -> Matrix:
        """The shares s >= 0, (n, k), that minimise |row - s @ pure|, scaled to sum to 1."""
        rows = (rows - self.origin) * self.scales
        unit = np.vdot(self.pure, self.pure) / len(self.pure) or 1.0
        # The normal equations have a row per cluster, so each solve is small however many features there are.
        gram = self.pure @ self.pure.T / unit + self.total_weight + RIDGE * np.eye(len(self.pure))
        root = np.linalg.cholesky(gram)
        targets = np.linalg.solve(root, self.pure @ rows.T / unit + self.total_weight).T
        shares = np.array([nnls(root.T, target, maxiter=100 * len(root))[0] for target in targets]) + 1e-300
        return shares / shares.sum(axis=1, keepdims=True)


def make_profiles(means: Matrix, scales: Vector, zero: Vector | None = None) -> Profiles:
    """Blends of `means` (k, d). Given the `zero` of the measurements, a row may be any multiple of a blend."""
    origin = means.mean(axis=0) if zero is None else zero
    return Profiles(origin, scales, (means - origin) * scales, FIXED_TOTAL if zero is None else FREE_TOTAL)
