"""The body of a table, with named columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ssfcm.arrays import Indices
from ssfcm.data.reading.grid import Grid
from ssfcm.data.reading.names import ColumnFinder, made_unique


@dataclass(frozen=True)
class Frame:
    """A view of a grid, in which `places` and `kinds` have a row per record and a column per heading."""

    grid: Grid
    places: Indices
    kinds: Indices
    headings: list[str]  # as typed: they may repeat or be blank
    positions: Indices  # of the columns in the file, from 1; once transposed, of the rows in the table
    noun: str = "column"  # what the user sees these columns as

    @cached_property
    def names(self) -> list[str]:
        pairs = zip(self.headings, self.positions, strict=True)
        return made_unique([heading or f"{self.noun} {position}" for heading, position in pairs])

    @cached_property
    def finder(self) -> ColumnFinder:
        return ColumnFinder(self.names, self.positions, self.noun)

    def text(self, column: int) -> list[str]:
        return self.grid.text(self.places[:, column])

    def rows(self, rows: Indices) -> Self:
        return replace(self, places=self.places[rows], kinds=self.kinds[rows])
