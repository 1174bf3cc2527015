"""A DataFrame or an AnnData in the place of a file."""

from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ssfcm.io.grid import LARGEST_EXACT, Grid, float_type, grid_of_cells, number_text, with_rows_below
from ssfcm.io.source import check_cells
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


def grid_of_frame(source: str, frame: pd.DataFrame) -> Grid:
    """The index names the rows, but mere numbers give way to a column of ids. Columns of numbers stay numbers."""
    if not frame.size:
        raise InputError(f"There is nothing in {source}. Give a table with a row for each thing to cluster.")
    is_numbering = frame.index.name is None and frame.index.dtype.kind in "iu"
    levels = [] if is_numbering else [frame.index.get_level_values(k) for k in range(frame.index.nlevels)]
    names = [*(str(level.name or "") for level in levels), *map(str, frame.columns)]
    top = grid_of_cells(source, [pa.array(names, pa.large_string())], [1], [len(names)])
    check_cells(source, *frame.shape)

    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    is_number, whole = kinds == "f", np.flatnonzero(np.isin(kinds, ["i", "u"]))
    is_number[whole] = ~(frame.iloc[:, whole].abs().max() >= 10**15).fillna(False)  # a long id would lose digits
    measured = frame if is_number.all() else frame.iloc[:, is_number]
    numbers = measured.to_numpy(float_type(frame.size), na_value=np.nan)
    if numbers.size and max(np.fmax.reduce(numbers, None), -np.fmin.reduce(numbers, None)) >= LARGEST_EXACT:
        numbers = measured.to_numpy(np.float64, na_value=np.nan)
    texts = [*map(as_text, levels), *(as_text(frame.iloc[:, k]) for k in np.flatnonzero(~is_number))]
    by_row = pa.array(list(chain(*zip(*texts, strict=True))), pa.large_string())
    grid = with_rows_below(top, numbers, np.append(np.zeros(len(levels), dtype=bool), is_number), by_row, 2)

    categories = [len(levels) + k for k, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)]
    grid.header, grid.id_position = 0, 0 if levels else None
    grid.annotation_positions = [*range(1, len(levels)), *categories]
    grid.row_numbers = frame.index.tolist() if is_numbering else ()
    return grid


def as_text(values: pd.Series | pd.Index) -> list[str]:
    """With a blank for a gap. Equal cells share one string, since there may be millions."""
    codes, distinct = pd.factorize(values.astype(str).where(values.notna()) if values.dtype.kind in "OmM" else values)
    texts = map(number_text, distinct.to_numpy()) if values.dtype.kind == "f" else (str(k).strip() for k in distinct)
    return list(np.array([*texts, ""], dtype=object)[codes])
