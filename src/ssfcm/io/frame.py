"""The body of a table, with named columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from ssfcm.io.cells import cell_kinds
from ssfcm.io.grid import Grid
from ssfcm.io.names import ColumnFinder, made_unique, plain
from ssfcm.utils.arrays import Indices


@dataclass(frozen=True)
class Frame:
    """A view of a grid, in which `places` and `kinds` have a row per record and a column per heading."""

    grid: Grid
    places: Indices
    kinds: Indices
    headings: list[str]  # as typed: they may repeat or be blank
    positions: Indices  # of the columns in the file, from 1; once transposed, of the rows in the table
    grid_rows: Indices | None  # of the records; None once transposed
    noun: str = "column"  # what the user sees these columns as

    @cached_property
    def names(self) -> list[str]:
        pairs = zip(self.headings, self.positions, strict=True)
        return made_unique([heading or f"{self.noun} {position}" for heading, position in pairs])

    @cached_property
    def finder(self) -> ColumnFinder:
        return ColumnFinder(self.names, self.positions, self.noun)

    @cached_property
    def plain_headings(self) -> list[str]:
        return list(map(plain, self.headings))

    def text(self, column: int) -> list[str]:
        return self.grid.text(self.places[:, column])

    def with_columns(self, columns: Mapping[str, list[str]], missing_words: Sequence[str]) -> Self:
        """Add columns of text from another file."""
        texts = pa.array([cell for cells in columns.values() for cell in cells], pa.large_string())
        numbers = np.arange(len(texts), dtype=np.int32).reshape(len(columns), -1).T
        return replace(
            self,
            grid=replace(self.grid, texts=pa.concat_arrays([self.grid.texts, texts])),
            places=np.hstack([self.places, numbers + len(self.grid.texts)]),
            kinds=np.hstack([self.kinds, cell_kinds(texts, missing_words)[numbers]]),
            headings=[*self.headings, *columns],
            positions=np.append(self.positions, self.positions.max() + 1 + np.arange(len(columns))),
        )

    def rows(self, rows: Indices) -> Self:
        grid_rows = None if self.grid_rows is None else self.grid_rows[rows]
        return replace(self, places=self.places[rows], kinds=self.kinds[rows], grid_rows=grid_rows)
