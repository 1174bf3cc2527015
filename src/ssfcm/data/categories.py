"""Columns of categories, as a feature of 0 and 1 for each level."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ssfcm.data.reading.cells import MISSING_WORDS
from ssfcm.data.reading.labels import common_spellings, spelling_key
from ssfcm.data.reading.limits import as_dense
from ssfcm.data.reading.names import natural_order
from ssfcm.data.user_table import UserTable
from ssfcm.errors import Caution, InputError, listing

MOST_LEVELS = 50
_GAPS = {"", *MISSING_WORDS} - {"none", "-"}  # these two are findings


def level_names(categories: Mapping[str, Sequence[str]]) -> list[str]:
    return [f"{column}={level}" for column, levels in categories.items() for level in levels]


def with_categories(
    table: UserTable, columns: Sequence[str], known: Mapping[str, list[str]], missing_words: Iterable[str]
) -> UserTable:
    """Turn these annotations into features. `known` holds the levels of an earlier table, in the same order."""
    gaps = _GAPS | {word.strip().casefold() for item in missing_words for word in item.split(",")}
    blocks, categories = [as_dense(table.X, "--categorical")], {}
    for column in columns:
        cells = ["" if cell.casefold() in gaps else cell for cell in table.annotations[column]]
        name = next((name for name in known if spelling_key(name) == spelling_key(column)), column)
        levels = known.get(name) or _levels(column, cells, table.notes)
        code_of = {spelling_key(level): code for code, level in enumerate(levels)}
        codes = np.array([code_of.get(spelling_key(cell), -1) for cell in cells])
        if unseen := sorted({cell for cell, code in zip(cells, codes, strict=True) if cell and code < 0}):
            table.notes.append(Caution(f"The model has not seen {listing(unseen)} in '{column}', so these are gaps."))
        blocks.append(np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(levels))))
        categories[name] = levels
    names = level_names(categories)
    table.notes.append(f"Clustered as categories, with a feature for each level: {listing(columns)}.")
    table.steps.append(f"Categorical columns ({listing(columns)}) were one-hot encoded.")
    table = replace(
        table,
        X=np.hstack(blocks),
        feature_names=[*table.feature_names, *names],
        sources=table.sources | {name: name for name in names},
        annotations={
            name: cells
            for name, cells in table.annotations.items()
            if name not in columns or name in table.design.values()
        },
        encoding=replace(table.encoding, categories=dict(known) or categories),
    )
    if known:  # a new table may have its columns in another order
        order = [*table.feature_names[: -len(names)], *level_names(known)]
        place = {name: k for k, name in enumerate(table.feature_names)}
        table = replace(table, X=table.X[:, [place[name] for name in order]], feature_names=order)
    return table


def _levels(column: str, cells: list[str], notes: list[str]) -> list[str]:
    levels = sorted(set(common_spellings([cell for cell in cells if cell], notes).values()), key=natural_order)
    if not 0 < len(levels) <= MOST_LEVELS:
        raise InputError(
            f"'{column}' has {len(levels):,} different values ({listing(levels, 4)}), and a column of categories may "
            f"have 1 to {MOST_LEVELS}. Leave it out of --categorical and --columns."
        )
    return levels
