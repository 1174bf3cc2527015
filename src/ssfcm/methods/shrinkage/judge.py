"""Scoring a metric by the clusterer that will follow it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.base import clone

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.fcm import FuzzyCMeans
from ssfcm.clustering.kmeans import KMeans
from ssfcm.clustering.ssfcm import SemiSupervisedFCM
from ssfcm.config.base import Scaling
from ssfcm.methods.clusters import Clusters, fit_scale
from ssfcm.methods.estimators import fit_with, pair_arguments, reads_labels
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.shrinkage import evidence
from ssfcm.methods.shrinkage.folds import Fold
from ssfcm.methods.shrinkage.metrics import own_copy
from ssfcm.side_information import SideInformation

WARM_STARTING = (KMeans, FuzzyCMeans, cluster.KMeans)  # these take centres as `init`
IGNORING_ROTATION = (*WARM_STARTING, SemiSupervisedFCM)


def fit_told(estimator: Any, X: Matrix, told: SideInformation) -> Any:
    """A fitted clone of the estimator."""
    return fit_with(clone(estimator, safe=False), own_copy(estimator, X), told)


class Trial(NamedTuple):
    scores: Vector  # one for each held-out group
    memberships: Matrix | None  # of all the rows, where they are the same in every fold


class Judge:
    """Scores candidate metrics on the folds. All start alike, so that they differ by their metric and not by luck."""

    def __init__(self, clusterer: Any, folds: Sequence[Fold], size: float, scaling: Scaling = "none") -> None:
        self.clusterer = clusterer
        self.folds = folds
        self.size = size  # the factor on the points that gives them the scale of the final metric
        self.scaling = scaling
        self.is_unsupervised = not reads_labels(clusterer) and not pair_arguments(clusterer)
        self.ignores_rotation = isinstance(clusterer, IGNORING_ROTATION) and scaling == "none"

    def try_plain(self, points: Matrix) -> Trial:
        """For a metric that is the same in every fold. A clusterer that is told nothing needs only one fit."""
        points = self._as_seen(points)
        if not self.is_unsupervised:
            by_fold = [_try(self.clusterer, points, fold) for fold in self.folds]
            return Trial(evidence.group_scores(by_fold, self.folds), None)
        clusters = Clusters.of(fit_told(self.clusterer, points, self.folds[0].told), points)
        by_fold = [_margins(clusters, points, fold) for fold in self.folds]
        return Trial(evidence.group_scores(by_fold, self.folds), clusters.fitted_memberships(points))

    def try_learned(self, points_by_fold: Iterable[Matrix], start: Matrix | None) -> Trial:
        """For a metric learned in each fold. `start` is the plain metric's `Trial.memberships`."""
        by_fold = [
            _try(self._warm_started(points, start), points, fold)
            for points, fold in zip(map(self._as_seen, points_by_fold), self.folds, strict=True)
        ]
        return Trial(evidence.group_scores(by_fold, self.folds), None)

    def _as_seen(self, points: Matrix) -> Matrix:
        scale = fit_scale(points, self.scaling)
        return self.size * points if scale is None else scale.apply(points)

    def _warm_started(self, points: Matrix, start: Matrix | None) -> Any:
        """One run from the plain metric's clusters, in place of several from scratch."""
        clusterer = self.clusterer
        if start is None or not isinstance(clusterer, WARM_STARTING) or not start.any(axis=0).all():
            return clusterer
        centres = start.T @ points / start.sum(axis=0)[:, None]
        return clone(clusterer).set_params(init=centres, n_init=1)


def _try(clusterer: Any, points: Matrix, fold: Fold) -> Vector:
    return _margins(Clusters.of(fit_told(clusterer, points, fold.told), points), points, fold)


def _margins(clusters: Clusters, points: Matrix, fold: Fold) -> Vector:
    classes = _cluster_classes(clusters, points, fold.told)
    return evidence.margins(lambda rows: _soft_memberships(clusters, points[rows]), classes, fold)


def _soft_memberships(clusters: Clusters, points: Matrix) -> Matrix:
    memberships = clusters.memberships(points)
    centres = getattr(clusters.estimator, "cluster_centers_", clusters.means)
    if centres is None or not np.isin(memberships, (0, 1)).all():
        return memberships
    # A crisp clusterer does not say how nearly it chose otherwise, but its centres do.
    inverse_squares = 1 / np.maximum(cdist(points, centres, "sqeuclidean"), 1e-30)
    return inverse_squares / inverse_squares.sum(axis=1, keepdims=True)


def _cluster_classes(clusters: Clusters, points: Matrix, told: SideInformation) -> Indices:
    estimator, labelled = clusters.estimator, told.labelled
    if not labelled.any():
        return np.full(len(clusters.ids), -1)
    grew_from_classes = hasattr(estimator, "classes_") and getattr(estimator, "uses_labels", True)
    if grew_from_classes and not _starts_at_random(estimator):
        return clusters.ids
    return match_clusters(clusters.assign_fitted(points, labelled), told.codes[labelled], len(clusters.ids))


def _starts_at_random(estimator: Any) -> bool:
    init = getattr(estimator, "init", None)
    return isinstance(init, str) and init == "random"
