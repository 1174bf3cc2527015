"""How far a row lies from every cluster, against how far held-out rows lay."""

from functools import reduce
from operator import matmul
from typing import Any, NamedTuple

import numpy as np

from ssfcm.clustering.guided.mixture import Components
from ssfcm.model_selection.typicality import FENCE, Typicality
from ssfcm.utils.arrays import Mask, Matrix, Vector
from ssfcm.utils.geometry import TINY, sq_distances

LEAST_FENCE = 1.25  # among many features, a row of another kind lies only a little farther out than the rest


class Centres(NamedTuple):
    """The clusters' centres in the learned metric, and in a plain one.

    Among many features the axes follow the fitted rows' own noise, and a row of an unseen kind shows only by falling
    between the centres. So the first distance counts other directions as far as the axes cover the features. The
    second, in standard deviations of the measurements, sees a wild value in a feature that the metric plays down.
    """

    metric: list[Any]  # as a Network's
    learned: Matrix
    sq_radii: Vector
    plain_scales: Vector
    plain: Matrix
    clip: float  # enough for one value to make an outlier. Beyond it, a nearly flat feature would set the limit

    @classmethod
    def of(cls, projection: Matrix, clusters: Components, linear: Matrix, means: Matrix) -> "Centres":
        """`linear` has the rows before the arcsinh, and `means` the clusters' means among those."""
        (metric,), centres, sq_radii, *_ = clusters.as_network(projection)
        span = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[2][: len(centres) - 1].T
        along = span @ span.T
        stretch = along + _coverage(metric) * (np.eye(len(along)) - along)
        deviations = linear.std(axis=0)
        scales = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > TINY)
        clip = 3 * np.sqrt(len(scales) + 100)
        return cls([metric @ stretch], centres @ stretch, np.asarray(sq_radii), scales, means * scales, clip)

    def to_nearest(self, Z: Matrix, linear: Matrix) -> Matrix:
        """(n, 2): both distances to the nearest cluster."""
        learned = sq_distances(reduce(matmul, self.metric, Z), self.learned) / self.sq_radii
        middle = self.plain.mean(axis=0)
        plain = sq_distances(np.clip(linear * self.plain_scales - middle, -self.clip, self.clip), self.plain - middle)
        return np.sqrt(np.column_stack([learned.min(axis=1), plain.min(axis=1)]))

    def typicality(self, to_nearest: Matrix) -> list[Typicality]:
        """Of each distance, from reference rows."""
        fence = LEAST_FENCE + (FENCE - LEAST_FENCE) * _coverage(self.metric[0])
        return [Typicality.of(to_nearest[:, 0], fence), Typicality.of(to_nearest[:, 1])]


def typicality_levels(typicality: list[Typicality], to_nearest: Matrix) -> Vector:
    """About the share of rows that lie farther out, in the distance on which a row is worse."""
    nearer = [1 - each.levels(column - 1e-6) for each, column in zip(typicality, to_nearest.T, strict=True)]
    n_varying = sum(each.quantiles.any() for each in typicality)  # one cluster has no learned distance
    return 1 - np.maximum(*nearer) ** max(n_varying, 1)  # Šidák's correction for taking the worse of two


def are_outliers(typicality: list[Typicality], to_nearest: Matrix) -> Mask:
    return np.asarray((to_nearest > [each.limit for each in typicality]).any(axis=1))


def _coverage(metric: Matrix) -> float:
    """From 1, where the axes of a metric (d, q) stand for all the features, to 0 where they are a mere few."""
    return min(3 * metric.shape[1] / len(metric), 1)
