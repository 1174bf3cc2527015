"""Gaps that mean too little to detect, as in proteomics. An average would put them among the measured values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ssfcm.arrays import Matrix
from ssfcm.data.row_steps import members_of
from ssfcm.data.user_table import UserTable

_RUN = 3  # neighbouring samples, which stand for a condition where no sheet names them


def absent_from_conditions(gaps: NDArray[np.bool_], groups: Sequence[str] | None) -> NDArray[np.bool_]:
    """Of the gaps in proteins by samples, those that span every replicate of a condition."""
    absent = np.zeros_like(gaps)
    if groups is not None:
        for members in members_of(groups).values():
            absent[:, members] = gaps[:, members].all(axis=1, keepdims=True) & (len(members) > 1)
    elif gaps.shape[1] > _RUN:
        starts = sliding_window_view(gaps, _RUN, axis=1).all(axis=2)
        for offset in range(_RUN):
            absent[:, offset : offset + starts.shape[1]] |= starts
    return absent & ~gaps.all(axis=1, keepdims=True)


def gaps_follow_low_values(X: Matrix) -> bool:
    """Whether the rows with gaps are clearly the fainter ones, as under a limit of detection."""
    X = X[~np.isnan(X).all(axis=1)]
    has_gap = np.isnan(X).any(axis=1)
    if min(has_gap.sum(), (~has_gap).sum()) < 10:
        return False
    ranks = np.nanmean(X, axis=1).argsort().argsort() / len(X)
    error = np.sqrt((1 / has_gap.sum() + 1 / (~has_gap).sum()) / 12)
    return bool(ranks[~has_gap].mean() - ranks[has_gap].mean() > 4 * error)


def with_low_values(table: UserTable, cells: NDArray[np.bool_], lowest: float | None) -> UserTable:
    """Give these cells the `lowest` value of an earlier table, or else of this one."""
    lowest = float(np.nanmin(table.X)) if lowest is None else lowest
    if cells.any():
        step = f"{cells.sum():,} values that were not detected were set to the lowest one measured, {lowest:.4g}"
        table.notes.append(f"{step}; --missing fill leaves them as gaps.")
        table.steps.append(f"{step}.")
    return replace(table, X=np.where(cells, lowest, table.X), encoding=replace(table.encoding, lowest=lowest))
