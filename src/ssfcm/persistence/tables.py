"""Tables of results: put together, saved as CSV files whose text stays text, and read back as they were."""

import re
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

import pandas as pd

from ssfcm.persistence.files import DamagedFileError, as_text, written_whole

# These hold names, even where the names are numbers.
_NAMES = re.compile(
    r"((first|second|nearest|other|group|given|held_out)_)?(id|cluster|class|label|call)"
    r"|group|feature|name|before|after|condition|reference|gene_set"
)
_NUMBER = r"-?((0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d+)?|inf)"  # not 007, or a number too long to hold, which are codes


def side_by_side(*blocks: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """One table of all the blocks' columns, matched by position.

    A dict holds our own columns, which keep their names. A DataFrame's are named by the user, and get a number if
    their name is taken.
    """
    taken = {name for block in blocks if isinstance(block, Mapping) for name in block}
    columns = {}
    for block in blocks:
        for name, values in block.items():
            if isinstance(block, pd.DataFrame):
                candidates = chain([name], (f"{name} ({k})" for k in count(2)))
                name = next(candidate for candidate in candidates if candidate not in taken)
                taken.add(name)
            columns[name] = values.to_numpy() if isinstance(values, pd.Series) else values
    return pd.DataFrame(columns)


def write_csv(path: Path, table: pd.DataFrame, digits: int = 10) -> None:
    def cell(value: object) -> object:
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        return as_text(value) if isinstance(value, str) else value

    safe = table.copy(deep=False).rename(columns=cell)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind not in "iuf":
            safe.isetitem(place, table.iloc[:, place].astype(object).map(cell))
    with written_whole(path) as partial:
        safe.to_csv(partial, index=False, float_format=f"%.{digits}g", lineterminator="\n", compression=None)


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
    return pd.DataFrame({name: _typed(str(name), cells) for name, cells in table.items()}, table.index)


def _typed(name: str, cells: pd.Series) -> pd.Series:
    if cells.empty:
        return cells.astype(object)
    if cells.dtype.kind in "biuf":
        return cells
    cells = cells.astype(object).where(cells.notna() & (cells != ""))
    known = cells.dropna().astype(str)
    if _NAMES.fullmatch(name):
        return cells
    if len(known) == len(cells) and known.isin(["TRUE", "FALSE"]).all():
        return cells == "TRUE"
    return pd.to_numeric(cells) if known.drop_duplicates().str.fullmatch(_NUMBER).all() else cells
