"""Rows of one patient or animal that are so alike that they count as little more than one."""

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.clustering.guided.geometry import TINY


def intraclass_correlation(points: Matrix, groups: Indices) -> float:
    """The share of the points' variance that lies between groups, which are numbered from 0. At least one repeats."""
    sizes = np.bincount(groups)
    sums = np.zeros((len(sizes), points.shape[1]))
    np.add.at(sums, groups, points)
    residuals = points - (sums / sizes[:, None])[groups]
    within = np.vdot(residuals, residuals) / (len(points) - len(sizes))
    return float(1 - within / (points.var(axis=0, ddof=1).sum() + TINY))


def rows_that_count(points: Matrix, groups: Indices) -> int:
    """The most rows that a group is worth, 1 / correlation**2: one of a patient's repeats, but many of their cells."""
    names, groups = np.unique(groups, return_inverse=True)
    if len(names) == len(points):
        return 1
    return int(1 / max(intraclass_correlation(points, groups), 1 / len(points)) ** 2)


def without_replicates(points: Matrix, groups: Indices, codes: Indices) -> Indices:
    """For each group and label, no more rows than count."""
    if len(np.unique(groups)) == len(groups):
        return np.arange(len(groups))
    most_rows = rows_that_count(points, groups)
    cells = np.unique(np.column_stack([groups, codes]), axis=0, return_inverse=True)[1].ravel()
    kept = []
    for rows in np.split(np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells))[:-1]):
        n_kept = min(len(rows), most_rows)
        kept.append(rows[(2 * np.arange(n_kept) + 1) * len(rows) // (2 * n_kept)])  # evenly spaced
    return np.sort(np.concatenate(kept))
