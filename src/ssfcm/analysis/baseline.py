"""The table of baseline characteristics by cluster, with which a clinical paper opens."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ssfcm.io.names import natural_order
from ssfcm.persistence.tables import side_by_side
from ssfcm.utils.arrays import Indices, Vector

_MOST_CODES = 5  # a column with no more distinct whole numbers than this holds categories, such as stages 1 to 4
_MOST_LEVELS = 12  # more are ids or free text


def baseline_table(
    columns: Mapping[str, Vector | Sequence[str]],
    clusters: Indices,
    names: Sequence[str],
    p_values: Mapping[str, float],
) -> pd.DataFrame:
    """Median (quartiles) for numbers and n (%) for categories. A gap is NaN or blank."""
    parts = [np.arange(len(clusters)), *(np.flatnonzero(clusters == k) for k in range(len(names)))]
    lines: list[list[object]] = []
    for name, values in columns.items():
        found = _numbers(values, parts) if isinstance(values, np.ndarray) else _categories(np.array(values), parts)
        lines += [[name, *line, np.nan if place else p_values.get(name, np.nan)] for place, line in enumerate(found)]
    lines = [["n", "", *(str(len(rows)) for rows in parts), np.nan], *lines] if lines else []
    table = pd.DataFrame(lines, columns=["characteristic", "level", "all", *names, "p_value"])
    return side_by_side(dict(table.iloc[:, :3].items()), table.iloc[:, 3:-1], {"p_value": table.iloc[:, -1]})


def _numbers(values: Vector, parts: list[Indices]) -> list[list[str]]:
    is_known = ~np.isnan(values)
    distinct = np.unique(values[is_known])
    if len(distinct) <= _MOST_CODES and not (distinct % 1).any():
        return _categories(np.where(is_known, np.char.mod("%g", values), ""), parts)

    def summary(known: Vector) -> str:
        quartiles = np.quantile(known, [0.5, 0.25, 0.75]) if len(known) else known
        shown = [f"{value:.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}" for value in quartiles]
        return "{} ({} to {})".format(*shown) if shown else ""

    return [["median (IQR)", *(summary(values[rows][is_known[rows]]) for rows in parts)], *_gaps(is_known, parts)]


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
