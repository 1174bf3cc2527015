"""New clusters beside the known classes: parts of the table that the labels do not reach, and that hold together."""

import numpy as np
from scipy.cluster.hierarchy import ward

from ssfcm.clustering.guided.mixture import components_of
from ssfcm.clustering.guided.search import half_whitened
from ssfcm.clustering.guided.space import Space
from ssfcm.clustering.guided.support import N_NEIGHBOURS, spread_labels
from ssfcm.clustering.guided.valleys import VALLEY_DEPTH, valley_between
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import FEWEST_ROWS, TINY, centroids, evenly_spaced, neighbour_graph, one_hot, sq_distances

TREE_ROWS = 700
GRAPH_ROWS = 1500  # with a label, and again without
THRESHOLD = 0.21  # on a part's support times the root of its leakage, beside one class
BY_CHANCE = 3.0  # labels that a part may well lack: for one that lacks so many, the threshold is halved
LEAST_SHORTAGE = 5  # a new cluster has at most one in this many of the labels that it would be expected to have
RATE_MARGIN = 1.5  # rows of other kinds count with their nearest class too, and make its rate of labels seem lower
DIFFUSE = 3.0  # a part with this many times a class's scatter is background, and no kind of row


def find_new_clusters(space: Space, known: Indices, n_classes: int, is_explained: Mask) -> tuple[Indices, Vector]:
    """The codes with the rows of each new cluster filled in, and how far each new cluster is to be believed.

    A labelled class may have a subgroup that got no label by chance, so a part that barely passes is doubted.
    A row `is_explained` if its prior names or favours some class, which supports it as labels nearby would.
    """
    found = known.copy()
    if (known < 0).sum() < FEWEST_ROWS:
        return found, np.empty(0)
    metric = components_of(space, one_hot(known, n_classes)).metric
    rows = np.concatenate([evenly_spaced(np.flatnonzero(kind), GRAPH_ROWS) for kind in (known >= 0, known < 0)])
    codes, points, noise = known[rows], space.points[rows] @ metric, metric.T @ space.noise @ metric
    labels, is_unlabelled = one_hot(codes, n_classes), codes < 0

    leaves = evenly_spaced(np.flatnonzero(is_unlabelled), TREE_ROWS)
    views = half_whitened(space.points[rows]), points
    parts = np.hstack([_branches(view, leaves, 20 + 2 * n_classes) for view in views])
    parts = parts[:, is_unlabelled @ parts >= FEWEST_ROWS]
    ratios = _ratios_to_threshold(parts, points, labels, is_explained[rows])
    is_diffuse = _scatters(parts, points) > DIFFUSE * _class_scatter(points, labels)

    leaders: list[int] = []  # the best part of each new cluster
    # Several tight clusters together look diffuse, so they go first.
    order = np.lexsort((parts.sum(axis=0) * (ratios - 1), is_diffuse))
    for part in order[ratios[order] < 1]:
        members = np.flatnonzero((parts[:, part] > 0) & is_unlabelled)
        if np.mean(codes[members] >= 0) > 0.2:  # a worse cut of a part that is taken
            continue
        members = members[codes[members] < 0]
        for code, leader in enumerate(leaders, n_classes):
            valley = valley_between(points[codes == code], points[members], noise)
            if is_diffuse[leader] == is_diffuse[part] and (is_diffuse[part] or valley.depth > VALLEY_DEPTH):
                codes[members] = code
                break
        else:
            codes[members] = n_classes + len(leaders)
            leaders.append(part)
    found[rows] = codes
    return found, ~is_diffuse[leaders] / (1 + ratios[leaders] ** 4)


def _ratios_to_threshold(parts: Matrix, points: Matrix, labels: Matrix, is_explained: Mask) -> Vector:
    """For each part, from its unlabelled rows' support and its leakage, the share of its neighbours outside it."""
    is_labelled, graph = labels.sum(axis=1) > 0, neighbour_graph(points, N_NEIGHBOURS)
    support = spread_labels(graph, labels, np.cumsum(is_labelled) % 5).max(axis=1).clip(is_explained, 1)
    unlabelled = parts * ~is_labelled[:, None]
    mean_support = support @ unlabelled / unlabelled.sum(axis=0)
    closest = neighbour_graph(points, FEWEST_ROWS)
    leakage = 1.05 - (closest @ parts * parts).sum(axis=0) / parts.sum(axis=0)  # and a little, since few are seen

    at_table_rate = unlabelled.sum(axis=0) * is_labelled.sum() / (~is_labelled).sum()
    expected = np.minimum(at_table_rate, _at_rate_of_class(parts, points, labels)) + TINY
    # Where there are many kinds of row, one more is likelier.
    thresholds = THRESHOLD * labels.shape[1] ** 0.2 * expected / (expected + BY_CHANCE)
    is_short = LEAST_SHORTAGE * (is_labelled @ parts) <= at_table_rate
    return np.where(is_short, mean_support * np.sqrt(leakage) / thresholds, np.inf)


def _at_rate_of_class(parts: Matrix, points: Matrix, labels: Matrix) -> Vector:
    """The labels to expect in each part, if it had the rate of the rest of its nearest class.

    At the table's rate, a large class with few labels would lack them in every slice.
    """
    nearest = sq_distances(points, centroids(points, labels)).argmin(axis=1)
    unlabelled = one_hot(np.where(labels.any(axis=1), -1, nearest), labels.shape[1])
    held = parts.T @ unlabelled  # (parts, classes)
    rates = (labels.sum(axis=0) - parts.T @ labels) / (unlabelled.sum(axis=0) - held + 1)
    return RATE_MARGIN * (held * rates).sum(axis=1)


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


def _scatters(parts: Matrix, points: Matrix) -> Vector:
    return (centroids(points**2, parts) - centroids(points, parts) ** 2).sum(axis=1)


def _class_scatter(points: Matrix, labels: Matrix) -> float:
    """Half a row of half the table's scatter stands in where the classes have one label each."""
    scatter = labels.sum(axis=0) @ _scatters(labels, points) + points.var(axis=0).sum() / 4
    return scatter / (labels.sum() - labels.shape[1] + 0.5) + TINY
