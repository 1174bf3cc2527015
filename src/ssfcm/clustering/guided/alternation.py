"""The c-means iteration: memberships from the clusters, then centres, radii, sizes and metric from the memberships."""

from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.model import by_cluster, normalise, one_hot, remoteness, sq_distances
from ssfcm.clustering.guided.sample import Guide, Space

RADIUS_PRIOR = 10.0  # rows' worth of belief that all radii are equal
RADIUS_PRIOR_PER_FEATURE = 0.15  # in wide data, a small error in a radius would outweigh the distances
SHRINKAGE_PRIOR = 1.0  # rows' worth of belief in the Euclidean metric, per axis
LEAST_SHRINKAGE = 0.05
UNGUIDED_EVIDENCE = 0.1  # what a row of unknown cluster says about the metric, beside one of known cluster
PAIR_WEIGHT = 3.0  # of the pairs' log-loss, when starts are compared
_TINY = 1e-10  # keeps an empty cluster, or rows that sit exactly on their centres, finite


class Scatter(NamedTuple):
    """The rows' spread about their prototypes: along its own principal directions, and across the space's axes."""

    pulls: Matrix  # (n, p): the weight of each row in each centre
    inside: Matrix  # the centres, in the two parts of the space
    outside: Matrix
    outside_sq: Matrix  # (n, p): squared distances across the axes
    rotation: Matrix
    variances: Vector
    rest: float  # the variance in each direction across the axes
    total_weight: float


class Shape(NamedTuple):
    """The shrunk metric, scaled so that the mean squared radius is 1, with the distances and radii in it."""

    variances: Vector
    rest: float
    unit: float
    dimension: float
    sq: Matrix
    sq_radii: Vector


class Partition(NamedTuple):
    """Where the iteration ended."""

    owners: Indices
    memberships: Matrix  # (n, p), side information included
    scatter: Scatter
    shape: Shape
    log_sizes: Vector
    scores: Matrix  # (n, p): minus the dissimilarity, which is the log of size times density
    objective: float
    n_iter: int
    change: float


def default_shrinkage(space: Space, guide: Guide) -> float:
    """The share of the Euclidean metric, which falls as evidence on the scatter within clusters grows."""
    evidence = len(guide.labelled) + len(guide.links.must_link) + UNGUIDED_EVIDENCE * (guide.codes < 0).sum()
    prior = SHRINKAGE_PRIOR * min(space.dimension, len(space.axes))
    return max(LEAST_SHRINKAGE, prior / (prior + evidence))


def measure_scatter(space: Space, pulls: Matrix, sq_radii: Vector, total_weight: float) -> Scatter:
    masses = pulls.sum(axis=0) + _TINY
    inside, outside = (pulls.T @ part / masses[:, None] for part in (space.inside, space.outside))
    outside_sq = sq_distances(space.outside, outside, space.outside_sq)
    row_weights = pulls @ (1 / sq_radii)
    within = (space.inside.T * row_weights) @ space.inside - (inside.T * (masses / sq_radii)) @ inside
    variances, rotation = np.linalg.eigh(within / total_weight)
    rest = (
        (pulls * outside_sq).sum(axis=0) @ (1 / sq_radii) / total_weight / max(space.n_directions - len(variances), 1)
    )
    return Scatter(pulls, inside, outside, outside_sq, rotation, np.maximum(variances, 0), rest, total_weight)


def fit_shape(space: Space, scatter: Scatter, shrinkage: float) -> Shape:
    n_across = space.n_directions - len(scatter.variances)
    sphere = shrinkage * (scatter.variances.sum() + n_across * scatter.rest) / space.n_directions + _TINY
    variances, rest = (1 - shrinkage) * scatter.variances + sphere, (1 - shrinkage) * scatter.rest + sphere
    whiten = scatter.rotation / np.sqrt(variances)
    sq = sq_distances(space.inside @ whiten, scatter.inside @ whiten) + scatter.outside_sq / rest
    # Whitening brings back features that their weights had played down. Left uncounted, they would blur the clusters.
    ratios = scatter.variances / variances
    dimension = max(space.dimension, ratios.sum() ** 2 / (ratios @ ratios + _TINY))
    masses, spreads = scatter.pulls.sum(axis=0), (scatter.pulls * sq).sum(axis=0) / dimension
    unit = max(spreads.sum() / masses.sum(), 1e-3)
    prior = max(RADIUS_PRIOR, RADIUS_PRIOR_PER_FEATURE * space.dimension)
    sq_radii = (spreads / unit + prior) / (masses + prior)
    return Shape(variances, rest, unit, dimension, sq / unit, sq_radii)


def log_densities(sq: Matrix, shape: Shape, tail: float) -> Matrix:
    """Of a Student t at each prototype, up to a constant."""
    dimension, sq_radii = shape.dimension, shape.sq_radii
    return -dimension / 2 * np.log(sq_radii) - (tail + dimension) / 2 * remoteness(sq, tail * sq_radii)


def fit_sizes(memberships: Matrix, owners: Indices, guide: Guide) -> Vector:
    """Log shares. Labelled rows cannot fall in a new cluster, so they say nothing of how large those are."""
    sizes = guide.weights @ memberships + 0.5
    is_new = owners >= guide.n_classes
    if is_new.any() and not is_new.all():
        unlabelled = (guide.codes < 0) @ memberships + 0.5
        sizes[is_new] = unlabelled[is_new] * sizes[~is_new].sum() / unlabelled[~is_new].sum()
    return np.log(sizes / sizes.sum())


def alternate(
    space: Space, guide: Guide, memberships: Matrix, owners: Indices, shrinkage: float, max_iter: int, tol: float
) -> Partition:
    """Iterate from `memberships` (n, p), in which a row may be all zero, until they move by less than `tol`."""
    codes, links, weights = guide.codes[:, None], guide.links, guide.weights
    barred = np.asfortranarray(np.where((codes < 0) | (codes == owners), 0.0, -np.inf))
    sq_radii, closeness = np.ones(len(owners)), np.ones(1)
    n_iter, change = 0, np.inf
    while n_iter < max_iter and change > tol:
        weighted = memberships * weights[:, None]
        scatter = measure_scatter(space, weighted * closeness, sq_radii, weighted.sum())
        shape = fit_shape(space, scatter, shrinkage)
        sq_radii, log_sizes = shape.sq_radii, fit_sizes(memberships, owners, guide)
        scores = log_sizes + log_densities(shape.sq, shape, space.tail)
        previous, (memberships, log_totals) = memberships, normalise(scores + barred)
        if len(links):
            unlinked = by_cluster(memberships[links.rows], owners)
            memberships[links.rows] = normalise((scores + barred)[links.rows] + links.support(unlinked)[:, owners])[0]
        closeness = (space.tail + shape.dimension) / (space.tail + shape.sq / sq_radii)  # far rows pull less
        n_iter, change = n_iter + 1, float(np.abs(memberships - previous).sum() / (2 * len(memberships)))
    sizes = np.exp(log_sizes) @ one_hot(owners, owners.max() + 1)
    objective = weights.sum() * log_volume(space, shape) - weights @ log_totals
    if guide.n_classes:
        objective += len(guide.labelled) * np.log(sizes[: guide.n_classes].sum())
    if len(links):
        objective += PAIR_WEIGHT * links.loss(unlinked, sizes)
    return Partition(owners, memberships, scatter, shape, log_sizes, scores, float(objective), n_iter, change)


def log_volume(space: Space, shape: Shape) -> float:
    """The log of the volume of the metric's unit ball, up to a constant."""
    log_determinant = np.log(shape.variances).sum() + (space.n_directions - len(shape.variances)) * np.log(shape.rest)
    return float(shape.dimension / 2 * (log_determinant / space.n_directions + np.log(shape.unit)))
