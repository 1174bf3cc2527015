"""New clusters beside the labelled classes: parts of the table that lack labels and lie apart."""

import numpy as np
from scipy.cluster.hierarchy import ward

from ssfcm.clustering.guided.mixture import Guidance, describe_partition
from ssfcm.clustering.guided.search import half_whitened
from ssfcm.clustering.guided.space import Space
from ssfcm.clustering.guided.valleys import FEWEST_ROWS, VALLEY_DEPTH, valley_between
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import TINY, centroids, evenly_spaced, one_hot, sq_distances

TREE_ROWS = 700
LABEL_COST = 5.0  # a label inside a part cancels this many of those that it lacks
BY_CHANCE, MOST_SHORTAGE = 2.0, 15.0  # so many labels go missing anyway, and more make a part little surer
HANDFUL = 10
LEAST_SHORTAGE = 0.3  # this share of the first missing label always counts, so a part far apart needs no more
RATE_MARGIN = 1.5  # rows of other kinds count with their nearest class too, and make its rate of labels seem lower
THRESHOLD = 9.0  # on a part's shortage of labels times its apartness, beside one class
EVEN_ODDS = 14.0  # the score at which a new cluster is as likely real as not
DIFFUSE = 3.0  # a part with this many times a class's scatter is background, and no kind of row


def find_new_clusters(space: Space, known: Guidance) -> tuple[Indices, Vector]:
    """The codes with the rows of each new cluster filled in, and how far each new cluster is to be believed.

    A labelled class may have a subgroup that got no label by chance, so a part that barely passes is doubted.
    """
    labels, is_unlabelled = one_hot(known.codes, known.n_classes), known.codes < 0
    codes = known.codes.copy()
    if is_unlabelled.sum() < FEWEST_ROWS:
        return codes, np.empty(0)
    metric = describe_partition(space, known, labels).clusters.metric  # only the labelled rows shape it
    points, noise = space.points @ metric, metric.T @ space.noise @ metric

    leaves = evenly_spaced(np.flatnonzero(is_unlabelled), TREE_ROWS)
    views = half_whitened(space.points), points
    parts = np.hstack([_branches(view, leaves, 20 + 2 * known.n_classes) for view in views])
    classes = np.where(is_unlabelled, sq_distances(points, centroids(points, labels)).argmin(axis=1), known.codes)
    parts = parts[:, (label_shortage(parts, labels, classes) > 0) & (is_unlabelled @ parts >= FEWEST_ROWS)]
    remoteness, width = _remoteness_and_width(parts, points, labels)
    separation = _separation(parts, points, labels, classes, noise)
    apartness = np.sqrt(remoteness / (1 + width) * 2 * separation / _leakage(parts, points))
    scores = label_shortage(parts, labels, classes) * apartness

    threshold = THRESHOLD / known.n_classes**0.25  # where there are many kinds of row, one more is likelier
    leaders: list[int] = []  # the best part of each new cluster
    is_diffuse = width > DIFFUSE
    order = np.lexsort((-scores, is_diffuse))  # several tight clusters together look diffuse, so they go first
    for part in order[scores[order] > threshold]:
        members = np.flatnonzero((parts[:, part] > 0) & is_unlabelled)
        if np.mean(codes[members] >= 0) > 0.2:  # a worse cut of a part that is taken
            continue
        members = members[codes[members] < 0]
        for code, leader in enumerate(leaders, known.n_classes):
            valley = valley_between(points[codes == code], points[members], noise)
            if is_diffuse[leader] == is_diffuse[part] and (is_diffuse[part] or valley.depth > VALLEY_DEPTH):
                codes[members] = code
                break
        else:
            codes[members] = known.n_classes + len(leaders)
            leaders.append(part)
    return codes, ~is_diffuse[leaders] / (1 + (EVEN_ODDS / scores[leaders]) ** 4)


def label_shortage(parts: Matrix, labels: Matrix, classes: Indices) -> Vector:
    """How many labels each part lacks, at the rate of the whole table. `classes` has each row's nearest class.

    A large class with few labels would lack them in every slice, so the rate of the rest of the class caps the table's.
    """
    is_unlabelled, inside, n_labels = ~labels.any(axis=1), parts.T @ labels, labels.sum(axis=0)
    unlabelled = one_hot(np.where(is_unlabelled, classes, -1), len(n_labels))
    held = parts.T @ unlabelled  # (parts, classes)
    caps = RATE_MARGIN * (n_labels - inside) / (unlabelled.sum(axis=0) - held + 1)
    expected = (held * np.minimum(caps, n_labels.sum() / is_unlabelled.sum())).sum(axis=1)
    lacking = np.maximum(expected - LABEL_COST * inside.sum(axis=1), 0)
    # Of a handful of labels no part could lack enough, so less is put down to chance, and apartness decides.
    by_chance = np.minimum(lacking * min(n_labels.sum() / HANDFUL, 1), BY_CHANCE)
    lacking = np.maximum(lacking - by_chance, LEAST_SHORTAGE * np.minimum(lacking, 1))
    lacking *= (2 * inside < n_labels).all(axis=1)  # with half of its labels, it is that class
    return lacking / (1 + lacking / MOST_SHORTAGE)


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


def _remoteness_and_width(parts: Matrix, points: Matrix, labels: Matrix) -> tuple[Vector, Vector]:
    """The squared distance from each part's mean to the nearest class's, and its scatter, in a class's scatter."""
    class_means = centroids(points, labels)
    residuals = (points - labels @ class_means)[labels.any(axis=1)]
    # Half a row of half the table's scatter stands in where the classes have one label each.
    scatter = np.vdot(residuals, residuals) + points.var(axis=0).sum() / 4
    within = scatter / (len(residuals) - len(class_means) + 0.5) + TINY
    means = centroids(points, parts)
    sq = sq_distances(means, class_means)
    sampling_error = 1 / parts.sum(axis=0) + 1 / labels.sum(axis=0)[sq.argmin(axis=1)]  # of the two means
    scatters = (centroids(points**2, parts) - means**2).sum(axis=1)
    return np.maximum(sq.min(axis=1) / within - sampling_error, 0), scatters / within


def _separation(parts: Matrix, points: Matrix, labels: Matrix, classes: Indices, noise: Matrix) -> Vector:
    """The gap between each part and the rest of its nearest class, over their spread along it (Ashman's D)."""
    part_means, class_means = centroids(points, parts), centroids(points, labels)
    nearest = sq_distances(part_means, class_means).argmin(axis=1)
    directions = part_means - class_means[nearest]
    along = points @ directions.T  # (n, parts)

    def moments(weights: Matrix) -> tuple[Vector, Vector]:
        weights = weights / (weights.sum(axis=0) + TINY)
        means = (weights * along).sum(axis=0)
        return means, (weights * (along - means) ** 2).sum(axis=0)

    part_mean, part_variance = moments(parts)
    rest_mean, rest_variance = moments((classes[:, None] == nearest) * (1 - parts))
    hidden_variance = np.einsum("pa,ab,pb->p", directions, noise, directions)
    return np.abs(part_mean - rest_mean) / np.sqrt((part_variance + rest_variance) / 2 + hidden_variance + TINY)


def _leakage(parts: Matrix, points: Matrix) -> Vector:
    """The share of each part's nearest neighbours that lie outside it, and a little more, since few are seen."""
    some = evenly_spaced(np.arange(len(points)), TREE_ROWS)
    parts, n_neighbours = parts[some], min(FEWEST_ROWS, len(some) - 1)
    sq = sq_distances(points[some], points[some])
    np.fill_diagonal(sq, np.inf)
    neighbours = np.argpartition(sq, n_neighbours - 1, axis=0)[:n_neighbours]
    return 1.05 - (parts[neighbours].mean(axis=0) * parts).sum(axis=0) / np.maximum(parts.sum(axis=0), 1)
