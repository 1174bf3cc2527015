"""The cells of a file, whatever its format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssfcm.io.source import check_cells
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.errors import InputError

ABSENT = 0  # the place in `texts` that stands for every cell beyond the end of a short row
_CELLS_PER_CHUNK = 200_000
_MOST_IN_DOUBLE_PRECISION = 10_000_000  # cells
LARGEST_EXACT = 2**24  # in single precision, a larger whole number, such as an id, loses digits
_SPACES = " \t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff\x1a"


@dataclass
class Grid:
    """Cell (i, j) is `texts[places[i, j]]`. One flat Arrow array keeps long and wide tables equally cheap.

    A negative place is one in `numbers`, for a cell that has never been text.
    """

    source: str
    texts: pa.Array
    places: Indices
    lines: Indices  # where each row is in the file, counted from 1
    widths: Indices
    separator: str | None = None
    header: int | None = None  # the row of names, where the format fixes it
    n_annotation_rows: int = 0  # directly below it
    annotation_positions: Sequence[int] = ()  # columns that the format itself sets apart from the measurements
    id_position: int | None = None  # the column that the format says names the rows
    row_numbers: Sequence[int] = ()  # a DataFrame's own, which name the rows if no column does
    numbers: Vector = field(default_factory=lambda: np.empty(0))
    notes: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)  # for the methods paragraph

    def text(self, places: Indices) -> list[str]:
        cells = self.texts.take(np.maximum(places, ABSENT)).to_pylist()
        typed = np.flatnonzero(places < 0)
        for k, value in zip(typed.tolist(), self.numbers[places[typed]], strict=True):
            cells[k] = number_text(value)
        return cells

    def typed_values(self, places: Indices) -> Matrix:
        """The numbers at a block of places. A cell that is text gets an arbitrary one."""
        values = np.empty(places.shape, self.numbers.dtype)
        step = _CELLS_PER_CHUNK // max(places.shape[1], 1) + 1  # a copy of all the places would double the memory
        for row in range(0, len(places), step) if len(self.numbers) else ():
            values[row : row + step] = self.numbers[np.minimum(places[row : row + step], -1)]
        return values

    def line_of(self, place: int) -> int:
        return int(self.lines[(self.places == place).any(axis=1).argmax()])


def number_text(value: np.floating[Any]) -> str:
    """The shortest spelling at the value's own precision, or a blank for NaN."""
    return "" if np.isnan(value) else f"{value:.0f}" if float(value).is_integer() and abs(value) < 1e15 else str(value)


def block(cells: Indices, rows: Indices, columns: Indices) -> Indices:
    """`cells[np.ix_(rows, columns)]`, without a copy where they are consecutive, as in most large tables."""
    by_row, by_column = (
        slice(k[0], k[-1] + 1) if len(k) and (np.diff(k) == 1).all() else np.asarray(k, dtype=np.intp)
        for k in (rows, columns)
    )
    return cells[by_row][:, by_column]


def float_type(n_cells: int) -> type[np.floating[Any]]:
    """Single precision halves the memory of a large table, and still holds seven digits."""
    return np.float32 if n_cells > _MOST_IN_DOUBLE_PRECISION else np.float64


def with_rows_below(top: Grid, numbers: Matrix, is_number: Mask, texts: pa.Array, first_line: int) -> Grid:
    """Add rows to a grid of text. `numbers` has the columns that `is_number` marks, and `texts` the rest by row."""
    n_top, n_rows = len(top.lines), len(numbers)
    starts = np.where(is_number, np.cumsum(is_number) - numbers.size, np.cumsum(~is_number) + len(top.texts)) - 1
    strides = np.where(is_number, is_number.sum(), (~is_number).sum())
    places = np.empty((n_top + n_rows, len(is_number)), dtype=np.int32)
    places[:n_top] = top.places
    np.multiply(strides.astype(np.int32), np.arange(n_rows, dtype=np.int32)[:, None], out=places[n_top:])
    places[n_top:] += starts.astype(np.int32)
    return replace(
        top,
        texts=pa.concat_arrays([top.texts, pc.utf8_trim(texts, _SPACES)]),
        numbers=numbers.ravel(),
        places=places,
        lines=np.append(top.lines, np.arange(n_rows) + first_line),
        widths=np.append(top.widths, np.full(n_rows, len(is_number))),
    )


def grid_of_cells(source: str, cells: Sequence[pa.Array], lines: Sequence[int], widths: Sequence[int]) -> Grid:
    """A grid from its cells in reading order, with the spaces around each removed."""
    if not lines:
        raise InputError(f"{source} is empty. Check that it was saved or exported whole.")
    check_cells(source, len(widths), max(widths))
    texts = pa.concat_arrays([pa.array([""], pa.large_string()), *(pc.utf8_trim(part, _SPACES) for part in cells)])
    present = np.arange(max(widths)) < np.array(widths)[:, None]
    places = np.full(present.shape, ABSENT, dtype=np.int32)
    places[present] = np.arange(1, len(texts), dtype=np.int32)
    return Grid(source, texts, places, np.array(lines), np.array(widths))


def grid_of_rows(source: str, rows: Iterable[tuple[int, list[str]]]) -> Grid:
    """A grid from the line number and cells of each row."""
    chunks, lines, widths, widest = [], [], [], 0
    pending: list[str] = []
    for line, cells in rows:
        lines.append(line)
        widths.append(len(cells))
        widest = max(widest, len(cells))
        check_cells(source, len(lines), widest)
        pending += cells
        if len(pending) > _CELLS_PER_CHUNK:
            chunks.append(pa.array(pending, pa.large_string()))
            pending = []
    return grid_of_cells(source, [*chunks, pa.array(pending, pa.large_string())], lines, widths)
