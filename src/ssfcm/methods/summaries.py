"""What can be said of a fit by any method: its centres, the features that matter, and the rows to look at."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.diagnostics import doubtful_labels
from ssfcm.diagnostics.mixtures import make_profiles
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.problem import Batch, part
from ssfcm.moments import Table, means_and_spreads, weighted_means
from ssfcm.side_information import SideInformation

N_SUGGESTED = 20


def weighted_centres(X: Table, fit: FittedMethod) -> Matrix:
    """Each cluster's mean of the known values, weighted by membership to the power of the fuzzifier."""
    return weighted_means(X, fit.memberships ** getattr(fit.clusters.estimator, "m_", 2))


def feature_weights(X: Table, fit: FittedMethod) -> Vector:
    """The method's own weights or else the share of each feature's variance that lies between clusters; sum 1."""
    if fit.metric is None and np.ndim(getattr(fit.clusters.estimator, "feature_weights_", 0)) == 1:
        return np.asarray(fit.clusters.estimator.feature_weights_)
    means, spreads = means_and_spreads(X)
    between = fit.memberships.mean(axis=0) @ np.nan_to_num(weighted_centres(X, fit) - means) ** 2
    shares = np.divide(between, spreads**2, out=np.zeros(X.shape[1]), where=spreads > 0)
    return shares / (shares.sum() or 1)


def distance_to_nearest(seen: Matrix, centres: Matrix) -> Vector:
    return np.nanmin(cdist(seen, centres), axis=1)


def ambiguous_rows(memberships: Matrix) -> NDArray[np.bool_]:
    """The rows whose second membership is at least half of their first."""
    ordered = np.sort(memberships, axis=1)
    return 2 * ordered[:, -2] >= ordered[:, -1] if memberships.shape[1] > 1 else np.zeros(len(ordered), dtype=bool)


def mixture_shares(fit: FittedMethod, batch: Batch) -> Matrix:
    """(n, c): each fitted row as a blend of the clusters' centres."""
    if hasattr(fit.clusters.estimator, "predict_mixture"):
        return fit.clusters.ask("predict_mixture", fit.seen, batch)
    centres = weighted_centres(fit.seen, fit)
    occupied = ~np.isnan(centres).any(axis=1)
    shares = np.zeros_like(fit.memberships)
    shares[:, occupied] = make_profiles(centres[occupied], np.ones(centres.shape[1])).shares(fit.seen)
    return shares


def doubtful_rows(fit: FittedMethod, by_distance: Matrix, side: SideInformation) -> Indices:
    """The labelled rows that lie with another class, worst first."""
    if hasattr(fit.clusters.estimator, "doubtful_labels_"):
        return np.asarray(fit.clusters.estimator.doubtful_labels_, dtype=np.intp)
    if not side.labelled.any():
        return np.empty(0, dtype=np.intp)
    votes = fit.memberships.T @ (side.codes[:, None] == np.arange(len(side.classes)))
    class_of_cluster = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)
    support = doubtful_labels.label_support(by_distance @ class_of_cluster, side.codes)
    return doubtful_labels.doubtful_rows(support)


def rows_to_label(fit: FittedMethod, side: SideInformation) -> Indices:
    """The method's own suggestions, or else the unlabelled rows that are most nearly between two centres."""
    if hasattr(fit.clusters.estimator, "suggest_labels"):
        return np.asarray(fit.clusters.estimator.suggest_labels(fit.seen, N_SUGGESTED), dtype=np.intp)
    rows = np.flatnonzero(~side.labelled)
    nearest = np.sort(cdist(fit.seen[rows], weighted_centres(fit.seen, fit)), axis=1)[:, :2]
    closeness = nearest[:, 0] / np.maximum(nearest[:, -1], 1e-300)
    return rows[np.argsort(-closeness, kind="stable")[:N_SUGGESTED]]


def learned_coordinates(fit: FittedMethod, rows: Indices, batch: Batch) -> Matrix | None:
    """These fitted rows in the learned metric, if the method has one for all clusters."""
    clusterer = fit.clusters.estimator
    if hasattr(clusterer, "feature_weights_") and hasattr(clusterer, "transform"):
        return fit.clusters.ask("transform", fit.seen[rows], part(batch, rows))
    return None if fit.metric is None else fit.seen[rows]
