"""A curve for each column that is linear in its bulk and logarithmic in its tails."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ssfcm.arrays import Indices, Matrix, Vector

BEND = 3.0  # where the tails begin, in upper quartiles of the distance from the median
# Stronger curves, each as a quantile to centre on and a bend: two for right skew, and one for wild tails.
STRONGER_CURVES = ((0.02, 0.3), (0.02, 1.0), (0.5, 0.7))
CURVE_COST, CURVE_COST_PER_ROW = 3.0, 0.04  # the nats that a stronger curve must gain
N_QUANTILES = 128  # curves are compared on this many values of a column


class Scaling(NamedTuple):
    """arcsinh((x - location) / spread), so that one wild value neither sets a column's scale nor drags a centre."""

    locations: Vector
    spreads: Vector

    def linear(self, X: Matrix) -> Matrix:
        return np.clip((X - self.locations) / self.spreads, -1e100, 1e100)  # so that squares stay finite

    def apply(self, X: Matrix) -> Matrix:
        return np.arcsinh(self.linear(X))

    def invert(self, scaled: Matrix) -> Matrix:
        return np.sinh(scaled) * self.spreads + self.locations


class SortedColumns:
    """Order statistics of each column of a table with gaps."""

    def __init__(self, X: Matrix) -> None:
        self.values = np.sort(X, axis=0)  # gaps come last
        self.counts = np.count_nonzero(~np.isnan(X), axis=0)

    def at(self, ranks: Indices) -> Matrix:
        """The values at these ranks, which have a last axis of one per column."""
        return self.values[ranks, np.arange(len(self.counts))]

    def quantile(self, share: float | Matrix) -> Matrix:
        return self.at(np.round(share * (self.counts - 1)).astype(np.intp))

    def median(self) -> Vector:
        return self.at((self.counts - 1) // 2) / 2 + self.at(self.counts // 2) / 2


def robust_scaling(X: Matrix) -> tuple[Scaling, Vector]:
    """The usual curve for each column, and which columns vary by more than rounding."""
    medians = np.nan_to_num(SortedColumns(X).median())
    deviations = SortedColumns(np.abs(X - medians))
    # Rows on the median are left out, or a column that is mostly one value would have no spread.
    n_tied = (deviations.values <= 4 * np.finfo(np.float64).eps * np.abs(medians)).sum(axis=0)
    varies = n_tied < deviations.counts
    upper_quartiles = deviations.at((n_tied + 3 * (deviations.counts - 1)) // 4)
    return Scaling(medians, BEND * np.where(varies, upper_quartiles, 1.0)), varies


def with_stronger_curves(X: Matrix, usual: Scaling) -> Scaling:
    """Give a stronger curve to each column that it makes clearly more normal. Every column must vary."""
    columns = SortedColumns(X)
    n_quantiles = min(len(X), N_QUANTILES)
    quantiles = columns.quantile((np.arange(n_quantiles)[:, None] + 0.5) / n_quantiles)
    usual_misfits = _misfits(usual, quantiles)
    best, best_gain = usual, CURVE_COST / columns.counts + CURVE_COST_PER_ROW
    for share, bend in STRONGER_CURVES:
        curve = Scaling(columns.quantile(share), usual.spreads * bend / BEND)
        # It must win both ways: a small far cluster looks like skew to the first, and a tight one to the second.
        gain = (usual_misfits - _misfits(curve, quantiles)).min(axis=0)
        wins = gain > best_gain
        best = Scaling(np.where(wins, curve.locations, best.locations), np.where(wins, curve.spreads, best.spreads))
        best_gain = np.maximum(gain, best_gain)
    return best


def _misfits(scaling: Scaling, ordered: Matrix) -> Matrix:
    """Minus the log-likelihood per row of each sorted column, (2, d): as one normal group, and as one or two."""
    linear = scaling.linear(ordered)
    scaled = np.arcsinh(linear)
    scaled -= scaled.mean(axis=0)
    variance = scaled.var(axis=0) + 1e-12
    log_jacobian = -np.log(scaling.spreads) - np.log1p(linear**2).mean(axis=0) / 2
    as_one = np.log(variance) / 2 - log_jacobian

    # Cut the column after each of its values in turn, and fit a mean to either side.
    share_below = np.arange(1, len(scaled))[:, None] / len(scaled)
    sums_below = np.cumsum(scaled, axis=0)[:-1] / len(scaled)
    between = sums_below**2 / (share_below * (1 - share_below))
    share_within = np.maximum(1 - between / variance, 0.01)
    change_by_cut = np.log(share_within) / 2 + entr(share_below) + entr(1 - share_below)
    return np.array([as_one, as_one + change_by_cut.min(axis=0, initial=0)])
