"""Predictions from a model file of ssfcm 0.1, which holds prototypes in one metric and nothing else."""

from typing import Any

import numpy as np

from ssfcm.arrays import Matrix
from ssfcm.clustering.guided.geometry import one_hot, softmax, sq_distances
from ssfcm.clustering.guided.scaling import Scaling
from ssfcm.diagnostics.mixtures import make_profiles


class PrototypeModel:
    """Reads the fitted attributes of a restored GuidedFCM. Its methods take rows (n, d) in the table's own units."""

    def __init__(self, fitted: Any) -> None:
        self.fitted = fitted
        self.scaling = Scaling(fitted.feature_locations_, fitted.feature_spreads_)
        self.columns = np.arange(len(fitted.feature_locations_))

    def prepare(self, X: Matrix) -> Matrix:
        """The rows as they are, with any gap at its column's location."""
        return np.where(np.isnan(X), self.scaling.locations, X)

    def coordinates(self, X: Matrix) -> Matrix:
        return self._stretch(self.scaling.apply(X))

    def memberships(self, X: Matrix) -> Matrix:
        fitted = self.fitted
        exponent = 1 / (fitted.m_ - 1)
        shares = softmax(fitted.prototype_log_weights_ - exponent * np.log(1 + self._sq_in_radii(X)))
        owners = one_hot(fitted.prototype_clusters_, fitted.prototype_clusters_.max() + 1)
        return (owners.T @ shares.T).T

    def distances(self, X: Matrix) -> Matrix:
        """(n, 2): to the nearest prototype in its radii, and in plain standard deviations."""
        plain = sq_distances(self._plain(X), self._plain(self.fitted.prototypes_))
        return np.sqrt(np.column_stack([self._sq_in_radii(X).min(axis=1), plain.min(axis=1)]))

    def blend_shares(self, X: Matrix) -> Matrix:
        return make_profiles(self.scaling.linear(self.fitted.cluster_centers_), self.fitted.plain_scales_).shares(
            self.scaling.linear(X)
        )

    def _plain(self, X: Matrix) -> Matrix:
        return self.scaling.linear(X) * self.fitted.plain_scales_

    def _stretch(self, scaled: Matrix) -> Matrix:
        rows, axes = scaled * self.fitted.feature_scales_, self.fitted.axes_
        return rows + (rows @ axes.T * (self.fitted.axis_stretches_ - 1)) @ axes

    def _sq_in_radii(self, X: Matrix) -> Matrix:
        prototypes = self.scaling.apply(self.fitted.prototypes_)
        origin = prototypes[0]
        sq = sq_distances(self._stretch(self.scaling.apply(X) - origin), self._stretch(prototypes - origin))
        return sq / self.fitted.prototype_radii_**2
