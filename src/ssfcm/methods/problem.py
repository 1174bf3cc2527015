"""All that a method may know when it is fitted."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ssfcm.utils.arrays import Indices
from ssfcm.utils.moments import Table
from ssfcm.utils.side_information import SideInformation

Batch = NDArray[Any] | None  # each row's site, plate or platform


@dataclass(frozen=True)
class Problem:
    X: Table
    side: SideInformation
    n_clusters: int | Literal["auto"]
    seed: int
    expects_new_class: bool = False  # whether a cluster that matches no labelled class stands for an unlabelled one
    groups: Indices | None = None  # rows with the same number are held out together
    batch: Batch = None

    @property
    def units(self) -> Indices:
        """What is held out, and counted, as one: a group or, without groups, a row."""
        return np.arange(self.X.shape[0]) if self.groups is None else self.groups

    def of_rows(self, kept: NDArray[np.bool_]) -> Self:
        """The problem as if the other rows had never been measured."""
        groups, batch = (part(values, kept) for values in (self.groups, self.batch))
        return replace(self, X=self.X[kept], side=self.side.take(kept), groups=groups, batch=batch)


def part(values: NDArray[Any] | None, rows: NDArray[Any]) -> NDArray[Any] | None:
    """The groups or batches of some rows, if there are any."""
    return None if values is None else values[rows]
