"""Distances, principal axes and memberships: the arithmetic that every step of GuidedFCM shares."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ssfcm.arrays import Indices, Matrix, Vector

WIDE = 200  # features, from which a table is treated as one of omics
MAX_AXES = 32
ROWS_PER_AXIS = 5  # in a wide table, further axes would hold little but noise
TINY = 1e-10  # keeps an empty cluster, or rows that sit exactly on their centre, finite


def sq_distances(rows: Matrix, centres: Matrix) -> Matrix:
    """Squared Euclidean distances (n, k), stored by column, which makes sums over the few centres faster."""
    sq = (-2 * centres @ rows.T).T
    sq += np.einsum("ij,ij->i", centres, centres)
    sq += np.einsum("ij,ij->i", rows, rows)[:, None]
    return np.maximum(sq, 0, out=sq)  # matrix products can round below zero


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


def weighted_means(rows: Matrix, weights: Matrix) -> Matrix:
    """A mean of the rows (n, d) for each column of weights (n, k)."""
    return weights.T @ rows / (weights.sum(axis=0)[:, None] + TINY)


def principal_axes(centred: Matrix, at_least: int = 1, at_most: int = MAX_AXES) -> Matrix:
    """Orthonormal axes (q, d), the widest first: all those of a narrow table, or the leading ones of a wide one."""
    n_rows, n_features = centred.shape
    if n_features <= MAX_AXES:
        return np.linalg.eigh(centred.T @ centred)[1].T[::-1][:at_most]
    n_axes = min(at_most, max(n_rows // ROWS_PER_AXIS, at_least), n_rows)
    return randomized_svd(centred, n_axes, n_oversamples=8, n_iter=2, random_state=0)[2]


def local_means(rows: Matrix, coordinates: Matrix, limit: int) -> Matrix:
    """Up to `limit` points spread over the table. Each is the mean of three neighbours, so none is a row itself."""
    n_points = min(limit, len(rows) // 2 + 1)
    seeds = np.linspace(0, len(rows) - 1, n_points).astype(np.intp)
    n_neighbours = min(3, len(rows))
    sq = sq_distances(coordinates, coordinates[seeds])
    neighbours = np.argpartition(sq, n_neighbours - 1, axis=0)[:n_neighbours]
    return rows[neighbours].mean(axis=0)
