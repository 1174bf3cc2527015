"""Formats that store named, typed columns."""

import pyarrow as pa

from ssfcm.data.reading.grid import Grid, grid_of_columns
from ssfcm.data.reading.limits import check_bytes, check_cells
from ssfcm.errors import InputError


def read_parquet(path: str, data: bytes) -> Grid:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        check_cells(path, file.metadata.num_rows, file.metadata.num_columns)
        check_bytes(path, sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups)))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Copy or save it again.") from error
    # pandas stores its index last, under a made-up name if it had none, and a range only as its limits.
    index: list[tuple[str, pa.Array]] = []
    for level in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, str) and level in table.column_names:
            index.append(("" if level.startswith("__index_level_") else level, table[level]))
            table = table.drop_columns(level)
        elif isinstance(level, dict):
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == len(table) and (level["name"] or numbers != range(len(table))):
                index.append((str(level["name"] or ""), pa.array(numbers, pa.int64())))
    grid = grid_of_columns(path, [*index, *zip(table.column_names, table.columns, strict=True)])
    grid.annotation_positions = range(1, len(index))
    grid.has_index = bool(index)
    return grid
