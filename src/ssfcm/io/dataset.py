"""A user's table, as the steps of preparation hand it on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ssfcm.preprocessing.categories import OneHot
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import Table


@dataclass(frozen=True)
class Encoding:
    """What reading has learned from a table, and must repeat for a new one."""

    values: Chain = field(default_factory=Chain)
    categories: list[OneHot] = field(default_factory=list)

    @property
    def level_names(self) -> list[str]:
        return [name for encoder in self.categories for name in encoder.feature_names()]


@dataclass(frozen=True)
class UserTable:
    """`X` is sparse or may hold NaN, `labels` holds None for an unlabelled row, and `notes` say what was done."""

    ids: list[str]
    feature_names: list[str]
    X: Table
    labels: NDArray[Any]
    annotations: dict[str, list[str]]
    notes: list[str]
    sources: dict[str, str]  # each column that was read, and the feature that it is or was averaged into
    unscaled: Table  # X before its rows were scaled
    dropped: list[tuple[str, str]]  # id and reason
    descriptions: dict[str, dict[str, str]]  # in a transposed table: for each column of text, its cell for each feature
    design: dict[str, str]  # the annotation that each of --group-column and --batch-column names
    groups: list[str] | None = None  # each row's patient or animal
    batches: list[str] | None = None
    input_rows: Indices | None = None  # the rows' places below the input's first line, unless transposed or averaged
    feature_titles: dict[str, str] = field(default_factory=dict)  # what reports show in place of a feature's id
    encoding: Encoding = field(default_factory=Encoding)
    absent: list[str] = field(default_factory=list)  # the columns that a model asked for in vain
    suspects: dict[str, str] = field(default_factory=dict)  # features that seem no measurement, and what they seem
    warnings: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)  # what was done to it, in order, for the methods paragraph

    def title(self, feature: str) -> str:
        return self.feature_titles.get(feature, feature)

    def record(self, sentence: str, hint: str = "") -> None:
        """Say what a step did, if anything. Only the note has the `hint`."""
        if sentence:
            self.sentences.append(sentence)
            self.notes.append(f"{sentence} {hint}".strip())

    def without_rows(self, drops: NDArray[np.bool_], reason: str, hint: str = "") -> Self:
        """The other rows, with a note on these."""
        if not drops.any():
            return self
        names = [self.ids[row] for row in np.flatnonzero(drops).tolist()]
        self.sentences.append(f"Rows where {reason} ({len(names):,}) were excluded.")
        reason += f" ({hint})" if hint else ""
        self.notes.append(f"Dropped {counted(len(names), 'row')} where {reason}: {listing(names)}.")
        if drops.all():
            raise InputError(f"No row of the table is left. {' '.join(self.notes[-2:])}")
        rows = np.flatnonzero(~drops).tolist()
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            X=self.X[rows],
            labels=self.labels[rows],
            input_rows=None if self.input_rows is None else self.input_rows[rows],
            annotations={name: [cells[row] for row in rows] for name, cells in self.annotations.items()},
            dropped=[*self.dropped, *((name, reason) for name in names)],
        )

    def of_columns(self, columns: Sequence[int]) -> Self:
        """These columns, in this order, before any are averaged."""
        if list(columns) == list(range(self.X.shape[1])):
            return self
        names = [self.feature_names[column] for column in columns]
        sources = {name: self.sources[name] for name in names}
        return replace(self, X=self.X[:, list(columns)], feature_names=names, sources=sources)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
