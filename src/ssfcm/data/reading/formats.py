"""Open a file of any supported format. Its first bytes tell which, because extensions often lie."""

from ssfcm.config.table import FileSettings
from ssfcm.data.reading.columnar import read_h5ad, read_parquet
from ssfcm.data.reading.delimited import read_delimited
from ssfcm.data.reading.gct import apply_gct_counts
from ssfcm.data.reading.grid import Grid
from ssfcm.data.reading.source import read_bytes, text_lines
from ssfcm.data.reading.workbook import read_workbook
from ssfcm.errors import InputError


def read_grid(path: str, options: FileSettings) -> Grid:
    data = read_bytes(path)
    decimal = options.decimal or "."  # typed numbers are spelt with the user's mark, like the cells of text
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, data, options.sheet, decimal)
    if options.sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    if data.startswith(b"PAR1\x15"):
        return read_parquet(path, data, decimal)
    if data.startswith(b"\x89HDF"):
        return read_h5ad(path, data, decimal)
    notes: list[str] = []
    grid = read_delimited(path, text_lines(path, data, options.encoding, notes), options.separator)
    grid.notes += notes
    apply_gct_counts(grid)
    return grid
