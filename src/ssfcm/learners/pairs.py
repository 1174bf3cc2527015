"""Sums over pairs of rows as matrix products, a block at a time, so that no array grows with the number of pairs.

The "pulls" Y of a weighted set of pairs are its graph Laplacian times X, so that XᵀY is the pairs' scatter matrix.
Wherever `bounds` appears the rows are sorted by class, and class c holds rows `bounds[c]` to `bounds[c + 1]`.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from ssfcm.utils.arrays import Indices, Matrix

BLOCK_SIZE = 2**17  # entries: a block stays in the processor's cache between the passes over it
MIN_BLOCK_ROWS = 32  # matrix products slow down on fewer


def class_bounds(sorted_codes: Indices) -> Indices:
    return np.concatenate([[0], np.cumsum(np.unique(sorted_codes, return_counts=True)[1])])


def row_blocks(start: int, stop: int, width: int) -> Iterator[slice]:
    """Slices of the rows from `start` to `stop`, sized for blocks of `width` columns."""
    height = max(BLOCK_SIZE // max(width, 1), MIN_BLOCK_ROWS)
    return (slice(first, min(first + height, stop)) for first in range(start, stop, height))


def between_class_blocks(bounds: Indices) -> list[tuple[slice, slice]]:
    """Rectangles (rows, columns) that hold each pair of rows from different classes exactly once."""
    if len(bounds) <= 2:
        return []
    # Halving the rows at a class boundary gives a few large blocks, where a block per class gives many thin ones.
    cut = 1 + int(np.abs(bounds[1:-1] - (bounds[0] + bounds[-1]) / 2).argmin())
    start, middle, stop = (int(bounds[index]) for index in (0, cut, -1))
    blocks = [(rows, slice(middle, stop)) for rows in row_blocks(start, middle, stop - middle)]
    return blocks + between_class_blocks(bounds[: cut + 1]) + between_class_blocks(bounds[cut:])


def class_residuals(rows: Matrix, bounds: Indices) -> Matrix:
    """Each row less the mean of its class."""
    return np.concatenate([rows[a:b] - rows[a:b].mean(axis=0) for a, b in pairwise(bounds)])


def incidence_blocks(pairs: Indices, shape: tuple[int, ...]) -> list[Matrix]:
    """Sparse matrices that each turn a table of this shape into the differences of a block of the listed pairs."""
    blocks = []
    for part in row_blocks(0, len(pairs), shape[1]):
        ends = pairs[part].ravel()
        entries = np.tile([1.0, -1.0], len(ends) // 2), ends, np.arange(0, len(ends) + 1, 2)
        blocks.append(csr_array(entries, shape=(len(ends) // 2, shape[0])))
    return blocks


def must_link_pulls(X: Matrix, bounds: Indices, must_link: Indices) -> Matrix:
    """The Y for which XᵀY is the scatter of the listed pairs and of those within a class."""
    pulls = _listed_pulls(X, must_link)
    for a, b in pairwise(bounds):
        pulls[a:b] += (b - a) * (X[a:b] - X[a:b].mean(axis=0))
    return pulls


def cannot_link_pulls(X: Matrix, bounds: Indices, cannot_link: Indices) -> Matrix:
    """The Y for which XᵀY is the scatter of the listed pairs and of those between classes."""
    pulls, total = _listed_pulls(X, cannot_link), X[: bounds[-1]].sum(axis=0)
    for a, b in pairwise(bounds):
        pulls[a:b] += (bounds[-1] - (b - a)) * X[a:b] - (total - X[a:b].sum(axis=0))
    return pulls


def _listed_pulls(X: Matrix, pairs: Indices) -> Matrix:
    pulls = np.zeros_like(X)
    for block in incidence_blocks(pairs, X.shape):
        pulls += block.T @ (block @ X)
    return pulls


def with_ones(rows: Matrix) -> Matrix:
    """The rows and a column of ones, so that one matrix product gives both weighted sums and the weights' totals."""
    extended = np.ones((len(rows), rows.shape[1] + 1), dtype=rows.dtype)
    extended[:, :-1] = rows
    return extended


def distance_factors(points: Matrix) -> tuple[Matrix, Matrix]:
    """Two matrices whose product `left[i] @ right[:, j]` is the squared distance between points i and j."""
    left = np.ones((len(points), points.shape[1] + 2), dtype=points.dtype)
    left[:, :-2] = points
    left[:, -2] = np.einsum("ij,ij->i", points, points)
    right = np.ones(left.shape[::-1], dtype=points.dtype)
    np.multiply(points.T, -2, out=right[:-2])
    right[-1] = left[:, -2]
    return left, right


def weigh_pairs(
    points: Matrix,
    extended: Matrix,
    blocks: list[tuple[slice, slice]],
    weigh: Callable[[Matrix, slice, slice], float],
) -> tuple[float, Matrix]:
    """Sum a function of the squared distances between `points` over the pairs in `blocks`.

    `weigh` returns a block's sum, and overwrites each squared distance with the slope w of the sum in it. With
    `extended = with_ones(X)`, the second result is Y such that sum w (x_i - x_j)(x_i - x_j)ᵀ = (XᵀY + YᵀX) / 2.
    """
    left, right = distance_factors(points)
    sums = np.zeros_like(extended)
    total = 0.0
    for rows, columns in blocks:
        block = left[rows] @ right[:, columns]
        total += weigh(block, rows, columns)
        sums[rows] += block @ extended[columns]
        sums[columns, -1] += extended[rows, -1] @ block
    return total, sums[:, -1:] * extended[:, :-1] - 2 * sums[:, :-1]


def pair_scatter(rows: Matrix, pulls: Matrix) -> Matrix:
    """sum w (x_i - x_j)(x_i - x_j)ᵀ, (d, d), from the Y of `weigh_pairs`. It is the gradient of sum w d² in A."""
    product = rows.T @ pulls
    return (product + product.T) / 2


def factor_gradient(factor: Matrix, rows: Matrix, pulls: Matrix) -> Matrix:
    """The gradient in L of sum w |L(x_i - x_j)|², from the Y of `weigh_pairs`."""
    return 2 * factor @ pair_scatter(rows, pulls)
