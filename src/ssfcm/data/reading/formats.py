"""Open a file of any supported format. Its first bytes tell which, because extensions often lie."""

from pathlib import Path

from ssfcm.config.table import FileSettings
from ssfcm.data.reading.bulk import read_in_bulk
from ssfcm.data.reading.columnar import read_parquet
from ssfcm.data.reading.delimited import read_delimited
from ssfcm.data.reading.gct import apply_gct_counts
from ssfcm.data.reading.grid import Grid
from ssfcm.data.reading.preambles import ARFF, apply_preamble, read_arff
from ssfcm.data.reading.source import format_suffix, read_bytes, text_lines
from ssfcm.data.reading.workbook import read_workbook
from ssfcm.errors import InputError


def holds_matrix(path: str) -> bool:
    """Whether this is a single-cell file or folder, which is read as a matrix and not as a grid."""
    if Path(path).is_dir() or format_suffix(path) in (".mtx", ".h5ad"):
        return Path(path).exists()
    if not Path(path).is_file():  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x89HDF"


def read_grid(path: str, options: FileSettings) -> Grid:
    data = read_bytes(path)
    decimal = options.decimal or "."  # typed numbers are spelt with the user's mark, like the cells of text
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, data, options.sheet, decimal)
    if options.sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    if data.startswith(b"PAR1\x15"):
        return read_parquet(path, data)
    notes: list[str] = []
    if ARFF.match(data[:100_000]):
        return read_arff(path, text_lines(path, data, options.encoding, notes))
    grid = read_in_bulk(path, data, options)
    grid = grid or read_delimited(path, text_lines(path, data, options.encoding, notes), options.separator)
    grid.notes += notes
    apply_gct_counts(grid)
    apply_preamble(grid)
    return grid
