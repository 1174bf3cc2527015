"""Fuzzy c-means with sizes, radii and one learned metric. It is EM for a mixture of Student t distributions."""

from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.geometry import (
    TINY,
    WIDE,
    one_hot,
    softmax,
    softmax_and_log_total,
    sq_distances,
    weighted_means,
)
from ssfcm.clustering.guided.pairs import Pairs

LEAST_TAIL = 4.0  # the degrees of freedom of a cluster, beyond one per axis
RADIUS_PRIOR = 20.0  # rows' worth of belief that all radii are equal
LEAST_SHRINKAGE = 0.1  # the share of the Euclidean metric in the learned one
SHRINKAGE_PRIOR = 0.5  # rows' worth of belief in the Euclidean metric, per axis
UNGUIDED_ROWS = 20  # per class (three, if there are fewer), the most that all rows without label or pair may weigh
PAIR_WEIGHT = 8.0  # of the pairs' log-likelihood, when fits are compared
STEPS, TOLERANCE = 40, 1e-3


class Supervision(NamedTuple):
    """Labels and pairs, and the weight of each row in the M-step."""

    codes: Indices
    n_classes: int
    pairs: Pairs
    weights: Vector

    @property
    def labelled(self) -> Indices:
        return np.flatnonzero(self.codes >= 0)

    @property
    def is_empty(self) -> bool:
        return self.n_classes == 0 and len(self.pairs) == 0

    @property
    def has_only_pairs(self) -> bool:
        return self.n_classes == 0 and len(self.pairs) > 0

    def without(self, rows: Indices) -> "Supervision":
        """What would be known if nothing had been said of these rows. A row of weight 0 keeps it."""
        codes = self.codes.copy()
        codes[rows] = -1
        rest = make_supervision(codes, self.n_classes, self.pairs.without(rows))
        return rest._replace(weights=np.where(self.weights > 0, rest.weights, 0))


def make_supervision(codes: Indices, n_classes: int, pairs: Pairs) -> Supervision:
    """Weigh the other rows down, or their number would overrule what is known wherever the two disagree."""
    guided = codes >= 0
    guided[pairs.rows] = True
    allowance = UNGUIDED_ROWS * max(n_classes, 3) if guided.any() else np.inf
    unguided_weight = min(1.0, allowance / max((~guided).sum(), 1))
    return Supervision(codes, n_classes, pairs, np.where(guided, 1.0, unguided_weight))


def no_supervision(n_rows: int) -> Supervision:
    no_pairs = np.empty((0, 2), dtype=np.intp)
    return make_supervision(np.full(n_rows, -1), 0, Pairs(no_pairs, no_pairs))


class Space(NamedTuple):
    """The prepared rows, projected on a few axes."""

    projection: Matrix  # (d, q)
    points: Matrix  # (n, q), with a mean variance of 1
    noise: Matrix  # (q, q): the covariance that rounding hides

    def of_rows(self, rows: Indices) -> "Space":
        return self._replace(points=self.points[rows])


def make_space(Z: Matrix, projection: Matrix, noise_variances: Vector) -> Space:
    points = Z @ projection
    unit = np.sqrt(np.mean(points**2)) + TINY
    projection = projection / unit
    return Space(projection, points / unit, (projection.T * noise_variances) @ projection)


class Clusters(NamedTuple):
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
    clusters: Clusters  # of the space's points
    sizes: Vector  # the clusters' shares of the rows
    memberships: Matrix  # (n, k), labels and pairs included
    scores: Matrix  # (n, k): the log of size times density
    objective: float  # minus the weighted log-likelihood
    pair_reliability: float
    n_iter: int
    change: float

    def of_prepared_rows(self) -> Clusters:
        return self.clusters._replace(metric=self.space.projection @ self.clusters.metric)


def fit_mixture(
    space: Space, known: Supervision, start: Matrix, max_iter: int = STEPS, tol: float = TOLERANCE
) -> Mixture:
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


def describe_partition(space: Space, known: Supervision, memberships: Matrix) -> Mixture:
    """The centres, metric and radii that fit a given partition: one step of the iteration, taken as final."""
    return fit_mixture(space, known, memberships, max_iter=1)._replace(change=0.0)


def _e_step(scores: Matrix, sizes: Vector, known: Supervision) -> tuple[Matrix, float, float]:
    """The memberships, minus the weighted log-likelihood, and the reliability of the pairs."""
    memberships, log_likelihoods = softmax_and_log_total(scores)
    objective, pairs = float(-known.weights @ log_likelihoods), known.pairs
    if len(pairs) == 0:
        return memberships, objective, 1.0
    unpaired = memberships[pairs.rows]
    reliability, log_ratio = pairs.evidence(unpaired, sizes)
    memberships[pairs.rows] = softmax(scores[pairs.rows] + pairs.log_factors(unpaired, sizes, reliability))
    return memberships, objective - PAIR_WEIGHT * log_ratio, reliability


def _m_step(space: Space, known: Supervision, memberships: Matrix, robustness: Matrix) -> tuple[Clusters, Matrix]:
    """Centres, metric and radii, and the squared distances (n, k) in that metric. Far rows have low `robustness`."""
    points, n_axes = space.points, space.points.shape[1]
    weights = memberships * robustness * known.weights[:, None]
    masses = weights.sum(axis=0)
    centres = weighted_means(points, weights)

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
    cluster_variances = (scatters + RADIUS_PRIOR * pooled_variance) / (masses + RADIUS_PRIOR)
    if len(space.projection) >= WIDE and known.has_only_pairs:
        # With no label to hold them, free radii would sort the samples by how noisy they are.
        cluster_variances[:] = pooled_variance

    # The Student t density at d**2 + sq_noise, in the form of `Clusters`.
    degrees_of_freedom = LEAST_TAIL + n_axes
    exponent = (degrees_of_freedom + n_axes) / 2
    sq_radii = degrees_of_freedom * cluster_variances
    log_volumes = (n_axes * np.log(cluster_variances) + np.log(shrunk).sum()) / 2
    log_weights = -log_volumes - exponent * np.log1p(sq_noise / sq_radii)
    return Clusters(metric, centres @ metric, sq_radii + sq_noise, log_weights, exponent), sq


def metric_shrinkage(n_axes: int, n_rows: float) -> float:
    """The share of the Euclidean metric in one that is learned from this many rows."""
    prior_rows = SHRINKAGE_PRIOR * n_axes
    return max(LEAST_SHRINKAGE, prior_rows / (prior_rows + n_rows))


def _cluster_sizes(memberships: Matrix, known: Supervision) -> Vector:
    """Shares of the rows. A new cluster's rows are all weighed down, so its share is counted without weights."""
    sizes = known.weights @ memberships + 0.5
    n_classes = known.n_classes
    if 0 < n_classes < len(sizes):
        counts = memberships.sum(axis=0) + 0.5
        sizes[n_classes:] = counts[n_classes:] * sizes[:n_classes].sum() / counts[:n_classes].sum()
    return sizes / sizes.sum()


def _robustness(sq: Matrix, clusters: Clusters, memberships: Matrix) -> Matrix:
    """The weights of a Student t, which fall with distance, scaled to a mean of 1 in each cluster."""
    weights = 1 / (1 + sq / clusters.sq_radii)
    return weights * (memberships.sum(axis=0) + TINY) / ((memberships * weights).sum(axis=0) + TINY)
