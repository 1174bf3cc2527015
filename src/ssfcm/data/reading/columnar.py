"""Formats that store named, typed columns: Parquet and AnnData."""

import io
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssfcm.data.reading.grid import Grid, grid_of_cells
from ssfcm.data.reading.limits import check_bytes, check_cells
from ssfcm.errors import InputError


def read_parquet(path: str, data: bytes, decimal: str) -> Grid:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        check_cells(path, file.metadata.num_rows, file.metadata.num_columns)
        check_bytes(path, sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups)))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Copy or save it again.") from error
    # pandas stores its index last, and under a made-up name if it had none.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    named = sorted(zip(table.column_names, table.columns, strict=True), key=lambda column: column[0] not in index)
    columns = [("" if name.startswith("__index_level_") else name, values.combine_chunks()) for name, values in named]
    return _grid_of_columns(path, columns, decimal)


def read_h5ad(path: str, data: bytes, decimal: str) -> Grid:
    """The observations' names, X, and the columns of `obs` as annotations."""
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError as error:
        raise InputError(f"Reading {path} needs anndata. Install it with: pip install 'ssfcm[h5ad]'") from error
    try:
        with h5py.File(io.BytesIO(data)) as file:
            stored = file["X"]
            n_rows, n_columns = stored.shape if isinstance(stored, h5py.Dataset) else stored.attrs["shape"]
            check_cells(path, int(n_rows), int(n_columns))
            X, obs, var = (read_elem(file[key]) for key in ("X", "obs", "var"))
    except (OSError, KeyError) as error:
        raise InputError(f"{path} is damaged, or is not an AnnData file with a matrix X ({error}).") from error
    X = X.toarray() if hasattr(X, "toarray") else X
    columns: list[tuple[str, Any]] = [("id", pa.array(list(obs.index)))]
    columns += [(str(name), pa.array(values)) for name, values in zip(var.index, X.T, strict=True)]
    columns += [
        (str(name), pa.array(values.astype(str).to_numpy(), mask=values.isna().to_numpy()))
        for name, values in obs.items()
    ]
    grid = _grid_of_columns(path, columns, decimal)
    grid.annotation_positions = range(1 + len(var), len(columns))
    return grid


def _grid_of_columns(path: str, columns: list[tuple[str, pa.Array]], decimal: str) -> Grid:
    if not columns:
        return grid_of_cells(path, [], [], [])
    n_rows, n_columns = len(columns[0][1]), len(columns)
    by_column = pa.concat_arrays([_as_text(values, decimal) for _, values in columns])
    by_row = by_column.take(np.arange(n_rows * n_columns).reshape(n_columns, n_rows).T.ravel())
    header = pa.array([name for name, _ in columns], pa.large_string())
    grid = grid_of_cells(path, [header, by_row], range(1, n_rows + 2), [n_columns] * (n_rows + 1))
    grid.header = 0
    return grid


def _as_text(values: pa.Array, decimal: str) -> pa.Array:
    try:
        text = values.cast(pa.large_string())  # the shortest text that reads back as the same number
    except pa.ArrowException:
        text = pa.array([None if item is None else str(item) for item in values.to_pylist()], pa.large_string())
    if decimal != "." and (pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)):
        text = pc.replace_substring(text, ".", decimal)
    return text.fill_null("")
