"""The columns that describe rows, as numbers or categories, and which of them name samples or batches."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ssfcm.analysis.associations import is_nested
from ssfcm.config.analysis import AnalysisSettings, PredictionSettings
from ssfcm.io.cells import rough_value, to_numbers
from ssfcm.io.dataset import Dataset
from ssfcm.io.groups import group_numbers
from ssfcm.io.names import ColumnFinder, folded
from ssfcm.preprocessing.values import Log
from ssfcm.utils.arrays import Indices, Vector
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import dense
from ssfcm.utils.side_information import MISSING_WORDS

Options = AnalysisSettings | PredictionSettings

_MOSTLY = 0.8
_BATCH = re.compile(
    r"(?<![a-z])(batch|site|plate|platform|run|lane|chip|flow.?cell|cent(re|er)|hospital|lab|instrument)(?![a-z])"
)
_SAMPLE = re.compile(
    r"(patient|subject|participant|donor|individual|sample|specimen|mouse|animal|pair|file|orig.ident)"
    r".?(id|no|number|name)?"
)


def names_batches(column: str) -> bool:
    return bool(_BATCH.search(column.lower()))


def names_samples(column: str) -> bool:
    return bool(_SAMPLE.fullmatch(column.lower()))


def sample_column(table: Dataset, options: Options) -> str | None:
    """A column that is named for donors or samples: that of the batches or, if no group is stated, the coarsest."""
    if names_samples(batch := table.design.get(options.batch_column or "", "")):
        return batch if table.groups is None or is_nested(table.batches, group_numbers(table.groups)) else None
    if table.groups is not None or options.group_column is not None:
        return None
    named = {name: cells(table, name, options) for name in table.annotations if names_samples(name)}
    counts = {name: len(set(own)) for name, own in named.items() if "" not in own}
    return min(
        (name for name, n in counts.items() if 3 <= n <= len(table.ids) / 2), key=counts.__getitem__, default=None
    )


def samples(table: Dataset, options: Options) -> list[str] | None:
    """For each row, the donor or sample that is the unit of every test."""
    column = sample_column(table, options)
    return table.groups if column is None else cells(table, column, options)


def sample_numbers(table: Dataset, options: Options) -> Indices | None:
    return group_numbers(samples(table, options))


def names_of(table: Dataset) -> list[str]:
    levels = set(table.encoding.level_names)
    measured = (name for name in table.feature_names if name not in levels)
    return [*table.annotations, *(encoder.name for encoder in table.encoding.categories), *measured]


def finder(table: Dataset) -> tuple[ColumnFinder, list[str]]:
    names = names_of(table)
    return ColumnFinder(names, ()), names


def unread_covariates(table: Dataset, options: Options) -> list[str]:
    """Columns of numbers that --columns passed over."""
    if not options.adjust_for:
        return []
    known, _ = finder(table)
    return [part for part in known.parts(options.adjust_for) if not known.knows(part)]


def carrying(options: Options, names: Sequence[str]) -> Any:
    """The options, with these columns set aside too."""
    return options.model_copy(update={"annotation_columns": [*options.annotation_columns, *names]})


def cells(table: Dataset, name: str, options: Options) -> list[str]:
    """An annotation, with a blank for each gap and one spelling for each value."""
    return tidied(table.annotations[name], [word for item in options.missing_words for word in item.split(",")])


def tidied(typed: Sequence[str], missing_words: Sequence[str] = ()) -> list[str]:
    gaps = {"", *MISSING_WORDS, "unknown", *map(folded, missing_words)} - {"none"}
    codes = set(filter(np.isfinite, map(rough_value, missing_words)))  # 999 stands for 999.0 too
    spelling: dict[str, str] = {}
    tidy = {}
    for cell in dict.fromkeys(typed):
        key = folded(cell)
        is_gap = key in gaps or (codes and rough_value(cell) in codes)
        tidy[cell] = "" if is_gap else spelling.setdefault(key, cell.strip())
    return [tidy[cell] for cell in typed]


def numbers(cells: list[str], name: str, table: Dataset, options: Options) -> Vector:
    """Any cell that is neither blank nor a number is refused."""
    rows, values = np.flatnonzero([cell != "" for cell in cells]), np.full(len(cells), np.nan)

    def describe(k: int) -> str:
        return f"'{cells[rows[k]]}' for {table.ids[rows[k]]} in '{name}'"

    values[rows], _ = to_numbers(
        pa.array([cells[row] for row in rows], pa.large_string()), options.decimal, None, describe
    )
    if len(bad := np.flatnonzero(np.isnan(values[rows]))):
        raise InputError(
            f"These are no numbers: {listing(map(describe, bad.tolist()), 3)}. Correct them, or give --missing-words."
        )
    return values


def values(table: Dataset, name: str, options: Options, is_strict: bool) -> Vector | list[str]:
    """A column as numbers or else as categories, whether it was carried along or clustered."""
    if name in table.annotations:
        texts = cells(table, name, options)
        rough = {cell: rough_value(cell) for cell in set(texts) - {""}}
        if not rough or np.isfinite(list(rough.values())).mean() < _MOSTLY:
            return texts
        try:
            return numbers(texts, name, table, options)
        except InputError:
            if is_strict:
                raise
            return np.array([rough.get(cell, np.nan) for cell in texts])
    for encoder in table.encoding.categories:
        if encoder.name == name:
            block = table.unscaled[:, [table.feature_names.index(level) for level in encoder.feature_names()]]
            is_level = (block[:, None] == encoder.transform(encoder.levels)).all(axis=2)
            return np.where(is_level.any(axis=1), np.array(encoder.levels)[is_level.argmax(axis=1)], "").tolist()
    measured, log = dense(table.unscaled[:, [table.feature_names.index(name)]]), table.encoding.values.find(Log)
    return (log.inverse(measured) if log else measured).ravel().astype(float)
