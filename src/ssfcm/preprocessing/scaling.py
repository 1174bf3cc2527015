"""One scale for all columns, whatever their units: linear in each column's bulk, and logarithmic in its tails."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import entr

from ssfcm.preprocessing.step import Step, unfitted
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.moments import Table, means_and_spreads

BEND = 3.0  # where the tails begin, in upper quartiles of the distance from the median
# Stronger curves, each as a quantile to centre on and a bend: two for right skew, and one for wild tails.
STRONGER_CURVES = ((0.02, 0.3), (0.02, 1.0), (0.5, 0.7))
CURVE_COST, CURVE_COST_PER_ROW = 3.0, 0.04  # the nats that a stronger curve must gain
N_QUANTILES = 128  # curves are compared on this many values of a column
_BLOCK_CELLS = 100_000


@dataclass(eq=False)
class ArcsinhScaling(Step):
    """z = (arcsinh((x - location) / spread) - mean) * factor, so that no wild value sets a scale or drags a centre.

    Every column ends with mean 0 and standard deviation 1. Gaps stay gaps, and a sparse table comes out dense.
    """

    locations: Vector = unfitted()
    spreads: Vector = unfitted()
    means: Vector = unfitted()
    factors: Vector = unfitted()

    def fit(self, X: Matrix, **about: Any) -> Self:
        found = np.hstack([_fit_columns(block) for block in column_blocks(X)])
        self.locations, self.spreads, self.means, deviations = found
        self.factors = 1 / np.where(deviations > 0, deviations, 1)
        return self

    def transform(self, X: Table, **about: Any) -> Matrix:
        if not issparse(X):
            return self._scaled(X, slice(None))
        Z = self.less_zero(X).toarray()
        Z += self._scaled(np.zeros(X.shape[1]), slice(None))
        return Z

    def less_zero(self, X: Table, dtype: type = np.float64) -> Table:
        """A sparse table's scaled values less those of 0, which leaves it sparse."""
        X, of_zero = csr_array(X), self._scaled(np.zeros(X.shape[1]), slice(None))
        X.sum_duplicates()
        values: Vector = np.empty(len(X.data), dtype)
        for start in range(0, len(values), _BLOCK_CELLS):
            block = slice(start, start + _BLOCK_CELLS)
            columns = X.indices[block].astype(np.intp)
            values[block] = self._scaled(X.data[block], columns) - of_zero[columns]
        return csr_array((values, X.indices, X.indptr), X.shape)

    @property
    def deviations(self) -> Vector:
        """Each column's standard deviation in its own unit, with its tails drawn in."""
        return self.spreads / self.factors

    def inverse(self, Z: Matrix) -> Matrix:
        return np.sinh(Z / self.factors + self.means) * self.spreads + self.locations

    def linear(self, Z: Matrix) -> Matrix:
        """Scaled rows with the curves undone: linear in the measurements again, but free of their units."""
        return np.sinh(Z / self.factors + self.means) * self.factors

    @property
    def sentence(self) -> str:
        return (
            "Each feature was transformed by an arcsinh, which is linear in its bulk and logarithmic in its tails, "
            "and was then scaled to mean 0 and standard deviation 1."
        )

    def _scaled(self, values: Matrix, columns: Indices | slice) -> Matrix:
        curve = _Curve(self.locations[columns], self.spreads[columns])
        Z = curve.linear(values)
        np.arcsinh(Z, out=Z)  # in place, since these arrays are as large as the table
        Z -= self.means[columns]
        Z *= self.factors[columns]
        return Z


class _Curve(NamedTuple):
    locations: Vector
    spreads: Vector

    def linear(self, X: Matrix) -> Matrix:
        linear = (X - self.locations) / self.spreads
        return linear.clip(-1e100, 1e100, out=linear)  # so that squares stay finite


def column_blocks(X: Matrix) -> Iterator[Matrix]:
    """Some columns at a time, stored by column, so that sorts and further passes stay in the cache."""
    step = max(_BLOCK_CELLS // len(X), 1)
    return (np.asfortranarray(X[:, start : start + step]) for start in range(0, X.shape[1], step))


class SortedColumns:
    """Order statistics of each column of a table with gaps."""

    def __init__(self, X: Matrix) -> None:
        self.values = np.sort(X, axis=0)  # gaps come last
        self.counts = np.count_nonzero(~np.isnan(X), axis=0)

    def at(self, ranks: Indices) -> Matrix:
        """The values at these ranks, which have a last axis of one per column."""
        return np.where(self.counts > 0, self.values[ranks, np.arange(len(self.counts))], 0)

    def quantile(self, share: float | Matrix) -> Matrix:
        return self.at(np.round(share * (self.counts - 1)).astype(np.intp))


def _fit_columns(X: Matrix) -> Matrix:
    """(4, d): each column's curve, and the mean and the standard deviation that it then has."""
    columns = SortedColumns(X)
    curve = _best_curves(columns, _usual_curve(X, columns))
    return np.array([*curve, *means_and_spreads(np.arcsinh(curve.linear(X)))])


def _usual_curve(X: Matrix, columns: SortedColumns) -> _Curve:
    medians = columns.at((columns.counts - 1) // 2) / 2 + columns.at(columns.counts // 2) / 2
    deviations = SortedColumns(np.abs(X - medians))
    # Rows on the median are left out, or a column that is mostly one value would have no spread.
    n_tied = (deviations.values <= 4 * np.finfo(np.float64).eps * np.abs(medians)).sum(axis=0)
    upper_quartiles = deviations.at((n_tied + 3 * (deviations.counts - 1)) // 4)
    return _Curve(medians, BEND * np.where(n_tied < deviations.counts, upper_quartiles, np.abs(medians) + 1))


def _best_curves(columns: SortedColumns, usual: _Curve) -> _Curve:
    """Give a stronger curve to each column that it makes clearly more normal."""
    n_quantiles = min(len(columns.values), N_QUANTILES)
    quantiles = columns.quantile((np.arange(n_quantiles)[:, None] + 0.5) / n_quantiles)
    usual_misfits = _misfits(usual, quantiles)
    best, best_gain = usual, CURVE_COST / np.maximum(columns.counts, 1) + CURVE_COST_PER_ROW
    for share, bend in STRONGER_CURVES:
        curve = _Curve(columns.quantile(share), usual.spreads * bend / BEND)
        # It must win both ways: a small far cluster looks like skew to the first, and a tight one to the second.
        gain = (usual_misfits - _misfits(curve, quantiles)).min(axis=0)
        wins = (gain > best_gain) & (quantiles[-1] > quantiles[0])
        best = _Curve(np.where(wins, curve.locations, best.locations), np.where(wins, curve.spreads, best.spreads))
        best_gain = np.maximum(gain, best_gain)
    return best


def _misfits(curve: _Curve, ordered: Matrix) -> Matrix:
    """Minus the log-likelihood per row of each sorted column, (2, d): as one normal group, and as one or two."""
    linear = curve.linear(ordered)
    scaled = np.arcsinh(linear)
    scaled -= scaled.mean(axis=0)
    variance = scaled.var(axis=0) + 1e-12
    log_jacobian = -np.log(curve.spreads) - np.log1p(linear**2).mean(axis=0) / 2
    as_one = np.log(variance) / 2 - log_jacobian

    # Cut the column after each of its values in turn, and fit a mean to either side.
    share_below = np.arange(1, len(scaled))[:, None] / len(scaled)
    sums_below = np.cumsum(scaled, axis=0)[:-1] / len(scaled)
    between = sums_below**2 / (share_below * (1 - share_below))
    share_within = np.maximum(1 - between / variance, 0.01)
    change_by_cut = np.log(share_within) / 2 + entr(share_below) + entr(1 - share_below)
    return np.array([as_one, as_one + change_by_cut.min(axis=0, initial=0)])
