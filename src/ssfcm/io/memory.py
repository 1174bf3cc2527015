"""A DataFrame or an AnnData in the place of a file."""

from typing import Any, Self

import numpy as np
import pyarrow as pa

from ssfcm.io.grid import Grid, grid_of_columns
from ssfcm.utils.errors import InputError


class InMemory(str):
    """It stands where a path does, and reads as one in messages, such as "the DataFrame"."""

    data: Any

    @classmethod
    def of(cls, name: str, data: Any) -> Self:
        source = cls(name)
        source.data = data
        return source

    @property
    def is_anndata(self) -> bool:
        return hasattr(type(self.data), "obs_names")

    @property
    def row_index(self) -> Any:
        return self.data.obs_names if self.is_anndata else self.data.index


def grid_of_frame(source: InMemory) -> Grid:
    """As from a Parquet file: the index names the rows, but mere numbers give way to a column of ids."""
    frame = source.data
    if not frame.size:
        raise InputError(f"There is nothing in {source}. Give a table with a row for each thing to cluster.")
    is_numbering = frame.index.name is None and frame.index.dtype.kind in "iu"
    levels = range(0 if is_numbering else frame.index.nlevels)
    index = [(str(frame.index.names[k] or ""), _array(frame.index.get_level_values(k))) for k in levels]
    grid = grid_of_columns(source, [*index, *((str(name), _array(values)) for name, values in frame.items())])
    categories = [len(index) + k for k, dtype in enumerate(frame.dtypes) if dtype == "category"]
    grid.annotation_positions, grid.id_position = [*range(1, len(index)), *categories], 0 if index else None
    grid.row_numbers = frame.index.tolist() if is_numbering else ()
    return grid


def _array(values: Any) -> pa.Array:
    if values.dtype.kind in "iuf":
        return pa.array(values.to_numpy(float, na_value=float("nan")) if values.hasnans else values.to_numpy())
    return pa.array(np.asarray(values.astype(str), object), pa.large_string(), mask=np.asarray(values.isna()))
