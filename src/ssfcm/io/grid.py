"""The cells of a file, whatever its format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssfcm.io.source import check_cells
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import InputError

ABSENT = 0  # the place in `texts` that stands for every cell beyond the end of a short row
_CELLS_PER_CHUNK = 200_000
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
        for k, value in zip(typed.tolist(), self.numbers[places[typed]].tolist(), strict=True):
            cells[k] = repr(value).removesuffix(".0") if value == value else ""
        return cells

    def typed_values(self, places: Indices) -> Matrix:
        """The numbers at a block of places. A cell that is text gets an arbitrary one."""
        if not len(self.numbers):
            return np.empty(places.shape)
        values = np.empty_like(places, dtype=np.float64)
        for column in range(places.shape[1]):  # a copy of all the places would cost as much as the rest
            values[:, column] = self.numbers[np.minimum(places[:, column], -1)]
        return values

    def line_of(self, place: int) -> int:
        return int(self.lines[(self.places == place).any(axis=1).argmax()])


def block(cells: Indices, rows: Indices, columns: Indices) -> Indices:
    """`cells[np.ix_(rows, columns)]`, without a copy where they are consecutive, as in most large tables."""
    by_row, by_column = (
        slice(k[0], k[-1] + 1) if len(k) and (np.diff(k) == 1).all() else np.asarray(k, dtype=np.intp)
        for k in (rows, columns)
    )
    return cells[by_row][:, by_column]


def grid_of_columns(source: str, columns: Sequence[tuple[str, pa.Array]]) -> Grid:
    """A grid from named, typed columns."""
    names = pa.array([name for name, _ in columns], pa.large_string())
    top = grid_of_cells(source, [names], [1] if columns else [], [len(columns)])
    top.header = 0
    return with_columns_below(top, [values for _, values in columns], np.arange(len(columns[0][1])) + 2)


def with_columns_below(top: Grid, columns: Sequence[pa.Array], lines: Indices) -> Grid:
    """Add rows to a grid of text. Columns of numbers stay numbers."""
    n_top, n_rows = len(top.lines), len(lines)
    typed = np.array([_holds_numbers(values) for values in columns])
    numbers = np.empty((typed.sum(), n_rows))
    for target, column in zip(numbers, np.flatnonzero(typed).tolist(), strict=True):
        target[:] = columns[column].to_numpy(zero_copy_only=False)
    texts = [pc.utf8_trim(_as_text(columns[column]), _SPACES) for column in np.flatnonzero(~typed).tolist()]
    starts = np.empty(len(columns), dtype=np.int32)
    starts[typed] = np.arange(-len(numbers), 0) * n_rows
    starts[~typed] = len(top.texts) + np.arange(len(texts)) * n_rows
    places = np.empty((n_top + n_rows, len(columns)), dtype=np.int32, order="F")  # as the numbers lie
    places[:n_top] = top.places
    np.add(starts, np.arange(n_rows, dtype=np.int32)[:, None], out=places[n_top:])
    return replace(
        top,
        texts=pa.concat_arrays([top.texts, *texts]),
        numbers=numbers.ravel(),
        places=places,
        lines=np.append(top.lines, lines),
        widths=np.append(top.widths, np.full(n_rows, len(columns))),
    )


def _holds_numbers(values: pa.Array) -> bool:
    if pa.types.is_integer(values.type):  # a long id would lose digits
        return all(abs(end or 0) < 10**15 for end in pc.min_max(values).as_py().values())
    return pa.types.is_floating(values.type)


def _as_text(values: pa.Array) -> pa.Array:
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    try:
        text = values.cast(pa.large_string())
    except pa.ArrowException:
        text = pa.array([None if item is None else str(item) for item in values.to_pylist()], pa.large_string())
    return text.fill_null("")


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
