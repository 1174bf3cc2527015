"""Rows that belong to none of the labelled classes: parts of the table that lack labels and lie apart."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import ward
from scipy.special import xlogy

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.guided.geometry import TINY, one_hot, sq_distances, weighted_means
from ssfcm.clustering.guided.mixture import Space, Supervision, describe_partition
from ssfcm.clustering.guided.search import half_whitened
from ssfcm.clustering.guided.selection import FEWEST_ROWS

N_BRANCHES = 40  # from the top of each tree
TREE_ROWS = 1500
MOST_LABELS = 0.25  # that a new part may hold, as a share of those expected
LEAST_SHORTAGE = 0.5  # nats
PRIOR_ROWS = 0.5
THRESHOLD = 11.0  # on shortage * remoteness * separation


def find_novel_rows(space: Space, known: Supervision, rows_per_group: float) -> NDArray[np.bool_]:
    """The unlabelled rows of the parts that score above the threshold, the best first and none overlapping."""
    labels = one_hot(known.codes, known.n_classes)
    classes = describe_partition(space, known, labels)  # only the labelled rows shape these
    whitened = space.points @ classes.clusters.metric
    views = space.points, half_whitened(space.points), whitened
    parts = np.hstack([_branches(view) for view in views])
    parts = np.hstack([parts, _regrown(parts, whitened, labels)])
    parts = parts[:, parts.sum(axis=0) >= FEWEST_ROWS]

    shortage = label_shortage(parts, labels, classes.memberships) / rows_per_group
    scores = shortage * _remoteness(parts, half_whitened(space.points), labels)
    noise = classes.clusters.metric.T @ space.noise @ classes.clusters.metric
    scores *= _separation(parts, whitened, labels, classes.memberships, noise)
    scores[shortage < LEAST_SHORTAGE] = 0

    is_novel = np.zeros(len(labels), dtype=bool)
    for part in np.argsort(-scores, kind="stable"):
        rows = (parts[:, part] > 0) & (known.codes < 0)
        if scores[part] > THRESHOLD and not is_novel[rows].any():
            is_novel |= rows
    return is_novel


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


def _regrown(parts: Matrix, points: Matrix, labels: Matrix) -> Matrix:
    """The parts that are short of labels, each regrown to the rows nearer to its mean than to any class's."""
    is_labelled = labels.sum(axis=1) > 0
    # A labelled row is left out of its own class's mean, or every part would seem to be short of labels.
    n_labels = labels.sum(axis=0)
    left_out = np.where(labels > 0, n_labels / np.maximum(n_labels - 1, 1), 1) ** 2
    to_classes = (left_out * sq_distances(points, weighted_means(points, labels))).min(axis=1, keepdims=True)
    parts = parts[:, is_labelled @ parts <= parts.sum(axis=0) * is_labelled.mean() / 2]
    for _ in range(3):
        means = weighted_means(points, parts * ~is_labelled[:, None])
        parts = (sq_distances(points, means) < to_classes).astype(np.float64)
    return parts


def label_shortage(parts: Matrix, labels: Matrix, class_memberships: Matrix) -> Vector:
    """The log-likelihood ratio for each part's having a lower rate of labels than the rest of the same classes.

    This is Kulldorff's Poisson scan statistic, summed over the classes. It is 0 for a part with too many labels.
    """
    labels_in, rows_in = parts.T @ labels, parts.T @ class_memberships  # (parts, classes)
    labels_all, rows_all = labels.sum(axis=0), class_memberships.sum(axis=0)
    expected = rows_in * labels_all / rows_all

    def log_likelihood(n_labels: Matrix, n_rows: Matrix) -> Matrix:
        return xlogy(n_labels, n_labels / np.maximum(n_rows, TINY))

    apart = log_likelihood(labels_in, rows_in) + log_likelihood(labels_all - labels_in, rows_all - rows_in)
    ratios = np.where(labels_in < expected, apart - log_likelihood(labels_all, rows_all), 0).sum(axis=1)
    return np.where(labels_in.sum(axis=1) <= MOST_LABELS * expected.sum(axis=1), ratios, 0)


def _remoteness(parts: Matrix, points: Matrix, labels: Matrix) -> Vector:
    """The squared distance from each part's mean to the nearest class's, over that of a class's own rows."""
    class_means = weighted_means(points, labels)
    residuals = (points - labels @ class_means)[labels.any(axis=1)]
    # Where the classes have one label each, half the whole table's scatter stands in for their own.
    prior_scatter = points.var(axis=0).sum() / 2
    degrees_of_freedom = len(residuals) - len(class_means)
    within = (np.vdot(residuals, residuals) + PRIOR_ROWS * prior_scatter) / (degrees_of_freedom + PRIOR_ROWS)
    sq = sq_distances(weighted_means(points, parts), class_means)
    sampling_error = 1 / parts.sum(axis=0) + 1 / labels.sum(axis=0)[sq.argmin(axis=1)]  # of the two means
    return np.maximum(sq.min(axis=1) / (within + TINY) - sampling_error, 0)


def _separation(parts: Matrix, points: Matrix, labels: Matrix, class_memberships: Matrix, noise: Matrix) -> Vector:
    """The gap between each part and the rest of its nearest class, over their spread along it (Ashman's D)."""
    part_means, class_means = weighted_means(points, parts), weighted_means(points, labels)
    nearest = sq_distances(part_means, class_means).argmin(axis=1)
    directions = part_means - class_means[nearest]
    along = points @ directions.T  # (n, parts)

    def moments(weights: Matrix) -> tuple[Vector, Vector]:
        weights = weights / (weights.sum(axis=0) + TINY)
        means = (weights * along).sum(axis=0)
        return means, (weights * (along - means) ** 2).sum(axis=0)

    part_mean, part_variance = moments(parts)
    rest_mean, rest_variance = moments(class_memberships[:, nearest] * (1 - parts))
    hidden_variance = np.einsum("pa,ab,pb->p", directions, noise, directions)
    return np.abs(part_mean - rest_mean) / np.sqrt((part_variance + rest_variance) / 2 + hidden_variance + TINY)
