"""How large a file may be."""

from ssfcm.errors import InputError
from ssfcm.moments import MAX_CELLS

MAX_BYTES = 2**30
MAX_ENTRIES = 500_000_000  # that a sparse matrix stores


def check_entries(source: str, n_entries: int) -> None:
    if n_entries > MAX_ENTRIES:
        raise InputError(
            f"{source} holds {n_entries:,} values other than 0, over the limit of {MAX_ENTRIES:,}. "
            "Save only the cells and genes that you need."
        )


def check_bytes(source: str, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"{source} is larger than the limit of {MAX_BYTES / 2**30:g} GiB, counted after decompression. "
            "Save only the rows and columns that you need."
        )


def check_cells(source: str, n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"{source} spans at least {n_rows:,} rows and {n_columns:,} columns, over the limit of "
            f"{MAX_CELLS:,} cells. Save only the rows and columns that you need."
        )
