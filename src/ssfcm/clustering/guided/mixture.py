"""Fuzzy c-means with sizes, radii, a background and one learned metric: EM for a mixture of Student t distributions.

It minimises  -sum_i log sum_c F_ic size_c f_c(z_i)  less the log-priors of the sizes and radii. F is the prior of each
row, and its last column is the background's. docs/guided.md states the model.
"""

from typing import NamedTuple

import numpy as np

from ssfcm.clustering.guided.networks import Network
from ssfcm.clustering.guided.space import Space
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.geometry import TINY, centroids, softmax_and_log_total, sq_distances

LEAST_TAIL = 4.0  # the degrees of freedom of a cluster, beyond one per axis
RADIUS_PRIOR = 20.0  # rows' worth of belief that all radii are equal
LEAST_RIDGE = 0.25  # of the mean variance within clusters: it shrinks the metric towards the Euclidean one
BACKGROUND_WIDTH = 3.0  # its covariance, over the whole table's
STEPS, TOLERANCE = 40, 1e-3


class Components(NamedTuple):
    """Student t distributions, each with the covariance `variance * inv(metric @ metric.T)`."""

    metric: Matrix  # (q, q)
    centres: Matrix  # (k, q), in the metric
    variances: Vector
    sq_noise: float  # what rounding and the ridge add to every squared distance

    @property
    def degrees_of_freedom(self) -> float:
        return LEAST_TAIL + len(self.metric)

    def sq_distances(self, points: Matrix) -> Matrix:
        return sq_distances(points @ self.metric, self.centres) + self.sq_noise

    def log_densities(self, sq: Matrix) -> Matrix:
        n_axes, nu = len(self.metric), self.degrees_of_freedom
        log_volumes = n_axes / 2 * np.log(self.variances) - np.linalg.slogdet(self.metric)[1]
        return -log_volumes - (nu + n_axes) / 2 * np.log1p(sq / (nu * self.variances))

    def robustness(self, sq: Matrix) -> Matrix:
        """The weight of each row in each centre, which falls with distance."""
        return (self.degrees_of_freedom + len(self.metric)) / (self.degrees_of_freedom + sq / self.variances)

    def as_network(self, projection: Matrix) -> Network:
        """The log-densities, as a function of the prepared rows."""
        nu = self.degrees_of_freedom
        at_centres = self.log_densities(np.full(len(self.centres), self.sq_noise))
        exponents = (nu + len(self.metric)) / 2 * np.eye(len(self.centres))
        sq_radii = nu * self.variances + self.sq_noise
        return Network([projection @ self.metric], self.centres, sq_radii, "student", exponents, at_centres)


class Mixture(NamedTuple):
    """Where the iteration ended."""

    space: Space
    clusters: Components
    sizes: Vector  # the clusters' shares of the rows that are not background
    memberships: Matrix  # (n, k), priors included. What a row lacks of 1 is the background's
    scores: Matrix  # (n, k): the log of size times density
    objectives: list[float]  # after each iteration
    change: float  # the mean share of a row's membership that moved in the last

    @property
    def points(self) -> Matrix:
        """The rows in the learned metric."""
        return self.space.points @ self.clusters.metric


def fit_mixture(
    space: Space,
    log_prior: Matrix,
    start: Matrix,
    max_iter: int = STEPS,
    tol: float = TOLERANCE,
    ridge: float = LEAST_RIDGE,
) -> Mixture:
    """Iterate from the memberships `start` (n, k), in which a row may be all zero, until they move by `tol` or less."""
    points = space.points
    noise = _noise_with_ridge(space, start, len(points), ridge)
    # Among many features, free radii would sort the rows by how noisy they are, so each feature adds to the prior.
    prior_rows = RADIUS_PRIOR + len(space.projection)
    background = _background(space)

    memberships, robustness, variances = start, np.ones_like(start), np.ones(start.shape[1])
    masses = np.append(start.sum(axis=0), start.sum() / 20)
    objectives: list[float] = []
    change = np.inf
    while len(objectives) < max_iter and change > tol:
        sizes = (masses + 0.5) / (masses + 0.5).sum()
        clusters = _centres_and_metric(points, noise, memberships, robustness, variances)
        sq = clusters.sq_distances(points)
        scatters = (memberships * robustness * sq).sum(axis=0) / points.shape[1]
        variances = (scatters + prior_rows) / (masses[:-1] + prior_rows)
        clusters = clusters._replace(variances=variances)

        scores = np.log(sizes) + np.column_stack([clusters.log_densities(sq), background])
        updated, log_likelihoods = softmax_and_log_total(scores + log_prior)
        of_radii = prior_rows * points.shape[1] / 2 * (np.log(variances) + 1 / variances - 1).sum()
        objectives.append(float(of_radii - np.log(sizes).sum() / 2 - log_likelihoods.sum()))

        change = float(np.abs(updated[:, :-1] - memberships).sum() / (2 * len(points)))
        memberships, masses, robustness = updated[:, :-1], updated.sum(axis=0), clusters.robustness(sq)
    return Mixture(space, clusters, sizes[:-1] / sizes[:-1].sum(), memberships, scores[:, :-1], objectives, change)


def components_of(space: Space, memberships: Matrix) -> Components:
    """The centres and the metric of a given partition. From labels alone, it is regularised LDA."""
    noise = _noise_with_ridge(space, memberships, memberships.sum(), LEAST_RIDGE)
    return _centres_and_metric(space.points, noise, memberships, 1, np.ones(memberships.shape[1]))


def _centres_and_metric(
    points: Matrix, noise: Matrix, memberships: Matrix, robustness: Matrix | float, variances: Vector
) -> Components:
    weights = memberships * robustness / variances
    centres, masses = centroids(points, weights), weights.sum(axis=0)
    within = (points.T * weights.sum(axis=1)) @ points - (centres.T * masses) @ centres
    spectrum, rotation = np.linalg.eigh((within + masses.sum() * noise) / (memberships.sum() + TINY))
    metric = rotation / np.sqrt(np.maximum(spectrum, TINY))
    return Components(metric, centres @ metric, variances, float(np.vdot(metric, noise @ metric)))


def _noise_with_ridge(space: Space, start: Matrix, n_rows: float, least_ridge: float) -> Matrix:
    """The covariance by which every row is taken to be blurred. The fewer rows the metric is learned from, the more."""
    n_axes = space.points.shape[1]
    scatter = np.vdot(start, sq_distances(space.points, centroids(space.points, start))) / n_axes
    within = (scatter + 1) / (start.sum() + 1)  # and one row of the table's variance: a class may have one label
    return space.noise + max(least_ridge, n_axes / (2 * n_rows + TINY)) * within * np.eye(n_axes)


def _background(space: Space) -> Vector:
    """The log-density at each row of one fixed component that is wider than the table."""
    whole = components_of(space, np.ones((len(space.points), 1)))._replace(variances=np.array([BACKGROUND_WIDTH]))
    return whole.log_densities(whole.sq_distances(space.points))[:, 0]
