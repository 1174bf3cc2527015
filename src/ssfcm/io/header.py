"""Which row of a grid names the columns."""

import re

import numpy as np
from numpy.typing import NDArray

from ssfcm.config.table import TableSettings
from ssfcm.io.cells import BLANK, MISSING, NUMBER, TEXT, WHOLE, rough_value
from ssfcm.io.grid import Grid
from ssfcm.io.names import folded, suggests_id, suggests_label
from ssfcm.utils.arrays import Indices
from ssfcm.utils.errors import InputError, listing

_LOOKED_AT = 200  # rows


def find_header(
    grid: Grid, kinds: Indices, numeric: NDArray[np.bool_], options: TableSettings
) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row below it. `numeric` marks the columns of numbers."""
    filled = np.flatnonzero((kinds != BLANK).any(axis=1))
    stated = options.header_row
    if stated:
        rows = filled[grid.lines[filled] == stated]
        if not len(rows):
            raise InputError(f"--header-row is {stated}, but that line of {grid.source} is empty or past its end.")
        return int(rows[0]), int(rows[0]) + 1
    if grid.header is not None:
        return grid.header, grid.header + 1
    usual_width = int(np.bincount(grid.widths[filled]).argmax())
    top = np.array([row for row in filled[:_LOOKED_AT] if not _is_preamble(grid, row, usual_width)], dtype=np.intp)
    if not len(top):
        return None, len(kinds)
    cells = kinds[top][:, numeric]
    n_words, n_numbers, half = (cells == TEXT).sum(axis=1), (cells >= WHOLE).sum(axis=1), numeric.sum() / 2
    wordy = (n_words > n_numbers) & (n_words >= half)
    full = ((cells != BLANK).sum(axis=1) > half) & ~wordy & (n_numbers > 0)
    if stated == 0:
        return None, int(top[np.argmax((cells != BLANK).any(axis=1))])
    # Numbers just above a row of words are a title, such as a numbering of the columns.
    settled = full & ~np.append(wordy[1:], False)
    first_data = int(np.argmax(settled)) if settled.any() else len(top)
    above = top[:first_data][wordy[:first_data]]
    first = int(np.argmax(full))
    below = filled[filled > top[first]][:_LOOKED_AT]
    if len(above) and not (full.any() and top[first] < above[0] and _names_itself(grid, top[first], below, options)):
        header = int(max(above, key=lambda row: _likeness_to_header(grid, row, numeric, usual_width)))
        _check_nothing_lost_above(grid, top[:first_data][full[:first_data]], header, kinds)
        return header, header + 1
    if not full.any():
        return int(top[0]), int(top[0]) + 1
    row = int(top[first])
    if len(below) and (
        _names_itself(grid, row, below, options) or _numbers_are_names(grid, kinds, numeric, row, below)
    ):
        return row, row + 1
    # Rows with few values may come first. A title has none in the columns of numbers.
    return None, int(top[np.argmax((n_numbers > 0) | (cells == MISSING).any(axis=1))])


def _likeness_to_header(grid: Grid, row: int, numeric: NDArray[np.bool_], usual_width: int) -> tuple[int, bool, bool]:
    """Other rows of words hold groups, units or labels, which repeat, or a title, which has its own width."""
    n_names = len(set(grid.text(grid.places[row, numeric])) - {""})
    return n_names, bool(grid.widths[row] == usual_width), suggests_id(grid.text(grid.places[row, :1])[0])


def _is_preamble(grid: Grid, row: int, usual_width: int) -> bool:
    """A comment, or a line of details such as `Rows: 150`."""
    first = grid.text(grid.places[row, :1])[0]
    return (
        first.startswith(("!", "##")) or first.endswith(":") or (first[:1] == "#" and grid.widths[row] != usual_width)
    )


def _names_itself(grid: Grid, row: int, below: Indices, options: TableSettings) -> bool:
    """Whether the row has a word such as `gene`, or a column that an option names, which does not recur below it."""
    asked = {folded(name) for name in (options.id_column, options.label_column) if name and not options.transpose}
    cells = grid.text(grid.places[row])
    words = [column for column, cell in enumerate(cells) if cell and np.isnan(rough_value(cell))]
    telling = [column for column in words if folded(cells[column]) in {*asked, "label", "class", "id"}]
    telling += [column for column in words[:1] if suggests_id(cells[column])]
    return any(cells[column] not in grid.text(grid.places[below, column]) for column in telling)


def _check_nothing_lost_above(grid: Grid, numeric_rows: Indices, header: int, kinds: Indices) -> None:
    for row in numeric_rows[numeric_rows < header]:
        if ((kinds[row] != BLANK) >= (kinds[header] != BLANK)).all() and (kinds[row] == NUMBER).any():
            raise InputError(
                f"Line {grid.lines[header]} of {grid.source} looks like column names, but line {grid.lines[row]} "
                "above it looks like data. Give the line of the names with --header-row, or 0 if there is none."
            )


def _numbers_are_names(grid: Grid, kinds: Indices, numeric: NDArray[np.bool_], row: int, below: Indices) -> bool:
    """Whether a first row made mostly of numbers is a header of time points, doses or sample numbers."""
    cells = grid.text(grid.places[row])
    words = [cell for cell, kind in zip(cells, kinds[row], strict=True) if kind == TEXT]
    values = np.array([[rough_value(cell) for cell in grid.text(grid.places[r, numeric][:50])] for r in (row, *below)])
    own, body = values[0][~np.isnan(values[0])], kinds[below][:, numeric]
    rises = len(own) > 1 and (np.diff(own) > 0).all() and (np.diff(values[1:]) > 0).all(axis=1).mean() < 0.5
    distinct = len(set(own)) == len(own)
    is_round = len(own) > 2 and (kinds[row, numeric] != NUMBER).all() and (body == WHOLE).mean() < 0.05
    lead = int(np.argmax((kinds[below] != BLANK).any(axis=0)))
    corner_is_empty = kinds[row, lead] == BLANK and (kinds[below, lead] != BLANK).all()
    is_short = grid.widths[row] == grid.widths[below].min() - 1
    counts = len(own) > 2 and own[0] in (0, 1) and (np.diff(own) == 1).all() and rises
    ids = grid.text(grid.places[below, lead])
    odd_id = not re.search(r"\d", cells[lead]) and len(ids) > 4 and all(re.search(r"\d", name) for name in ids)
    odd_id &= kinds[row, lead] == TEXT
    if ((corner_is_empty or is_short) and not numeric[lead]) or (is_round and distinct) or counts:
        return True
    if (rises and (odd_id or corner_is_empty)) or (suggests_label(words[-1] if words else "") and odd_id):
        return True
    lengths = [np.mean([len(cell) for cell in grid.text(grid.places[r, numeric][:50])]) for r in (row, *below)]
    is_odd = rises and (len(own) > 6 or (len(own) > 2 and lengths[0] < 0.8 * min(lengths[1:])))
    if is_odd or odd_id or (kinds[row, numeric] == TEXT).any():
        raise InputError(
            f"Line {grid.lines[row]} of {grid.source} ({listing(cells, 6)}) could be column names or data"
            + "".join(f", with '{word}' where a number belongs" for word in _misplaced(cells, kinds[row], numeric))
            + f". Give --header-row {grid.lines[row]} if it names the columns, or --header-row 0 if it is data."
        )
    return False


def _misplaced(cells: list[str], kinds: Indices, numeric: NDArray[np.bool_]) -> list[str]:
    return [cells[column] for column in np.flatnonzero(numeric & (kinds == TEXT))[:1]]
