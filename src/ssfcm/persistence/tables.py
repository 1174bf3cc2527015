"""Tables of results: put together, saved as CSV files whose text stays text, and read back as they were."""

import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from ssfcm.persistence.csv_text import csv_cell, csv_lines
from ssfcm.persistence.files import DamagedFileError, as_text, written_whole
from ssfcm.utils.parallel import in_parallel

# These hold names, even where the names are numbers.
_NAMES = re.compile(
    r"((first|second|nearest|other|group|given|held_out)_)?(id|cluster|class|label|call)"
    r"|group|feature|name|before|after|condition|reference|gene_set"
)
_NUMBER = r"-?((0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d+)?|inf)"  # not 007, or a number too long to hold, which are codes
_BLOCK_CELLS = 250_000


def side_by_side(*blocks: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """One table of all the blocks' columns, matched by position.

    A dict holds our own columns, which keep their names. A DataFrame's are named by the user, and get a number if
    their name is taken.
    """
    taken = {name for block in blocks if isinstance(block, Mapping) for name in block}
    parts, names = [], []
    for block in blocks:
        if isinstance(block, Mapping):
            names += block
            columns = {name: each.to_numpy() if isinstance(each, pd.Series) else each for name, each in block.items()}
            parts.append(pd.DataFrame(columns))
            continue
        for name in block.columns.tolist():
            free = name if name not in taken else next(new for k in count(2) if (new := f"{name} ({k})") not in taken)
            taken.add(free)
            names.append(free)
        parts.append(block.reset_index(drop=True))
    parts = [part for part in parts if part.shape[1]]
    table = pd.concat(parts, axis=1) if parts else pd.DataFrame()
    table.columns = names
    return table


def write_csv(path: Path, table: pd.DataFrame, digits: int = 10) -> None:
    step = _BLOCK_CELLS // (table.shape[1] + 1) + 1

    def lines(start: int) -> bytes:
        return csv_lines(table.iloc[start : start + step], digits)

    with written_whole(path) as partial, partial.open("wb") as file:
        file.write(",".join(map(csv_cell, table.columns)).encode() + b"\n")
        starts = range(0, len(table) if table.shape[1] else 0, step)
        file.writelines(in_parallel(lines, starts) if len(starts) > 1 else map(lines, starts))


def read_csv(path: Path) -> pd.DataFrame:
    """What `write_csv` wrote, with every cell as text."""
    try:
        cells = pd.read_csv(path, header=None, dtype=str, na_filter=False, encoding="utf-8-sig").map(unescaped)
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    except ValueError as error:
        raise DamagedFileError(f"{path} is damaged, or was saved in another form. Make it again.") from error
    lines = cells[1:]
    return lines[(lines != "").any(axis=1)].set_axis(cells.iloc[0].tolist(), axis=1).reset_index(drop=True)


def unescaped(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """With numbers, truth values and gaps for the text that spells them, whether it was computed or read back."""
    result = table.copy(deep=False) if len(table) else table.astype(object)
    for place, dtype in enumerate(table.dtypes if len(table) else ()):
        if dtype.kind not in "biuf":
            result.isetitem(place, _typed(str(table.columns[place]), table.iloc[:, place]))
    return result


def _typed(name: str, cells: pd.Series) -> pd.Series:
    cells = cells.astype(object)
    cells = cells.mask(cells.isna() | cells.isin([""]))
    if _NAMES.fullmatch(name):
        return cells
    known = cells.dropna().astype(str)
    if len(known) == len(cells) and known.isin(["TRUE", "FALSE"]).all():
        return cells == "TRUE"
    return pd.to_numeric(cells) if known.drop_duplicates().str.fullmatch(_NUMBER).all() else cells
