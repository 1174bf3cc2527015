"""Tables of results: put together, saved as CSV files whose text stays text, and read back as they were."""

import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.persistence.csv_text import csv_cell, csv_lines
from ssfcm.persistence.files import DamagedFileError, as_text, written_whole
from ssfcm.utils.arrays import Mask
from ssfcm.utils.parallel import in_parallel
from ssfcm.utils.progress import progress_bar

# These hold names, even where the names are numbers.
_NAMES = re.compile(
    r"((first|second|nearest|other|group|given|held_out)_)?(id|cluster|class|label|call)"
    r"|group|feature|name|before|after|condition|reference|gene_set"
)
_WHOLE = r"-?(0|[1-9]\d{0,14})"  # not 007, or a number too long to hold, which are codes
_NUMBER = rf"{_WHOLE}(\.\d+)?(e[-+]?\d+)?|-?inf"
_BLOCK_CELLS = 250_000


def side_by_side(*blocks: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """One table of all the blocks' columns, matched by position.

    A dict holds our own columns, which keep their names. A DataFrame's are named by the user, and get a number if
    their name is taken.
    """
    taken = {name for block in blocks if isinstance(block, Mapping) for name in block}
    parts, names = [], list[str]()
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
        is_long = len(starts) > 1
        file.writelines(
            progress_bar(len(starts), "block", in_parallel(lines, starts)) if is_long else map(lines, starts)
        )


def read_csv(path: Path) -> pd.DataFrame:
    """What `write_csv` wrote, with every cell as text."""
    try:
        cells = pd.read_csv(path, header=None, dtype=str, na_filter=False, encoding="utf-8-sig")
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    except ValueError as error:
        raise DamagedFileError(f"{path} is damaged, or was saved in another form. Make it again.") from error
    cells = cells.map(unescaped) if b"'" in path.read_bytes() else cells
    lines = cells[1:]
    return lines[(lines != "").any(axis=1)].set_axis(cells.iloc[0].tolist(), axis=1).reset_index(drop=True)


def unescaped(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell[1:] if cell[:1] == "'" and as_text(cell[1:]) == cell else cell


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """With numbers, truth values and gaps for the text that spells them, whether it was computed or read back."""
    if not table.size:
        return table.astype(object)
    is_text = np.array([dtype.kind not in "biuf" for dtype in table.dtypes])
    places = np.flatnonzero(is_text)
    cells = table.iloc[:, places].to_numpy(object, copy=True)
    cells[pd.isna(cells)] = np.nan
    cells[cells == ""] = np.nan
    is_name = np.array([bool(_NAMES.fullmatch(str(name))) for name in table.columns[places]], dtype=bool)

    # All columns at once, since a table that is read back may have one for each of very many features.
    codes, distinct = pd.factorize(pd.Series(cells[:, ~is_name].ravel(), dtype=object).map(str, na_action="ignore"))
    codes, words = codes.reshape(len(table), -1), pd.Series(distinct, dtype=object).astype(str)

    def spelt_as(pattern: str, may_have_gaps: bool) -> Mask:
        found = ~is_name
        found[~is_name] = np.append(words.str.fullmatch(pattern).to_numpy(bool), may_have_gaps)[codes].all(axis=0)
        return found

    is_truth, is_whole, is_number = spelt_as("TRUE|FALSE", False), spelt_as(_WHOLE, False), spelt_as(_NUMBER, True)
    blocks = [
        (is_truth, cells[:, is_truth] == "TRUE"),
        (is_whole, cells[:, is_whole].astype(np.int64)),
        (is_number & ~is_whole, cells[:, is_number & ~is_whole].astype(np.float64)),
        (~is_number & ~is_truth, cells[:, ~is_number & ~is_truth]),
    ]
    parts = [pd.DataFrame(values, table.index, places[columns], dtype=values.dtype) for columns, values in blocks]
    others = table.loc[:, ~is_text]
    others.columns = np.flatnonzero(~is_text)
    result = pd.concat([*parts, others], axis=1).sort_index(axis=1)
    result.columns = table.columns
    return result
