"""Clusters in a wide table of which nothing is known: k-means on the correlation between rows."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from ssfcm.arrays import Matrix
from ssfcm.clustering.guided.geometry import weighted_means
from ssfcm.clustering.guided.mixture import Mixture, Supervision, describe_partition
from ssfcm.clustering.guided.search import N_STARTS, Search, k_means
from ssfcm.clustering.guided.selection import all_apart
from ssfcm.clustering.guided.table import PreparedTable
from ssfcm.clustering.starts import first_lowest, spread_centres

K_MEANS_STEPS = 15


class CorrelationSearch(Search):
    """Correlation ignores a sample's overall level and contrast, which in omics are mostly technical."""

    def __init__(self, table: PreparedTable, known: Supervision, rng: RandomState) -> None:
        super().__init__(table.principal, known, rng)
        self.shapes = table.profile_shapes()

    def best(
        self,
        n_clusters: int,
        fewer: Mixture | None = None,
        n_starts: int = N_STARTS,
        cost: Callable[[Mixture], float] | None = None,
    ) -> Mixture:
        """The clusters by correlation, unless only those by Euclidean distance have valleys between them."""
        by_shape = self._k_means(self.shapes, n_clusters)
        if all_apart(by_shape):
            return by_shape
        by_distance = self._k_means(self.space.points, n_clusters)
        return by_distance if all_apart(by_distance) else by_shape

    def _k_means(self, points: Matrix, n_clusters: int) -> Mixture:
        starts = [spread_centres(points, n_clusters, self.rng) for _ in range(N_STARTS)]
        partitions = [k_means(points, start, self.known.weights, steps=K_MEANS_STEPS) for start in starts]
        residuals = (points - members @ weighted_means(points, members) for members in partitions)
        best = partitions[first_lowest(np.vdot(residual, residual) for residual in residuals)]
        return describe_partition(self.space, self.known, best)._replace(memberships=best)
