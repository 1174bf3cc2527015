"""The cells of a file as text, whatever its format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssfcm.arrays import Indices
from ssfcm.data.reading.limits import check_cells
from ssfcm.errors import InputError

ABSENT = 0  # the place in `texts` that stands for every cell beyond the end of a short row
_CELLS_PER_CHUNK = 200_000
_SPACES = " \t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff\x1a"


@dataclass
class Grid:
    """Cell (i, j) is `texts[places[i, j]]`. One flat Arrow array keeps long and wide tables equally cheap."""

    source: str
    texts: pa.Array
    places: Indices
    lines: Indices  # where each row is in the file, counted from 1
    widths: Indices
    separator: str | None = None
    header: int | None = None  # the row of names, where the format fixes it
    n_annotation_rows: int = 0  # directly below it
    annotation_positions: Sequence[int] = ()  # columns that the format itself sets apart from the measurements
    notes: list[str] = field(default_factory=list)

    def text(self, places: Indices) -> list[str]:
        return self.texts.take(places).to_pylist()

    def line_of(self, place: int) -> int:
        return int(self.lines[np.searchsorted(np.cumsum(self.widths), place)])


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
