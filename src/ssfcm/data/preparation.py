"""The steps of preparation that are estimated across rows, so that a study can fit them on a training fold alone."""

from typing import Self

import numpy as np

from ssfcm.arrays import Matrix


class ColumnPreparation:
    """Fill missing values with the column's median, keep the most variable columns, then scale them.

    After `fit`, `kept_` holds the numbers of the kept columns in their original order, and `fill_`, `centre_` and
    `spread_` hold a value for each of them.
    """

    def __init__(self, top_features: int | None = None, scales: bool = False) -> None:
        self.top_features = top_features
        self.scales = scales

    def fit(self, X: Matrix) -> Self:
        missing = np.isnan(X)
        fill = np.zeros(X.shape[1])  # stays 0 for a column with no value in these rows
        known = ~missing.all(axis=0)
        fill[known] = np.nanmedian(X[:, known], axis=0) if missing.any() else np.median(X, axis=0)
        filled = np.where(missing, fill, X)
        # Rounding gives a constant column a tiny spread, which scaling would blow up.
        spread = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 0)
        self.kept_ = np.sort(np.argsort(-spread, kind="stable")[: self.top_features])
        self.fill_ = fill[self.kept_]
        self.centre_ = filled.mean(axis=0)[self.kept_] if self.scales else np.zeros(len(self.kept_))
        self.spread_ = np.where(self.scales & (spread > 0), spread, 1)[self.kept_]
        return self

    def transform(self, X: Matrix) -> Matrix:
        kept = X[:, self.kept_]
        return np.ascontiguousarray((np.where(np.isnan(kept), self.fill_, kept) - self.centre_) / self.spread_)
