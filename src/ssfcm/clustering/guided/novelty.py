"""New clusters beside the known classes: parts of the table that the labels do not reach, and that hold together."""

import numpy as np
from numpy.random import RandomState
from scipy.cluster.hierarchy import ward

from ssfcm.clustering.guided.mixture import components_of
from ssfcm.clustering.guided.search import half_whitened, unguided_clusters
from ssfcm.clustering.guided.space import PreparedRows
from ssfcm.clustering.guided.support import N_NEIGHBOURS, spread_labels
from ssfcm.clustering.guided.valleys import VALLEY_DEPTH, valley_between
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import FEWEST_ROWS, TINY, centroids, evenly_spaced, neighbour_graph, one_hot, sq_distances

TREE_ROWS = 700
GRAPH_ROWS = 1500  # with a label, and again without
THRESHOLD = 0.33  # on a part's support times the root of its leakage, beside one class
FLOOR = 0.05  # added to both, so that a whole cluster ranks above its slices
BY_CHANCE = 3.0  # labels that a part may well lack. It is also the odds that one without labels is a mere subgroup
LEAST_SHORTAGE = 5  # a new cluster has at most one in this many of the labels that it would be expected to have
RATE_MARGIN = 1.5  # rows of other kinds count with their nearest class too, and make its rate of labels seem lower
WIDE = 4.0  # times a class's scatter: a part so far from every class is remote, and one so wide is background
SUSPICION = 2.0  # times the threshold, within which some part must come for a closer look
CLAIM = 1 / 3  # a class keeps a cluster that has this share of its labels, or no more than this remoteness


def find_new_clusters(
    prepared: PreparedRows, known: Indices, n_classes: int, is_explained: Mask, rng: RandomState
) -> tuple[Indices, Vector]:
    """The codes with the rows of each new cluster filled in, and the probability that each is a class of its own.

    A row `is_explained` if its prior names or favours some class, which supports it as labels nearby would.
    """
    found, space = known.copy(), prepared.principal
    if (known < 0).sum() < FEWEST_ROWS:
        return found, np.empty(0)
    metric = components_of(space, one_hot(known, n_classes)).metric
    rows = np.concatenate([evenly_spaced(np.flatnonzero(kind), GRAPH_ROWS) for kind in (known >= 0, known < 0)])
    codes, points, noise = known[rows], space.points[rows] @ metric, metric.T @ space.noise @ metric
    judge = _Judge(points, one_hot(codes, n_classes), is_explained[rows])

    leaves = evenly_spaced(np.flatnonzero(codes < 0), TREE_ROWS)
    views = half_whitened(space.points[rows]), points
    parts = judge.large_enough(np.hstack([_branches(view, leaves, 20 + 2 * n_classes) for view in views]))
    ratios = judge.ratios(parts, judge.leakage(parts))
    if ratios.min(initial=np.inf) < SUSPICION:
        # Labels must not hide a cluster that would be found without them. Valleys bound those, so they do not leak.
        plain = judge.large_enough(unguided_clusters(prepared.of_rows(rows), rng))
        of_plain = judge.ratios(plain, leakage=0)
        if min(ratios.min(), of_plain.min(initial=np.inf)) < 1:  # a class is missing, and so may others be
            is_unclaimed = (plain.T @ judge.labels < CLAIM * judge.labels.sum(axis=0)).all(axis=1)
            is_new = is_unclaimed & (judge.remoteness(plain) > CLAIM)
            is_new &= 2 * is_explained[rows] @ plain < plain.sum(axis=0)
            of_plain[is_new] = np.minimum(of_plain[is_new], 0.99)
        parts, ratios = np.hstack([parts, plain]), np.append(ratios, of_plain)

    leaders: list[int] = []  # the best part of each new cluster
    order = np.argsort(ratios, kind="stable")
    for part in order[ratios[order] < 1]:
        members = np.flatnonzero((parts[:, part] > 0) & ~judge.is_labelled)
        if np.mean(codes[members] >= 0) > 0.2:  # a worse cut of a part that is taken
            continue
        members = members[codes[members] < 0]
        for code in range(n_classes, n_classes + len(leaders)):
            if valley_between(points[codes == code], points[members], noise).depth > VALLEY_DEPTH:
                codes[members] = code
                break
        else:
            codes[members] = n_classes + len(leaders)
            leaders.append(part)
    found[rows] = codes
    # A class may have a subgroup that got no label by chance, and a part that barely passes is doubted too.
    odds_against = BY_CHANCE * np.exp(-judge.expected_labels(parts[:, leaders])) + ratios[leaders] ** 4
    return found, 1 / (1 + odds_against)


class _Judge:
    """Scores parts of the table, which are columns (n, parts) of 0 and 1. The points are in the labels' metric."""

    def __init__(self, points: Matrix, labels: Matrix, is_explained: Mask) -> None:
        self.points, self.labels, self.is_labelled = points, labels, labels.sum(axis=1) > 0
        support = spread_labels(neighbour_graph(points, N_NEIGHBOURS), labels, np.cumsum(self.is_labelled) % 5)
        self.support = support.max(axis=1).clip(is_explained, 1)
        self.class_means = centroids(points, labels)
        # Half a row of half the table's scatter stands in where the classes have one label each.
        scatter = labels.sum(axis=0) @ self._scatters(labels) + points.var(axis=0).sum() / 4
        self.class_scatter = scatter / (labels.sum() - labels.shape[1] + 0.5) + TINY

    def large_enough(self, parts: Matrix) -> Matrix:
        return parts[:, ~self.is_labelled @ parts >= FEWEST_ROWS]

    def leakage(self, parts: Matrix) -> Vector:
        """The share of each part's nearest neighbours that lie outside it."""
        return 1 - (neighbour_graph(self.points, FEWEST_ROWS) @ parts * parts).sum(axis=0) / parts.sum(axis=0)

    def ratios(self, parts: Matrix, leakage: Vector | float) -> Vector:
        """Each part's score over its threshold: below 1 for a new cluster."""
        unlabelled = parts * ~self.is_labelled[:, None]
        scores = (self.support @ unlabelled / unlabelled.sum(axis=0) + FLOOR) * np.sqrt(leakage + FLOOR)
        expected = self.expected_labels(parts)
        thresholds = THRESHOLD * self.remoteness(parts) ** 2 * expected / (expected + BY_CHANCE)
        thresholds *= self.labels.shape[1] ** 0.2  # where there are many kinds of row, one more is likelier
        is_short = LEAST_SHORTAGE * (self.is_labelled @ parts) <= self._at_table_rate(parts)
        is_tight = self._scatters(parts) <= WIDE * self.class_scatter
        return np.where(is_short & is_tight, scores / (thresholds + TINY), np.inf)

    def expected_labels(self, parts: Matrix) -> Vector:
        """At the rate of the table, or of the rest of the nearest class: a large one with few lacks them anywhere."""
        nearest = sq_distances(self.points, self.class_means).argmin(axis=1)
        unlabelled = one_hot(np.where(self.is_labelled, -1, nearest), len(self.class_means))
        held = parts.T @ unlabelled  # (parts, classes)
        rates = (self.labels.sum(axis=0) - parts.T @ self.labels) / (unlabelled.sum(axis=0) - held + 1)
        return np.minimum(self._at_table_rate(parts), RATE_MARGIN * (held * rates).sum(axis=1))

    def _at_table_rate(self, parts: Matrix) -> Vector:
        return ~self.is_labelled @ parts * self.is_labelled.sum() / (~self.is_labelled).sum()

    def remoteness(self, parts: Matrix) -> Vector:
        """Up to 1: the squared distance to the nearest class, over that between classes. A subgroup lies nearer."""
        between = np.sort(sq_distances(self.class_means, self.class_means), axis=1)[:, :2].max(axis=1)
        enough = min(np.median(between), WIDE * self.class_scatter) + TINY
        return np.minimum(sq_distances(centroids(self.points, parts), self.class_means).min(axis=1) / enough, 1)

    def _scatters(self, parts: Matrix) -> Vector:
        return (centroids(self.points**2, parts) - centroids(self.points, parts) ** 2).sum(axis=1)


def _branches(points: Matrix, leaves: Indices, n_merges: int) -> Matrix:
    """The largest branches of Ward's tree, as columns of 0 and 1. Each row follows its nearest leaf."""
    merges = ward(points[leaves])[:, :2].astype(np.intp)
    members = [[leaf] for leaf in range(len(leaves))]
    for left, right in merges:
        members.append(members[left] + members[right])
    tops = merges[-n_merges:].ravel()
    branches = np.zeros((len(leaves), len(tops)))
    for column, node in enumerate(tops):
        branches[members[node], column] = 1
    return branches[sq_distances(points, points[leaves]).argmin(axis=1)]
