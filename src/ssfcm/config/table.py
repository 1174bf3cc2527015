"""How to read and prepare a user's table. Each field is a config key and, with hyphens, an option of the command."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ssfcm.config.base import ONE_OR_MORE, Count, Number, Settings, Word, expecting

File = Annotated[
    str, Field(min_length=1), BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)
]
Words = Annotated[list[Word], ONE_OR_MORE]
LineNumber = Annotated[int, Field(ge=0), expecting("a whole number, at least 0")]


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"'{pattern}' is not a regular expression ({error}). Try '^[^_]+' for 309_1.") from error
    return pattern


Pattern = Annotated[str, Field(min_length=1), AfterValidator(_compiles)]


def option(default: object, metavar: str | None, description: str) -> Any:
    """A field with the placeholder and the help that the command shows for it."""
    return Field(default=default, description=description, json_schema_extra={"metavar": metavar} if metavar else None)


class Options(Settings):
    """Settings that a command line can give. One that is left out arrives as None or (), and takes its default."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: object) -> object:
        if not isinstance(values, Mapping):
            return values
        return {key: value for key, value in values.items() if value is not None and value != ()}


class FileSettings(Options):
    transpose: bool = option(False, None, "Cluster the file's columns, not its rows.")
    sheet: Word | None = option(None, "NAME", "The sheet of a workbook, by name or number.")
    layer: Word | None = option(None, "NAME", "In an h5ad file: a layer, 'raw', or a key of obsm.")
    program: Literal["auto", "none"] = option(
        "auto", None, "Whether to follow the conventions of the program that wrote the table, such as MaxQuant."
    )
    header_row: LineNumber | None = option(None, "N", "The line that holds the column names; 0 if none does.")
    header_shift: Literal[-1, 0, 1] | None = option(
        None, None, "Move the column names one place left (-1) or right (1)."
    )
    separator: str | None = option(None, "CHAR", "What separates the cells: a character, 'tab' or 'space'.")
    decimal: Literal[".", ","] | None = option(None, None, "The decimal mark.")
    encoding: str | None = option(None, "NAME", "The text encoding, such as cp1250.")
    missing_words: Words = option([], "WORDS", "Further spellings of a missing value, such as ND or -999, or 'none'.")
    id_column: Word | None = option(None, "NAME", "The column that names the rows, or 'none'.")
    annotation_columns: Words = option([], "NAMES", "Columns to carry along and not cluster.")


class LabelSettings(Options):
    label_column: Word | None = option(
        None, "NAME", "The column of labels, blank where unknown: in the table, in --labels, or in both."
    )
    labels: Annotated[list[File], ONE_OR_MORE] = option(
        [], "FILE", "Labels in a file: a table of id and label, a CLS file, or gene sets (GMT). It may be repeated."
    )
    exact_labels: bool = option(False, None, "Take labels as typed, so that Aa is not AA, and None and -1 are classes.")


class GroupSettings(Options):
    group_column: Word | None = option(
        None, "NAME", "The column that names each row's patient or animal, or 'none'. By default, repeated ids do."
    )
    group_pattern: Pattern | None = option(
        None, "REGEX", "The part of an id that names its group, such as '^[^_]+' for 309_1."
    )
    batch_column: Word | None = option(None, "NAME", "The column that names each row's site, plate or platform.")


class PreparationSettings(Options):
    """The steps happen in the order of the fields."""

    columns: Words = option([], "NAMES", "The columns to cluster: names, positions, FIRST:LAST, or patterns with *.")
    categorical: Words = option([], "NAMES", "Columns of categories to cluster on. Text in --columns counts too.")
    where: Words = option([], "TEST", "Keep only the rows that pass a test, such as 'tissue=liver' or 'age>=40'.")
    normalise: Literal["counts", "none"] | None = option(
        None,
        None,
        "For raw counts: library size, then a variance-stabilising transform. The default for what looks like them.",
    )
    gene_filter: Literal["auto", "none"] = option(
        "auto", None, "Whether normalising drops genes with too few counts, or with no more change than their noise."
    )
    floor: Number | None = option(None, "X", "Raise lower values to X.")
    ceiling: Number | None = option(None, "X", "Lower higher values to X.")
    log: Literal[2, 10, "e"] | None = option(None, None, "Take logarithms to this base.")
    log_offset: Number | None = option(None, "X", "Add X before taking logarithms.")
    cofactor: Annotated[Number, Field(gt=0), expecting("a number above 0")] | None = option(
        None, "X", "Take arcsinh(x / X). For FCS files the default is 5 for mass cytometry, and 150 otherwise."
    )
    sample_sheet: File | None = option(None, "FILE", "A table about the samples: their replicates, labels or batches.")
    average_by: Words = option([], "NAMES", "The sample sheet's columns that replicates share, to average them.")
    repeated_ids: Literal["keep", "average"] = option("keep", None, "What to do with rows that share an id.")
    missing: Literal["auto", "fill", "low", "drop", "refuse"] = option(
        "auto",
        None,
        "For a row with missing values: fill them in (if it has at least half of its values), take them as too low to "
        "detect, drop the row, or stop. 'auto' is 'fill', but 'low' for a protein that a whole condition lacks.",
    )
    min_range: Number | None = option(None, "X", "Drop the rows whose highest and lowest values differ by less than X.")
    scale: Literal["none", "rows", "columns", "both"] = option("none", None, "Scale to mean 0, standard deviation 1.")
    top_features: Count | None = option(None, "N", "Keep the N features with the largest variance.")

    @property
    def scales_rows(self) -> bool:
        return self.scale in ("rows", "both")

    @property
    def scales_columns(self) -> bool:
        return self.scale in ("columns", "both")


class QuerySettings(Options):
    absent_features: Literal["refuse", "gaps"] = option(
        "refuse", None, "In a table to predict: whether features that the model needs, and the table lacks, are gaps."
    )


class TableSettings(QuerySettings, PreparationSettings, FileSettings, GroupSettings, LabelSettings):
    table: File = Field(description="The table to read.")

    @property
    def input_files(self) -> list[str]:
        return [*_files_of(self.table), *self.labels, *filter(None, [self.sample_sheet])]


def _files_of(table: str) -> list[str]:
    """A folder stands for its FCS files, or like an .mtx file for the three files of Cell Ranger's matrix."""
    path = Path(table)
    if not path.is_dir() and ".mtx" not in path.suffixes:
        return [table]
    folder, prefix = (path, "") if path.is_dir() else (path.parent, path.name.rpartition("matrix")[0])
    files = [str(file) for file in sorted(folder.glob("*")) if file.name.startswith(prefix)]
    kinds = re.compile(r"(\.mtx|(barcodes|features|genes)\.tsv)(\.gz)?$|\.(?i:fcs)$")
    return list(filter(kinds.search, files)) or [table]


class DatasetEntry(TableSettings):
    """An entry under `datasets:`."""

    title: Word | None = Field(default=None, description="The name that reports show.")
