"""Parts of a table that might be a class without labels: branches of Ward's tree, each regrown by k-means."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import ward

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.guided.geometry import one_hot, sq_distances, weighted_means

N_BRANCHES = 40  # from the top of each tree
TREE_ROWS = 1500
GROWTH_STEPS = 4
MOST_LEVERAGE = 0.95


class WhitenedRows(NamedTuple):
    """Rows in a metric that whitens the labelled rows' scatter about their classes' means.

    A labelled row helped to fit that metric, so it looks nearer to its class than an unlabelled twin would, and any
    other part of the table would seem short of labels. Its distances are therefore taken without it.
    """

    points: Matrix  # (n, q)
    labels: Matrix  # (n, classes), one-hot or all zero
    downdates: Matrix  # (n, q): without row i, the metric is I + outer(downdates[i], downdates[i])

    def held_out_sq_distances(self, members: Matrix) -> Matrix:
        """Squared distances (n, k) to the means of the clusters `members` (n, k), with each row left out."""
        means = weighted_means(self.points, members)
        along_downdates = np.einsum("ij,ij->i", self.downdates, self.points)[:, None] - self.downdates @ means.T
        sizes = members.sum(axis=0)
        mean_moves_away = np.maximum(sizes, 1) / np.maximum(sizes - members, 1)
        return (sq_distances(self.points, means) + along_downdates**2) * mean_moves_away**2


def whitened_rows(points: Matrix, labels: Matrix, weight_of_a_row: float) -> WhitenedRows:
    """Take each labelled row out of the covariance, in which it had this weight, by the Sherman-Morrison formula."""
    n_labels = labels.sum(axis=0)
    residuals = points - labels @ weighted_means(points, labels)
    weights = weight_of_a_row * labels @ (n_labels / np.maximum(n_labels - 1, 1))
    leverages = np.minimum(weights * (residuals**2).sum(axis=1), MOST_LEVERAGE)
    return WhitenedRows(points, labels, residuals * np.sqrt(weights / (1 - leverages))[:, None])


def candidate_parts(views: list[Matrix], rows: WhitenedRows) -> Matrix:
    """Columns (n, parts) of 0 and 1, grown from the branches in any view that hold under half their share of labels."""
    is_labelled = rows.labels.any(axis=1)
    branches = np.hstack([_branches(view) for view in views])
    seeds = branches[:, is_labelled @ branches <= branches.sum(axis=0) * is_labelled.mean() / 2]
    grown = [_grow(seed, rows) for seed in _distinct(seeds.T)]
    return _distinct(np.reshape(grown, (-1, len(rows.points)))).T


def _distinct(parts: Matrix) -> Matrix:
    first_of_each = {part.tobytes(): part for part in parts}
    return np.reshape(list(first_of_each.values()), (-1, parts.shape[1]))


def _branches(points: Matrix) -> Matrix:
    """The largest branches of Ward's tree, as columns of 0 and 1. Rows beyond the tree follow their nearest in it."""
    leaves = points[np.linspace(0, len(points) - 1, min(len(points), TREE_ROWS)).astype(np.intp)]
    members = [[leaf] for leaf in range(len(leaves))]
    for left, right in ward(leaves)[:-1, :2].astype(np.intp):
        members.append(members[left] + members[right])
    branches = np.zeros((len(leaves), min(N_BRANCHES, len(members))))
    for column, rows in enumerate(members[-N_BRANCHES:]):
        branches[rows, column] = 1
    if len(leaves) == len(points):
        return branches
    blocks = np.array_split(points, len(points) // 500)
    return branches[np.concatenate([sq_distances(block, leaves).argmin(axis=1) for block in blocks])]


def _grow(seed: Vector, rows: WhitenedRows) -> Vector:
    """k-means on the classes and one more cluster. The result includes the labelled rows that lie nearest to it."""
    n_classes = rows.labels.shape[1]
    is_unlabelled = ~rows.labels.any(axis=1, keepdims=True)
    labels = np.pad(rows.labels, ((0, 0), (0, 1)))
    nearest = sq_distances(rows.points, weighted_means(rows.points, rows.labels)).argmin(axis=1)
    nearest[seed > 0] = n_classes
    for _ in range(GROWTH_STEPS):
        members = labels + is_unlabelled * one_hot(nearest, n_classes + 1)
        nearest = rows.held_out_sq_distances(members).argmin(axis=1)
    return (nearest == n_classes).astype(np.float64)
