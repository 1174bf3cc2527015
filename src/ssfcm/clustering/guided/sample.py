"""The part of a large table that the model is fitted to."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy.sparse import issparse

from ssfcm.arrays import Indices, Matrix
from ssfcm.clustering.guided.columns import Table, dense_part
from ssfcm.clustering.starts import distinct_rows
from ssfcm.side_information import SideInformation

MAX_ROWS = 8000  # of each kind: drawn at random, labelled, and paired
MAX_CELLS = 4_000_000
LEAST_SIDE = 2000  # the limit on cells never cuts the rows or the columns below this
ROWS_PER_CLUSTER = 100  # at least this many are drawn, however many clusters or classes there are


class Sample(NamedTuple):
    """Dense rows, with gaps, and what is known about them."""

    X: Matrix
    rows: Indices  # of the table
    columns: Indices
    side: SideInformation
    groups: Indices
    batch: NDArray[Any] | None

    def take(self, rows: Indices) -> "Sample":
        batch = None if self.batch is None else self.batch[rows]
        return Sample(self.X[rows], self.rows[rows], self.columns, restrict(self.side, rows), self.groups[rows], batch)


def draw_sample(
    X: Table, side: SideInformation, groups: Indices, batch: NDArray[Any] | None, n_clusters: int, rng: RandomState
) -> Sample:
    rows = _choose_rows(X, side, n_clusters, rng)
    columns = _choose_columns(X, rows)
    batch = None if batch is None else batch[rows]
    return Sample(dense_part(X, rows, columns), rows, columns, restrict(side, rows), groups[rows], batch)


def _choose_rows(X: Table, side: SideInformation, n_clusters: int, rng: RandomState) -> Indices:
    """All the rows of a short table. Of a long one: random rows, labelled rows of every class, and whole pairs."""
    n_rows, n_columns = X.shape
    size = max(min(MAX_ROWS, max(MAX_CELLS // n_columns, LEAST_SIDE)), ROWS_PER_CLUSTER * n_clusters)
    if n_rows <= size:
        return np.arange(n_rows)
    order = rng.permutation(n_rows)
    labelled = order[side.labelled[order]]
    parts = [order[:size], labelled[:size]]
    parts += [labelled[side.codes[labelled] == code][:ROWS_PER_CLUSTER] for code in range(len(side.classes))]
    parts += [pairs[rng.permutation(len(pairs))[: size // 4]].ravel() for pairs in (side.must_link, side.cannot_link)]
    if not issparse(X):
        parts.append(np.array(distinct_rows(X, order, n_clusters)))
    return np.unique(np.concatenate(parts))


def _choose_columns(X: Table, rows: Indices) -> Indices:
    """All the columns, or as many of the most variable as the limit on cells allows."""
    every, limit = np.arange(X.shape[1]), max(MAX_CELLS // len(rows), LEAST_SIDE)
    if len(every) <= limit:
        return every
    if issparse(X):
        X, rows = X[rows], np.arange(len(rows))
    variances = []
    for columns in np.array_split(every, 4 * len(every) // limit):
        part = np.ma.masked_invalid(dense_part(X, rows, columns), copy=False)
        variances.append(part.var(axis=0).filled(0))
    return np.sort(np.argsort(-np.concatenate(variances), kind="stable")[:limit])


def restrict(side: SideInformation, rows: Indices) -> SideInformation:
    """What is known about these rows, renumbered."""
    numbers = np.full(len(side.codes), -1)
    numbers[rows] = np.arange(len(rows))

    def renumbered(pairs: Indices) -> Indices:
        return numbers[pairs][(numbers[pairs] >= 0).all(axis=1)]

    return SideInformation(side.classes, side.codes[rows], renumbered(side.must_link), renumbered(side.cannot_link))
