"""Distances, means and principal axes of complete, dense rows."""

import numpy as np

from ssfcm.utils.arrays import Indices, Matrix, Vector

MOST_AXES = 32
ROWS_PER_AXIS = 5  # among many features, further axes would hold little but noise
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


def centroids(rows: Matrix, weights: Matrix) -> Matrix:
    """A mean of the rows (n, d) for each column of weights (n, k)."""
    return weights.T @ rows / (weights.sum(axis=0)[:, None] + TINY)


def principal_axes(centred: Matrix, at_least: int = 1, at_most: int = MOST_AXES) -> Matrix:
    """Orthonormal axes (q, d), the widest first: all those of a few features, or the leading ones of many."""
    n_rows, n_features = centred.shape
    n_axes = at_most if n_features <= MOST_AXES else min(at_most, max(n_rows // ROWS_PER_AXIS, at_least), n_rows)
    if n_features <= 4 * MOST_AXES:
        return np.linalg.eigh(centred.T @ centred)[1].T[::-1][:n_axes]
    if n_rows <= 4 * MOST_AXES:
        rows = np.linalg.eigh(centred @ centred.T)[1][:, ::-1][:, :n_axes]
        return np.linalg.qr(centred.T @ rows)[0].T
    from sklearn.utils.extmath import randomized_svd  # slow to load, and reading a table does not need it

    # Transposed, the random projection mixes rows, so the order of the columns changes nothing.
    return randomized_svd(centred, n_axes, n_oversamples=8, n_iter=2, transpose=True, random_state=0)[2]


def evenly_spaced(rows: Indices, most: int) -> Indices:
    """Up to `most` of the rows, each from the middle of its stretch."""
    n_kept = min(len(rows), most)
    return rows[(2 * np.arange(n_kept) + 1) * len(rows) // max(2 * n_kept, 1)]
