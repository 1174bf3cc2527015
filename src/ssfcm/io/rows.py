"""Which rows of a table are kept, and which are averaged."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ssfcm.config.table import PreparationSettings, TableSettings
from ssfcm.io.cells import MISSING, cell_kinds, rough_value
from ssfcm.io.dataset import Dataset
from ssfcm.io.names import ColumnFinder, folded
from ssfcm.utils.arrays import Vector
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import Table

Cells = Callable[[int], list[str]]  # the text of a column, by its number
_ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def passing(table: Dataset, finder: ColumnFinder, cells_of: Cells, options: TableSettings) -> Dataset:
    """The rows that pass every test of --where. Until now, `table.X` holds each row's number."""
    for test in options.where:
        kept = _passes(finder, cells_of, test, options.missing_words)[table.X]
        if not kept.any():
            raise InputError(f"No row of {options.table} passes --where {' and '.join(options.where)}.")
        table = table.without_rows(~kept, f"the test {test} fails")
    return table


def tested_names(options: TableSettings) -> list[str]:
    return [re.split("[!<>=]", test)[0] for test in options.where]


def _passes(finder: ColumnFinder, cells_of: Cells, test: str, missing_words: Sequence[str]) -> NDArray[np.bool_]:
    """Which rows pass a test such as `age>=40`, `tissue=liver|lung` or `class!=` (not missing)."""
    splits = [(test[: sign.start()], sign[0], test[sign.end() :]) for sign in re.finditer(r"[!<>=]=|[=<>]", test)]
    if not splits:
        raise InputError(f"--where '{test}' is not a test. Write a column, one of = != < <= > >=, and a value.")
    name, sign, wanted = next((split for split in splits if finder.get(split[0]) is not None), splits[0])
    codes, cells = pd.factorize(np.array(cells_of(finder.one(name)), dtype=object))
    is_gap = cell_kinds(pa.array(cells, pa.large_string()), missing_words) <= MISSING
    values = np.where(is_gap, np.nan, [rough_value(cell) for cell in cells])
    if sign in _ORDERINGS:
        words = [wanted] * bool(wanted and np.isnan(rough_value(wanted))) + list(cells[np.isnan(values) & ~is_gap])
        if words or not wanted.strip():
            met = listing((f"'{word}'" for word in words), 3) or "no value"
            raise InputError(f"--where '{test}' compares numbers, but meets {met}.")
        return _ORDERINGS[sign](values, rough_value(wanted))[codes]
    accepted = {folded(word) for word in wanted.split("|")}
    equal = np.array([folded(cell) in accepted for cell in cells])
    equal |= np.isin(values, [rough_value(word) for word in accepted]) | (is_gap & ("" in accepted))
    return (~equal if sign == "!=" else equal)[codes]


def members_of(groups: Sequence[str]) -> dict[str, list[int]]:
    """The places of each group's members, with the groups in order of first appearance."""
    members = defaultdict(list)
    for place, group in enumerate(groups):
        members[group].append(place)
    return dict(members)


def averaged_rows(X: Table, groups: Sequence[str]) -> Table:
    """The mean of each group's known values, with the groups in order of first appearance."""
    number = {group: k for k, group in enumerate(dict.fromkeys(groups))}
    belongs = csr_array((np.ones(len(groups)), ([number[group] for group in groups], np.arange(len(groups)))))
    if issparse(X):
        return csr_array(belongs.multiply(1 / belongs.sum(axis=1)[:, None])) @ X
    known = ~np.isnan(X)
    counts = belongs @ known.astype(float)
    return belongs @ np.where(known, X, 0) / np.where(counts > 0, counts, np.nan)


def reasons_to_drop(X: Table, options: PreparationSettings) -> dict[str, NDArray[np.bool_]]:
    """The rows that cannot or should not be clustered, under the reason."""
    missing = np.zeros(X.shape[0]) if issparse(X) else np.isnan(X).mean(axis=1)
    if options.min_range is not None or options.scales_rows:
        high, low = _extremes(X)
    if options.missing == "drop":
        reasons = {"a value is missing": missing > 0}
    else:
        reasons = {"more than half of the values are missing": missing > 0.5}
    if options.min_range is not None:
        reasons[f"the range is below {options.min_range:g}"] = high - low < options.min_range
    if options.scales_rows:
        # Averaging can leave a flat row uneven in its last digits.
        reasons["a flat row cannot be scaled"] = high - low <= 1e-12 * np.abs(high)
    return reasons


def _extremes(X: Table) -> tuple[Vector, Vector]:
    if issparse(X):
        return X.max(axis=1).toarray().ravel(), X.min(axis=1).toarray().ravel()
    return np.fmax.reduce(X, axis=1), np.fmin.reduce(X, axis=1)


def check_few_flat_rows(X: Table) -> None:
    """Scaling stretches a flat row's noise to the size of a pattern, so refuse many rows far flatter than others."""
    high, low = _extremes(X)
    limit = np.quantile(high - low, 0.9) / 5
    n_flat = int((high - low < limit).sum())
    if n_flat >= len(high) / 10:
        raise InputError(
            f"{n_flat:,} of {len(high):,} rows are nearly flat, and --scale rows would stretch their noise to look "
            f"like a pattern. Drop them with --min-range {limit:.2g}, or keep them with --min-range 0."
        )
