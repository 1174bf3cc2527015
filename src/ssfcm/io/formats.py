"""Which format a file has, and the readers of those that are neither plain tables of text nor workbooks."""

import io
import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from ssfcm.config.table import FileSettings
from ssfcm.io.bulk import read_in_bulk
from ssfcm.io.delimited import read_delimited
from ssfcm.io.grid import ABSENT, Grid, grid_of_rows
from ssfcm.io.memory import InMemory, grid_of_frame
from ssfcm.io.source import check_bytes, check_cells, format_suffix, read_bytes, text_lines
from ssfcm.io.workbook import read_workbook
from ssfcm.utils.errors import InputError

_ARFF = re.compile(rb"(\xef\xbb\xbf)?(\s*+%[^\n]*+\n)*+\s*@relation\s", re.IGNORECASE)
_R_DATA = re.compile(rb"RD[XAB][23]\n|X\n\0\0\0[\2\3]")
_QUOTED = r"""('(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")"""


def holds_matrix(path: str) -> bool:
    """Whether this is a single-cell file or folder, which is read as a matrix and not as a grid."""
    if isinstance(path, InMemory):
        return path.is_anndata
    if Path(path).is_dir() or format_suffix(path) in (".mtx", ".h5ad", ".fcs"):
        return Path(path).exists()
    if not Path(path).is_file():  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        return file.read(5) in (b"\x89HDF\r", b"FCS2.", b"FCS3.")


def read_grid(path: str, options: FileSettings) -> Grid:
    if isinstance(path, InMemory):
        return grid_of_frame(path, path.data)
    data = read_bytes(path)
    decimal = options.decimal or "."  # typed numbers are spelt with the user's mark, like the cells of text
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, data, options.sheet, decimal)
    if options.sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    if data.startswith(b"PAR1\x15"):
        return _read_parquet(path, data)
    if _R_DATA.match(data):
        raise InputError(
            f"{path} holds objects saved by R, and not a table. In R, save the table with write.csv(), or single "
            "cells as an h5ad file."
        )
    notes: list[str] = []
    if _ARFF.match(data[:100_000]):
        return _read_arff(path, text_lines(path, data, options.encoding, notes))
    grid = read_in_bulk(path, data, options)
    grid = grid or read_delimited(path, text_lines(path, data, options.encoding, notes), options.separator)
    grid.notes += notes
    _apply_gct_counts(grid)
    _apply_preamble(grid)
    return grid


def _apply_gct_counts(grid: Grid) -> None:
    """If the grid is a GCT file, mark its header and its annotations, and check that it is whole."""
    if len(grid.lines) < 3 or grid.text(grid.places[0, :1])[0] not in ("#1.2", "#1.3"):
        return
    counts = " ".join(grid.text(grid.places[1])).split()
    if len(counts) not in (2, 4) or not all(count.isdecimal() for count in counts):
        raise InputError(f"Line 2 of the GCT file {grid.source} must give its numbers of rows and columns.")
    # Version 1.2 has one column of descriptions; 1.3 counts its annotation columns and rows.
    n_rows, n_samples, n_annotation_columns, n_annotation_rows = (*map(int, counts), 1, 0)[:4]
    found_samples = sum(map(bool, grid.text(grid.places[2, 1 + n_annotation_columns :])))
    found_rows = int(np.count_nonzero(grid.places[3:, 0] != ABSENT)) - n_annotation_rows
    if found_rows < n_rows or found_samples != n_samples:
        raise InputError(
            f"The GCT file {grid.source} announces {n_rows} rows and {n_samples} samples, but has {found_rows} and "
            f"{found_samples}. Copy it again if it is cut short, or else correct its second line."
        )
    for metadata in (grid.places[3 : 3 + n_annotation_rows], grid.places[3:, 1 : 1 + n_annotation_columns]):
        cells = np.array(grid.text(metadata.ravel()), dtype=object).reshape(metadata.shape)
        metadata[(cells == "-666") | (cells == "-666.0")] = ABSENT  # the format's word for missing
    grid.header, grid.n_annotation_rows = 2, n_annotation_rows
    grid.annotation_positions = range(1, 1 + n_annotation_columns)


def _read_parquet(path: str, data: bytes) -> Grid:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        check_cells(path, file.metadata.num_rows, file.metadata.num_columns)
        check_bytes(path, sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups)))
        frame = file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError, KeyError) as error:  # the last from metadata that lacks a column
        raise InputError(f"{path} is a damaged Parquet file ({error}). Copy or save it again.") from error
    return grid_of_frame(path, frame)


def _read_arff(path: str, text: io.TextIOWrapper) -> Grid:
    """liac-arff reads it, once rid of what Weka allows and it does not: remarks after values, tabs, and dates."""
    import arff

    content = re.sub(rf"^\s*?%.*|{_QUOTED}|[ \t]*%.*", r"\1", text.read(), flags=re.MULTILINE)
    header, *data = re.split(r"(?im)^(\s*@data\b)", content, maxsplit=1)
    header = re.sub(rf"(?im)^(@attribute\s+(?:{_QUOTED}|\S+)\s+)date\b.*", r"\1string", header)
    rows = re.sub(rf"{_QUOTED}|(?<=[^\s,]) *\t[ \t]*(?=[^\s,])", lambda match: match[1] or ",", "".join(data))
    try:
        table = arff.loads(header + rows)
    except arff.ArffException as error:
        raise InputError(f"{path} is not valid ARFF. {error} Correct it, or save it as CSV.") from error
    names, kinds = zip(*table["attributes"], strict=True)
    cells = (["" if value is None else _as_text(value) for value in row] for row in table["data"])
    grid = grid_of_rows(path, enumerate([list(names), *cells], header.count("\n") + 1))
    grid.header = 0
    grid.annotation_positions = [k for k, kind in enumerate(kinds) if isinstance(kind, list)]
    return grid


def _as_text(value: str | float) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def _apply_preamble(grid: Grid) -> None:
    """Mark the header of a cBioPortal file, and refuse a GEO series without values."""
    firsts = grid.text(grid.places[:6, 0])
    n_comments = next((row for row, cell in enumerate(firsts) if not cell.startswith("#")), 0)
    if {"#STRING", "#NUMBER"} & set(firsts[:n_comments]):
        grid.header = n_comments
        headings = grid.text(grid.places[n_comments])
        grid.id_position = headings.index("SAMPLE_ID") if "SAMPLE_ID" in headings else None
        grid.notes.append(
            f"Recognised a clinical table from cBioPortal, with its header in line {grid.lines[n_comments]}."
        )
    if grid.text(grid.places[-2:, 0]) == ["ID_REF", "!series_matrix_table_end"]:
        raise InputError(
            f"The GEO series in {grid.source} holds no values, as is usual for sequencing. Download the counts from "
            "the series' supplementary files."
        )
