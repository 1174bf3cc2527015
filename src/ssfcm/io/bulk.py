"""Large, regular text tables, whose numbers Arrow parses in bulk. Any other goes through `delimited` cell by cell.

Readers that work column by column cost too much here: Arrow's own took 7 GB for 200 rows by 200,000 columns.
"""

import csv
import io
from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssfcm.config.table import FileSettings
from ssfcm.io.cells import matches
from ssfcm.io.delimited import read_delimited
from ssfcm.io.grid import LARGEST_EXACT, Grid, float_type, with_rows_below
from ssfcm.io.names import suggests_id, suggests_label
from ssfcm.io.source import check_cells
from ssfcm.utils.arrays import Mask, Vector
from ssfcm.utils.errors import InputError
from ssfcm.utils.progress import progress_bar

FEWEST_BYTES = 2**21
_TOP_LINES, _TOP_BYTES = 200, 2**20  # that stay text, since titles and the header are among them
_HEADER_LINES = 10
_BLOCK_BYTES = 2**21
# So many columns on each side stay text, since ids and labels stand there. On the right, fractions are neither.
_EDGE = 2
_GAPS = pa.array(["", "NA"], pa.large_string())
_PLAIN = r"^(-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?|NA|NaN|nan|)$"


def read_in_bulk(path: str, data: bytes, options: FileSettings) -> Grid | None:
    """The grid, if the lines below the first few are all of one width and their columns of numbers hold only those."""
    if len(data) < FEWEST_BYTES or options.encoding or options.decimal == "," or b"\0" in data:
        return None
    lines = io.BytesIO(data)
    start = [lines.readline() for n in range(_TOP_LINES) if n < 4 or lines.tell() < _TOP_BYTES]
    end = len(data) - 100 + len(data[-100:].rstrip(b"\r\n"))
    if lines.tell() >= end:
        return None
    try:
        top = read_delimited(path, io.TextIOWrapper(io.BytesIO(b"".join(start)), "utf_8_sig"), options.separator)
    except (InputError, UnicodeError):
        return None
    if top.separator not in (",", "\t") or top.widths[-1] != top.widths.max():
        return None
    n_rows, is_number = data.count(b"\n", lines.tell(), end) + 1, _plain_columns(top)
    check_cells(path, n_rows + len(start), len(is_number))
    numbers = np.empty((n_rows, is_number.sum()), float_type(n_rows * len(is_number)))
    texts, row = [], 0
    with progress_bar(n_rows, "row") as bar, suppress(ValueError, csv.Error):
        while row < n_rows:
            block = [line.rstrip(b"\r\n") for line in lines.readlines(_BLOCK_BYTES)[: n_rows - row]]
            cells, typed = _cells(block, top.separator, len(is_number)), np.tile(is_number, len(block))
            parsed = _numbers(cells.filter(typed))
            if (np.abs(parsed) > LARGEST_EXACT).any():
                numbers = numbers.astype(np.float64, copy=False)
            numbers[row : row + len(block)] = parsed.reshape(len(block), -1)
            texts.append(cells.filter(~typed))
            row += len(block)
            bar.update(len(block))
    if row < n_rows:
        return None
    return with_rows_below(top, numbers, is_number, pa.concat_arrays(texts), len(start) + 1)


def _numbers(cells: pa.Array) -> Vector:
    """It raises a ValueError unless each cell is a number or a gap."""
    if pc.min(pc.binary_length(cells)).as_py():  # without blanks, most tables need no tidying
        with suppress(pa.ArrowInvalid):
            return pc.cast(cells, pa.float64()).to_numpy()
    cells = pc.ascii_trim_whitespace(cells)
    return pc.cast(pc.if_else(pc.is_in(cells, _GAPS), pa.scalar("nan", cells.type), cells), pa.float64()).to_numpy()


def _cells(lines: list[bytes], separator: str, width: int) -> pa.Array:
    """The cells in reading order. It raises a ValueError unless every line has `width` of them."""
    rows = pc.split_pattern(pa.array(lines, pa.large_string()), separator)
    cells = rows.flatten()
    quoted = cells.filter(pc.match_substring(cells, '"')) if b'"' in b"".join(lines) else cells[:0]
    if (pc.list_value_length(rows).to_numpy() == width).all() and matches(quoted, '^"[^"]*"$').all():
        return pc.utf8_trim(cells, '"') if len(quoted) else cells
    records = list(csv.reader(map(bytes.decode, lines), delimiter=separator, skipinitialspace=True))
    if [len(record) for record in records] != [width] * len(lines):
        raise ValueError
    return pa.array(list(chain(*records)), pa.large_string())


def _plain_columns(top: Grid) -> Mask:
    """The columns of measurements, whose spelling does not matter."""
    is_plain = matches(top.texts, _PLAIN)[top.places]
    n_headers = min(_HEADER_LINES, len(is_plain) - 1)
    columns = np.asarray(is_plain[n_headers:].all(axis=0))
    has_fractions = matches(top.texts, r"\.\d*[1-9]")[top.places[n_headers:, -_EDGE:]].mean(axis=0) > 0.5
    columns[-_EDGE:] &= has_fractions
    columns[:_EDGE] = False
    rows, worded = np.nonzero(~is_plain[:n_headers] & columns)
    for column, name in zip(worded.tolist(), top.text(top.places[rows, worded]), strict=True):
        columns[column] &= not (suggests_id(name) or suggests_label(name))
    return columns
