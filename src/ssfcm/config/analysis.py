"""The settings of an analysis: `ssfcm cluster`, or an entry under `analyses:`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ssfcm.config.base import Seed, Word, expecting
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
ErrorRate = Annotated[float, Field(ge=0, le=0.5), expecting("a share from 0 to 0.5, such as 0.05 for 5%")]


class PairSettings(Options):
    pairs: File | None = option(None, "FILE", "Pairs in a file, one a line: id, id, must or cannot.")


class KnowledgeSettings(Options):
    markers: File | None = option(
        None, "FILE", "Classes by their features: a table of class, feature and sign; a wide one of + and -; or GMT."
    )
    reference: File | None = option(None, "FILE", "Labelled rows from another study or platform.")
    reference_labels: Word | None = option(None, "NAME", "The reference's column of labels.")
    hierarchy: File | None = option(None, "FILE", "A table of class and parent, so that a label may name a parent.")

    @property
    def knowledge_files(self) -> dict[str, str]:
        files = {"--markers": self.markers, "--reference": self.reference, "--hierarchy": self.hierarchy}
        return {flag: path for flag, path in files.items() if path}


class CallSettings(Options):
    error_rate: ErrorRate = option(
        0.05, "X", "The nominal share of wrong calls. A round of checking measures the true one."
    )


class FitSettings(CallSettings):
    clusters: ClusterCount = option("auto", "N|auto", "The number of clusters.")
    method: str = option("guided", "NAME", "The method, as [learner+]clusterer.")
    seed: Seed = option(0, "N", "The seed of every random draw.")
    folds: FoldCount = option(5, "N", "Folds for testing whether the labels and pairs helped; 0 skips the test.")
    resamples: FoldCount = option(10, "N", "Refits for measuring how stable the clusters are; 0 skips that.")
    gene_sets: File | None = option(None, "FILE", "Gene sets (GMT) to test each cluster against.")


class RoundSettings(Options):
    check_rows: FoldCount = option(20, "N", "How many rows to draw at random, into check_next.csv, for you to check.")
    previous: File | None = option(
        None, "FOLDER", "An earlier result, whose drawn rows and calls count. By default, the one that --out replaces."
    )


class SurvivalSettings(Options):
    survival_time: Word | None = option(
        None, "NAME", "The column of follow-up times; of several, the first known counts. It stays out of the fit."
    )
    survival_event: Word | None = option(
        None, "NAME", "The column of outcomes, or NAME=VALUE to say which value is the event. It stays out of the fit."
    )
    adjust_for: Words = option([], "NAMES", "Covariates of the Cox model and of --compare, such as age,sex.")


class ComparisonSettings(Options):
    compare: Word | None = option(
        None,
        "NAME",
        "The column of each group's condition, or NAME=VALUE to set the reference. It stays out of the fit.",
    )


class OutputSettings(Options):
    write_h5ad: File | None = option(None, "FILE", "Write a copy of the h5ad input with the results in it.")
    embedding: Words = option(
        [], "NAME", "The map to draw on: a key of obsm, two columns, pca or tsne. By default, the file's own UMAP."
    )


class AnalysisSettings(
    OutputSettings,
    ComparisonSettings,
    SurvivalSettings,
    RoundSettings,
    FitSettings,
    KnowledgeSettings,
    PairSettings,
    TableSettings,
):
    @property
    def input_files(self) -> list[str]:
        calls = self.previous and str(Path(self.previous, "memberships.csv"))
        return [
            *super().input_files,
            *self.knowledge_files.values(),
            *filter(None, [self.pairs, self.gene_sets, calls]),
        ]


class PredictionSettings(SurvivalSettings, CallSettings, TableSettings):
    """What is not given is as it was in the model's own run."""


class Query(SurvivalSettings, CallSettings, QuerySettings, FileSettings, GroupSettings, LabelSettings):
    """A table to predict, with the options of `ssfcm predict`."""

    table: File = Field(description="The table to read.")
    sample_sheet: File | None = None
    average_by: Words = []
    report: Annotated[bool | File, expecting("a folder, true or false")] | None = Field(
        None,
        description="A report's folder, or true for one beside the prediction. By default, true with survival.",
    )
    force: bool = Field(False, description="Write over files in that folder that ssfcm did not write.")


def _as_queries(value: object) -> object:
    entries = value if isinstance(value, list | tuple) else [value]
    return [entry if isinstance(entry, Mapping | Query) else {"table": entry} for entry in entries]


class AnalysisEntry(AnalysisSettings):
    """An entry under `analyses:`."""

    predict: Annotated[
        list[Query], BeforeValidator(_as_queries, json_schema_input_type=list[Query | str] | Query | str)
    ] = Field(default=[], description="Tables whose rows the model is to place: each a path, or `table:` with options.")
