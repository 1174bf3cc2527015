"""How many clusters there are among rows that have no labels, and the evidence that a report shows for it."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.metrics import adjusted_rand_score

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.guided.geometry import TINY, softmax, softmax_and_log_total, sq_distances, weighted_means
from ssfcm.clustering.guided.mixture import Mixture, Supervision, fit_mixture
from ssfcm.clustering.guided.search import TRIAL_STEPS, Search
from ssfcm.clustering.validity import fuzzy_silhouette, partition_entropy, xie_beni

MAX_NEW = 40
FEWEST_ROWS = 5  # in a cluster that the fit adds of its own accord
PATIENCE = 4  # further clusters to try after the best number so far
N_STARTS = 4
N_RESAMPLES = 3
BANDWIDTH = 0.1  # of the density along the line between two centres, as a share of their distance
VALLEY_DEPTH = 0.7  # the most that the density between two clusters may be, as a share of the lower peak
HOLLOW, HOLLOW_DEPTH = 2.0, 0.3  # a cluster whose middle is this many times as empty as its rows needs a deeper one
VALLEY_Z = 2.5  # and the standard errors by which it must fall short of that peak
PAIR_EVIDENCE = 5.0  # nats, by which pairs can stand in for a valley


class Trial(NamedTuple):
    """A number of clusters that was tried. An infinite criterion rules it out."""

    mixture: Mixture
    criterion: float


class Valley(NamedTuple):
    depth: float  # the lowest density between two groups, over the lower of their peaks
    z: float  # the standard errors by which it falls short of that peak


def valley_between(first: Matrix, second: Matrix, noise: Matrix) -> Valley:
    """The dip in a kernel estimate of the density along the line from one group's mean to the other's."""
    origin = first.mean(axis=0)
    gap = second.mean(axis=0) - origin
    direction = gap / (gap @ gap + TINY)
    along = (np.vstack([first, second]) - origin) @ direction  # the means are at 0 and 1
    variance = BANDWIDTH**2 + direction @ noise @ direction  # rounding makes no valley
    kernels = np.exp(-((along[:, None] - np.linspace(0, 1, 11)) ** 2) / (2 * variance))
    densities = kernels.sum(axis=0)
    peak = min(densities[:2].argmax(), 9 + densities[9:].argmax(), key=lambda point: densities[point])
    lowest = 3 + densities[3:8].argmin()
    drops = kernels[:, peak] - kernels[:, lowest]
    return Valley(densities[lowest] / (densities[peak] + TINY), drops.sum() / np.sqrt(drops @ drops + TINY))


def is_hollow(points: Matrix, noise: Matrix) -> bool:
    """Whether a group's mean lies in emptier space than its rows do, as that of an arc does."""
    some = points[:: len(points) // 100 + 1]
    sq = sq_distances(np.vstack([points.mean(axis=0), some]), points) + np.trace(noise)
    to_neighbour = np.sqrt(np.partition(sq, FEWEST_ROWS - 1, axis=1)[:, FEWEST_ROWS - 1])
    return bool(to_neighbour[0] > HOLLOW * np.median(to_neighbour[1:]))


def all_apart(mixture: Mixture, n_classes: int = 0) -> bool:
    """Whether each cluster beyond the labelled classes has enough rows, and a valley between it and every other."""
    space, metric = mixture.space, mixture.clusters.metric
    nearest = mixture.scores.argmax(axis=1)
    members = [space.points[nearest == cluster] @ metric for cluster in range(len(mixture.sizes))]
    if min(map(len, members)) < FEWEST_ROWS:
        return False
    noise = metric.T @ space.noise @ metric
    # Seen along a line, the rows of an arc bunch at its far end. That alone makes a shallow valley.
    depths = [HOLLOW_DEPTH if is_hollow(points, noise) else VALLEY_DEPTH for points in members]
    for first, second in combinations(range(len(members)), 2):
        if second < n_classes:
            continue
        valley = valley_between(members[first], members[second], noise)
        # Even an empty valley gives a z of only the root of the smaller cluster's rows.
        attainable_z = 0.9 * np.sqrt(min(len(members[first]), len(members[second])))
        least_z = min(VALLEY_Z, attainable_z)
        if valley.depth > min(depths[first], depths[second]) or valley.z < least_z:
            return False
    return True


def pair_evidence(mixture: Mixture, known: Supervision) -> float:
    """The log-likelihood ratio of the pairs, under the memberships that distances alone give."""
    return known.pairs.evidence(softmax(mixture.scores[known.pairs.rows]), mixture.sizes)[1]


def information_criterion(mixture: Mixture, known: Supervision) -> float:
    """The Bayesian information criterion of the rows and the pairs, in nats per row. Lower is better."""
    n_rows, n_axes = mixture.space.points.shape
    log_likelihood = softmax_and_log_total(mixture.scores)[1].sum() + pair_evidence(mixture, known)
    n_parameters = len(mixture.sizes) * (n_axes + 2)
    return float(n_parameters * np.log(n_rows) / 2 - log_likelihood) / n_rows


def try_numbers(search: Search, n_distinct: int) -> list[Trial]:
    """Add clusters one at a time. A number counts only if valleys, or the pairs, set its new clusters apart."""
    known = search.known
    fewest = max(known.n_classes, 1)
    most = min(n_distinct, len(known.codes) // FEWEST_ROWS, fewest + MAX_NEW)

    def cost(mixture: Mixture) -> float:
        return information_criterion(mixture, known)

    mixture = search.best(fewest, None, N_STARTS, cost)
    trials = [Trial(mixture, cost(mixture))]
    for n_clusters in range(fewest + 1, most + 1):
        best = best_trial(trials).mixture
        if n_clusters > len(best.sizes) + PATIENCE:
            break
        mixture = search.best(n_clusters, mixture, N_STARTS, cost)
        pairs_demand_it = pair_evidence(mixture, known) > pair_evidence(best, known) + PAIR_EVIDENCE
        counts = pairs_demand_it or all_apart(mixture, known.n_classes)
        trials.append(Trial(mixture, cost(mixture) if counts else np.inf))
    return trials


def best_trial(trials: list[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.criterion)


def evidence_table(search: Search, trials: list[Trial]) -> dict[str, Vector]:
    """For each trial, its criterion, the usual validity indices in its own metric, and its stability."""
    rows = []
    for mixture, criterion in trials:
        points, memberships = mixture.space.points @ mixture.clusters.metric, softmax(mixture.scores)
        rows.append(
            {
                "n_clusters": len(mixture.sizes),
                "criterion": criterion,
                "xie_beni": xie_beni(points, memberships, weighted_means(points, memberships)),
                "fuzzy_silhouette": fuzzy_silhouette(points, memberships),
                "partition_entropy": partition_entropy(memberships),
                "stability": _stability(search, mixture.memberships),
            }
        )
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _stability(search: Search, memberships: Matrix) -> float:
    """The mean adjusted Rand index between a partition and fresh fits to bootstrap resamples of the rows."""
    agreements = []
    for _ in range(N_RESAMPLES):
        # Exponential weights (Rubin's Bayesian bootstrap) resample without losing a class or one end of a pair.
        weights = search.known.weights * search.rng.exponential(size=len(memberships))
        resampled = search.known._replace(weights=weights)
        start = Search(search.space, resampled, search.rng).seeded_start(search.space.points, memberships.shape[1])
        again = fit_mixture(search.space, resampled, start, TRIAL_STEPS)
        agreements.append(adjusted_rand_score(memberships.argmax(axis=1), again.memberships.argmax(axis=1)))
    return float(np.mean(agreements))
