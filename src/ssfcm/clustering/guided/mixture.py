"""Fuzzy c-means with sizes, radii and one learned metric. It is EM for a mixture of Student t distributions."""

from typing import NamedTuple

import numpy as np

from ssfcm.clustering.guided.pairs import Pairs
from ssfcm.clustering.guided.space import Space
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.geometry import TINY, centroids, one_hot, softmax, softmax_and_log_total, sq_distances
from ssfcm.utils.side_information import SideInformation

LEAST_TAIL = 4.0  # the degrees of freedom of a cluster, beyond one per axis
RADIUS_PRIOR = 20.0  # rows' worth of belief that all radii are equal
LEAST_SHRINKAGE = 0.1  # the share of the Euclidean metric in the learned one
UNGUIDED_ROWS = 30  # the most that all the rows without a label or a pair may weigh together
SHARPNESS = 0.5  # a density counts to this power, since real features are less independent than the mixture assumes
PAIR_WEIGHT = 8.0  # of the pairs' log-likelihood, when fits are compared
STEPS, TOLERANCE = 40, 1e-3


class Guidance:
    """Labels and pairs as EM uses them, and the weight of each row in the M-step."""

    def __init__(self, side: SideInformation) -> None:
        self.codes, self.n_classes = side.codes, len(side.classes)
        self.labelled = np.flatnonzero(side.labelled)
        self.pairs = Pairs(side.must_link, side.cannot_link)
        # The other rows are weighed down, or their number would overrule what is known wherever the two disagree.
        informed = side.informed
        allowance = UNGUIDED_ROWS if informed.any() else np.inf
        self.weights = np.where(informed, 1.0, min(1.0, allowance / max((~informed).sum(), 1)))

    @property
    def is_empty(self) -> bool:
        return self.n_classes == 0 and len(self.pairs) == 0


class Prototypes(NamedTuple):
    """A row's membership of cluster c is proportional to exp(log_weight_c) * (1 + d_c**2 / sq_radius_c)**-exponent."""

    metric: Matrix  # (d, q): d_c is the Euclidean distance from `row @ metric` to centre c
    centres: Matrix  # (k, q)
    sq_radii: Vector
    log_weights: Vector
    exponent: float

    def sq_distances(self, rows: Matrix) -> Matrix:
        return sq_distances(rows @ self.metric, self.centres)

    def log_densities(self, sq: Matrix) -> Matrix:
        return self.log_weights - self.exponent * np.log1p(sq / self.sq_radii)


class Mixture(NamedTuple):
    """Where the iteration ended."""

    space: Space
    clusters: Prototypes  # of the space's points
    sizes: Vector  # the clusters' shares of the rows
    memberships: Matrix  # (n, k), labels and pairs included
    scores: Matrix  # (n, k): the log of size times density
    objective: float  # minus the weighted log-likelihood
    pair_reliability: float
    n_iter: int
    change: float

    def of_prepared_rows(self) -> Prototypes:
        return self.clusters._replace(metric=self.space.projection @ self.clusters.metric)


def fit_mixture(space: Space, known: Guidance, start: Matrix, max_iter: int = STEPS, tol: float = TOLERANCE) -> Mixture:
    """Iterate from the memberships `start` (n, k), in which a row may be all zero, until they move by `tol` or less."""
    n_rows, n_clusters = start.shape
    allowed = (known.codes[:, None] < 0) | (one_hot(known.codes, n_clusters) > 0)
    log_allowed = np.asfortranarray(np.where(allowed, 0.0, -np.inf))  # holds each labelled row in its class
    memberships, robustness = start, np.ones_like(start)
    n_iter, change = 0, np.inf
    while n_iter < max_iter and change > tol:
        sizes = _cluster_sizes(memberships, known)
        clusters, sq = _m_step(space, known, memberships, robustness)
        scores = np.log(sizes) + clusters.log_densities(sq)
        updated, objective, reliability = _e_step(scores + log_allowed, sizes, known)
        robustness = _robustness(sq, clusters, updated)
        change = float(np.abs(updated - memberships).sum() / (2 * n_rows))
        memberships = updated
        n_iter += 1
    if known.n_classes:
        # A labelled row could not have fallen in a new cluster, so its likelihood is conditional on that.
        objective += len(known.labelled) * np.log(sizes[: known.n_classes].sum())
    return Mixture(space, clusters, sizes, memberships, scores, objective, reliability, n_iter, change)


def describe_partition(space: Space, known: Guidance, memberships: Matrix) -> Mixture:
    """The centres, metric and radii that fit a given partition: one step of the iteration, taken as final."""
    return fit_mixture(space, known, memberships, max_iter=1)._replace(change=0.0)


def _e_step(scores: Matrix, sizes: Vector, known: Guidance) -> tuple[Matrix, float, float]:
    """The memberships, minus the weighted log-likelihood, and the reliability of the pairs."""
    memberships, log_likelihoods = softmax_and_log_total(scores)
    objective, pairs = float(-known.weights @ log_likelihoods), known.pairs
    if len(pairs) == 0:
        return memberships, objective, 1.0
    unpaired = memberships[pairs.rows]
    reliability, log_ratio = pairs.evidence(unpaired, sizes)
    of_pairs = pairs.log_factors(unpaired, sizes, reliability)
    memberships[pairs.rows] = softmax(SHARPNESS * scores[pairs.rows] + of_pairs)
    return memberships, objective - PAIR_WEIGHT * log_ratio, reliability


def _m_step(space: Space, known: Guidance, memberships: Matrix, robustness: Matrix) -> tuple[Prototypes, Matrix]:
    """Centres, metric and radii, and the squared distances (n, k) in that metric. Far rows have low `robustness`."""
    points, n_axes = space.points, space.points.shape[1]
    weights = memberships * robustness * known.weights[:, None]
    masses = weights.sum(axis=0)
    centres = centroids(points, weights)

    within = (points.T * weights.sum(axis=1)) @ points - (centres.T * masses) @ centres
    variances, rotation = np.linalg.eigh(within / (masses.sum() + TINY) + space.noise)
    variances = np.maximum(variances, 0)
    shrinkage = metric_shrinkage(n_axes, masses.sum())
    shrunk = (1 - shrinkage) * variances + shrinkage * variances.mean() + 1e-6
    metric = rotation / np.sqrt(shrunk)
    sq = sq_distances(points @ metric, centres @ metric)

    sq_noise = np.vdot(metric, space.noise @ metric)  # what rounding would add to each squared distance
    scatters = (weights * (sq + sq_noise)).sum(axis=0) / n_axes
    pooled_variance = max(scatters.sum() / (masses.sum() + TINY), 1e-3)
    # Among many features, free radii would sort the rows by how noisy they are, so each feature adds to the prior.
    prior_rows = RADIUS_PRIOR + len(space.projection)
    cluster_variances = (scatters + prior_rows * pooled_variance) / (masses + prior_rows)

    # The Student t density at d**2 + sq_noise, in the form of `Prototypes`.
    degrees_of_freedom = LEAST_TAIL + n_axes
    exponent = (degrees_of_freedom + n_axes) / 2
    sq_radii = degrees_of_freedom * cluster_variances
    log_volumes = (n_axes * np.log(cluster_variances) + np.log(shrunk).sum()) / 2
    log_weights = -log_volumes - exponent * np.log1p(sq_noise / sq_radii)
    return Prototypes(metric, centres @ metric, sq_radii + sq_noise, log_weights, exponent), sq


def metric_shrinkage(n_axes: int, n_rows: float) -> float:
    """The share of the Euclidean metric in one that is learned from this many rows."""
    return max(LEAST_SHRINKAGE, n_axes / (n_axes + 2 * n_rows))


def _cluster_sizes(memberships: Matrix, known: Guidance) -> Vector:
    """Shares of the rows. A new cluster's rows are all weighed down, so its share is counted without weights."""
    sizes = known.weights @ memberships + 0.5
    n_classes = known.n_classes
    if 0 < n_classes < len(sizes):
        counts = memberships.sum(axis=0) + 0.5
        sizes[n_classes:] = counts[n_classes:] * sizes[:n_classes].sum() / counts[:n_classes].sum()
    return sizes / sizes.sum()


def _robustness(sq: Matrix, clusters: Prototypes, memberships: Matrix) -> Matrix:
    """The weights of a Student t, which fall with distance, scaled to a mean of 1 in each cluster."""
    weights = 1 / (1 + sq / clusters.sq_radii)
    return weights * (memberships.sum(axis=0) + TINY) / ((memberships * weights).sum(axis=0) + TINY)
