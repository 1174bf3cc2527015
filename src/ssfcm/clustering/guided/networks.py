"""Radial basis networks: the one form in which a model holds its densities, its kernel and its support.

Their centres are means of several rows, never a row itself, since models are shared.
"""

from collections.abc import Callable
from functools import reduce
from operator import matmul
from typing import Any, NamedTuple

import numpy as np

from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import group_means, one_hot, sq_distances

# Each overwrites its argument, which has a value for every row and anchor.
PROFILES: dict[str, Callable[[Matrix], Matrix]] = {
    "student": lambda sq: np.negative(np.log1p(sq, out=sq), out=sq),
    "laplace": lambda sq: np.exp(np.negative(np.sqrt(sq, out=sq), out=sq), out=sq),
    "gauss": lambda sq: np.exp(np.negative(sq, out=sq), out=sq),
    "square": lambda sq: np.negative(sq, out=sq),
}
MOST_ANCHORS = 400
RIDGE = 0.1
KERNEL_WIDTH = 0.5  # of the root mean squared distance between labelled rows


class Network(NamedTuple):
    """profile(d**2 / sq_radii) @ coefficients + intercepts, where d is a row's distance to each centre."""

    metric: list[Any]  # matrices whose product takes a prepared row to the centres' space
    centres: Matrix  # (m, q)
    sq_radii: Vector | float
    profile: str
    coefficients: Matrix  # (m, k)
    intercepts: Vector | float = 0.0

    @classmethod
    def constant(cls, n_features: int, values: Vector) -> "Network":
        return cls([np.empty((n_features, 0))], np.empty((0, 0)), 1.0, "square", np.empty((0, len(values))), values)

    def points(self, Z: Matrix) -> Matrix:
        return reduce(matmul, self.metric, Z)

    def sq_distances(self, Z: Matrix) -> Matrix:
        """(n, m), in radii. It is one matrix product, of (x, |x|**2, 1) and (-2 c, 1, |c|**2) / radius**2."""
        points, centres = self.points(Z).astype(np.float64, copy=False), self.centres
        left = np.column_stack([points, np.einsum("ij,ij->i", points, points), np.ones(len(points))])
        right = np.vstack([-2 * centres.T, np.ones(len(centres)), np.einsum("ij,ij->i", centres, centres)])
        sq = left @ (right / self.sq_radii)
        return np.abs(sq, out=sq)  # matrix products can round below zero

    def of_distances(self, sq: Matrix) -> Matrix:
        """It overwrites `sq`."""
        return PROFILES[self.profile](sq) @ self.coefficients + self.intercepts

    def for_rows_of(self, dtype: Any) -> "Network":
        """It projects such rows in their own precision, without a copy. Distances would cancel in single precision."""
        return self._replace(metric=[factor.astype(dtype) for factor in self.metric])

    def __call__(self, Z: Matrix) -> Matrix:
        return self.of_distances(self.sq_distances(Z))


def label_kernel(points: Matrix, metric: Matrix, codes: Indices, n_clusters: int) -> Network:
    """Kernel ridge regression from the labelled rows towards a corner of the simplex for each cluster.

    It lets a class take any shape. The kernel is expanded in anchors among the labels (Nyström's method).
    `points` are the rows in the `metric`.
    """
    labelled = np.flatnonzero(codes >= 0)
    corners = one_hot(codes[labelled], n_clusters)
    class_sizes = corners @ corners.sum(axis=0)
    turns = np.cumsum(corners, axis=0)[corners > 0]  # the classes take turns, so that each gets its anchors
    anchors = group_means(points, labelled[np.argsort(turns, kind="stable")], MOST_ANCHORS)
    sq_width = KERNEL_WIDTH**2 * 2 * points[labelled].var(axis=0).sum() or 1.0
    weights = class_sizes**-0.5  # a small class is not to be smoothed away
    network = Network([metric], anchors, sq_width, "laplace", corners)
    return fit_coefficients(network, points[labelled], corners, weights / weights.mean(), RIDGE)


def fit_coefficients(network: Network, points: Matrix, targets: Matrix, weights: Vector, ridge: float) -> Network:
    """Weighted least squares, with a penalty on the norm of the function in its kernel's space."""
    profile, anchors = PROFILES[network.profile], network.centres
    basis = profile(sq_distances(points, anchors) / network.sq_radii)
    between = sq_distances(anchors, anchors)
    np.fill_diagonal(between, 0)
    penalty = ridge * (profile(between / network.sq_radii) + 1e-6 * np.eye(len(anchors)))  # anchors may coincide
    weighted = basis.T * weights
    return network._replace(coefficients=np.linalg.solve(weighted @ basis + penalty, weighted @ targets))
