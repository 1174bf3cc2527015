"""The few axes in which clusters are fitted: principal axes of the features, each weighted by its relevance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri

from ssfcm.clustering.starts import distinct_rows
from ssfcm.preprocessing.scaling import SortedColumns, column_blocks
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import TINY, in_working_precision, one_hot, scaled_pca

EFFECTS = np.array([0.05, 0.2, 0.8])  # between-cluster over within-cluster variance, if a feature matters
LEAST_RELEVANCE = 0.02  # of the mean: no feature is dropped, so the metric can still find a use for it
MOST_SPREAD = 4.0  # times the median spread: a column in another unit can weigh no more than this
SPREAD_EVIDENCE = 5.0  # standard errors, from which the spreads begin to count. At twice as many they count in full
N_FACTORS, LEAST_UNIQUENESS = 10, 0.1


class Space(NamedTuple):
    """Prepared rows, projected on a few axes."""

    projection: Matrix  # (d, q)
    points: Matrix  # (n, q), with a mean variance of 1
    noise: Matrix  # (q, q): the covariance that rounding hides

    def of_rows(self, rows: Indices) -> "Space":
        return self._replace(points=self.points[rows])


@dataclass(eq=False)
class PreparedRows:
    """Complete, standardised rows, with what can be known of them without labels."""

    Z: Matrix  # (n, d)
    noise: Vector  # the variance that each feature's ties hide
    spreads: Vector  # each feature's own
    least_axes: int = 1
    n_groups: int | None = None  # the number of clusters that other rows of the table showed unaided

    def of_rows(self, rows: Indices) -> "PreparedRows":
        part = replace(self, Z=self.Z[rows])
        if len(rows) == len(self.Z):  # only their order is new
            part.principal = self.principal.of_rows(rows)
        return part

    def space(self, scales: Vector) -> Space:
        """The principal axes once each feature is multiplied by its scale."""
        axes, scores = scaled_pca(self._centred, scales, self.least_axes)
        projection = (axes * scales).T
        points = scores + self._means @ projection
        unit = np.sqrt(points.var(axis=0).mean()) + TINY
        return Space(projection / unit, points / unit, (projection.T * self.noise) @ projection / unit**2)

    @cached_property
    def _means(self) -> Vector:
        return self.Z.mean(axis=0, dtype=np.float64)

    @cached_property
    def _centred(self) -> Matrix:
        return in_working_precision(self.Z - self._means.astype(self.Z.dtype))

    def relevance(self, codes: Indices) -> Vector:
        """A scale for each feature, from the rows whose code is not -1."""
        return weighted_by_variance(feature_relevance(self.Z, codes), self.spreads)

    @cached_property
    def principal(self) -> Space:
        """The space in which all features count alike."""
        return self.space(np.ones(self.Z.shape[1]))

    @cached_property
    def shapes(self) -> Matrix:
        """Points in which k-means finds the groups of a table of which nothing is known.

        As in factor analysis, a feature is measured against the part of it that the others do not share. Coarse
        features are played down, and so is a row's length, which in omics is mostly technical.
        """
        factors = self.principal.points[:, : min(N_FACTORS, max(self.Z.shape[1] // 3, 1))]
        factors = factors - factors.mean(axis=0)
        factors = (factors / (np.linalg.norm(factors, axis=0) + TINY)).astype(self._centred.dtype)
        shared = np.sum(np.square(factors.T @ self._centred, dtype=np.float64), axis=0)
        totals = np.einsum("ij,ij->j", self._centred, self._centred)
        uniqueness = np.maximum((totals - shared) / len(self.Z), LEAST_UNIQUENESS)
        points = self.space(uniqueness**-0.5 / (1 + self.noise)).points
        points = points - points.mean(axis=0)
        return points / np.sqrt(np.linalg.norm(points, axis=1, keepdims=True) + TINY)


def feature_relevance(Z: Matrix, clusters: Indices) -> Vector:
    """Scales (d,) that grow with the probability that a feature matters, and with the share of its variance explained.

    `clusters` is -1 for a row to leave out. The share of features that matter is itself estimated, so thousands of
    idle features raise the bar for each, and with little evidence all the scales stay near 1.
    """
    rows = Z[clusters >= 0].astype(np.float64, copy=False)
    names, codes = np.unique(clusters[clusters >= 0], return_inverse=True)
    n_rows, n_clusters = len(rows), len(names)
    if n_clusters < 2:
        return np.ones(Z.shape[1])
    rows -= rows.mean(axis=0)
    between = (1 / np.bincount(codes)) @ (one_hot(codes, n_clusters).T @ rows) ** 2
    # One more row, of the table's own variance, so that a column which is nearly flat here explains nothing.
    explained = between / (np.einsum("ij,ij->j", rows, rows) + 1)

    # Bayes factors of a one-way analysis of variance under Zellner's g-prior (Liang et al. 2008, equation 6).
    g = EFFECTS[:, None] * n_rows / (n_clusters - 1)
    by_effect = -(n_clusters - 1) / 2 * np.log1p(g) - (n_rows - 1) / 2 * np.log1p(-explained * g / (1 + g))
    log_factors = np.logaddexp.reduce(by_effect, axis=0) - np.log(len(EFFECTS))
    share_that_matter = 0.5
    for _ in range(10):
        probabilities = expit(log_factors + logit(share_that_matter))
        share_that_matter = (probabilities.sum() + 1) / (len(probabilities) + 2)

    weights = probabilities * np.sqrt(explained + 1 / n_rows)
    weights = weights / weights.mean() + LEAST_RELEVANCE
    return np.sqrt(weights / weights.mean())


def weighted_by_variance(relevance: Vector, spreads: Vector) -> Vector:
    """Give the features their own spreads back, as far as the more variable ones prove to be the more relevant.

    That holds among genes, which share a unit. A few features, or features in mixed units, cannot show it.
    """
    log_spreads = np.log(np.clip(spreads / np.median(spreads), 1 / MOST_SPREAD, MOST_SPREAD))
    covariance = np.mean(log_spreads * (relevance - relevance.mean()))
    z = np.sqrt(len(spreads)) * covariance / (log_spreads.std() * relevance.std() + TINY)
    scales = relevance * np.exp(log_spreads * np.clip(z / SPREAD_EVIDENCE - 1, 0, 1))
    return scales / np.sqrt(np.mean(scales**2))


def rounding_noise(X: Matrix) -> Vector:
    """For each column, the variance that its ties hide, over the variance that it shows.

    A column is read as a normal variable that was rounded to the values seen. The result is 0 without ties, 0.57 for
    a fair coin, and 1.6 for counts that are 90% zeros. Clusters get this much noise back, so none is a mere tie.
    """
    # Copies of a whole row are a cluster, and no sign of rounding.
    distinct = distinct_rows(X, range(len(X)), len(X))
    if len(distinct) <= min(X.shape[1], 10):
        return np.zeros(X.shape[1])
    blocks = column_blocks(X if len(distinct) == len(X) else X[distinct])
    return np.concatenate([_noise_of_ties(SortedColumns(block)) for block in blocks])


def _noise_of_ties(columns: SortedColumns) -> Vector:
    ordered, counts = columns.values.T, columns.counts
    has_ties, noise = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1), np.zeros(len(counts))
    for count in np.unique(counts[has_ties]):
        alike = has_ties & (counts == count)
        reliability = _reliability(ordered[alike, :count])
        noise[alike] = np.divide(1 - reliability, reliability, out=np.zeros(alike.sum()), where=reliability > 0)
    return noise


def _reliability(ordered: Matrix) -> Vector:
    """For each sorted column, (d, n), the share of a normal variable's variance that survives its ties."""
    n_rows = ordered.shape[1]
    densities = np.exp(-(ndtri(np.arange(n_rows + 1) / n_rows) ** 2) / 2) / np.sqrt(2 * np.pi)
    # A run of equal values covers an interval of the normal distribution, and stands for the mean over it.
    ends_run = np.pad(ordered[:, 1:] != ordered[:, :-1], ((0, 0), (0, 1)), constant_values=True)
    upper = np.broadcast_to(np.arange(1, n_rows + 1), ordered.shape)[ends_run]
    lower = np.roll(upper, 1)
    is_first = lower == n_rows  # a column's first run follows the last of another
    lower[is_first] = 0
    shares = (densities[lower] - densities[upper]) ** 2 * n_rows / (upper - lower)
    return np.add.reduceat(shares, np.flatnonzero(is_first))
