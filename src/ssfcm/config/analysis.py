"""The settings of an analysis: `ssfcm cluster`, or an entry under `analyses:`."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ssfcm.config.base import Seed, expecting
from ssfcm.config.table import (
    File,
    FileSettings,
    GroupSettings,
    LabelSettings,
    Options,
    QuerySettings,
    TableSettings,
    Words,
    option,
)

MOST_FOLDS = 10_000

ClusterCount = Annotated[
    Annotated[int, Field(ge=2)] | Literal["auto"],
    BeforeValidator(lambda value: value.casefold() if isinstance(value, str) else value),
    expecting("a whole number of at least 2, or auto"),
]
FoldCount = Annotated[int, Field(ge=0, le=MOST_FOLDS), expecting(f"a whole number from 0 to {MOST_FOLDS:,}")]


class PairSettings(Options):
    pairs: File | None = option(None, "FILE", "Pairs in a file, one a line: id, id, must or cannot.")


class FitSettings(Options):
    clusters: ClusterCount = option("auto", "N|auto", "The number of clusters.")
    method: str = option("guided", "NAME", "The method, as [learner+]clusterer.")
    seed: Seed = option(0, "N", "The seed of every random draw.")
    folds: FoldCount = option(5, "N", "Folds for testing whether the labels and pairs helped; 0 skips the test.")
    resamples: FoldCount = option(10, "N", "Refits for measuring how stable the clusters are; 0 skips that.")
    gene_sets: File | None = option(None, "FILE", "Gene sets (GMT) to test each cluster against.")


class AnalysisSettings(FitSettings, PairSettings, TableSettings):
    @property
    def input_files(self) -> list[str]:
        return [*super().input_files, *filter(None, [self.pairs, self.gene_sets])]


class Query(QuerySettings, FileSettings, GroupSettings, LabelSettings):
    """A table to predict, with the options of `ssfcm predict`."""

    table: File = Field(description="The table to read.")
    sample_sheet: File | None = None
    average_by: Words = []


def _as_queries(value: object) -> object:
    entries = value if isinstance(value, list | tuple) else [value]
    return [entry if isinstance(entry, Mapping | Query) else {"table": entry} for entry in entries]


class AnalysisEntry(AnalysisSettings):
    """An entry under `analyses:`."""

    predict: Annotated[
        list[Query], BeforeValidator(_as_queries, json_schema_input_type=list[Query | str] | Query | str)
    ] = Field(default=[], description="Tables whose rows the model is to place: each a path, or `table:` with options.")
