"""Unit-free coordinates for the solvers, and the way back to the caller's columns."""

from dataclasses import dataclass

import numpy as np

from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import InputError

ROUNDING = 4 * np.finfo(float).eps  # a column that varies by less than this share of its size is constant
RANK_CUTOFF = 1e-12  # an axis with less than this share of the largest variance is rounding error


@dataclass(frozen=True)
class Standardised:
    """The columns that vary, with mean 0 and variance 1."""

    rows: Matrix
    columns: Indices
    deviations: Vector
    n_features: int

    def to_caller(self, factor: Matrix) -> Matrix:
        """The map of the caller's columns that gives the same distances as `factor` does here."""
        components = np.zeros((len(factor), self.n_features))
        components[:, self.columns] = factor / self.deviations
        return components


def standardise(X: Matrix) -> Standardised:
    """Standardise without squaring the caller's values, which may be near the ends of the floating-point range."""
    low, high = X.min(axis=0) / 2, X.max(axis=0) / 2
    columns = np.flatnonzero(high - low > ROUNDING * np.maximum(high, -low))
    if len(columns) == 0:
        raise InputError(f"The {len(X)} labelled or paired rows are all equal, so they define no metric. Add others.")
    half_range = (high - low)[columns]
    rows = X.take(columns, axis=1)
    rows -= (high + low)[columns]
    rows /= half_range
    rows -= rows.mean(axis=0)
    deviations = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    rows /= deviations
    return Standardised(rows, columns, deviations * half_range, X.shape[1])


def principal_axes(rows: Matrix) -> tuple[Matrix, Vector]:
    """Orthonormal axes (d, rank) of the span of centred rows, and their variances. No d × d matrix if d > n."""
    wide = rows.shape[1] > len(rows)
    squares, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = squares > RANK_CUTOFF * squares[-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return rows.T @ (vectors / np.sqrt(squares)) if wide else vectors, squares / len(rows)


def generalised_axes(spread: Matrix, reference: Vector) -> tuple[Vector, Matrix]:
    """Solve `spread w = λ diag(reference) w`: the λ in rising order, and columns w of unit length in `reference`."""
    scales = 1 / np.sqrt(reference)
    ratios, vectors = np.linalg.eigh(spread * scales * scales[:, None])
    return ratios, vectors * scales[:, None]
