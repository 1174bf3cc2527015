"""The fitted model, and what it says of the rows of a table of any size, a block at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ssfcm.clustering.blocks import RowBlocks, serial_blas
from ssfcm.clustering.guided.distances import Centres, Distances, Likeness
from ssfcm.clustering.mixtures import Profiles
from ssfcm.model_selection.typicality import Typicality
from ssfcm.preprocessing.batches import BatchShift
from ssfcm.preprocessing.scaling import ArcsinhScaling
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import TINY, softmax
from ssfcm.utils.moments import Table, dense, weighted_means


class GuidedModel(NamedTuple):
    """Its methods take prepared rows Z (n, d)."""

    columns: Indices  # those of the table that are used
    preparation: Chain
    distances: Distances  # to the labelled classes, then to the new clusters
    weights: Vector  # of the three terms
    likeness: Likeness
    credences: Vector  # the chance that each cluster is a kind of row
    centres: Centres
    typicality: list[Typicality]  # of each of the two distances to the nearest cluster
    profiles: Profiles  # of unbent rows
    axes: Matrix  # (q, d): orthonormal, the directions among the features that the metric's coordinates stand for
    least_gap: float  # between two clusters' means, in standard deviations

    @property
    def scaling(self) -> ArcsinhScaling:
        scaling = self.preparation.find(ArcsinhScaling)
        assert scaling is not None
        return scaling

    def coordinates(self, Z: Matrix) -> Matrix:
        """The rows in the learned metric, turned back so that column j stays closest to feature j."""
        return Z @ self.distances.prototypes.metric @ self.axes

    def memberships(self, Z: Matrix) -> Matrix:
        return softmax(np.tensordot(self.weights, self.distances.nearness(Z).terms, 1))

    def to_nearest(self, Z: Matrix) -> Matrix:
        return self.centres.to_nearest(Z, self.scaling.unbend(Z))

    def blend_shares(self, Z: Matrix) -> Matrix:
        return self.profiles.shares(self.scaling.unbend(Z))

    def levels(self, to_nearest: Matrix) -> Vector:
        """About the share of rows that lie farther out, in the distance on which a row is worse."""
        nearer = [1 - each.levels(column - 1e-6) for each, column in zip(self.typicality, to_nearest.T, strict=True)]
        n_varying = sum(each.quantiles[-1] > 0 for each in self.typicality)  # one cluster has no learned distance
        return 1 - np.maximum(*nearer) ** max(n_varying, 1)  # Šidák's correction for taking the worse of two

    def outliers(self, to_nearest: Matrix) -> NDArray[np.bool_]:
        return np.asarray((to_nearest > [each.limit for each in self.typicality]).any(axis=1))


class Placed(NamedTuple):
    memberships: Matrix
    to_nearest: Matrix
    doubts: Vector  # the chance that a row's cluster is wrong; 1 for a row that is unlike it


class Rows:
    """A table as a model sees it. A batch that the fit did not see gets its shift from all its rows here."""

    def __init__(self, X: Table, model: GuidedModel, batch: NDArray[np.str_] | None = None) -> None:
        self.X, self.model, self.batch = X, model, batch
        self.blocks = RowBlocks(X.shape[0], len(model.columns) + len(model.distances.kernel.anchors))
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
        slices = self.blocks.slices
        with serial_blas():
            first = work(self.prepared(slices[0]))
            result = np.empty((self.blocks.n_rows, first.shape[1]))

            def fill(block: int) -> None:
                result[slices[block]] = first if block == 0 else work(self.prepared(slices[block]))

            self.blocks.map(fill)
        return result

    def place(self) -> Placed:
        model = self.model

        def work(Z: Matrix) -> Matrix:
            nearness, to_nearest = model.distances.nearness(Z), model.to_nearest(Z)
            memberships = softmax(np.tensordot(model.weights, nearness.terms, 1))
            clusters = memberships.argmax(axis=1)
            is_like = model.likeness.holds(nearness, clusters) & ~model.outliers(to_nearest)
            doubts = 1 - memberships.max(axis=1) * model.credences[clusters] * is_like
            return np.column_stack([memberships, to_nearest, doubts])

        results = self.map(work)
        return Placed(np.ascontiguousarray(results[:, :-3]), results[:, -3:-1], results[:, -1])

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
