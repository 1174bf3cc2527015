"""The features that set each cluster apart."""

import numpy as np
import pandas as pd
from scipy import stats

from ssfcm.analysis.abundance import are_mixtures
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.moments import Table, means_and_spreads, weighted_sums

LEAST_EFFECT = 0.5  # standard deviations
SCREEN_LEVEL = 0.05
_LEAST_SPREAD = 0.05  # of a feature's whole spread, so that one that is constant in each cluster has a finite effect
COLUMNS = ["cluster", "feature", "effect", "direction", "difference", "mean_in_cluster", "mean_elsewhere"]


def find_markers(
    X: Table, clusters: Indices, batch: Indices | None = None, groups: Indices | None = None
) -> pd.DataFrame:
    """A row for each marker, the strongest first within each cluster. `cluster` and `feature` are numbers.

    `effect` is the cluster's mean less that of the other rows, in standard deviations within clusters. A marker has a
    large effect, stands clear of the noise that so many features give, and differs that way from most other clusters.
    There is no p-value: the clusters were fitted to these same data, so it would be far too small.
    """
    present, clusters = np.unique(clusters, return_inverse=True)
    n_clusters = len(present)
    if n_clusters < 2:
        return pd.DataFrame(columns=COLUMNS)
    overall, spreads = means_and_spreads(X)
    batch = np.zeros_like(clusters) if batch is None else batch
    counts, means, squares = _cluster_moments(X, clusters, batch, overall)

    n_known = counts.sum(axis=0)
    pooled = squares.sum(axis=0) / np.maximum(n_known - n_clusters, 1)
    variances = np.maximum(squares / np.maximum(counts - 1, 1), np.maximum(pooled, (_LEAST_SPREAD * spreads) ** 2))
    deviations = np.where(spreads > 0, np.sqrt(variances), np.inf)
    n_elsewhere = np.maximum(n_known - counts, 1e-9)
    elsewhere = ((counts * means).sum(axis=0) - counts * means) / n_elsewhere
    effects = (means - elsewhere) / deviations

    # Replicates add little, so each group counts as one case. Samples of cells are put to a test of their own.
    samples = groups if groups is not None and are_mixtures(groups, clusters) else None
    cases = np.maximum(counts * _cases_per_row(clusters, groups if samples is None else None)[:, None], 1e-9)
    t = np.abs(effects) / np.sqrt(1 / cases + 1 / np.maximum(cases.sum(axis=0) - cases, 1e-9))
    degrees, place = np.unique(np.maximum(cases.sum(axis=0).round() - n_clusters, 1), return_inverse=True)
    n_tests = X.shape[1] * (n_clusters if n_clusters > 2 else 1)
    is_marker = (np.abs(effects) >= LEAST_EFFECT) & (t >= stats.t.isf(SCREEN_LEVEL / (2 * n_tests), degrees)[place])
    if samples is not None:
        is_marker &= _holds_across_samples(X, clusters, samples, overall, np.sign(effects))
    for k in range(n_clusters):
        gaps = np.sign(effects[k]) * (means[k] - means) / deviations[k]
        is_marker[k] &= (gaps >= np.abs(effects[k]) / 2).sum(axis=0) > (n_clusters - 1) / 2

    cluster, feature = np.nonzero(is_marker)
    values = [present[cluster], feature, effects[is_marker], np.where(effects[is_marker] > 0, "up", "down")]
    values += [(means - elsewhere)[is_marker], (means + overall)[is_marker], (elsewhere + overall)[is_marker]]
    markers = pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))
    return markers.iloc[np.lexsort((-markers["effect"].abs(), cluster))].reset_index(drop=True)


def _holds_across_samples(X: Table, clusters: Indices, samples: Indices, about: Vector, signs: Matrix) -> Mask:
    """(clusters, features): a one-sided t test of each sample's difference between the cluster and its other rows.

    Where only one sample holds a cluster, that sample's difference must have the sign.
    """
    n, total, squares = np.zeros((3, *signs.shape))
    for sample in np.unique(samples):
        rows = np.flatnonzero(samples == sample)
        counts, sums, _ = weighted_sums(X[rows], clusters[rows, None] == np.arange(len(signs)), about)
        n_others = counts.sum(axis=0) - counts
        has_both = (counts > 0) & (n_others > 0)
        differences = sums / np.maximum(counts, 1) - (sums.sum(axis=0) - sums) / np.maximum(n_others, 1)
        n += has_both
        total += has_both * signs * differences
        squares += has_both * differences**2
    means, degrees = total / np.maximum(n, 1), np.maximum(n - 1, 1).astype(int)
    errors = np.sqrt(np.maximum(squares - n * means**2, 0) / degrees / np.maximum(n, 1))
    return means > stats.t.isf(SCREEN_LEVEL, np.arange(1, degrees.max() + 1))[degrees - 1] * errors


def _cases_per_row(clusters: Indices, groups: Indices | None) -> Vector:
    """For each cluster, Kish's effective number of groups over its number of rows."""
    if groups is None:
        return np.ones(clusters.max() + 1)
    (cluster, _), _, sizes = _distinct_pairs(clusters, groups)
    return np.bincount(cluster, sizes) / np.bincount(cluster, sizes**2)


def _distinct_pairs(first: Indices, second: Indices) -> tuple[tuple[Indices, Indices], Indices, Indices]:
    """The pairs of codes that occur, the pair of each row, and the rows of each pair."""
    n_second = second.max() + 1
    keys, of_rows, sizes = np.unique(first * n_second + second, return_inverse=True, return_counts=True)
    return np.divmod(keys, n_second), of_rows, sizes


def _cluster_moments(X: Table, clusters: Indices, batch: Indices, about: Vector) -> tuple[Matrix, Matrix, Matrix]:
    """For each cluster and feature: the known values, their mean less `about`, and their residual sum of squares.

    The means are those of a least-squares fit of cluster plus batch, so that no batch's shift passes for a marker.
    """
    cells, cell_of_row, sizes = _distinct_pairs(clusters, batch)
    counts, sums, squares = weighted_sums(X, cell_of_row.reshape(-1, 1) == np.arange(len(sizes)), about)
    in_cluster, in_batch = (np.eye(codes.max() + 1)[codes] for codes in cells)
    cluster_counts = in_cluster.T @ counts
    plain_means = in_cluster.T @ sums / np.maximum(cluster_counts, 1)
    cell_means = np.where(counts > 0, sums / np.maximum(counts, 1), in_cluster @ plain_means)

    # Only differences within a cluster tell of a batch. One that coincides with a cluster is left in it.
    root_sizes = np.sqrt(sizes)[:, None]
    batch_shares = (in_cluster.T * sizes) @ in_batch / (in_cluster.T @ sizes)[:, None]
    contrasts = root_sizes * (in_batch - in_cluster @ batch_shares)
    shifts = in_batch @ np.linalg.pinv(contrasts, rcond=1e-8) @ (root_sizes * (cell_means - in_cluster @ plain_means))
    shifts -= sizes @ shifts / sizes.sum()

    means = in_cluster.T @ (sums - counts * shifts) / np.maximum(cluster_counts, 1)
    fitted = in_cluster @ means + shifts
    residuals = in_cluster.T @ (squares - 2 * fitted * sums + counts * fitted**2)
    return cluster_counts, means, np.maximum(residuals, 0)
