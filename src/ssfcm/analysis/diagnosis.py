"""The rows of an analysis that deserve a look, and each row as a blend. A clusterer may answer these itself."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from ssfcm.analysis.clustered import Clustered
from ssfcm.clustering.mixtures import fit_profiles, pure_weights
from ssfcm.methods.model import weighted_centres
from ssfcm.model_selection import doubtful_labels, suggestions
from ssfcm.preprocessing.counts import CountNormaliser
from ssfcm.preprocessing.values import Log
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.moments import row_block, stored_values, weighted_means

N_SUGGESTED = 20
_FEATURES_PER_CLUSTER = 10  # that it takes to tell a row's brightness from its shares
_BLOCK_VALUES = 8_000_000


def mixture_shares(fitted: Clustered) -> Matrix:
    """(n, c): each row as a blend of the clusters. Amounts add up in a blend, so any logarithms are undone first."""
    fit, table, steps = fitted.fit, fitted.table, fitted.table.encoding.values
    is_logged = bool(steps.find(Log) or steps.find(CountNormaliser))
    # Values below 0 are no amounts, and then it is the shapes of the scaled rows that blend.
    holds_amounts = is_logged or not (stored_values(table.unscaled) < 0).any()
    is_bent = is_logged or (holds_amounts and fitted.options.scales_rows)
    # Only the clusterer can take off its batches' shifts, and it has them on the prepared scale.
    if fitted.problem.batch is not None and not is_bent and fit.clusters.own.predict_mixture:
        return fit.clusters.ask("predict_mixture", fit.seen, fitted.problem.batch)
    rows = fitted.model.selection.transform(table.unscaled if holds_amounts else table.X)
    codes, n_clusters = fitted.problem.side.codes, len(fitted.names)
    is_pure = (codes >= 0) & (codes == fit.cluster_classes[fitted.clusters])
    weights = pure_weights(fit.memberships, np.where(is_pure, fitted.clusters, -1))
    occupied = weights.any(axis=0)
    if isinstance(rows, np.ndarray) and np.isnan(rows).any():
        expected = np.matmul(fit.memberships, np.nan_to_num(weighted_means(rows, weights)), dtype=rows.dtype)
        rows = np.where(np.isnan(rows), expected, rows)
    any_total = holds_amounts and (fitted.options.scales_rows or rows.shape[1] >= _FEATURES_PER_CLUSTER * n_clusters)
    amounts, shares = steps.inverse(rows), np.zeros_like(fit.memberships)
    profiles = fit_profiles(amounts, weights[:, occupied], any_total)
    block_rows = _BLOCK_VALUES * len(shares) // (stored_values(amounts).size + 1) + 1
    for block in gen_batches(len(shares), block_rows):
        shares[block, occupied] = profiles.shares(row_block(amounts, block))
    return shares


def doubtful_rows(fitted: Clustered) -> tuple[Indices, Matrix]:
    """The labelled rows that lie with another class, worst first, and the memberships that raised the doubt."""
    fit, side, own = fitted.fit, fitted.problem.side, fitted.fit.clusters.own
    if own.doubtful_labels_ is not None and own.doubtful_memberships_ is not None:
        return own.doubtful_labels_, own.doubtful_memberships_
    votes = fit.memberships.T @ (side.codes[:, None] == np.arange(len(side.classes)))
    class_of_cluster = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)
    support = doubtful_labels.label_support(fitted.placement.memberships @ class_of_cluster, side.codes)
    rows = doubtful_labels.doubtful_rows(support)
    return rows, fitted.placement.memberships[rows]


def rows_to_label(fitted: Clustered) -> Indices:
    """Twice as many as are listed, so that the rows which are drawn to be checked can be left out."""
    fit, n = fitted.fit, 2 * N_SUGGESTED
    if suggest := fit.clusters.own.suggest_labels:
        rows = np.asarray(suggest(fit.seen, n), dtype=np.intp)
        return rows[~fitted.is_other[rows]]
    # By distances, since a crisp clusterer is sure of every row.
    nearest = np.sort(cdist(fit.seen, weighted_centres(fit.seen, fit)), axis=1)[:, :2]
    closeness = np.nan_to_num(nearest[:, 0] / np.maximum(nearest[:, -1], 1e-300))
    return suggestions.rows_to_label(fitted.is_answered, closeness, fit.seen.__getitem__, n)
