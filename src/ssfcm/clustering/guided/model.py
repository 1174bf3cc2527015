"""The fitted model as data, and its one evaluator. The models of every release are upgraded to this form."""

from typing import NamedTuple

import numpy as np

from ssfcm.clustering.guided.calibration import SHARPNESS
from ssfcm.clustering.guided.networks import Network
from ssfcm.clustering.guided.outliers import Centres, are_outliers, typicality_levels
from ssfcm.clustering.guided.support import Support
from ssfcm.clustering.mixtures import Profiles
from ssfcm.model_selection.calls import Placement
from ssfcm.model_selection.typicality import Typicality
from ssfcm.preprocessing.alignment import Template
from ssfcm.preprocessing.scaling import ArcsinhScaling
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import softmax


class Term(NamedTuple):
    """One addend of the components' log-odds."""

    network: Network
    weight: float
    cap: float = np.inf  # beyond this shortfall from the leading component, its say grows only as a logarithm

    def __call__(self, Z: Matrix) -> Matrix:
        scores = self.network(Z)
        if np.isfinite(self.cap):
            scores = -self.cap * np.log1p((scores.max(axis=1, keepdims=True) - scores) / self.cap)
        return self.weight * scores


class GuidedModel(NamedTuple):
    """Its methods take prepared rows Z (n, d)."""

    columns: Indices  # those of the table that are used
    preparation: Chain
    terms: list[Term]  # the density comes first
    owners: Indices  # the cluster of each component. A class that is absent has none
    n_clusters: int
    credences: Vector  # the probability that each component is one kind of row
    supports: list[Support]
    centres: Centres
    typicality: list[Typicality]  # of each of the two distances to the nearest cluster
    profiles: Profiles | None = None  # of the rows before the arcsinh
    axes: Matrix | None = None  # (q, d): the directions among the features that the metric's coordinates stand for
    class_terms: tuple[Term, ...] = ()  # they share out afresh what the first components, the classes, hold together
    template: Template | None = None  # of the used columns as measured, for new batches to be aligned to

    @property
    def scaling(self) -> ArcsinhScaling:
        scaling = self.preparation.find(ArcsinhScaling)
        assert scaling is not None
        return scaling

    def coordinates(self, Z: Matrix) -> Matrix:
        """The rows in the learned metric, turned back so that column j stays closest to feature j."""
        return self.terms[0].network.points(Z) @ self.axes

    def blend_shares(self, Z: Matrix) -> Matrix:
        assert self.profiles is not None
        return self.of_clusters(self.profiles.shares(self.scaling.linear(Z)))

    def of_clusters(self, of_components: Matrix) -> Matrix:
        return of_components @ (self.owners[:, None] == np.arange(self.n_clusters))

    def probabilities(self, Z: Matrix, log_prior: Matrix | float = 0) -> Matrix:
        """(n, components). `log_prior` is what else is known of these rows."""
        shares = softmax(np.sum([term(Z) for term in self.terms], axis=0) + SHARPNESS * log_prior)
        if self.class_terms:
            of_classes = softmax(np.sum([term(Z) for term in self.class_terms], axis=0))
            n_classes = of_classes.shape[1]
            shares[:, :n_classes] = of_classes * shares[:, :n_classes].sum(axis=1, keepdims=True)
        return shares

    def place(self, Z: Matrix, log_prior: Matrix | float = 0) -> Placement:
        shares, to_nearest = self.probabilities(Z, log_prior), self.centres.to_nearest(Z, self.scaling.linear(Z))
        memberships, best = self.of_clusters(shares), shares.argmax(axis=1)
        outliers = are_outliers(self.typicality, to_nearest)
        in_support = 1.0 - outliers
        for support in self.supports:
            in_support *= support.probabilities(Z, best)
        errors = 1 - memberships.max(axis=1) * self.credences[best] * in_support
        return Placement(memberships, errors, outliers, typicality_levels(self.typicality, to_nearest))
