"""Large, regular text tables, whose numbers Arrow parses in bulk. Any other goes through `delimited` cell by cell."""

import io
import re

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ssfcm.config.table import FileSettings
from ssfcm.io.delimited import read_delimited
from ssfcm.io.grid import Grid, with_columns_below
from ssfcm.io.names import suggests_id, suggests_label
from ssfcm.io.source import check_cells
from ssfcm.utils.errors import InputError

FEWEST_BYTES = 2**21
_TOP_LINES, _TOP_BYTES = 200, 2**20  # that stay text, since titles and the header are among them
_EDGE = 2  # so many columns on each side stay text, since ids and labels stand there
_GAPS = ["", "NA", "NaN", "nan"]
_PLAIN = re.compile(r"(-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?|NA|NaN|nan|)")


def read_in_bulk(path: str, data: bytes, options: FileSettings) -> Grid | None:
    """The grid, if the lines below the first few are all of one width and their columns of numbers hold only those."""
    if len(data) < FEWEST_BYTES or options.encoding or options.decimal == "," or b"\0" in data:
        return None
    lines = io.BytesIO(data)
    start = [lines.readline() for n in range(_TOP_LINES) if n < 20 or lines.tell() < _TOP_BYTES]
    end = len(data) - 100 + len(data[-100:].rstrip(b"\r\n"))
    if lines.tell() >= end:
        return None
    try:
        top = read_delimited(path, io.TextIOWrapper(io.BytesIO(b"".join(start)), "utf_8_sig"), options.separator)
    except (InputError, UnicodeError):
        return None
    if top.separator not in (",", "\t") or top.widths[-1] != top.widths.max():
        return None
    n_rows = data.count(b"\n", lines.tell(), end) + 1
    check_cells(path, n_rows + len(start), top.widths[-1])
    try:
        types = {f"f{k}": pa.float64() if _is_plain(top, k) else pa.large_string() for k in range(top.widths[-1])}
        rest = csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[lines.tell() : end]),
            csv.ReadOptions(autogenerate_column_names=True, block_size=2**22),
            csv.ParseOptions(delimiter=top.separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, null_values=_GAPS),
        )
    except pa.ArrowInvalid:
        return None
    if rest.shape != (n_rows, len(types)):
        return None
    return with_columns_below(top, rest.columns, np.arange(n_rows) + len(start) + 1)


def _is_plain(top: Grid, column: int) -> bool:
    """Whether a column holds measurements, whose spelling does not matter."""
    if not _EDGE <= column < top.places.shape[1] - _EDGE:
        return False
    cells = top.text(top.places[:, column])
    names = [cell for cell in cells[:10] if not _PLAIN.fullmatch(cell)]
    return all(map(_PLAIN.fullmatch, cells[10:])) and not any(suggests_id(n) or suggests_label(n) for n in names)
