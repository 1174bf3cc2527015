"""The rows and columns of a table that the model is fitted to."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy.sparse import issparse

from ssfcm.clustering.blocks import RowBlocks
from ssfcm.clustering.starts import distinct_rows
from ssfcm.preprocessing.scaling import SortedColumns, column_blocks
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.geometry import TINY, evenly_spaced
from ssfcm.utils.moments import dense, means_and_spreads
from ssfcm.utils.side_information import SideInformation, sample_rows

MAX_ROWS = 8000  # with a label or a pair, and again without
MAX_CELLS = 4_000_000
LEAST_SIDE = 2000  # the limit on cells never cuts the rows or the columns below this
ROWS_PER_CLUSTER = 100  # at least this many are drawn, however many clusters or classes there are


class Sample(NamedTuple):
    """Dense rows, with gaps, and what is known about them."""

    X: Matrix
    rows: Indices  # of the table
    side: SideInformation
    groups: Indices
    batch: NDArray[np.str_] | None

    def take(self, rows: Indices) -> "Sample":
        batch = None if self.batch is None else self.batch[rows]
        return Sample(self.X[rows], self.rows[rows], self.side.take(rows), self.groups[rows], batch)


class Columns(NamedTuple):
    used: Indices
    only_with_labels: Indices  # left out, since the unlabelled rows hold them under half as often as the labelled
    n_quiet: int  # left out as constant or, in a very large table, as the least variable

    @property
    def sentences(self) -> list[str]:
        reasons = {"varied least": self.n_quiet, "the unlabelled rows mostly lack": len(self.only_with_labels)}
        return [f"The features that {reason} ({count:,}) were left out." for reason, count in reasons.items() if count]


def draw_rows(whole: Sample, n_clusters: int, rng: RandomState) -> Sample:
    """All of a small table. Of a large one: random rows, labelled rows of every class, and whole pairs."""
    X = whole.X
    size = max(min(MAX_ROWS, max(MAX_CELLS // X.shape[1], LEAST_SIDE)), ROWS_PER_CLUSTER * n_clusters)
    if X.shape[0] <= size:
        return whole
    kept = sample_rows(whole.side, rng, size, size, ROWS_PER_CLUSTER)
    if not issparse(X):
        kept[distinct_rows(X, range(len(X)), n_clusters)] = True
    return whole.take(np.flatnonzero(kept))


def choose_columns(sample: Sample) -> tuple[Sample, Columns]:
    """The sample as a dense table of the columns that vary or, if they are very many, of those that vary most."""
    with np.errstate(over="ignore"):
        spreads = means_and_spreads(sample.X)[1]
    widest = np.sort(np.argsort(-spreads, kind="stable")[: max(MAX_CELLS // len(sample.rows), LEAST_SIDE)])
    X = np.ascontiguousarray(dense(sample.X[:, widest]))
    varies = np.fmax.reduce(X) - np.fmin.reduce(X) > 1e-12 * np.fmax.reduce(np.abs(X))
    varies[0] |= not varies.any()  # identical rows still get their one cluster
    is_lacking = varies & _measured_only_with_labels(X, sample.side.labelled)
    is_lacking &= (varies & ~is_lacking).any()
    is_used = varies & ~is_lacking
    columns = Columns(widest[is_used], widest[is_lacking], len(spreads) - int(varies.sum()))
    return sample._replace(X=X if is_used.all() else X[:, is_used]), columns


def _measured_only_with_labels(X: Matrix, is_labelled: NDArray[np.bool_]) -> NDArray[np.bool_]:
    if not is_labelled.any() or (~is_labelled).sum() < 10:
        return np.zeros(X.shape[1], dtype=bool)
    seen = ~np.isnan(X)
    return seen[~is_labelled].mean(axis=0) < seen[is_labelled].mean(axis=0) / 2


def canonical_order(sample: Sample) -> Indices:
    """An order of the rows, and so of starts and folds, that no order of rows or columns and no unit changes."""
    third = np.concatenate([each.at(each.counts // 3) for each in map(SortedColumns, column_blocks(sample.X))])
    with np.errstate(over="ignore"):
        means, spreads = means_and_spreads(sample.X)
    spreads = np.where(spreads > 0, spreads, np.inf)
    frequencies, key = 2 + (means - third) / spreads, np.empty(len(sample.X))
    for rows in RowBlocks(*sample.X.shape).slices:
        Z = (sample.X[rows] - third) / spreads
        Z[~np.isfinite(Z)] = 0
        key[rows] = np.sin(Z * frequencies).sum(axis=1)  # scrambles the rows, so that any stretch is a fair sample
    return np.lexsort([sample.side.codes, (100 * key % 1).round(5)])


def wild_rows(Z: Matrix) -> NDArray[np.bool_]:
    """Up to four rows that lie twice as far out as any other. Each would claim a cluster, so they are placed later."""
    if len(Z) < 20:
        return np.zeros(len(Z), dtype=bool)
    lengths = np.linalg.norm(Z, axis=1)
    bulk = np.sort(lengths)[:-4]
    return (lengths > 2 * bulk[-1]) & (bulk[-1] > 1.001 * bulk[0])  # unless all the others are one row


def rows_that_count(points: Matrix, groups: Indices) -> int:
    """The most rows that a group is worth, 1 / ICC**2: one of a patient's repeats, but many of their cells."""
    names, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(names) == len(points):
        return 1
    sums = np.zeros((len(sizes), points.shape[1]))
    np.add.at(sums, groups, points)
    residuals = points - (sums / sizes[:, None])[groups]
    within = np.vdot(residuals, residuals) / (len(points) - len(sizes))
    intraclass_correlation = 1 - within / (points.var(axis=0, ddof=1).sum() + TINY)
    return int(1 / max(intraclass_correlation, 1 / len(points)) ** 2)


def without_replicates(points: Matrix, groups: Indices, codes: Indices) -> Indices:
    """For each group and label, no more rows than count."""
    if len(np.unique(groups)) == len(groups):
        return np.arange(len(groups))
    most_rows = rows_that_count(points, groups)
    cells = np.unique(np.column_stack([groups, codes]), axis=0, return_inverse=True)[1].ravel()
    members = np.split(np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells))[:-1])
    return np.sort(np.concatenate([evenly_spaced(rows, most_rows) for rows in members]))
