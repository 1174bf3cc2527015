"""Applying a model to a table of any size, a block of rows at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ssfcm.arrays import Indices, Matrix
from ssfcm.clustering.blocks import RowBlocks, serial_blas
from ssfcm.clustering.guided.batches import matching_shift, thinned
from ssfcm.clustering.guided.columns import Table, dense_part
from ssfcm.clustering.guided.geometry import TINY
from ssfcm.clustering.guided.model import Model
from ssfcm.clustering.guided.released import PrototypeModel


class Rows:
    """A table as a model sees it: its used columns, dense, with each batch's shift taken off."""

    def __init__(self, X: Table, model: Model | PrototypeModel, batch: NDArray[Any] | None = None) -> None:
        self.X, self.model, self.batch = X, model, batch
        self.blocks = RowBlocks(X.shape[0], len(model.columns))
        self.batch_codes: Indices | None = None
        if batch is not None and isinstance(model, Model):
            names, self.batch_codes = np.unique(batch, return_inverse=True)
            self.shifts = np.array([_shift(X, model, name, self.batch_codes == k) for k, name in enumerate(names)])

    def prepared(self, rows: Indices | slice) -> Matrix:
        if issparse(self.X) and self.batch_codes is None and isinstance(self.model, Model):
            return self.model.preparation.apply_sparse(self.X[rows][:, self.model.columns])
        part = dense_part(self.X, rows, self.model.columns)
        if self.batch_codes is not None:
            part -= self.shifts[self.batch_codes[rows]]
        return self.model.prepare(part)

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

    def cluster_means(self, memberships: Matrix) -> Matrix:
        """The membership-weighted mean (k, all columns) of the values that were measured, less the batches' shifts."""
        sums, masses = np.zeros((2, memberships.shape[1], self.X.shape[1]))
        for rows in self.blocks.slices:
            values, gaps = _values_and_gaps(self.X[rows])
            sums += memberships[rows].T @ values
            masses += memberships[rows].sum(axis=0)[:, None] - memberships[rows].T @ gaps
        means = sums / np.maximum(masses, TINY)
        if self.batch_codes is not None:
            by_batch = [memberships[self.batch_codes == code].sum(axis=0) for code in range(len(self.shifts))]
            shares = np.transpose(by_batch) / np.maximum(memberships.sum(axis=0), TINY)[:, None]
            means[:, self.model.columns] -= shares @ self.shifts
        return means


def _shift(X: Table, model: Model, name: str, in_batch: NDArray[np.bool_]) -> Matrix:
    """A batch's shift as it was fitted or, for a batch that is new, from these rows of it."""
    batches = model.batches
    if batches is None:
        return np.zeros(len(model.columns))
    if name in batches.names:
        return batches.shifts[np.searchsorted(batches.names, name)]
    rows = dense_part(X, thinned(np.flatnonzero(in_batch)), model.columns)
    return matching_shift(model.preparation.invert(model.prepare(rows)), batches.landmarks, batches.scales)


def _values_and_gaps(part: Table) -> tuple[Table, Table]:
    """The part with 0 in its gaps, and a table of the same kind that holds 1 in them."""
    if not issparse(part):
        return np.where(np.isnan(part), 0, part), np.isnan(part)
    values, gaps = part.copy(), part.copy()
    values.data, gaps.data = np.nan_to_num(part.data), np.isnan(part.data).astype(np.float64)
    return values, gaps
