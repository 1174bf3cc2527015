"""The table of baseline characteristics by cluster, with which a clinical paper opens."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssfcm.analysis.associations import with_categories, with_numbers
from ssfcm.io.names import natural_order
from ssfcm.persistence.tables import side_by_side
from ssfcm.utils.arrays import Indices, Vector

_MOST_CODES = 5  # a column with no more distinct numbers than this holds categories, such as stages 1 to 4
_MOST_LEVELS = 12  # more are ids or free text


def as_shown(values: NDArray[Any]) -> NDArray[Any]:
    """Numbers with NaN for a gap, or categories with a blank. The table and its test both take this form."""
    if values.dtype.kind != "f" or any(pd.Series(some).nunique() > _MOST_CODES for some in (values[:100], values)):
        return values
    codes, levels = pd.factorize(values)
    return np.array([*(f"{level:g}" for level in levels), ""], dtype=object)[codes]


def p_value(shown: NDArray[Any], clusters: Indices) -> float:
    """By the Kruskal-Wallis or chi-squared test, with each row as a case."""
    is_number = shown.dtype.kind == "f"
    known = ~np.isnan(shown) if is_number else shown != ""
    shown, clusters = shown[known], clusters[known]
    if len(np.unique(clusters)) < 2 or not (is_number or 2 <= len(pd.unique(shown)) <= _MOST_LEVELS):
        return np.nan
    return (with_numbers if is_number else with_categories)(shown, clusters, range(clusters.max() + 1)).p_value


def described_rows(clusters: Indices, n_clusters: int) -> list[Indices]:
    """The rows that each column of the table describes: all, and then each cluster's."""
    return [np.arange(len(clusters)), *(np.flatnonzero(clusters == k) for k in range(n_clusters))]


def lines_of(name: str, shown: NDArray[Any], parts: list[Indices], p: float) -> list[list[object]]:
    """Median (quartiles) for numbers and n (%) for categories, in each of the `parts`."""
    found = (_numbers if shown.dtype.kind == "f" else _categories)(shown, parts)
    return [[name, *line, np.nan if place else p] for place, line in enumerate(found)]


def baseline_table(lines: list[list[object]], clusters: Indices, names: Sequence[str]) -> pd.DataFrame:
    sizes = [len(clusters), *np.bincount(clusters, minlength=len(names))]
    lines = [["n", "", *map(str, sizes), np.nan], *lines] if lines else []
    table = pd.DataFrame(lines, columns=["characteristic", "level", "all", *names, "p_value"])
    return side_by_side(dict(table.iloc[:, :3].items()), table.iloc[:, 3:-1], {"p_value": table.iloc[:, -1]})


def _numbers(values: Vector, parts: list[Indices]) -> list[list[str]]:
    is_known = ~np.isnan(values)

    def summary(own: Vector) -> str:
        # A sort is faster than the three selections of `np.quantile`, and leaves the gaps last.
        own.sort()
        known = own[: np.searchsorted(own, np.nan)]
        if not len(known):
            return ""
        ranks = np.array([0.5, 0.25, 0.75]) * (len(known) - 1)
        below, above = known[np.floor(ranks).astype(np.intp)], known[np.ceil(ranks).astype(np.intp)]
        quartiles = below + (above - below) * (ranks % 1)
        shown = [f"{value:.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}" for value in quartiles]
        return "{} ({} to {})".format(*shown)

    return [["median (IQR)", *(summary(values[rows]) for rows in parts)], *_gaps(is_known, parts)]


def _categories(cells: np.ndarray, parts: list[Indices]) -> list[list[str]]:
    is_known = cells != ""
    levels = pd.unique(cells[is_known])
    if not 2 <= len(levels) <= min(_MOST_LEVELS, is_known.sum() - 1):
        return []

    def share(level: str, rows: Indices) -> str:
        count, n_known = (cells[rows] == level).sum(), is_known[rows].sum()
        return f"{count} ({count / n_known:.0%})" if n_known else ""

    lines = [[level, *(share(level, rows) for rows in parts)] for level in sorted(map(str, levels), key=natural_order)]
    return lines + _gaps(is_known, parts)


def _gaps(is_known: Indices, parts: list[Indices]) -> list[list[str]]:
    return [] if is_known.all() else [["missing", *(str((~is_known[rows]).sum()) for rows in parts)]]
