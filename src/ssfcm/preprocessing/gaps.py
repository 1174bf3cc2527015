"""Filling gaps from the rest of their row. One value for all of a column's gaps would make a cluster of its own."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ssfcm.preprocessing.step import Step, unfitted
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.geometry import in_working_precision, scaled_pca
from ssfcm.utils.moments import means_and_spreads

MOST_AXES = 10
ROWS_PER_AXIS = 5  # further axes would hold little but noise
MOST_ROWS = 2000  # that the axes are estimated from
LEAST_NOISE = 0.05  # of a column's variance: the ridge on the regression that fills a gap
ROUNDS = 4  # of filling and refitting, if the fitted table has gaps


@dataclass(eq=False)
class GapFiller(Step):
    """Replaces each NaN of a dense table by its expected value under probabilistic PCA (Tipping and Bishop 1999).

    The model is of standardised columns. It is fitted to a complete table too, since new rows may have gaps.
    """

    topic = "the filling of gaps"
    centres: Vector = unfitted()
    spreads: Vector = unfitted()
    loadings: Matrix = unfitted()  # (axes, d), in units of the noise
    n_filled: int = 0

    def fit(self, X: Matrix, **about: Any) -> Self:
        self.centres, self.spreads = means_and_spreads(X)
        self.n_filled = int(np.isnan(X).sum())
        Z = self._standard(X[:: len(X) // MOST_ROWS + 1])
        n_axes = min(MOST_AXES, int(np.count_nonzero(self.spreads)), len(Z) // ROWS_PER_AXIS)
        self.loadings = np.empty((0, X.shape[1]))
        for _ in range(0 if n_axes == 0 else ROUNDS if self.n_filled else 1):
            filled = np.where(np.isnan(Z), _expected(Z, self.loadings), Z) if self.n_filled else Z
            self.loadings = _loadings(filled, n_axes)
        return self

    def transform(self, X: Matrix, **about: Any) -> Matrix:
        rows = np.flatnonzero(np.isnan(X).any(axis=1))
        if len(rows) == 0:
            return X
        expected = self.centres + self.spreads * _expected(self._standard(X[rows]), self.loadings)
        filled = X.copy()
        filled[rows] = np.where(np.isnan(X[rows]), expected, X[rows])
        return filled

    @property
    def sentence(self) -> str:
        how = "by probabilistic principal component analysis" if len(self.loadings) else "with their feature's mean"
        return f"Missing values ({self.n_filled:,}) were filled {how}." if self.n_filled else ""

    def _standard(self, X: Matrix) -> Matrix:
        return (X - self.centres) / np.where(self.spreads > 0, self.spreads, np.inf)


def _loadings(Z: Matrix, n_axes: int) -> Matrix:
    axes, scores = scaled_pca(in_working_precision(Z), np.ones(Z.shape[1]), n_axes, n_axes)
    variances = np.mean(np.square(scores, dtype=np.float64), axis=0)
    leftover = (np.vdot(Z, Z) / len(Z) - variances.sum()) / max(Z.shape[1] - n_axes, 1)
    return np.sqrt(np.maximum(variances / max(leftover, LEAST_NOISE) - 1, 0))[:, None] * axes


def _expected(Z: Matrix, loadings: Matrix) -> Matrix:
    """(n, d): what the model expects of every cell, given the known cells of its row."""
    n_axes, known = len(loadings), ~np.isnan(Z)
    products = np.einsum("aj,bj->jab", loadings, loadings).reshape(Z.shape[1], n_axes**2)
    precisions = (known @ products).reshape(len(Z), n_axes, n_axes) + np.eye(n_axes)
    scores = np.linalg.solve(precisions, (np.where(known, Z, 0) @ loadings.T)[:, :, None])[:, :, 0]
    return scores @ loadings
