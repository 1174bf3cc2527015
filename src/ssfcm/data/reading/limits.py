"""How large a file may be."""

from scipy import sparse

from ssfcm.arrays import Matrix
from ssfcm.errors import InputError
from ssfcm.moments import Table, dense

MAX_BYTES = 2**30
MAX_CELLS = 100_000_000
MAX_ENTRIES = 500_000_000  # that a sparse matrix stores


def check_entries(source: str, n_entries: int) -> None:
    if n_entries > MAX_ENTRIES:
        raise InputError(
            f"{source} holds {n_entries:,} values other than 0, over the limit of {MAX_ENTRIES:,}. "
            "Save only the cells and genes that you need."
        )


def as_dense(X: Table, needed_by: str, fix: str = "Leave that out, or choose fewer genes with --columns") -> Matrix:
    if sparse.issparse(X) and X.shape[0] * X.shape[1] > MAX_CELLS:
        raise InputError(
            f"{needed_by} needs a dense table, and {X.shape[0]:,} rows by {X.shape[1]:,} features are over the limit "
            f"of {MAX_CELLS:,} cells. {fix}."
        )
    return dense(X)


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
