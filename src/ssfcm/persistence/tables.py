"""Tables of results: as columns, as CSV files whose text stays text, and as DataFrames."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.persistence.files import DamagedFileError, as_text, written_whole

Columns = list[tuple[str, Iterable[Any]]]

# These hold names, even where the names are numbers.
_NAMES = re.compile(
    r"((first|second|nearest|other|group|given)_)?(id|cluster|class|label)|call|group|feature|name|before|after|gene_set"
)
_NUMBER = r"-?((0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d+)?|inf)"  # not 007, or a number too long to hold, which are codes


def _headings(columns: Columns) -> list[str]:
    """Where a name is already taken, the later column gets a number."""
    names: dict[str, None] = {}
    for name, _ in columns:
        free = (f"{name} ({k})" if k > 1 else name for k in range(1, len(columns) + 2))
        names[next(candidate for candidate in free if candidate not in names)] = None
    return list(names)


def write_csv(path: Path, columns: Columns) -> None:
    """Write UTF-8 with a header."""
    with written_whole(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, _headings(columns)))
        writer.writerows(zip(*(map(_cell, values) for _, values in columns), strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return "" if value is None or value != value else f"{value:.10g}"


def read_csv(path: Path) -> Columns:
    """What `write_csv` wrote, with every cell as text."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = filter(any, csv.reader(file))
            columns = [[_unguarded(cell) for cell in cells] for cells in zip(*lines, strict=True)]
    except (ValueError, csv.Error) as error:
        raise DamagedFileError(f"{path} is damaged, or was saved in another form. Make it again.") from error
    return [(cells[0], cells[1:]) for cells in columns]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def as_frame(columns: Columns) -> pd.DataFrame:
    """The same DataFrame from columns that were computed as from those that were read back."""
    return pd.DataFrame({name: _typed(name, each[1]) for name, each in zip(_headings(columns), columns, strict=True)})


def _typed(name: str, values: Any) -> pd.Series:
    cells = pd.Series(values, dtype=None if len(values) else object)
    if cells.dtype.kind in "biuf":
        return cells
    cells = cells.astype(object).where(cells.notna() & (cells != ""))
    known = cells.dropna().astype(str)
    if _NAMES.fullmatch(name) or cells.empty:
        return cells
    if len(known) == len(cells) and known.isin(["TRUE", "FALSE"]).all():
        return cells == "TRUE"
    return pd.to_numeric(cells) if known.drop_duplicates().str.fullmatch(_NUMBER).all() else cells
