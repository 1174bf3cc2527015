"""The one type that a user's table has, from the reader to the fit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssfcm.io.names import made_unique, repeated
from ssfcm.preprocessing.categories import OneHot
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Mask
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import Table
from ssfcm.utils.side_information import MISSING_WORDS

# The columns that may hold the names of genes, the best first.
_TITLES = (r"(gene|hgnc|hugo|mgi)?[ _.]?symbols?", r"(external_)?(gene|feature)[ _.]?names?|genes?", "name|description")


class Role(Enum):
    """The keys of our own columns in `obs` and `var`. They are no strings, so no column of a user's can clash."""

    ID = "id"
    LABEL = "label"  # None for an unlabelled row
    GROUP = "group"  # the patient or animal
    BATCH = "batch"
    PLACE = "place"  # below the input's first line; absent once rows are transposed or averaged


@dataclass(frozen=True)
class Encoding:
    """What reading has learned from a table, and must repeat for a new one."""

    values: Chain = field(default_factory=Chain)
    categories: list[OneHot] = field(default_factory=list)

    @property
    def level_names(self) -> list[str]:
        return [name for encoder in self.categories for name in encoder.feature_names()]


@dataclass(frozen=True)
class Dataset:
    """A matrix that is sparse or may hold NaN, with what is known of its rows (`obs`) and of its features (`var`).

    Rows are known by their position, and ids are only names. Columns under a string are the user's, carried as text.
    """

    X: Table
    obs: pd.DataFrame
    var: pd.DataFrame
    sources: dict[str, str] = field(default_factory=dict)  # each column that was read, and the feature it went into
    # The annotation that --group-column or --batch-column names. Under "" are the groups that the format gives.
    design: dict[str, str] = field(default_factory=dict)
    categorical: list[str] = field(default_factory=list)  # the annotations that are to be one-hot encoded
    encoding: Encoding = field(default_factory=Encoding)
    unscaled: Table = None  # X before its rows were scaled
    absent: list[str] = field(default_factory=list)  # the columns that a model asked for in vain
    dropped: list[tuple[str, str]] = field(default_factory=list)  # each such row's id, and the reason
    dropped_obs: pd.DataFrame = field(default_factory=pd.DataFrame)  # their lines of `obs`, in the same order
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)  # what was done to it, in order, for the methods paragraph

    @cached_property
    def ids(self) -> list[str]:
        return self.obs[Role.ID].tolist()

    @cached_property
    def feature_names(self) -> list[str]:
        return self.var[Role.ID].tolist()

    @cached_property
    def labels(self) -> NDArray[Any]:
        return self.obs[Role.LABEL].to_numpy() if Role.LABEL in self.obs else np.full(len(self.obs), None)

    @cached_property
    def groups(self) -> list[str] | None:
        return self.obs[Role.GROUP].tolist() if Role.GROUP in self.obs else None

    @cached_property
    def batches(self) -> list[str] | None:
        return self.obs[Role.BATCH].tolist() if Role.BATCH in self.obs else None

    @cached_property
    def input_rows(self) -> Indices | None:
        return self.obs[Role.PLACE].to_numpy(np.intp) if Role.PLACE in self.obs else None

    @cached_property
    def annotations(self) -> dict[str, list[str]]:
        return {name: cells.tolist() for name, cells in self.obs.items() if isinstance(name, str)}

    @cached_property
    def descriptions(self) -> dict[str, dict[str, str]]:
        """For each of the user's columns about the features, its cell for each of them."""
        columns = ((name, cells) for name, cells in self.var.items() if isinstance(name, str))
        return {name: dict(zip(self.feature_names, cells, strict=True)) for name, cells in columns}

    @cached_property
    def feature_titles(self) -> dict[str, str]:
        """What reports show in place of a feature's id. A title that several share keeps the id beside it."""
        best = (name for pattern in _TITLES for name in self.descriptions if re.fullmatch(pattern, name.casefold()))
        cells = self.descriptions.get(next(best, ""), {})
        titles = {name: title for name, title in cells.items() if re.search(r"[^\W\d]", title)}
        titles = {name: title for name, title in titles.items() if title.casefold() not in MISSING_WORDS}
        shared = set(repeated(titles.values()))
        return {name: f"{title} ({name})" if title in shared else title for name, title in titles.items()}

    def title(self, feature: str) -> str:
        return self.feature_titles.get(feature, feature)

    @cached_property
    def row_names(self) -> list[str]:
        """The ids, numbered where they repeat. Dropped copies count, as they do when a file of labels is read."""
        if not self.dropped or Role.PLACE not in self.obs:
            return made_unique(self.ids)
        every = pd.concat([self.obs, self.dropped_obs]).set_index(Role.PLACE)[Role.ID].sort_index()
        return pd.Series(made_unique(every.tolist()), every.index)[self.input_rows].tolist()

    def record(self, sentence: str, hint: str = "") -> None:
        """Say what a step did, if anything. Only the note has the `hint`."""
        if sentence:
            self.sentences.append(sentence)
            self.notes.append(f"{sentence} {hint}".strip())

    def with_column(self, key: Role | str, values: Any) -> Self:
        """With this column about the rows. None leaves it out."""
        obs = self.obs.copy(deep=False)
        if values is None:
            return replace(self, obs=obs.drop(columns=[key], errors="ignore"))
        obs[key] = pd.Series(np.asarray(values, dtype=object), obs.index, dtype=object)
        return replace(self, obs=obs)

    def of_rows(self, rows: Indices) -> Self:
        unscaled = None if self.unscaled is None else self.unscaled[rows]
        return replace(self, X=self.X[rows], obs=self.obs.iloc[rows].reset_index(drop=True), unscaled=unscaled)

    def without_rows(self, drops: Mask, reason: str, hint: str = "") -> Self:
        """The other rows, with a note on these."""
        if not drops.any():
            return self
        names = self.obs[Role.ID][drops].tolist()
        self.sentences.append(f"Rows where {reason} ({len(names):,}) were excluded.")
        reason += f" ({hint})" if hint else ""
        self.notes.append(f"Dropped {counted(len(names), 'row')} where {reason}: {listing(names)}.")
        if drops.all():
            raise InputError(f"No row of the table is left. {' '.join(self.notes[-2:])}")
        dropped = [*self.dropped, *((name, reason) for name in names)]
        dropped_obs = pd.concat([self.dropped_obs, self.obs[drops]], ignore_index=True)
        return replace(self.of_rows(np.flatnonzero(~drops)), dropped=dropped, dropped_obs=dropped_obs)

    def of_columns(self, columns: Sequence[int]) -> Self:
        """These columns, in this order, before any are averaged."""
        if list(columns) == list(range(self.X.shape[1])):
            return self
        var = self.var.iloc[list(columns)].reset_index(drop=True)
        sources = {name: self.sources[name] for name in var[Role.ID]}
        return replace(self, X=self.X[:, list(columns)], var=var, sources=sources)


def described(ids: Sequence[str], columns: Mapping[Any, Any] | None = None) -> pd.DataFrame:
    """An `obs` or a `var`. A column that is None is left out."""
    given = {key: cells for key, cells in (columns or {}).items() if cells is not None}
    return pd.DataFrame({Role.ID: ids, **given}, dtype=object)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
