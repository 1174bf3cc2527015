"""The steps of preparation that are estimated across rows, so that a fold can fit them on its training rows alone."""

from typing import Self

import numpy as np
from scipy import sparse

from ssfcm.arrays import Vector
from ssfcm.moments import Table, dense, means_and_spreads


class ColumnPreparation:
    """Fill missing values with the column's median, keep the most variable columns, then scale them.

    With `keeps_form`, for a method that takes them so, gaps stay gaps and a sparse table stays sparse.

    After `fit`, `kept_` holds the numbers of the kept columns in their original order. For each of them, `fill_` and
    `scatter_` hold its median and standard deviation, and `centre_` and `spread_` its scaling.
    """

    def __init__(self, top_features: int | None = None, scales: bool = False, keeps_form: bool = False) -> None:
        self.top_features = top_features
        self.scales = scales
        self.keeps_form = keeps_form

    def fit(self, X: Table) -> Self:
        fill, mean, spread = _sparse_statistics(X) if sparse.issparse(X) else _dense_statistics(X)
        self.kept_ = np.sort(np.argsort(-spread, kind="stable")[: self.top_features])
        self.fill_, self.scatter_ = fill[self.kept_], spread[self.kept_]
        self.centre_ = mean[self.kept_] if self.scales else np.zeros(len(self.kept_))
        self.spread_ = np.where(self.scales & (spread > 0), spread, 1)[self.kept_]
        return self

    def transform(self, X: Table) -> Table:
        kept = X if len(self.kept_) == X.shape[1] else X[:, self.kept_]
        if self.keeps_form and sparse.issparse(kept) and not self.centre_.any():
            return kept if (self.spread_ == 1).all() else kept @ sparse.diags_array(1 / self.spread_)
        kept = dense(kept)
        if not self.keeps_form:
            kept = np.where(np.isnan(kept), self.fill_, kept)
        return np.ascontiguousarray((kept - self.centre_) / self.spread_)


def _dense_statistics(X: Table) -> tuple[Vector, Vector, Vector]:
    """Each column's median, and its mean and standard deviation once that median fills its gaps."""
    missing = np.isnan(X)
    fill = np.zeros(X.shape[1])  # stays 0 for a column with no value in these rows
    known = ~missing.all(axis=0)
    fill[known] = np.nanmedian(X[:, known], axis=0) if missing.any() else np.median(X, axis=0)
    filled = np.where(missing, fill, X)
    # Rounding gives a constant column a tiny spread, which scaling would blow up.
    return fill, filled.mean(axis=0), np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 0)


def _sparse_statistics(X: Table) -> tuple[Vector, Vector, Vector]:
    """The mean stands in for the median, and 0 for the mean, since centring would fill the table."""
    means, spreads = means_and_spreads(X)
    return means, np.zeros_like(means), spreads
