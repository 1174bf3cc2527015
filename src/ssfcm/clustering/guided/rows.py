"""What a model says of the rows of a table of any size, a block at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ssfcm.clustering.blocks import RowBlocks, serial_blas
from ssfcm.clustering.guided.model import GuidedModel
from ssfcm.clustering.guided.networks import MOST_ANCHORS
from ssfcm.model_selection.calls import Placement
from ssfcm.preprocessing.batches import BatchShift
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.geometry import TINY
from ssfcm.utils.moments import Table, dense, row_block, weighted_means


class Rows:
    """A table as a model sees it. A batch that the fit did not see gets its shift from all its rows here."""

    def __init__(self, X: Table, model: GuidedModel, batch: NDArray[np.str_] | None = None) -> None:
        self.X, self.model, self.batch = X, model, batch
        self.blocks = RowBlocks(X.shape[0], len(model.columns) + MOST_ANCHORS)
        self.preparation, self.batches = model.preparation, model.preparation.find(BatchShift)
        if batch is None:
            return
        others = [step for step in model.preparation.steps if step is not self.batches]
        if model.template is not None:
            known = self.batches or BatchShift.of_no_batch(len(model.columns))
            self.batches = known.aligned(model.template, X, batch, model.columns)
        elif self.batches is not None:
            self.batches = self.batches.extended(X, batch, model.columns)
        else:
            raise InputError("This model is too old to align a new batch to. Fit it again, or give no batch.")
        self.preparation = Chain([self.batches, *others])

    @property
    def unplaced(self) -> list[str]:
        """The batches here whose shift nothing identifies, so that none of their rows can be called."""
        if self.batch is None or self.batches is None:
            return []
        return [name for name in self.batches.unplaced if name in self.batch]

    def prepared(self, rows: Indices | slice) -> Matrix:
        part = row_block(self.X, rows)[:, self.model.columns]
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
        if self.batch is not None:
            errors[np.isin(self.batch, self.unplaced)] = 1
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
