"""Choosing the number of clusters, and the evidence that a report shows for it."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr, xlogy
from sklearn.metrics import adjusted_rand_score

from ssfcm.arrays import Vector
from ssfcm.clustering.guided.alternation import Partition, log_volume
from ssfcm.clustering.guided.model import by_cluster, normalise
from ssfcm.clustering.guided.sample import Guide, Space
from ssfcm.clustering.guided.search import Search
from ssfcm.evaluation.validity import fuzzy_silhouette, partition_entropy, xie_beni

MAX_NEW = 40
PATIENCE = 5
N_RESAMPLES = 3
PARAMETER_COST = 1.0
MARGIN = 0.0


class Candidate(NamedTuple):
    partition: Partition
    criterion: float


def criterion(space: Space, guide: Guide, partition: Partition) -> float:
    """The integrated completed likelihood (Biernacki et al. 2000), in nats per row. Lower is better."""
    owners, n = partition.owners, len(guide.codes)
    shares = by_cluster(partition.memberships, owners)
    allowed = (guide.codes[:, None] < 0) | (guide.codes[:, None] == owners)
    cost = n * log_volume(space, partition.shape) - normalise(np.where(allowed, partition.scores, -np.inf))[1].sum()
    cost += entr(shares).sum()
    if n_labelled := len(guide.labelled):
        n_known = shares[:, : guide.n_classes].sum()
        cost -= xlogy(n_labelled, n_labelled / n_known) + xlogy(
            max(n_known - n_labelled, 0), max(1 - n_labelled / n_known, 1e-12)
        )
    if len(guide.links):
        cost += guide.links.loss(by_cluster(normalise(partition.scores[guide.links.rows])[0], owners), shares.mean(0))
    return float(cost + PARAMETER_COST * len(owners) * (len(space.axes) + 2) * np.log(n) / 2) / n


def choose(search: Search, most: int) -> tuple[Partition, dict[str, Vector]]:
    space, guide = search.space, search.guide
    fewest = max(guide.n_classes, 1)
    partitions, costs, rows, best = [], [], [], 0
    for n_clusters in range(fewest, min(most, fewest + MAX_NEW) + 1):
        partitions.append(search.best(n_clusters, partitions[-1] if partitions else None, 4))
        costs.append(criterion(space, guide, partitions[-1]))
        if costs[-1] < costs[best] - MARGIN:
            best = len(costs) - 1
        p = partitions[-1]
        shares = by_cluster(normalise(p.scores)[0], p.owners)
        points = space.inside @ p.scatter.rotation / np.sqrt(p.shape.variances)
        centres = shares.T @ points / (shares.sum(axis=0)[:, None] + 1e-10)
        again = search.best(n_clusters, None, 1)
        stable = adjusted_rand_score(shares.argmax(1), by_cluster(again.memberships, again.owners).argmax(1))
        rows.append(
            (
                n_clusters,
                costs[-1],
                xie_beni(points, shares, centres),
                fuzzy_silhouette(points, shares),
                partition_entropy(shares),
                stable,
            )
        )
        if len(costs) - 1 - best >= PATIENCE:
            break
    keys = "n_clusters", "criterion", "xie_beni", "fuzzy_silhouette", "partition_entropy", "stability"
    return partitions[best], {key: np.array(column) for key, column in zip(keys, zip(*rows, strict=True), strict=True)}
