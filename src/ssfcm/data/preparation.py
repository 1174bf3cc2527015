"""The steps of preparation that are estimated across rows, so that a fold can fit them on its training rows alone."""

from typing import Self

import numpy as np
from scipy import sparse

from ssfcm.arrays import Matrix, Vector
from ssfcm.data.reading.limits import as_dense
from ssfcm.moments import Table, means_and_spreads

_COMPONENTS, _FEWEST_ROWS, _MOST_ROWS, _ROUNDS = 10, 20, 2000, 8


class ColumnPreparation:
    """Fill missing values from the rest of their row, keep the most variable columns, then scale them.

    With `keeps_form`, for a method that takes them so, gaps stay gaps and a sparse table stays sparse.

    After `fit`, `kept_` holds the numbers of the kept columns in their original order. For each of them, `fill_` and
    `scatter_` hold its median and standard deviation, and `centre_` and `spread_` its scaling. `loadings_` (k, d)
    predicts a gap's distance from the median, since one value for all gaps would make a cluster of its own.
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
        self.loadings_ = np.empty((0, len(self.kept_)))
        if not self.keeps_form and not sparse.issparse(X) and len(X) >= _FEWEST_ROWS:
            self.loadings_ = _fit_loadings(self._standard(X[:: len(X) // _MOST_ROWS + 1, self.kept_]))
        return self

    def _standard(self, kept: Matrix) -> Matrix:
        return (kept - self.fill_) / np.where(self.scatter_ > 0, self.scatter_, np.inf)

    def transform(self, X: Table) -> Table:
        kept = X if len(self.kept_) == X.shape[1] else X[:, self.kept_]
        if self.keeps_form and sparse.issparse(kept) and not self.centre_.any():
            return kept if (self.spread_ == 1).all() else kept @ sparse.diags_array(1 / self.spread_)
        kept = as_dense(kept, "This method", "Keep fewer with --top-features, or use the method guided")
        if not self.keeps_form and (gaps := np.isnan(kept)).any():
            kept = np.where(gaps, self.fill_ + self.scatter_ * _completed(self._standard(kept), self.loadings_), kept)
        return np.ascontiguousarray((kept - self.centre_) / self.spread_)


def _fit_loadings(Z: Matrix) -> Matrix:
    """Probabilistic PCA (Tipping and Bishop 1999) of a table with gaps, in units of its noise. Empty without gaps."""
    n_components = min(_COMPONENTS, Z.shape[1] - 1)
    loadings = np.empty((0, Z.shape[1]))
    if not n_components or not np.isnan(Z).any():
        return loadings
    from sklearn.utils.extmath import randomized_svd

    for _ in range(_ROUNDS):
        filled = _completed(Z, loadings) / np.sqrt(len(Z))
        _, lengths, axes = randomized_svd(filled, n_components, n_iter=2, random_state=0)
        noise = max((np.vdot(filled, filled) - lengths @ lengths) / (Z.shape[1] - n_components), 0.01)
        loadings = np.sqrt(np.maximum(lengths**2 / noise - 1, 0))[:, None] * axes
    return loadings


def _completed(Z: Matrix, loadings: Matrix) -> Matrix:
    """Z with each gap's expected value, given the rest of its row."""
    filled, gaps = np.nan_to_num(Z), np.isnan(Z)
    precision = np.eye(len(loadings)) + loadings @ loadings.T
    for row in np.flatnonzero(gaps.any(axis=1)) if len(loadings) else ():
        absent = loadings[:, gaps[row]]
        filled[row, gaps[row]] = np.linalg.solve(precision - absent @ absent.T, loadings @ filled[row]) @ absent
    return filled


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
