"""How near a row is to each cluster, all in one learned metric, and the weights that turn that into memberships."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from ssfcm.clustering.guided.mixture import SHARPNESS, Mixture, Prototypes
from ssfcm.model_selection.typicality import outlier_limits
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import TINY, centroids, evenly_spaced, one_hot, softmax_and_log_total, sq_distances

MOST_ANCHORS = 1000
RIDGE = 0.1
KERNEL_WIDTH = 0.5  # of the root mean squared distance between labelled rows
LEAST_SUPPORT = 0.5  # of the kernel's median coordinate for a held-out label, that an assigned row needs
# The weights of the density, the kernel and the clusters' sizes are log-normal about these.
USUAL_WEIGHTS = np.array([0.25, 2.0, 0.5])
PRIOR_PRECISION = np.linalg.inv(np.eye(3) + 2.0)  # they rise and fall together, so that on noise all can vanish
UNCALIBRATED_WEIGHTS = np.array([SHARPNESS, 0.0, SHARPNESS])  # where no label can be held out


class Kernel(NamedTuple):
    """Kernel ridge regression from the labelled rows towards a corner of the simplex for each cluster.

    Minus half a row's squared distance to a corner is that coordinate plus a constant, so this is c-means too.
    """

    anchors: Matrix  # (m, q): labelled rows in the learned metric
    width: float
    coefficients: Matrix  # (m, k)

    @classmethod
    def of(cls, points: Matrix, codes: Indices, n_clusters: int) -> "Kernel":
        members = [np.flatnonzero(codes == code) for code in range(n_clusters)]
        rows = np.concatenate([evenly_spaced(own, _fair_share(members)) for own in members])
        anchors, corners = points[rows], one_hot(codes[rows], n_clusters)
        if len(rows) == 0:
            return cls(anchors, 1.0, corners)
        sq = sq_distances(anchors, anchors)
        np.fill_diagonal(sq, 0)
        width = KERNEL_WIDTH * np.sqrt(sq.mean()) or 1.0
        weights = (corners @ corners.sum(axis=0)) ** -0.5  # a small class is not to be smoothed away
        gram = np.exp(-np.sqrt(sq) / width) + np.diag(RIDGE * weights.mean() / weights)
        return cls(anchors, width, cho_solve(cho_factor(gram, check_finite=False), corners, check_finite=False))

    def apply(self, points: Matrix) -> tuple[Matrix, Vector]:
        """Each point's coordinates (n, k), and its distance to the nearest anchor."""
        distances = np.sqrt(sq_distances(points, self.anchors)) / self.width
        nearest = distances.min(axis=1) if len(self.anchors) else np.zeros(len(points))
        return np.exp(-distances) @ self.coefficients, nearest


def _fair_share(members: list[Indices]) -> int:
    """The most anchors that one cluster may have. Small clusters leave their share to the large ones."""
    sizes = np.sort([len(own) for own in members])
    shares = (MOST_ANCHORS - np.cumsum(sizes) + sizes) // np.arange(len(sizes), 0, -1)
    return max(int(shares.max()), 3)


class Nearness(NamedTuple):
    terms: Matrix  # (3, n, k): the log-density, the coordinate in the simplex, and the log of the size
    remoteness: Vector  # the distance to the nearest labelled row


class Likeness(NamedTuple):
    """Whether a row is like the labelled rows of its cluster, as the held-out labels were.

    Its support is its coordinate in the simplex, which falls to 0 away from the labels whatever the memberships say.
    """

    least_support: float
    reach: float  # the farthest from any labelled row

    @classmethod
    def of(cls, held_out: Nearness) -> "Likeness":
        if len(held_out.remoteness) == 0:
            return cls(-np.inf, np.inf)
        usual_support = np.median(held_out.terms[1].max(axis=1))
        return cls(float(LEAST_SUPPORT * usual_support), float(outlier_limits(held_out.remoteness)))

    def holds(self, nearness: Nearness, clusters: Indices) -> NDArray[np.bool_]:
        support = nearness.terms[1, np.arange(len(clusters)), clusters]
        return (support >= self.least_support) & (nearness.remoteness <= self.reach)


class Distances(NamedTuple):
    """What memberships are made of."""

    prototypes: Prototypes
    kernel: Kernel
    log_sizes: Vector

    @classmethod
    def of(cls, mixture: Mixture, codes: Indices) -> "Distances":
        sizes = mixture.sizes
        if (codes >= 0).any():  # the mixture's own sizes drift, since its guesses make a large cluster larger
            sizes = np.bincount(codes[codes >= 0], minlength=len(sizes)) + 0.5
        kernel = Kernel.of(mixture.space.points @ mixture.clusters.metric, codes, len(sizes))
        return cls(mixture.of_prepared_rows(), kernel, np.log(sizes))

    def nearness(self, Z: Matrix) -> Nearness:
        points = Z @ self.prototypes.metric
        log_densities = self.prototypes.log_densities(sq_distances(points, self.prototypes.centres))
        coordinates, remoteness = self.kernel.apply(points)
        return Nearness(np.array(np.broadcast_arrays(log_densities, coordinates, self.log_sizes)), remoteness)


class Centres(NamedTuple):
    """What typicality is made of: the distance to the nearest cluster in the learned metric, and in a plain one.

    Among many features the axes follow the fitted rows' own noise, and a row of an unseen kind shows only by falling
    between the centres. So the first distance counts other directions as far as the axes cover the features. The
    second, in standard deviations of the unbent rows, sees a wild value in a feature that the metric plays down.
    """

    metric: Matrix
    learned: Matrix
    sq_radii: Vector
    plain_scales: Vector
    plain: Matrix

    @classmethod
    def of(cls, mixture: Mixture, unbent: Matrix) -> "Centres":
        metric, centres, sq_radii, *_ = mixture.of_prepared_rows()
        span = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[2][: len(centres) - 1].T
        along = span @ span.T
        stretch = along + coverage(metric) * (np.eye(len(along)) - along)
        deviations = unbent.std(axis=0)
        scales = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > TINY)
        plain = centroids(unbent, mixture.memberships) * scales
        return cls(metric @ stretch, centres @ stretch, sq_radii, scales, plain)

    def to_nearest(self, Z: Matrix, unbent: Matrix) -> Matrix:
        learned = sq_distances(Z @ self.metric, self.learned) / self.sq_radii
        # One value is enough to make an outlier. Any wilder, and a feature that barely varied would set the limit.
        most = 3 * np.sqrt(len(self.plain_scales) + 100)
        middle = self.plain.mean(axis=0)
        plain = sq_distances(np.clip(unbent * self.plain_scales - middle, -most, most), self.plain - middle)
        return np.sqrt(np.column_stack([learned.min(axis=1), plain.min(axis=1)]))


def coverage(metric: Matrix) -> float:
    """From 1, where the axes of a metric (d, q) stand for all the features, to 0 where they are a mere few."""
    return min(3 * metric.shape[1] / len(metric), 1)


def penalised_log_loss(log_weights: Vector, terms: Matrix, targets: Matrix) -> tuple[float, Vector]:
    """Minus the log-posterior of the weights, and its gradient. Each row of `targets` is one-hot, times its count."""
    weights = np.exp(log_weights)
    scores = np.tensordot(weights, terms, 1)  # (n, k)
    memberships, log_totals = softmax_and_log_total(scores)
    counts, offsets = targets.sum(axis=1), log_weights - np.log(USUAL_WEIGHTS)
    loss = counts @ log_totals - np.vdot(targets, scores) + offsets @ PRIOR_PRECISION @ offsets / 2
    gradient = weights * np.tensordot(terms, counts[:, None] * memberships - targets, 2) + PRIOR_PRECISION @ offsets
    return float(loss), gradient


def fit_weights(terms: Matrix, codes: Indices, counts: Vector) -> Vector:
    """The most probable weights (3,), given held-out terms and those rows' classes. A row weighs its count."""
    if len(codes) == 0:
        return UNCALIBRATED_WEIGHTS.copy()
    arguments = terms - terms.max(axis=2, keepdims=True), one_hot(codes, terms.shape[2]) * counts[:, None]
    bounds = [(-20, 20), (-20, 20), (-20, 0)]  # sizes count at most as Bayes' rule counts them
    best = minimize(penalised_log_loss, np.log(USUAL_WEIGHTS), arguments, "L-BFGS-B", jac=True, bounds=bounds)
    return np.exp(best.x)
