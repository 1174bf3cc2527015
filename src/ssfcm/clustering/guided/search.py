"""The best mixture with a given number of clusters, from many starts, and the best number."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from scipy.optimize import linear_sum_assignment

from ssfcm.clustering.guided.mixture import STEPS, Mixture
from ssfcm.clustering.guided.pairs import Pairs, fit_guided, guidance_weights
from ssfcm.clustering.guided.space import PreparedRows
from ssfcm.clustering.guided.valleys import all_apart
from ssfcm.clustering.starts import distinct_rows, first_lowest, spread_centres
from ssfcm.clustering.validity import fuzzy_silhouette, partition_entropy, xie_beni
from ssfcm.model_selection.stability import stability
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import FEWEST_ROWS, centroids, one_hot, softmax, softmax_and_log_total, sq_distances
from ssfcm.utils.side_information import SideInformation, check_side_information

N_STARTS = 9  # of k-means; half as many for each number of clusters that is tried
TRIAL_STEPS = 8
MOST_NEW = 40
PATIENCE = 4  # further clusters to try after the best number so far
PAIR_WEIGHT = 16.0  # of the pairs' log-likelihood in the choice of a start, if they are all reliable
PAIR_EVIDENCE = 5.0  # nats, by which pairs can stand in for a valley


class Count(NamedTuple):
    """The best mixture with some number of clusters. An infinite criterion rules that number out."""

    mixture: Mixture
    criterion: float


def k_means(points: Matrix, centres: Matrix, weights: Vector, codes: Indices | None = None) -> Matrix:
    """Crisp memberships (n, k) by Lloyd's algorithm. A row with a code stays in that cluster."""
    nearest = np.full(len(points), -1)
    for _ in range(2 * TRIAL_STEPS):
        before, nearest = nearest, sq_distances(points, centres).argmin(axis=1)
        if codes is not None:
            nearest = np.where(codes >= 0, codes, nearest)
        memberships = one_hot(nearest, len(centres))
        if np.array_equal(before, nearest):
            break
        is_empty = memberships.sum(axis=0) == 0
        centres = np.where(is_empty[:, None], centres, centroids(points, memberships * weights[:, None]))
    return memberships


def half_whitened(points: Matrix) -> Matrix:
    """Principal coordinates with the wide axes narrowed, so that a split along a lesser one can be seen."""
    return points / np.sqrt(points.std(axis=0) + 1e-6)


def whitened_within(points: Matrix, labels: Matrix, must_link: Indices) -> Matrix:
    """The points in units of the differences between rows that are known to belong together."""
    from_classes = (points - labels @ centroids(points, labels))[labels.any(axis=1)]
    from_pairs = (points[must_link[:, 0]] - points[must_link[:, 1]]) / np.sqrt(2)
    residuals = np.vstack([from_classes, from_pairs])
    variances, rotation = np.linalg.eigh(residuals.T @ residuals)
    one_more_row = variances.sum() / max(len(residuals), 1) + 1e-6
    return points @ rotation / np.sqrt(variances + one_more_row)


class Search:
    """Finds clusters with all features counting alike. The first clusters are the labelled classes."""

    def __init__(self, rows: PreparedRows, side: SideInformation, rng: RandomState) -> None:
        self.rows, self.space, self.side, self.rng = rows, rows.principal, side, rng
        self.labels, self.pairs = one_hot(side.codes, len(side.classes)), Pairs(side.must_link, side.cannot_link)
        self.weights = guidance_weights(side)

    def fit(self, start: Matrix, max_iter: int = STEPS) -> Mixture:
        return fit_guided(self.space, self.side, start, max_iter)

    def best(
        self, n_clusters: int, n_starts: int = N_STARTS, cost: Callable[[Mixture], float] | None = None
    ) -> Mixture:
        """EM from the groups that k-means finds and, where labels or pairs can judge them, from other starts too.

        The likelihood alone is a poor judge: its highest peak tends to split a skewed or coarse feature.
        """
        points, cost = self.space.points, cost or self.misfit
        starts = [self._named(self._plain_groups(n_clusters, n_starts))]
        if self.side.informed.any() and n_clusters > 1:
            views = [points, half_whitened(points), whitened_within(points, self.labels, self.pairs.must_link)]
            n_rounds = 1 if n_clusters == self.labels.shape[1] else 4
            starts += [self._seeded(view, n_clusters) for view in views * n_rounds]
            trials = [self.fit(start, TRIAL_STEPS) for start in starts]
            # Rounded, so that the last digits do not choose among equal fits and reorder the clusters.
            starts = [trial.memberships for trial in sorted(trials, key=lambda trial: round(cost(trial), 4))[:3]]
        finalists = [self.fit(start) for start in starts]
        return finalists[first_lowest(map(cost, finalists))]

    def misfit(self, mixture: Mixture) -> float:
        """Minus the log-likelihood of the labels, the pairs and the rows. No label can fall in a new cluster."""
        scores, n_classes = mixture.scores, self.labels.shape[1]
        own = (scores[:, :n_classes] * self.labels).sum(axis=1) - np.log(mixture.sizes[:n_classes].sum() or 1)
        log_likelihoods = np.where(self.side.labelled, own, softmax_and_log_total(scores)[1])
        reliability, of_pairs = self.pairs.evidence(softmax(scores[self.pairs.rows]), mixture.sizes)
        return float(-self.weights @ log_likelihoods - PAIR_WEIGHT * reliability**2 * of_pairs)

    def try_numbers(self) -> list[Count]:
        """Add clusters one at a time. A number counts only if valleys, or the pairs, set its new clusters apart."""
        n_classes, Z = self.labels.shape[1], self.rows.Z
        fewest = max(n_classes, 1)
        most = len(distinct_rows(Z, range(len(Z)), min(len(Z) // FEWEST_ROWS, fewest + MOST_NEW) or 1))
        mixture = self.best(fewest, N_STARTS // 2, self.criterion)
        counts = [Count(mixture, self.criterion(mixture))]
        for n_clusters in range(fewest + 1, most + 1):
            best = best_count(counts).mixture
            if n_clusters > len(best.sizes) + PATIENCE:
                break
            mixture = self.best(n_clusters, N_STARTS // 2, self.criterion)
            pairs_demand_it = self._pair_evidence(mixture) > self._pair_evidence(best) + PAIR_EVIDENCE
            is_real = pairs_demand_it or all_apart(mixture, n_classes)
            counts.append(Count(mixture, self.criterion(mixture) if is_real else np.inf))
        return counts

    def criterion(self, mixture: Mixture) -> float:
        """The Bayesian information criterion of the rows and the pairs, in nats per row. Lower is better."""
        n_rows, n_axes = mixture.space.points.shape
        log_likelihood = softmax_and_log_total(mixture.scores)[1].sum() + self._pair_evidence(mixture)
        return float(len(mixture.sizes) * (n_axes + 2) * np.log(n_rows) / 2 - log_likelihood) / n_rows

    def evidence_table(self, counts: list[Count]) -> dict[str, Vector]:
        """For each number, its criterion, the usual validity indices in its own metric, and its stability."""
        lines = []
        for mixture, criterion in counts:
            points, memberships = mixture.points, softmax(mixture.scores)
            n_clusters = len(mixture.sizes)
            # Exponential weights (Rubin's Bayesian bootstrap) resample without losing a class or one end of a pair.
            refits = (self._seeded(points, n_clusters, self.rng.exponential(size=len(points))) for _ in range(3))
            found = stability(memberships.argmax(axis=1), n_clusters, (refit.argmax(axis=1) for refit in refits))
            lines.append(
                {
                    "n_clusters": n_clusters,
                    "criterion": criterion,
                    "xie_beni": xie_beni(points, memberships, centroids(points, memberships)),
                    "fuzzy_silhouette": fuzzy_silhouette(points, memberships),
                    "partition_entropy": partition_entropy(memberships),
                    "stability": found.of_clusters.mean(),
                }
            )
        return {name: np.array([line[name] for line in lines]) for name in lines[0]}

    def _pair_evidence(self, mixture: Mixture) -> float:
        """The log-likelihood ratio of the pairs, under the memberships that distances alone give."""
        return self.pairs.evidence(softmax(mixture.scores[self.pairs.rows]), mixture.sizes)[1]

    def _plain_groups(self, n_clusters: int, n_starts: int) -> Matrix:
        """The best of several runs of k-means, which know nothing of the labels and pairs."""
        points, weights = self.rows.shapes, np.ones(len(self.labels))
        starts = [spread_centres(points, n_clusters, self.rng) for _ in range(n_starts if n_clusters > 1 else 1)]
        runs = [k_means(points, start, weights) for start in starts]
        residuals = (points - members @ centroids(points, members) for members in runs)
        return runs[first_lowest(np.vdot(residual, residual) for residual in residuals)]

    def _named(self, memberships: Matrix) -> Matrix:
        """The clusters in the order of the classes that they match best: a start that one odd label cannot spoil."""
        matched = linear_sum_assignment(self.labels.T @ memberships, maximize=True)[1]
        return memberships[:, np.concatenate([matched, np.setdiff1d(np.arange(memberships.shape[1]), matched)])]

    def _seeded(self, points: Matrix, n_clusters: int, weights: Vector | float = 1) -> Matrix:
        """k-means from the class means and k-means++, with the labelled rows held in their classes."""
        centres = spread_centres(points, n_clusters, self.rng, centroids(points, self.labels))
        return k_means(points, centres, self.weights * weights, self.side.codes)


def best_count(counts: list[Count]) -> Count:
    return min(counts, key=lambda count: count.criterion)


def unguided_clusters(rows: PreparedRows, rng: RandomState) -> Matrix:
    """Crisp memberships (n, k) in the clusters that are found when nothing is known.

    A number that is known from other rows is tried first, and stands if valleys set its clusters apart here too.
    """
    search = Search(rows, check_side_information(len(rows.Z), None), rng)
    mixture = search.best(rows.n_groups, N_STARTS // 2, search.criterion) if rows.n_groups else None
    if mixture is None or not all_apart(mixture):
        mixture = best_count(search.try_numbers()).mixture
    return one_hot(mixture.scores.argmax(axis=1), len(mixture.sizes))
