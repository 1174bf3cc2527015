"""Whether the table's own structure ties a row to the labels of its cluster.

Labels spread over a graph of nearest neighbours (Zhou et al. 2004). They do not cross a gap, and they thin out in a
crowd of rows that nobody labelled. A class without labels shows in either way, where memberships cannot show it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssfcm.clustering.guided.networks import MOST_ANCHORS, Network, fit_coefficients
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import TINY, evenly_spaced, group_means, neighbour_graph, one_hot, sq_distances

N_NEIGHBOURS = 10
SPREADING = 0.9  # the chance that a label takes one more step, so it reaches about ten rows' neighbours
ROWS_PER_LABEL = 15  # a class with fewer labels is thinned, or its labels would not reach each other
MOST_ROWS = 1000  # with a label, and again without
LEAST_SUPPORT = 0.5  # of a held-out label's, that a call needs
DISCOUNT = 0.2  # see Support


class Support(NamedTuple):
    """A row is in its cluster's support if the network gives it `least` there, within `reach` of some anchor."""

    network: Network
    least: float
    reach: float = np.inf
    discount: float = 0  # the probability that a row is of no known class, for each unit of support that it lacks of 1

    def probabilities(self, Z: Matrix, components: Indices) -> Vector:
        sq = self.network.sq_distances(Z)
        is_near = np.isinf(self.reach) or np.sqrt(sq.min(axis=1)) <= self.reach
        values = self.network.of_distances(sq)[np.arange(len(Z)), components]
        is_inside = (values >= self.least) & is_near
        return is_inside * (1 - self.discount * (1 - values.clip(0, 1)))


def fit_support(Z: Matrix, metric: Matrix, codes: Indices, clusters: Indices, folds: Indices, k: int) -> Support:
    """Each row's support for each of k clusters. It is 1 for a typical held-out label, and 0 far from any."""
    rows = _graph_rows(codes, clusters)
    points = Z[rows] @ metric
    support = spread_labels(neighbour_graph(points, N_NEIGHBOURS), one_hot(codes[rows], k), folds[rows])
    anchors = group_means(points, np.arange(len(points)), MOST_ANCHORS)
    sq_width = 4 * np.median(sq_distances(points, anchors).min(axis=1)) + TINY
    network = Network([metric], anchors, sq_width, "laplace", support)
    network = fit_coefficients(network, points, np.minimum(support, 1.5), np.ones(len(points)), 0.01)
    return Support(network, LEAST_SUPPORT, discount=DISCOUNT)


def _graph_rows(codes: Indices, clusters: Indices) -> Indices:
    kept = []
    for cluster in np.unique(codes[codes >= 0]):
        labelled, others = np.flatnonzero(codes == cluster), np.flatnonzero((codes < 0) & (clusters == cluster))
        share = min(MOST_ROWS / (codes >= 0).sum(), 1), min(MOST_ROWS / max((codes < 0).sum(), 1), 1)
        labelled = evenly_spaced(labelled, max(round(share[0] * len(labelled)), N_NEIGHBOURS))
        n_others = min(max(round(share[1] * len(others)), 5 * N_NEIGHBOURS), ROWS_PER_LABEL * len(labelled))
        kept += [labelled, evenly_spaced(others, n_others)]
    return np.sort(np.concatenate(kept))


def spread_labels(graph: csr_array, labels: Matrix, folds: Indices) -> Matrix:
    """(n, k): the mass of each class's labels that reaches each row, over the median at its held-out labels."""
    in_fold = one_hot(folds, folds.max() + 1)
    seeds = labels[:, :, None] * in_fold[:, None, :]  # (n, k, folds)
    mass = flat = seeds.reshape(len(labels), -1)
    for _ in range(round(3 / (1 - SPREADING))):
        mass = flat + SPREADING * (graph @ mass)

    counts = 1 - in_fold * labels.sum(axis=1, keepdims=True)  # a label gets nothing from its own fold
    n_sources = counts @ seeds.sum(axis=0).T
    per_label = np.einsum("nkf,nf->nk", mass.reshape(seeds.shape), counts) / np.maximum(n_sources, 1)
    support = np.ones_like(per_label)  # a class whose labels lie in one fold has nothing to be measured against
    for cluster, own in enumerate(((labels > 0) & (n_sources > 0)).T):
        if own.any():
            support[:, cluster] = per_label[:, cluster] / (np.median(per_label[own, cluster]) + TINY)
    return support
