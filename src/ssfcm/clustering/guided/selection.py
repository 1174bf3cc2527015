"""Choosing the number of clusters, and the evidence that a report shows for the choice."""

from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import entr
from sklearn.metrics import adjusted_rand_score

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.alternation import Partition, log_volume
from ssfcm.clustering.guided.model import by_cluster, normalise, one_hot, sq_distances
from ssfcm.clustering.guided.sample import Guide, Space
from ssfcm.clustering.guided.search import Search
from ssfcm.clustering.validity import fuzzy_silhouette, partition_entropy, xie_beni

MAX_NEW = 40
PATIENCE = 4  # further clusters to try after the best number so far
N_STARTS = 4
N_RESAMPLES = 3
ENTROPY_WEIGHT = 0.5
APART = 4.0  # in standard deviations; the halves of a normal group are 2.7 apart, and those of a uniform one 3.5
CHANCE_GAP = 2.5
FEWEST_ROWS = 5  # no gap sets a smaller cluster apart
LEAST_CAUTION = 0.4  # the share of the charges that always applies
MISSING_LABELS = 6.0  # a cluster that should hold this many labelled rows, and holds none, is no accident
TOUCHING_COST, TOUCHING_COST_PER_AXIS = 0.06, 0.012  # nats per row


def whitened(space: Space, partition: Partition) -> Matrix:
    """The rows in the partition's metric, along the space's axes."""
    return space.inside @ partition.scatter.rotation / np.sqrt(partition.shape.variances)


def separations(points: Matrix, members: Matrix) -> Matrix:
    """For each two groups, the gap between their means over their spread along it (Ashman's D)."""
    sizes = members.sum(axis=0)[:, None] + 1e-10
    means = members.T @ points / sizes
    products = (points - members @ means) @ means.T
    along = (products * members).sum(axis=1, keepdims=True) - products  # each residual on the line to each other mean
    spreads = members.T @ along**2 / sizes
    return sq_distances(means, means) / np.sqrt((spreads + spreads.T) / 2 + 1e-20)


def count_touching(space: Space, partition: Partition, members: Matrix, is_known: Indices, is_bare: Indices) -> int:
    """How many new clusters could be mere parts of another: no gap sets them apart, and no lack of labels."""
    sizes = members.sum(axis=0)
    is_small = ~is_known & (sizes < FEWEST_ROWS)
    # The fewer the rows and the more the axes, the wider the gaps that chance leaves.
    needed = APART + CHANCE_GAP * np.sqrt(len(space.axes) / np.maximum(np.minimum.outer(sizes, sizes), FEWEST_ROWS))
    touching = separations(whitened(space, partition), members) < needed
    touching[np.ix_(is_known, is_bare)] = touching[np.ix_(is_bare, is_known)] = False
    touching[np.ix_(is_known, is_known)] = True
    n_apart = connected_components(touching[np.ix_(~is_small, ~is_small)], directed=False)[0]
    return int((~is_known).sum() + is_known.any() - n_apart)


def misfit(space: Space, guide: Guide, partition: Partition) -> float:
    """The Bayesian information criterion, in nats, of the rows, of which of them have labels, and of the pairs."""
    owners, n = partition.owners, len(guide.codes)
    allowed = (guide.codes[:, None] < 0) | (guide.codes[:, None] == owners)
    cost = n * log_volume(space, partition.shape) - normalise(np.where(allowed, partition.scores, -np.inf))[1].sum()
    shares = by_cluster(partition.memberships, owners)
    if guide.n_classes:
        n_known = shares[:, : guide.n_classes].sum()
        rate = min(len(guide.labelled) / n_known, 1)
        cost += n_known * (entr(rate) + entr(1 - rate))
    if len(guide.links):
        cost += guide.links.loss(by_cluster(normalise(partition.scores[guide.links.rows])[0], owners), shares.mean(0))
    # A centre that rests on a few heavy rows is noisy. Forgive that, or a new cluster would gain by copying its class.
    pulls = partition.scatter.pulls
    excess = partition.memberships.sum(axis=0) * (pulls**2).sum(axis=0) / (pulls.sum(axis=0) + 1e-10) ** 2 - 1
    return float(cost - len(space.axes) / 2 * excess.sum() + len(owners) * (len(space.axes) + 2) * np.log(n) / 2)


def criterion(space: Space, guide: Guide, partition: Partition) -> float:
    """`misfit`, plus charges for clusters that overlap, in nats per row. Lower is better."""
    owners, labelled = partition.owners, guide.codes >= 0
    members, is_known = one_hot(partition.scores.argmax(axis=1), len(owners)), owners < guide.n_classes
    sizes, n_labels = members.sum(axis=0), labelled @ members
    expected = sizes * labelled.sum() / max(partition.memberships[:, is_known].sum(), 1)
    if (~is_known & (n_labels > expected / 2)).any():
        return np.inf  # a "new" cluster with its share of labelled rows is a part of their classes
    is_bare = ~is_known & (expected >= MISSING_LABELS) & (n_labels < expected / 4)
    margin = TOUCHING_COST + TOUCHING_COST_PER_AXIS * len(space.axes)
    charges = margin * count_touching(space, partition, members, is_known, is_bare)
    charges += ENTROPY_WEIGHT * partition_entropy(by_cluster(partition.memberships, owners))
    # Where most rows plainly lie outside the labelled classes, one cluster for them all would say too little.
    caution = max(1 - (sizes[is_bare].sum() / len(members)) ** 2, LEAST_CAUTION)
    return misfit(space, guide, partition) / len(members) + caution * charges


def stability(search: Search, partition: Partition) -> float:
    """The mean adjusted Rand index between the partition and fresh fits to bootstrap resamples of the rows."""
    guide, clusters = search.guide, by_cluster(partition.memberships, partition.owners).argmax(axis=1)
    agreements = []
    for _ in range(N_RESAMPLES):
        # Exponential weights (Rubin's Bayesian bootstrap) resample without losing a class or one end of a pair.
        weights = guide.weights * search.rng.exponential(size=len(clusters))
        again = search.reweighted(weights).best(partition.owners.max() + 1, n_starts=1)
        agreements.append(adjusted_rand_score(clusters, by_cluster(again.memberships, again.owners).argmax(axis=1)))
    return float(np.mean(agreements))


def indices(space: Space, partition: Partition) -> dict[str, float]:
    """The usual validity indices, of the distance-only memberships in the partition's own metric."""
    points, shares = whitened(space, partition), by_cluster(normalise(partition.scores)[0], partition.owners)
    centres = shares.T @ points / (shares.sum(axis=0)[:, None] + 1e-10)
    return {
        "xie_beni": xie_beni(points, shares, centres),
        "fuzzy_silhouette": fuzzy_silhouette(points, shares),
        "partition_entropy": partition_entropy(shares),
    }


def choose(search: Search, n_distinct: int) -> tuple[Partition, dict[str, Vector]]:
    """Add clusters one at a time. Returns the partition with the lowest criterion, and a table of all tried."""
    space, guide = search.space, search.guide
    fewest = max(guide.n_classes, 1)
    n_unlabelled = len(guide.codes) - len(guide.labelled)  # only these can fill a new cluster
    most = min(n_distinct, len(guide.codes) // FEWEST_ROWS, fewest + min(MAX_NEW, n_unlabelled))
    table: list[dict[str, float]] = []
    partition, lowest = None, np.inf
    for n_clusters in range(fewest, max(most, fewest) + 1):
        partition = search.best(n_clusters, partition, N_STARTS, partial(criterion, space, guide))
        cost = criterion(space, guide, partition)
        evidence = {**indices(space, partition), "stability": stability(search, partition)}
        table.append({"n_clusters": n_clusters, "criterion": cost, **evidence})
        if cost < lowest:
            best, lowest, last = partition, cost, n_clusters + PATIENCE
        if n_clusters == last:
            break
    return best, {key: np.array([row[key] for row in table]) for key in table[0]}
