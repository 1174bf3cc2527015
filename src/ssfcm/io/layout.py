"""Find the table within a grid: below its titles, above its totals, and with each name over its own column."""

import re

import numpy as np
from numpy.typing import NDArray

from ssfcm.config.table import TableSettings
from ssfcm.io.cells import BLANK, NUMBER, TEXT, WHOLE, grid_kinds, rough_value
from ssfcm.io.delimited import SEPARATOR_NAMES
from ssfcm.io.frame import Frame
from ssfcm.io.grid import Grid, block
from ssfcm.io.header import find_header
from ssfcm.io.names import folded, repeated, suggests_id
from ssfcm.utils.arrays import Indices
from ssfcm.utils.errors import InputError, listing

_SUMMARY = re.compile(r"((grand|column) )?(totals?|sum|summe|gesamt|mean|average|median|sd|st\.? ?dev)\b\W*")
_UNITS = re.compile(r"|units?:?|\W+|[(\[].*[)\]]")


def find_table(grid: Grid, options: TableSettings) -> Frame:
    """The table's body under its column names. What is left out is noted in `grid.notes`."""
    kinds = np.ascontiguousarray(grid_kinds(grid, options.missing_words))  # by row, as they are picked below
    filled = np.flatnonzero((kinds != BLANK).any(axis=1))
    if not len(filled):
        raise InputError(f"{grid.source} is empty. Check that it was saved or exported whole.")
    later = kinds[filled[min(len(filled) // 4, 50) :]]  # titles would outvote the body of a small table
    n_numbers = (later >= WHOLE).sum(axis=0)
    share = n_numbers / np.maximum((later >= TEXT).sum(axis=0), 1)
    numeric = (share >= 1 / 3) & (share >= 0.6 * share.max())  # rows of labels lower every column's share alike
    if not numeric.any():
        separator = f", split at each {SEPARATOR_NAMES.get(grid.separator, grid.separator)}," if grid.separator else ""
        raise InputError(
            f"{grid.source}{separator} has no rows of numbers to cluster. It begins: "
            f"{_preview(grid, filled[0])}. Check the file, or give --separator."
        )
    header, start = find_header(grid, kinds, numeric, options)
    if grid.header is None:
        _note_skipped(grid, filled[filled < (start if header is None else header)], "above the table")
    if grid.n_annotation_rows and not options.transpose:
        _note_skipped(grid, np.arange(start, start + grid.n_annotation_rows), "as annotations of the columns")
        start += grid.n_annotation_rows
    body = _without_footer(grid, kinds, numeric, filled[filled >= start], options.transpose)
    if header is not None:
        body = _without_further_headers(grid, kinds, numeric, body, header, options.transpose)
    if not len(body):
        raise InputError(f"{grid.source} has column names but no rows of data below them.")
    used = (kinds[body] != BLANK).any(axis=0)
    if header is None:
        _check_even(grid, kinds, body)
        grid.notes.append("No line holds column names, so columns are named by position; --header-row overrides this.")
        headings = [""] * len(used)
    else:
        headings = _aligned_headings(grid, kinds, header, body, options.header_shift)
    columns = np.flatnonzero(used | np.array([bool(heading) for heading in headings]))
    headings = [headings[column] for column in columns]
    if twice := [name for name in repeated(headings) if name]:
        grid.notes.append(f"Several columns share a name, and are told apart as '{twice[0]} (1)': {listing(twice)}.")
    return Frame(grid, block(grid.places, body, columns), block(kinds, body, columns), headings, columns + 1, body)


def _preview(grid: Grid, row: int) -> str:
    text = " ".join(cell for cell in grid.text(grid.places[row]) if cell)
    return f"'{text[:40]}...'" if len(text) > 40 else f"'{text}'"


def _note_skipped(grid: Grid, rows: Indices, where: str) -> None:
    if len(rows):
        shown = listing((f"line {grid.lines[row]} {_preview(grid, row)}" for row in rows), 5)
        grid.notes.append(f"Skipped {where}: {shown}.")


def _without_footer(grid: Grid, kinds: Indices, numeric: NDArray[np.bool_], body: Indices, transposed: bool) -> Indices:
    if len(body) < 2:
        return body
    fill = np.count_nonzero((kinds[body] >= WHOLE) & numeric, axis=1)
    gaps = np.flatnonzero(np.diff(grid.lines[body]) > 1) + 1
    lead = int(np.argmax((kinds[body] != BLANK).any(axis=0)))
    end = len(body)
    for gap in gaps[::-1]:  # a few sparse rows, set off by an empty one
        is_sparse = (fill[gap:end] < np.median(fill[:gap]) / 2).all()
        is_unnamed = (kinds[body[gap:end], lead] == BLANK) | (fill[gap:end] == 0)
        if len(body) - gap > min(20, gap) or not (is_sparse and is_unnamed.all()) or transposed:
            break
        end = gap
    while end > 1 and _is_footer(grid, kinds, numeric, body[:end], lead, transposed):
        end -= 1
    _note_skipped(grid, body[end:], "below the table")
    return body[:end]


def _is_footer(
    grid: Grid, kinds: Indices, numeric: NDArray[np.bool_], rows: Indices, lead: int, transposed: bool
) -> bool:
    cells = grid.text(grid.places[rows[-1]])
    words = [cell for cell, kind in zip(cells, kinds[rows[-1]], strict=True) if kind == TEXT]
    if sum(map(bool, cells)) == 1 and words and re.match(r"[#!`*]|.*[ :]", words[0]) and not transposed:
        return True
    if words and re.match("#|!|```", words[0]) and (kinds[rows[-1]] < WHOLE).all():
        return True
    named = bool(words) and _SUMMARY.fullmatch(words[0].casefold()) is not None
    joined = re.fullmatch(r"(.+?)\s+[-+]?[\d.,]+", words[0]) if words else None  # as in `Mean 5.2`, a cell short
    if joined and _SUMMARY.fullmatch(joined[1].casefold()) and grid.widths[rows[-1]] < grid.widths[rows[0]]:
        return True
    if named and not transposed:
        # Unless it is a label or another value that other rows have too.
        return words[0] not in grid.text(grid.places[rows[:-1], cells.index(words[0])])
    if len(rows) < 4 or not (named or kinds[rows[-1], lead] == BLANK):
        return False
    columns = np.flatnonzero(numeric & (kinds[rows[-1]] >= WHOLE))[:20]
    values = np.array([[rough_value(cell) for cell in grid.text(grid.places[rows, column])] for column in columns])
    return bool(len(columns) and values[:, -1].any() and np.allclose(np.nansum(values[:, :-1], 1), values[:, -1], 1e-3))


def _without_further_headers(
    grid: Grid, kinds: Indices, numeric: NDArray[np.bool_], body: Indices, header: int, transposed: bool
) -> Indices:
    """Leave out a row of units, and the header where it recurs in files that were joined."""
    names = grid.text(grid.places[header])
    alike = body[(kinds[body] == kinds[header]).all(axis=1)]
    extra = [row for row in alike if grid.text(grid.places[row]) == names]
    if len(body) and not transposed:
        cells, below = grid.text(grid.places[body[0]]), kinds[body[0], numeric]
        lead = int(np.argmax((kinds[body] != BLANK).any(axis=0)))
        if (below == TEXT).any() and (below < WHOLE).all() and (numeric[lead] or _UNITS.fullmatch(folded(cells[lead]))):
            extra.insert(0, body[0])
    _note_skipped(grid, np.array(extra), "as units or repeated names")
    return body[~np.isin(body, extra)]


def _check_even(grid: Grid, kinds: Indices, body: Indices) -> None:
    usual = int(np.bincount(grid.widths[body]).argmax())
    longer = body[(kinds[body, usual:] >= WHOLE).any(axis=1)]
    if len(longer):
        raise _too_many_cells(grid, longer, f"most lines have {usual}")


def _too_many_cells(grid: Grid, rows: Indices, expected: str) -> InputError:
    return InputError(
        f"Line {grid.lines[rows[0]]} of {grid.source} has {grid.widths[rows[0]]} cells, but {expected} "
        f"(too long: line {listing(grid.lines[rows], 5)}). Put quotation marks around cells that hold the separator, "
        "decimal commas included, or give --separator or --header-row."
    )


def _aligned_headings(grid: Grid, kinds: Indices, header: int, body: Indices, shift: int | None) -> list[str]:
    headings = grid.text(grid.places[header])
    if shift is None:
        shift = 0 if grid.header is not None else _likely_shift(grid, kinds, headings, header, body)
    if shift == -1:
        headings = [*headings[1:], ""]
    elif shift == 1:
        headings = ["", *headings[:-1]]
    if shift:
        grid.notes.append(f"The column names were shifted one place to the {'left' if shift < 0 else 'right'}.")
    width = grid.widths[header] + max(shift, 0)
    # A stray separator pushes cells past the last name, or only into its column if that was blank.
    named = 1 + max((column for column, heading in enumerate(headings) if heading), default=0)
    spills = (kinds[body, named:] != BLANK).any(axis=1) & (grid.widths[body] > width)
    spills |= (grid.widths[body] > max(width, np.median(grid.widths[body]))) & (kinds[body, named - 1] != BLANK)
    if grid.separator == " " and grid.widths[body].max() < named and not shift:
        raise InputError(
            f"Line {grid.lines[header]} of {grid.source} has {named} names for {grid.widths[body].max()} columns. "
            "Spaces separate its cells, so put quotation marks around each name that holds a space."
        )
    if spills.any():
        raise _too_many_cells(grid, body[spills], f"the column names in line {grid.lines[header]} are only {named}")
    return headings


def _likely_shift(grid: Grid, kinds: Indices, headings: list[str], header: int, body: Indices) -> int:
    named = np.flatnonzero(kinds[header] != BLANK)
    share = (kinds[body] != BLANK).mean(axis=0)
    used = np.flatnonzero(share > 0)
    first, last = used[0], used[-1]
    line = f"The column names in line {grid.lines[header]} of {grid.source}"
    if named[0] == first + 1 and named[-1] == last + 1 and (kinds[body, last] >= WHOLE).any():
        raise InputError(
            f"{line} seem shifted by one: the first column has no name, and the last name, '{headings[named[-1]]}', "
            f"has no values. Give --header-shift -1 to move the names left, so that '{headings[named[0]]}' names the "
            "first column, or --header-shift 0 to read them as they stand."
        )
    is_short = (grid.widths[body] > grid.widths[header]).mean() > 0.5
    if named[0] != first or named[-1] != last - 1 or not (is_short or share[last] > 0.5):
        return 0
    # R leaves out the name of its column of row names, which are all different.
    leading = grid.text(grid.places[body, first])
    has_row_names = not repeated(leading) and not any(re.fullmatch(r"-?\d*[.,]\d+|-\d+", cell) for cell in leading)
    names_ids = suggests_id(headings[first])
    if is_short and has_row_names and not (names_ids and (kinds[body, first + 1] == NUMBER).any()):
        return 1
    if is_short or (has_row_names and not names_ids and (kinds[body, first] == TEXT).all()):
        raise InputError(
            f"{line} are one fewer than the columns, so they may be shifted. Give --header-shift 1 if the first "
            "column is the one without a name, or else add the missing name."
        )
    return 0
