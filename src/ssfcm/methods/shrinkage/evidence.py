"""Held-out evidence for a metric: folds of the side information, and the scores of the clusterer that will follow."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn import cluster
from sklearn.base import clone

from ssfcm.clustering.fcm import FuzzyCMeans
from ssfcm.clustering.kmeans import KMeans
from ssfcm.clustering.ssfcm import SemiSupervisedFCM
from ssfcm.config.base import Scaling
from ssfcm.methods.clusters import Clusters
from ssfcm.methods.estimators import fit_with, grows_from_classes, pair_arguments, reads_labels
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.shrinkage.metrics import own_copy
from ssfcm.model_selection.folds import informed_folds
from ssfcm.preprocessing.columns import fit_scale
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.side_information import SideInformation

SOFTNESS = 2.0  # over the root of the number of margins: the share of the mean margin that earns 73% of a point
SHARPNESS = 1.6  # a candidate's weight falls by exp(SHARPNESS) for each standard error behind the best
LEAST_DISAGREEMENT = 0.25  # squared points by which any two candidates are taken to differ, over all the evidence
LEAST_MEMBERSHIP = 1e-12
WARM_STARTING = (KMeans, FuzzyCMeans, cluster.KMeans)  # these take centres as `init`
IGNORING_ROTATION = (*WARM_STARTING, SemiSupervisedFCM)


class Fold(NamedTuple):
    """What a fit is told, and the labelled rows and the pairs on which it is then scored."""

    told: SideInformation
    rows: Indices
    labels: Indices
    must_link: Indices
    cannot_link: Indices
    groups: Indices  # of each of those rows, must-links and cannot-links, in that order

    @property
    def n_pairs(self) -> int:
        return len(self.must_link) + len(self.cannot_link)


def split(side: SideInformation, groups: Indices, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """The folds that hold something out. A group is hidden whole, and each label and pair is scored at most once."""
    _, first_rows, numbers = np.unique(groups, return_index=True, return_inverse=True)
    groups = first_rows[numbers]  # so that renaming the groups changes no fold
    fold_of = informed_folds(side, n_folds, rng, groups)
    # Split over two folds, a must-link that stands alone would be hidden from both.
    couples = rng.permutation(_lone_must_links(side, groups))
    fold_of[couples] = (np.arange(len(couples)) % n_folds)[:, None]
    # No fold hides all the labels of a class, since no metric could then get them right.
    for code in range(len(side.classes)):
        of_class = side.codes == code
        if len(set(fold_of[of_class])) == 1:
            fold_of[np.isin(groups, groups[of_class])] = -1

    folds = []
    for number in range(n_folds):
        hidden = fold_of == number
        rows = np.flatnonzero(hidden & side.labelled)
        must, cannot = (_scored_in(number, pairs, fold_of, side) for pairs in (side.must_link, side.cannot_link))
        scored = np.concatenate([rows, must[:, 0], cannot[:, 0]])
        if len(scored):
            folds.append(Fold(side.hide(hidden), rows, side.codes[rows], must, cannot, groups[scored]))
    return folds


def _lone_must_links(side: SideInformation, groups: Indices) -> Indices:
    """The must-links between two unlabelled rows that are in no other, and that alone speak for their groups."""
    n_links = np.bincount(side.must_link.ravel(), minlength=len(side.codes))
    n_informed_in_group = np.bincount(groups, weights=side.informed)[groups]
    is_free = (n_links == 1) & ~side.labelled & (n_informed_in_group == 1)
    return side.must_link[is_free[side.must_link].all(axis=1)]


def _scored_in(number: int, pairs: Indices, fold_of: Indices, side: SideInformation) -> Indices:
    """A pair is scored where its first hidden end is. Between two labelled rows it adds nothing to their labels."""
    first, second = fold_of[pairs].T
    adds_something = ~side.labelled[pairs].all(axis=1)
    return pairs[adds_something & (np.where(first >= 0, first, second) == number)]


def margins(memberships_of: Callable[[Indices], Matrix], cluster_classes: Indices, fold: Fold) -> Vector:
    """A margin for each held-out label, must-link and cannot-link of the fold, in that order."""
    scored = np.concatenate([fold.rows, fold.must_link.ravel(), fold.cannot_link.ravel()])
    rows, places = np.unique(scored, return_inverse=True)
    logs = np.log(np.maximum(memberships_of(rows), LEAST_MEMBERSHIP))[places]
    of_rows, of_ends = np.split(logs, [len(fold.rows)])
    of_pairs = together_margins(of_ends[::2], of_ends[1::2])
    of_pairs[len(fold.must_link) :] *= -1
    return np.concatenate([label_margins(of_rows, cluster_classes, fold.labels), of_pairs])


def group_scores(margins_by_fold: Iterable[Vector], folds: Sequence[Fold]) -> Vector:
    """A score for each held-out group. Its rows are no independent evidence, so their scores are pooled."""
    scores = importances(folds) * soft_accuracy(np.concatenate(list(margins_by_fold)))
    groups, numbers = np.unique(np.concatenate([fold.groups for fold in folds]), return_inverse=True)
    return np.bincount(numbers, weights=scores) * len(groups) / len(scores)


def label_margins(log_memberships: Matrix, cluster_classes: Indices, labels: Indices) -> Vector:
    """By how much each row's best cluster of its own class beats its best other one. Positive means right."""
    is_own = cluster_classes == labels[:, None]
    own = np.where(is_own, log_memberships, -np.inf).max(axis=1)
    other = np.where(is_own, -np.inf, log_memberships).max(axis=1)
    return own - other


def together_margins(first: Matrix, second: Matrix) -> Vector:
    """By how much the best shared cluster of two rows beats their best two different ones, from log memberships."""
    joint = first[:, :, None] + second[:, None, :]  # (pairs, c, c)
    is_shared = np.eye(first.shape[1], dtype=bool)
    return joint[:, is_shared].max(axis=1) - np.where(is_shared, -np.inf, joint).max(axis=(1, 2))


def soft_accuracy(margins: Vector) -> Vector:
    """From 0 to 1 for each margin. A near miss and a narrow hit score alike, so few labels can tell candidates apart.

    Margins count relative to their mean size, or a candidate would gain from crisper memberships alone. The score
    tends to plain accuracy as margins accumulate, or its bias would come to outweigh its standard error.
    """
    sizes = np.abs(margins[np.isfinite(margins)])
    unit = SOFTNESS * sizes.mean() / len(margins) ** 0.5 if sizes.any() else 1.0
    return expit(margins / unit)


def importances(folds: Sequence[Fold]) -> Vector:
    """A weight for each margin, with mean 1. Both kinds of pair count equally, so one large cluster gains nothing."""
    counts = np.array([[len(fold.rows), len(fold.must_link), len(fold.cannot_link)] for fold in folds])
    n_pairs = counts[:, 1:].sum(axis=0)
    of_kind = np.array([1, *(n_pairs.sum() / 2 / np.maximum(n_pairs, 1))])
    weights = np.repeat(np.tile(of_kind, len(folds)), counts.ravel())
    return weights / weights.mean()


def candidate_weights(scores: Matrix, prior: Vector) -> Vector:
    """Weights that sum to 1, from (candidates, n) scores. They follow the prior until the evidence is clear.

    Each candidate is compared with the best on the same labels and pairs, as in a paired t-test.
    """
    n = scores.shape[1]
    shortfalls = scores[scores.mean(axis=1).argmax()] - scores
    standard_errors = np.sqrt((shortfalls.var(axis=1) + LEAST_DISAGREEMENT / n) / n)
    return softmax(np.log(prior) - SHARPNESS * shortfalls.mean(axis=1) / standard_errors)


def fit_told(estimator: Any, X: Matrix, told: SideInformation) -> Any:
    """A fitted clone of the estimator."""
    return fit_with(clone(estimator, safe=False), own_copy(estimator, X), told)


class Scored(NamedTuple):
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

    def try_plain(self, points: Matrix) -> Scored:
        """For a metric that is the same in every fold. A clusterer that is told nothing needs only one fit."""
        points = self._as_seen(points)
        if not self.is_unsupervised:
            by_fold = [_try(self.clusterer, points, fold) for fold in self.folds]
            return Scored(group_scores(by_fold, self.folds), None)
        clusters = Clusters.of(fit_told(self.clusterer, points, self.folds[0].told), points)
        by_fold = [_fold_margins(clusters, points, fold) for fold in self.folds]
        return Scored(group_scores(by_fold, self.folds), clusters.fitted_memberships(points))

    def try_learned(self, points_by_fold: Iterable[Matrix], start: Matrix | None) -> Scored:
        """For a metric learned in each fold. `start` is the plain metric's `Scored.memberships`."""
        by_fold = [
            _try(self._warm_started(points, start), points, fold)
            for points, fold in zip(map(self._as_seen, points_by_fold), self.folds, strict=True)
        ]
        return Scored(group_scores(by_fold, self.folds), None)

    def _as_seen(self, points: Matrix) -> Matrix:
        scale = fit_scale(points, self.scaling)
        return self.size * points if scale is None else scale.transform(points)

    def _warm_started(self, points: Matrix, start: Matrix | None) -> Any:
        """One run from the plain metric's clusters, in place of several from scratch."""
        clusterer = self.clusterer
        if start is None or not isinstance(clusterer, WARM_STARTING) or not start.any(axis=0).all():
            return clusterer
        centres = start.T @ points / start.sum(axis=0)[:, None]
        return clone(clusterer).set_params(init=centres, n_init=1)


def _try(clusterer: Any, points: Matrix, fold: Fold) -> Vector:
    return _fold_margins(Clusters.of(fit_told(clusterer, points, fold.told), points), points, fold)


def _fold_margins(clusters: Clusters, points: Matrix, fold: Fold) -> Vector:
    classes = _cluster_classes(clusters, points, fold.told)
    return margins(lambda rows: _soft_memberships(clusters, points[rows]), classes, fold)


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
    if grows_from_classes(estimator):
        return clusters.ids
    return match_clusters(clusters.assign_fitted(points, labelled), told.codes[labelled], len(clusters.ids))
