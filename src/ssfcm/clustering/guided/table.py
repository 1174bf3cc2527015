"""The prepared sample, with what every fit to it needs and no label has touched."""

from functools import cached_property

import numpy as np

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.geometry import TINY, WIDE, local_means, principal_axes
from ssfcm.clustering.guided.mixture import Space, make_space

MOST_RELEVANT = 500
MAX_LANDMARKS = 200


class PreparedTable:
    """Complete, centred rows Z (n, d), and their principal axes."""

    def __init__(self, Z: Matrix, rounding_noise: Vector, levels: Vector | float = 0, n_clusters: int = 1) -> None:
        self.Z, self.rounding_noise, self.levels = Z, rounding_noise, levels
        self.variances = np.einsum("ij,ij->j", Z, Z) / len(Z)
        self.noise_variances = rounding_noise * self.variances
        self.is_wide = Z.shape[1] >= WIDE
        self.axes = principal_axes(Z, at_least=n_clusters)
        self.axis_variances = np.mean((Z @ self.axes.T) ** 2, axis=0)
        self.principal = make_space(Z, self.axes.T, self.noise_variances)

    def of_rows(self, rows: Indices) -> "PreparedTable":
        """These rows alone, centred again and on their own axes."""
        Z = self.Z[rows]
        return PreparedTable(Z - Z.mean(axis=0), self.rounding_noise, self.levels + Z.mean(axis=0))

    @cached_property
    def landmarks(self) -> Matrix:
        return local_means(self.Z, self.principal.points, MAX_LANDMARKS)

    def profile_shapes(self) -> Matrix:
        """Principal coordinates in which distance is one less the Pearson correlation of two rows, times a constant."""
        profiles = self.Z + self.levels
        profiles -= profiles.mean(axis=1, keepdims=True)
        profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + TINY
        profiles -= profiles.mean(axis=0)
        return profiles @ principal_axes(profiles, at_least=len(self.axes)).T

    def strongest_features(self, scales: Vector, limit: int) -> Indices:
        """Up to `limit` features, in order, that vary most once each is multiplied by its scale."""
        return np.sort(np.argsort(-(scales**2) * self.variances, kind="stable")[:limit])

    def weighted_space(self, scales: Vector, rows: Indices | slice = slice(None)) -> Space:
        """The principal axes of these rows, once each feature is multiplied by its scale."""
        kept = self.strongest_features(scales, MOST_RELEVANT)
        columns = self.Z[:, kept][rows]
        axes = principal_axes(columns * scales[kept], at_least=len(self.axes))
        space = make_space(columns, (axes * scales[kept]).T, self.noise_variances[kept])
        projection = np.zeros((len(scales), len(axes)))
        projection[kept] = space.projection
        return space._replace(projection=projection)
