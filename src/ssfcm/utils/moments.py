"""Means and spreads of the columns of a table that is sparse, or dense with NaN for gaps."""

from itertools import product
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import InputError

Table: TypeAlias = Any  # a Matrix or a scipy.sparse.csr_array, which share no type that can be indexed
MAX_CELLS = 100_000_000  # of a dense table
_BLOCK_VALUES = 2_000_000  # of a sparse table
_TILE_CELLS, _TILE_WIDTH = 2**17, 2**10  # of a dense one, so that a tile in double precision stays in the cache


def dense(X: Table) -> Matrix:
    return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def as_dense(X: Table, needed_by: str, fix: str = "Leave that out, or choose fewer genes with --columns") -> Matrix:
    if sparse.issparse(X) and X.shape[0] * X.shape[1] > MAX_CELLS:
        raise InputError(
            f"{needed_by} needs a dense table, and {X.shape[0]:,} rows by {X.shape[1]:,} features are over the limit "
            f"of {MAX_CELLS:,} cells. {fix}."
        )
    return dense(X)


def stored_values(X: Table) -> Matrix:
    """All values but the zeros that a sparse table leaves out."""
    return X.data if sparse.issparse(X) else X


def row_block(X: Table, rows: slice | Indices) -> Table:
    """`X[rows]`. SciPy takes a sparse table's rows several times as fast by their numbers as by a slice."""
    return X[np.arange(*rows.indices(X.shape[0]))] if sparse.issparse(X) and isinstance(rows, slice) else X[rows]


def weighted_sums(X: Table, weights: Matrix, about: Vector | float = 0) -> tuple[Matrix, Matrix, Matrix]:
    """For each column of `weights` (n, k): the mass, the sum and the sum of squares of the known values, each (k, d).

    The sums are of `X - about`. Taking them about the mean keeps a variance exact when the mean is large.
    """
    totals, about = np.zeros((3, weights.shape[1], X.shape[1])), np.broadcast_to(about, X.shape[1])
    if sparse.issparse(X):
        X = X.tocsr()
        step = max(_BLOCK_VALUES * X.shape[0] // max(X.nnz, 1), 1)
        for start in range(0, X.shape[0], step):
            block = row_block(X, slice(start, start + step))  # a copy, so the caller's entries keep their order
            block.sum_duplicates()
            totals += _sparse_sums(block, weights[start : start + step].astype(np.float64), about)
    else:
        width = min(X.shape[1], _TILE_WIDTH) or 1
        for start, first in product(range(0, len(X), _TILE_CELLS // width), range(0, X.shape[1], width)):
            rows, columns = slice(start, start + _TILE_CELLS // width), slice(first, first + width)
            totals[..., columns] += _dense_sums(X[rows, columns], weights[rows].astype(np.float64), about[columns])
    return totals[0], totals[1], totals[2]


def _sparse_sums(X: Table, weights: Matrix, about: Vector) -> list[Matrix]:
    values = X.data.astype(np.float64)
    # Built on the same indices, which `astype` and `power` would copy.
    block = sparse.csr_array((values, X.indices, X.indptr), X.shape)
    sums = weights.T @ block
    block.data **= 2
    squares = weights.T @ block
    masses = np.broadcast_to(weights.sum(axis=0)[:, None], sums.shape)
    return [masses, sums - masses * about, squares - 2 * sums * about + masses * np.square(about)]


def _dense_sums(X: Matrix, weights: Matrix, about: Vector) -> list[Matrix]:
    offsets = np.subtract(X, about, dtype=np.float64)
    sums = weights.T @ offsets
    masses = np.broadcast_to(weights.sum(axis=0)[:, None], sums.shape)
    if np.isnan(sums).any():
        gaps = np.isnan(X)
        offsets[gaps] = 0
        masses, sums = weights.T @ ~gaps, weights.T @ offsets
    return [masses, sums, weights.T @ np.square(offsets, out=offsets)]


def weighted_means(X: Table, weights: Matrix) -> Matrix:
    """(k, d): the means of the known values under each column of `weights`; NaN where none has any weight."""
    masses, sums, _ = weighted_sums(X, weights)
    return sums / np.where(masses > 0, masses, np.nan)


def means_and_spreads(X: Table) -> tuple[Vector, Vector]:
    """Each column's mean and standard deviation. Both are 0 for an empty column, and the second for a constant one."""
    # Sums about one of a column's own values keep a small spread about a large mean exact.
    about = 0 if sparse.issparse(X) or not len(X) else np.nan_to_num(np.fmax.reduce(X)).astype(np.float64)
    masses, sums, squares = (each[0] for each in weighted_sums(X, np.ones((X.shape[0], 1)), about))
    offsets = np.nan_to_num(sums / np.maximum(masses, 1))
    squares -= np.where(np.isinf(squares), 0, sums) * offsets
    means, spreads = about + offsets, np.sqrt(np.maximum(squares, 0) / np.maximum(masses, 1))
    return means, np.where(spreads > 1e-12 * np.abs(means), spreads, 0)  # less is rounding


def standardised(X: Table) -> Matrix:
    """A dense copy whose columns have mean 0 and standard deviation 1, with 0 in the gaps."""
    means, spreads = means_and_spreads(X)
    return np.nan_to_num((dense(X) - means) / np.where(spreads > 0, spreads, np.inf))
