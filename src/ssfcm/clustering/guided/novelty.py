"""Rows that belong to none of the labelled classes: parts of the table that lack labels and lie apart."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.guided.geometry import TINY, one_hot, sq_distances, weighted_means
from ssfcm.clustering.guided.mixture import Space, Supervision, describe_partition, metric_shrinkage
from ssfcm.clustering.guided.parts import candidate_parts, whitened_rows
from ssfcm.clustering.guided.search import half_whitened
from ssfcm.clustering.guided.selection import FEWEST_ROWS

MOST_LABELS = 0.35  # that a new part may hold, as a share of those that its rows' nearest classes would give it
PRIOR_ROWS = 0.5
# On shortage * sqrt(remoteness * separation). In omics most classes have subgroups, so the bar is higher there.
THRESHOLD, WIDE_THRESHOLD = 7.5, 12.5


def find_novel_rows(space: Space, known: Supervision, is_wide: bool) -> NDArray[np.bool_]:
    """The unlabelled rows of the parts that score above the threshold, the best first and none overlapping."""
    labels = one_hot(known.codes, known.n_classes)
    classes = describe_partition(space, known, labels)  # only the labelled rows shape these
    metric, n_labels = classes.clusters.metric, labels.sum()
    points, noise = space.points @ metric, metric.T @ space.noise @ metric
    rows = whitened_rows(points, labels, (1 - metric_shrinkage(len(metric), n_labels)) / n_labels)
    parts = candidate_parts([space.points, half_whitened(space.points), points], rows)
    parts = parts[:, parts.sum(axis=0) >= FEWEST_ROWS]

    shortage = label_shortage(parts, labels, classes.memberships)
    remoteness = _remoteness(parts, points, labels)
    separation = _separation(parts, points, labels, classes.memberships, noise)
    scores = shortage * np.sqrt(remoteness * separation)

    is_novel = np.zeros(len(labels), dtype=bool)
    for part in np.argsort(-scores, kind="stable"):
        in_part = (parts[:, part] > 0) & (known.codes < 0)
        if scores[part] > (WIDE_THRESHOLD if is_wide else THRESHOLD) and not is_novel[in_part].any():
            is_novel |= in_part
    return is_novel


def label_shortage(parts: Matrix, labels: Matrix, class_memberships: Matrix) -> Vector:
    """The evidence, in nats, that each part has a lower rate of labels than the rest of the table.

    Classes may be labelled at different rates, so a part must also fall short of the rates of its own classes.
    """
    labels_in, rows_in = parts.T @ labels, parts.T @ class_memberships  # (parts, classes)
    labels_all, rows_all = labels.sum(axis=0), class_memberships.sum(axis=0)
    overall = _scan_statistic(labels_in.sum(axis=1), rows_in.sum(axis=1), labels_all.sum(), rows_all.sum())
    by_class = _scan_statistic(labels_in, rows_in, labels_all, rows_all).sum(axis=1)
    is_short = labels_in.sum(axis=1) <= MOST_LABELS * rows_in @ (labels_all / rows_all)
    return np.where(is_short, np.minimum(overall, 2 * by_class), 0)


def _scan_statistic(labels_in: Matrix, rows_in: Matrix, labels_all: Matrix, rows_all: Matrix) -> Matrix:
    """Kulldorff's Bernoulli log-likelihood ratio for a lower rate inside than outside. It is 0 for a higher one."""

    def log_likelihood(n_labels: Matrix, n_rows: Matrix) -> Matrix:
        n_others, n_rows = np.maximum(n_rows - n_labels, 0), np.maximum(n_rows, TINY)
        return xlogy(n_labels, n_labels / n_rows) + xlogy(n_others, n_others / n_rows)

    apart = log_likelihood(labels_in, rows_in) + log_likelihood(labels_all - labels_in, rows_all - rows_in)
    return np.where(labels_in * rows_all < labels_all * rows_in, apart - log_likelihood(labels_all, rows_all), 0)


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
