"""The best mixture with a given number of clusters, from many starts."""

from collections.abc import Callable
from operator import attrgetter

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.geometry import TINY, one_hot, sq_distances, weighted_means
from ssfcm.clustering.guided.mixture import Mixture, Space, Supervision, fit_mixture
from ssfcm.clustering.starts import first_lowest, spread_centres

N_STARTS = 9
N_SPLITS = 6
TRIAL_STEPS = 8
N_FINALISTS = 3


def k_means(
    points: Matrix, centres: Matrix, weights: Vector, codes: Indices | None = None, steps: int = TRIAL_STEPS
) -> Matrix:
    """Crisp memberships (n, k) after a few steps of Lloyd's algorithm. A row with a code stays in that cluster."""
    for _ in range(steps):
        nearest = sq_distances(points, centres).argmin(axis=1)
        if codes is not None:
            nearest = np.where(codes >= 0, codes, nearest)
        memberships = one_hot(nearest, len(centres))
        is_empty = memberships.sum(axis=0) == 0
        centres = np.where(is_empty[:, None], centres, weighted_means(points, memberships * weights[:, None]))
    return memberships


def half_whitened(points: Matrix) -> Matrix:
    """Principal coordinates with the wide axes narrowed, so that a split along a lesser one can be seen."""
    return points / np.sqrt(points.std(axis=0) + 1e-6)


def whitened_within(points: Matrix, known: Supervision) -> Matrix:
    """The points in units of the differences between rows that are known to belong together."""
    labels, must = one_hot(known.codes, known.n_classes), known.pairs.must_link
    from_classes = (points - labels @ weighted_means(points, labels))[known.labelled]
    from_pairs = (points[must[:, 0]] - points[must[:, 1]]) / np.sqrt(2)
    residuals = np.vstack([from_classes, from_pairs])
    variances, rotation = np.linalg.eigh(residuals.T @ residuals)
    one_more_row = variances.sum() / max(len(residuals), 1) + 1e-6
    return points @ rotation / np.sqrt(variances + one_more_row)


def beyond_the_mean(points: Matrix) -> NDArray[np.bool_]:
    """Which points lie beyond their mean along their first principal axis."""
    centred = points - points.mean(axis=0)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return along * np.sign(along[np.abs(along).argmax()]) > TINY  # an axis has no sign of its own


class Search:
    """Finds clusters in one space. The first clusters are the labelled classes."""

    def __init__(self, space: Space, known: Supervision, rng: RandomState) -> None:
        self.space, self.known, self.rng = space, known, rng
        self.labels = one_hot(known.codes, known.n_classes)
        self.views = [space.points, half_whitened(space.points)]
        if not known.is_empty:
            self.views.append(whitened_within(space.points, known))

    def best(
        self,
        n_clusters: int,
        fewer: Mixture | None = None,
        n_starts: int = N_STARTS,
        cost: Callable[[Mixture], float] = attrgetter("objective"),
    ) -> Mixture:
        """The lowest `cost` from fresh starts, and from splits of a mixture with one cluster `fewer`."""
        n_classes = self.known.n_classes
        n_seeded = len(self.views) if n_clusters in (1, n_classes) else n_starts  # more would only repeat these
        starts = [self.seeded_start(self.views[k % len(self.views)], n_clusters) for k in range(n_seeded)]
        if n_classes:
            starts += [self._matched_start(n_clusters) for _ in range(n_starts // 2)]
        if fewer is not None:
            starts += self._split_starts(fewer)
        trials = [fit_mixture(self.space, self.known, start, TRIAL_STEPS) for start in starts]
        # Rounded, so that the last digits do not choose among equal fits and reorder the clusters.
        leaders = sorted(trials, key=lambda trial: round(cost(trial), 4))[:N_FINALISTS]
        finalists = [fit_mixture(self.space, self.known, trial.memberships) for trial in leaders]
        return finalists[first_lowest(map(cost, finalists))]

    def seeded_start(self, points: Matrix, n_clusters: int) -> Matrix:
        """k-means from the class means and k-means++, with the labelled rows held in their classes."""
        centres = spread_centres(points, n_clusters, self.rng, weighted_means(points, self.labels))
        return k_means(points, centres, self.known.weights, self.known.codes)

    def _matched_start(self, n_clusters: int) -> Matrix:
        """k-means that ignores the labels, then a cluster for each class: a start that one odd label cannot spoil."""
        points = self.space.points
        memberships = k_means(points, spread_centres(points, n_clusters, self.rng), self.known.weights)
        matched = linear_sum_assignment(self.labels.T @ memberships, maximize=True)[1]
        unmatched = np.setdiff1d(np.arange(n_clusters), matched)
        return memberships[:, np.concatenate([matched, unmatched])]

    def _split_starts(self, fewer: Mixture) -> list[Matrix]:
        """Each of the widest clusters gives up one half of its rows: the half with fewer labels."""
        points, is_labelled = self.space.points, self.known.codes >= 0
        nearest, n_clusters = fewer.memberships.argmax(axis=1), len(fewer.sizes) + 1
        scatters = (fewer.memberships * fewer.clusters.sq_distances(points))[~is_labelled].sum(axis=0)
        starts = []
        for cluster in np.argsort(-scatters, kind="stable")[:N_SPLITS]:
            rows = np.flatnonzero(nearest == cluster)
            if len(rows) > 1:
                beyond = beyond_the_mean(points[rows])
                moved = min(rows[beyond], rows[~beyond], key=lambda half: is_labelled[half].sum())
                split = nearest.copy()
                split[moved[~is_labelled[moved]]] = n_clusters - 1
                starts.append(one_hot(split, n_clusters))
        return starts
