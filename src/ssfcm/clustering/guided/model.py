"""The fitted model as data, and its one evaluator. The models of every release are upgraded to this form."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ssfcm.clustering.blocks import RowBlocks, serial_blas
from ssfcm.clustering.guided.calibration import SHARPNESS
from ssfcm.clustering.guided.networks import MOST_ANCHORS, Network
from ssfcm.clustering.guided.outliers import Centres, are_outliers, typicality_levels
from ssfcm.clustering.mixtures import Profiles
from ssfcm.model_selection.calls import Placement
from ssfcm.model_selection.typicality import Typicality
from ssfcm.preprocessing.batches import BatchShift
from ssfcm.preprocessing.scaling import ArcsinhScaling
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import TINY, softmax
from ssfcm.utils.moments import Table, dense, weighted_means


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


class Support(NamedTuple):
    """A row is in its cluster's support if the network gives it `least` there, within `reach` of some anchor."""

    network: Network
    least: float
    reach: float = np.inf

    def holds(self, Z: Matrix, components: Indices) -> Mask:
        sq = self.network.sq_distances(Z)
        values = self.network.of_distances(sq)[np.arange(len(Z)), components]
        return (values >= self.least) & (np.sqrt(sq.min(axis=1)) <= self.reach)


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
        is_supported = ~outliers
        for support in self.supports:
            is_supported &= support.holds(Z, best)
        errors = 1 - memberships.max(axis=1) * self.credences[best] * is_supported
        return Placement(memberships, errors, outliers, typicality_levels(self.typicality, to_nearest))


class Rows:
    """A table as a model sees it. A batch that the fit did not see gets its shift from all its rows here."""

    def __init__(self, X: Table, model: GuidedModel, batch: NDArray[np.str_] | None = None) -> None:
        self.X, self.model, self.batch = X, model, batch
        self.blocks = RowBlocks(X.shape[0], len(model.columns) + MOST_ANCHORS)
        self.preparation, self.batches = model.preparation, model.preparation.find(BatchShift)
        if batch is not None and self.batches is not None:
            self.batches = self.batches.extended(X, batch, model.columns)
            self.preparation = Chain([self.batches, *model.preparation.steps[1:]])

    def prepared(self, rows: Indices | slice) -> Matrix:
        part = self.X[rows][:, self.model.columns]
        batch = None if self.batch is None else self.batch[rows]
        return self.preparation.transform(part if issparse(part) else np.ascontiguousarray(dense(part)), batch=batch)

    def map(self, work: Callable[[Matrix], Matrix]) -> Matrix:
        """`work` of the prepared rows, with only a few blocks of them in memory at once."""
        return self._map_blocks(lambda rows: work(self.prepared(rows)))

    def place(self, log_prior: Callable[[slice], Matrix | float] = lambda rows: 0) -> Placement:
        def work(rows: slice) -> Matrix:
            return np.column_stack(self.model.place(self.prepared(rows), log_prior(rows))[:4])

        stacked = self._map_blocks(work)
        errors, outliers, typicality = stacked[:, -3:].T
        return Placement(np.ascontiguousarray(stacked[:, :-3]), errors, outliers > 0, typicality)

    def cluster_means(self, memberships: Matrix) -> Matrix:
        """The membership-weighted mean (k, all columns) of the values that were measured, less the batches' shifts."""
        with np.errstate(over="ignore", invalid="ignore"):  # in the squares, which a mean does not need
            means = np.nan_to_num(weighted_means(self.X, memberships))
        if self.batch is not None and self.batches is not None:
            names = np.unique(self.batch)
            by_batch = np.array([memberships[self.batch == name].sum(axis=0) for name in names])
            shares = by_batch.T / np.maximum(memberships.sum(axis=0), TINY)[:, None]
            means[:, self.model.columns] -= shares @ self.batches.offsets(names)
        return means

    def _map_blocks(self, work: Callable[[slice], Matrix]) -> Matrix:
        slices = self.blocks.slices
        with serial_blas():
            first = work(slices[0])
            result = np.empty((self.blocks.n_rows, first.shape[1]))

            def fill(block: int) -> None:
                result[slices[block]] = first if block == 0 else work(slices[block])

            self.blocks.map(fill)
        return result
