"""Distances, means and principal axes of complete, dense rows."""

import numpy as np
from scipy.sparse import csr_array

from ssfcm.utils.arrays import Indices, Matrix, Vector

MOST_AXES = 32
ROWS_PER_AXIS = 5  # among many features, further axes would hold little but noise
FEWEST_ROWS = 5  # that a stored point stands for, and in a cluster that a fit adds of its own accord
LARGE_TABLE = 1_000_000  # cells
_SPARE_AXES, _POWER_STEPS = 8, 3
TINY = 1e-10  # keeps an empty cluster, or rows that sit exactly on their centre, finite


def sq_distances(rows: Matrix, centres: Matrix) -> Matrix:
    """Squared Euclidean distances (n, k), stored by column, which makes sums over the few centres faster."""
    sq = (-2 * centres @ rows.T).T
    sq += np.einsum("ij,ij->i", centres, centres)
    sq += np.einsum("ij,ij->i", rows, rows)[:, None]
    return np.abs(sq, out=sq)  # matrix products can round below zero


def softmax_and_log_total(scores: Matrix) -> tuple[Matrix, Vector]:
    """The softmax (n, k) and the log-sum-exp (n,) of each row, in one pass."""
    top = scores.max(axis=1, keepdims=True)
    shares = np.exp(scores - top)
    totals = shares.sum(axis=1, keepdims=True)
    return shares / totals, (top + np.log(totals))[:, 0]


def softmax(scores: Matrix) -> Matrix:
    return softmax_and_log_total(scores)[0]


def one_hot(codes: Indices, n_columns: int) -> Matrix:
    """A column per code. A row whose code is -1 is all zero."""
    return (np.arange(n_columns)[:, None] == codes).T.astype(np.float64)


def centroids(rows: Matrix, weights: Matrix) -> Matrix:
    """A mean of the rows (n, d) for each column of weights (n, k)."""
    return weights.T @ rows / (weights.sum(axis=0)[:, None] + TINY)


def working_type(n_cells: int) -> type:
    """Single precision for a large table, since the error of its principal axes is far above that of the rounding."""
    return np.float32 if n_cells > LARGE_TABLE else np.float64


def in_working_precision(centred: Matrix) -> Matrix:
    return centred.astype(working_type(centred.size), copy=False)


def principal_axes(centred: Matrix, at_least: int = 1, at_most: int = MOST_AXES) -> Matrix:
    """Orthonormal axes (q, d), the widest first: all those of a few features, or the leading ones of many."""
    return scaled_pca(centred, np.ones(centred.shape[1]), at_least, at_most)[0]


def scaled_pca(centred: Matrix, scales: Vector, at_least: int = 1, at_most: int = MOST_AXES) -> tuple[Matrix, Matrix]:
    """The principal axes (q, d) of `centred * scales`, and its rows' scores (n, q), in the table's precision."""
    n_rows, n_features = centred.shape
    n_axes = at_most if n_features <= MOST_AXES else min(at_most, max(n_rows // ROWS_PER_AXIS, at_least), n_rows)
    scales = scales.astype(centred.dtype)
    if n_features <= 4 * MOST_AXES:
        scaled = centred * scales
        axes = _leading_eigenvectors(scaled.T @ scaled, n_axes)
        return axes.T, scaled @ axes
    if n_rows <= max(4 * MOST_AXES, np.sqrt(10 * n_features)):  # the rows' own products are then cheap, and exact
        scaled = centred * scales
        axes = _orthonormal(scaled.T @ _leading_eigenvectors(scaled @ scaled.T, n_axes).astype(centred.dtype))
        return axes.T, scaled @ axes

    # Subspace iteration (Halko, Martinsson and Tropp 2011). Unlike scikit-learn's, it needs no scaled copy of the
    # table. The random start mixes rows, so the order of the columns changes nothing.
    scores = np.random.RandomState(0).normal(size=(n_rows, n_axes + _SPARE_AXES)).astype(centred.dtype)
    for _ in range(_POWER_STEPS):
        basis = _orthonormal((scores.T @ centred * scales).T)
        scores = (basis.T * scales @ centred.T).T
    rotation = _leading_eigenvectors(scores.T.astype(np.float64) @ scores, n_axes)
    return (basis @ rotation).T, scores @ rotation


def _leading_eigenvectors(products: Matrix, n_kept: int) -> Matrix:
    return np.linalg.eigh(products.astype(np.float64))[1][:, ::-1][:, :n_kept]


def _orthonormal(columns: Matrix) -> Matrix:
    from scipy.linalg import qr  # slow to load, and reading a table does not need it

    return qr(columns, mode="economic", overwrite_a=True, check_finite=False)[0]


def evenly_spaced(rows: Indices, most: int) -> Indices:
    """Up to `most` of the rows, each from the middle of its stretch."""
    n_kept = min(len(rows), most)
    return rows[(2 * np.arange(n_kept) + 1) * len(rows) // max(2 * n_kept, 1)]


def neighbour_graph(points: Matrix, n_neighbours: int) -> csr_array:
    """The steps (n, n) of a random walk between nearest neighbours, in either direction."""
    n_rows = len(points)
    n_neighbours = min(n_neighbours, n_rows - 1)
    sq = np.ascontiguousarray(sq_distances(points, points).T)
    np.fill_diagonal(sq, np.inf)
    ends = np.argpartition(sq, n_neighbours - 1, axis=1)[:, :n_neighbours].ravel()
    links = csr_array((np.ones(len(ends)), (np.arange(n_rows).repeat(n_neighbours), ends)), shape=sq.shape)
    links = links + links.T
    return csr_array(links.multiply(1 / np.maximum(links.sum(axis=1), 1)[:, None]))


def groups_around(points: Matrix, seeds: Indices, most: int) -> Indices:
    """Disjoint groups (m, FEWEST_ROWS): each seed in turn, unless it is taken, with its nearest free rows.

    This is microaggregation (Domingo-Ferrer and Mateo-Sanz 2002). No row can be rebuilt from the groups' means.
    """
    size, groups = min(FEWEST_ROWS, len(points)), list[Indices]()
    half_sq_lengths = np.einsum("ij,ij->i", points, points) / 2  # infinite for a row that is taken
    for seed in seeds:
        if len(groups) == min(most, len(points) // size):
            break
        if np.isfinite(half_sq_lengths[seed]):
            groups.append(np.argpartition(half_sq_lengths - points @ points[seed], size - 1)[:size])
            half_sq_lengths[groups[-1]] = np.inf
    return np.array(groups)


def group_means(points: Matrix, seeds: Indices, most: int) -> Matrix:
    return points[groups_around(points, seeds, most)].mean(axis=1)


def topped_up(weights: Matrix, points: Matrix) -> Matrix:
    """Weights (n, k) whose means each stand for FEWEST_ROWS rows or more. Where they did not, the nearest rows join."""
    is_thin = weights.sum(axis=0) < FEWEST_ROWS * weights.max(axis=0)
    nearest = np.argsort(sq_distances(points, centroids(points, weights[:, is_thin])), axis=0)[:FEWEST_ROWS]
    weights = weights.copy()
    weights[nearest, np.flatnonzero(is_thin)] = weights.max(axis=0)[is_thin]
    return weights
