"""A metric and prototypes in it, and the memberships that they give."""

from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Indices, Matrix, Vector


class Metric(NamedTuple):
    """Scale each feature, then stretch along a few orthonormal axes: a full metric with no d x d matrix."""

    scales: Vector  # (d,)
    axes: Matrix  # (q, d)
    stretches: Vector  # (q,)

    def stretch(self, rows: Matrix, power: int = 1) -> Matrix:
        return rows + (rows @ self.axes.T * (self.stretches**power - 1)) @ self.axes

    def apply(self, rows: Matrix) -> Matrix:
        return self.stretch(rows * self.scales)


class Model(NamedTuple):
    """u_p is proportional to exp(log_weight_p) * (1 + d_p**2 / sq_radius_p) ** -exponent."""

    metric: Metric
    prototypes: Matrix  # (p, d), before the metric
    owners: Indices  # the cluster of each prototype
    sq_radii: Vector
    log_weights: Vector
    exponent: float  # 1 / (m - 1)

    def sq_distances(self, rows: Matrix) -> Matrix:
        origin = self.prototypes[0]
        return sq_distances(self.metric.apply(rows - origin), self.metric.apply(self.prototypes - origin))

    def memberships(self, sq: Matrix) -> Matrix:
        """(n, c), from the squared distances to the prototypes."""
        return by_cluster(normalise(self.log_weights - self.exponent * remoteness(sq, self.sq_radii))[0], self.owners)


def sq_distances(rows: Matrix, centres: Matrix, sq_norms: Vector | None = None) -> Matrix:
    """(n, p), stored by column, which makes sums over the few prototypes several times faster."""
    sq = (-2 * centres @ rows.T).T
    sq += np.einsum("ij,ij->i", centres, centres)
    sq += (np.einsum("ij,ij->i", rows, rows) if sq_norms is None else sq_norms)[:, None]
    return np.maximum(sq, 0, out=sq)


def remoteness(sq: Matrix, sq_radii: Vector) -> Matrix:
    return np.log(1 + sq / sq_radii)


def normalise(scores: Matrix) -> tuple[Matrix, Vector]:
    """Softmax and log-sum-exp of each row, in one pass."""
    top = scores.max(axis=1, keepdims=True)
    shares = np.exp(scores - top)
    totals = shares.sum(axis=1, keepdims=True)
    shares /= totals
    return shares, (top + np.log(totals))[:, 0]


def one_hot(codes: Indices, n_columns: int) -> Matrix:
    """A column per code. A row whose code is -1 is all zero."""
    return (np.arange(n_columns)[:, None] == codes).T.astype(np.float64)


def by_cluster(shares: Matrix, owners: Indices) -> Matrix:
    """Add up the columns of each cluster's prototypes."""
    return (one_hot(owners, owners.max() + 1).T @ shares.T).T
