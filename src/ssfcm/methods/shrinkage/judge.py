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
from ssfcm.methods.clusters import Clusters
from ssfcm.methods.estimators import fit_with, pair_arguments, reads_labels
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.shrinkage import evidence
from ssfcm.methods.shrinkage.folds import Fold
from ssfcm.methods.shrinkage.metrics import own_copy
from ssfcm.side_information import SideInformation

LEAST_MEMBERSHIP = 1e-12
WARM_STARTING = (KMeans, FuzzyCMeans, cluster.KMeans)  # these take centres as `init`
IGNORING_ROTATION = (*WARM_STARTING, SemiSupervisedFCM)


def fit_told(estimator: Any, X: Matrix, told: SideInformation) -> Any:
    """A fitted clone of the estimator."""
    codes = told.codes.copy() if told.labelled.any() else None
    return fit_with(clone(estimator, safe=False), own_copy(estimator, X), codes, told.must_link, told.cannot_link)


class Trial(NamedTuple):
    scores: Vector  # one for each held-out label and pair
    memberships: Matrix | None  # of all the rows, where they are the same in every fold


class Judge:
    """Scores candidate metrics on the folds. All start alike, so that they differ by their metric and not by luck."""

    def __init__(self, clusterer: Any, folds: Sequence[Fold], size: float) -> None:
        self.clusterer = clusterer
        self.folds = folds
        self.size = size  # the factor on the points that gives them the scale of the final metric
        self.importances = evidence.importances(folds)
        self.is_unsupervised = not reads_labels(clusterer) and not pair_arguments(clusterer)
        self.ignores_rotation = isinstance(clusterer, IGNORING_ROTATION)

    def try_plain(self, points: Matrix) -> Trial:
        """For a metric that is the same in every fold. A clusterer that is told nothing needs only one fit."""
        points = self.size * points
        if not self.is_unsupervised:
            return Trial(self._scores(self._try(self.clusterer, points, fold) for fold in self.folds), None)
        clusters = Clusters.of(fit_told(self.clusterer, points, self.folds[0].told), points)
        scores = self._scores(margins(clusters, points, fold) for fold in self.folds)
        return Trial(scores, clusters.fitted_memberships(points))

    def try_learned(self, points_by_fold: Iterable[Matrix], start: Matrix | None) -> Trial:
        """For a metric learned in each fold. `start` is the plain metric's `Trial.memberships`."""
        scaled = (self.size * points for points in points_by_fold)
        by_fold = (
            self._try(self._warm_started(points, start), points, fold)
            for points, fold in zip(scaled, self.folds, strict=True)
        )
        return Trial(self._scores(by_fold), None)

    def _warm_started(self, points: Matrix, start: Matrix | None) -> Any:
        """One run from the plain metric's clusters, in place of several from scratch."""
        clusterer = self.clusterer
        if start is None or not isinstance(clusterer, WARM_STARTING) or not start.any(axis=0).all():
            return clusterer
        centres = start.T @ points / start.sum(axis=0)[:, None]
        return clone(clusterer).set_params(init=centres, n_init=1)

    def _try(self, clusterer: Any, points: Matrix, fold: Fold) -> Vector:
        return margins(Clusters.of(fit_told(clusterer, points, fold.told), points), points, fold)

    def _scores(self, margins_by_fold: Iterable[Vector]) -> Vector:
        return self.importances * evidence.soft_accuracy(np.concatenate(list(margins_by_fold)))


def margins(clusters: Clusters, points: Matrix, fold: Fold) -> Vector:
    """A margin for each held-out label, must-link and cannot-link of the fold, in that order."""
    scored = np.concatenate([fold.rows, fold.must_link.ravel(), fold.cannot_link.ravel()])
    rows, places = np.unique(scored, return_inverse=True)
    logs = _log_memberships(clusters, points[rows])[places]
    of_rows, of_ends = np.split(logs, [len(fold.rows)])
    of_labels = evidence.label_margins(of_rows, _cluster_classes(clusters, points, fold.told), fold.labels)
    of_pairs = evidence.together_margins(of_ends[::2], of_ends[1::2])
    of_pairs[len(fold.must_link) :] *= -1
    return np.concatenate([of_labels, of_pairs])


def _log_memberships(clusters: Clusters, points: Matrix) -> Matrix:
    memberships = clusters.memberships(points)
    centres = getattr(clusters.estimator, "cluster_centers_", clusters.means)
    if centres is not None and np.isin(memberships, (0, 1)).all():
        # A crisp clusterer does not say how nearly it chose otherwise, but its centres do.
        inverse_squares = 1 / np.maximum(cdist(points, centres, "sqeuclidean"), 1e-30)
        memberships = inverse_squares / inverse_squares.sum(axis=1, keepdims=True)
    return np.log(np.maximum(memberships, LEAST_MEMBERSHIP))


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
