"""Unit-free features: linear in the bulk of each column, logarithmic in its tails."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ssfcm.arrays import Matrix, Vector

BEND = 3.0  # where the tails begin, in upper quartiles of the distance from the median
OTHER_CURVES = ((0.02, 0.3), (0.02, 1.0), (0.5, 0.7))  # a quantile to centre on, and a bend: for skew, for wild tails
CURVE_COST, CURVE_COST_PER_ROW = 3.0, 0.04  # the nats that such a curve must gain
N_QUANTILES = 128


class Scaling(NamedTuple):
    """arcsinh((x - location) / spread), so that one wild value neither sets a column's scale nor drags a centre."""

    locations: Vector
    spreads: Vector

    def linear(self, X: Matrix) -> Matrix:
        return np.clip((X - self.locations) / self.spreads, -1e100, 1e100)  # so that squares stay finite

    def inward(self, X: Matrix) -> Matrix:
        return np.arcsinh(self.linear(X))

    def outward(self, scaled: Matrix) -> Matrix:
        return np.sinh(scaled) * self.spreads + self.locations


def fit_scaling(X: Matrix) -> tuple[Scaling, Vector]:
    """The scaling, and which columns vary by more than rounding. A skewed or wild column gets a stronger curve."""
    n, columns = len(X), np.arange(X.shape[1])
    ordered = np.sort(X, axis=0).astype(np.float64, copy=False)
    medians = ordered[(n - 1) // 2] / 2 + ordered[n // 2] / 2
    deviations = np.sort(np.abs(ordered - medians), axis=0)
    # Rows on the median are left out, or a column that is mostly one value would have no spread.
    n_tied = (deviations <= 4 * np.finfo(np.float64).eps * np.abs(medians)).sum(axis=0)
    varying = n_tied < n
    quartiles = deviations[(n_tied + 3 * (n - 1)) // 4, columns]
    quartiles = np.where(varying, quartiles, np.where(medians == 0, 1.0, np.abs(medians)))
    options = [Scaling(medians, BEND * quartiles)]
    options += [Scaling(ordered[round(share * (n - 1))], bend * quartiles) for share, bend in OTHER_CURVES]
    size = min(n, N_QUANTILES)
    quantiles = ordered[(2 * np.arange(size) + 1) * n // (2 * size)]
    misfits = np.array([_misfits(option, quantiles) for option in options])
    # A curve must fit better both ways: a small far cluster looks like skew to the first, a tight one to the second.
    losses = (misfits - misfits[0]).max(axis=1)
    losses[1:] += CURVE_COST / n + CURVE_COST_PER_ROW
    return Scaling(*np.array(options)[np.where(varying, losses.argmin(axis=0), 0), :, columns].T.copy()), varying


def _misfits(scaling: Scaling, ordered: Matrix) -> Matrix:
    """Minus the log-likelihood per row of each sorted column: as one normal group, and as the best one or two."""
    linear = scaling.linear(ordered)
    scaled = np.arcsinh(linear)
    scaled -= scaled.mean(axis=0)
    total = scaled.var(axis=0) + 1e-12
    as_one = np.log(total) / 2 + np.log(scaling.spreads) + np.log(np.hypot(1, linear)).mean(axis=0)
    below = np.arange(1, len(scaled))[:, None] / len(scaled)
    between = (np.cumsum(scaled, axis=0)[:-1] / len(scaled)) ** 2 / (below * (1 - below))
    by_cut = np.log(np.maximum(1 - between / total, 0.01)) / 2 + entr(below) + entr(1 - below)
    return np.array([as_one, as_one + by_cut.min(axis=0, initial=0)])
