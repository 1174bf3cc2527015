"""Means and spreads of the columns of a table that is sparse, or dense with NaN for gaps."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.errors import InputError

Table: TypeAlias = Any  # a Matrix or a scipy.sparse.csr_array, which share no type that can be indexed
MAX_CELLS = 100_000_000  # of a dense table
_BLOCK_CELLS = 5_000_000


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


def weighted_sums(X: Table, weights: Matrix, about: Vector | float = 0) -> tuple[Matrix, Matrix, Matrix]:
    """For each column of `weights` (n, k): the mass, the sum and the sum of squares of the known values, each (k, d).

    The sums are of `X - about`. Taking them about the mean keeps a variance exact when the mean is large.
    """
    masses, sums, squares = np.zeros((3, weights.shape[1], X.shape[1]))
    step = max(1, _BLOCK_CELLS // X.shape[1])
    for start in range(0, X.shape[0], step):
        block, share = X[start : start + step], weights[start : start + step].T.astype(np.float64)
        if sparse.issparse(block):
            # Built on the same indices, which `astype` and `power` would copy.
            block = block.tocsr()
            block.sum_duplicates()
            values = block.data.astype(np.float64)
            block, squared = (
                sparse.csr_array((each, block.indices, block.indptr), block.shape) for each in (values, values**2)
            )
            mass, total = share.sum(axis=1, keepdims=True), share @ block
            masses += mass
            sums += total - mass * about
            squares += share @ squared - 2 * total * about + mass * np.square(about)
        else:
            offsets, gaps = np.subtract(block, about, dtype=np.float64), np.isnan(block)
            offsets[gaps] = 0
            masses += share @ ~gaps if gaps.any() else share.sum(axis=1, keepdims=True)
            sums += share @ offsets
            squares += share @ offsets**2
    return masses, sums, squares


def weighted_means(X: Table, weights: Matrix) -> Matrix:
    """(k, d): the means of the known values under each column of `weights`; NaN where none has any weight."""
    masses, sums, _ = weighted_sums(X, weights)
    return sums / np.where(masses > 0, masses, np.nan)


def means_and_spreads(X: Table) -> tuple[Vector, Vector]:
    """Each column's mean and standard deviation. Both are 0 for an empty column, and the second for a constant one."""
    everything = np.ones((X.shape[0], 1))
    masses, sums, squares = weighted_sums(X, everything)
    means = np.nan_to_num(sums[0] / np.maximum(masses[0], 1))
    # A second pass keeps a small spread about a large mean exact. Sparse sums are taken about 0 in any case.
    squares = squares - sums * means if sparse.issparse(X) else weighted_sums(X, everything, means)[2]
    spreads = np.sqrt(np.maximum(squares[0], 0) / np.maximum(masses[0], 1))
    return means, np.where(spreads > 1e-12 * np.abs(means), spreads, 0)  # less is rounding


def standardised(X: Table) -> Matrix:
    """A dense copy whose columns have mean 0 and standard deviation 1, with 0 in the gaps."""
    means, spreads = means_and_spreads(X)
    return np.nan_to_num((dense(X) - means) / np.where(spreads > 0, spreads, np.inf))
