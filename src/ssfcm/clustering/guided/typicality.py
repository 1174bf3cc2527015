"""How far a row lies from the clusters, beside rows that the fit had not seen."""

from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.calibration import deal_folds
from ssfcm.clustering.guided.geometry import TINY, sq_distances, weighted_means
from ssfcm.clustering.guided.mixture import Mixture, Supervision, describe_partition, no_supervision
from ssfcm.clustering.guided.partition import telling_clusters
from ssfcm.clustering.guided.relevance import feature_relevance
from ssfcm.clustering.guided.table import PreparedTable
from ssfcm.clustering.starts import distinct_rows
from ssfcm.diagnostics.typicality import FENCE, outlier_limits

LEVELS = np.linspace(0, 1, 101)
WIDE_FENCE = 1.25  # in a wide table, a row of another kind lies only a little farther out than the rest
FEWEST_TO_HOLD_OUT = 10


class LearnedDistance(NamedTuple):
    """The distance to the nearest centre in the clusters' metric, in that cluster's radii."""

    metric: Matrix
    centres: Matrix
    sq_radii: Vector

    def of(self, Z: Matrix) -> Vector:
        return np.sqrt((sq_distances(Z @ self.metric, self.centres) / self.sq_radii).min(axis=1))


def learned_distance(mixture: Mixture, is_wide: bool) -> LearnedDistance:
    """In a wide table, only the directions in which the centres differ count.

    A row of an unseen kind falls between the centres. The other axes follow the fitted rows' own noise, so on those
    every new row looks central.
    """
    metric, centres, sq_radii, *_ = mixture.of_prepared_rows()
    if not is_wide:
        return LearnedDistance(metric, centres, sq_radii)
    span = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[2][: len(centres) - 1].T
    return LearnedDistance(metric @ span, centres @ span, np.ones(len(centres)))


class Typicality(NamedTuple):
    """Two distances to the nearest cluster: the learned one, and one in plain standard deviations.

    The second sees a wild value in a feature that the metric has played down.
    """

    learned: LearnedDistance
    plain_scales: Vector  # for unbent rows
    plain_centres: Matrix
    quantiles: Matrix  # (101, 2)
    limits: Vector  # (2,)

    def distances(self, Z: Matrix, unbent: Matrix) -> Matrix:
        return np.column_stack([self.learned.of(Z), _nearest(unbent * self.plain_scales, self.plain_centres)])

    def levels(self, distances: Matrix) -> Vector:
        """About the share of the fitted rows that lie farther out, in the distance on which a row is worse."""
        shares_nearer = [np.interp(distances[:, k], self.quantiles[:, k] + 1e-6, LEVELS) for k in range(2)]
        n_varying = max(np.count_nonzero(self.quantiles[-1]), 1)  # one cluster in a wide table has no learned distance
        return 1 - np.maximum(*shares_nearer) ** n_varying  # Šidák's correction for taking the worse of two


def fit_typicality(
    table: PreparedTable, unbent: Matrix, mixture: Mixture, known: Supervision, groups: Indices
) -> Typicality:
    """Find how both distances are distributed, and where outliers begin."""
    scales = _inverse_deviations(unbent)
    plain = unbent * scales
    learned, centres = learned_distance(mixture, table.is_wide), weighted_means(plain, mixture.memberships)
    distinct = distinct_rows(table.Z, range(len(plain)), len(plain))  # many copies of one row would set the limits
    if len(distinct) <= len(centres):
        return Typicality(learned, scales, centres, np.zeros((len(LEVELS), 2)), np.full(2, 1e-3))

    if table.is_wide and len(np.unique(groups)) >= FEWEST_TO_HOLD_OUT:
        # With so many features the metric bends to the fitted rows, which then say little of how far a new one is.
        distances = _held_out_distances(table, unbent, mixture.memberships, known, groups)[distinct]
    else:
        distances = np.column_stack([learned.of(table.Z), _nearest(plain, centres)])[distinct]
    fences = np.array([WIDE_FENCE if table.is_wide else FENCE, FENCE])
    return Typicality(
        learned, scales, centres, np.quantile(distances, LEVELS, axis=0), outlier_limits(distances, fences)
    )


def _held_out_distances(
    table: PreparedTable, unbent: Matrix, memberships: Matrix, known: Supervision, groups: Indices
) -> Matrix:
    """Both distances of each row, with the centres and the metric fitted to the other folds."""
    folds = deal_folds(memberships.argmax(axis=1), groups)
    telling = telling_clusters(memberships, known)
    distances = np.empty((len(unbent), 2))
    for fold in range(folds.max() + 1):
        held_out, kept = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        relevance = feature_relevance(table.Z, table.variances, np.where(folds == fold, -1, telling))
        weighted = no_supervision(len(kept))._replace(weights=known.weights[kept])
        mixture = describe_partition(table.weighted_space(relevance, kept), weighted, memberships[kept])
        distances[held_out, 0] = learned_distance(mixture, table.is_wide).of(table.Z[held_out])
        fitted = unbent[kept]
        scales = _inverse_deviations(fitted)
        distances[held_out, 1] = _nearest(unbent[held_out] * scales, weighted_means(fitted, memberships[kept]) * scales)
    return distances


def _inverse_deviations(rows: Matrix) -> Vector:
    deviations = rows.std(axis=0)
    return np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > TINY)


def _nearest(rows: Matrix, centres: Matrix) -> Vector:
    return np.sqrt(sq_distances(rows, centres).min(axis=1))
