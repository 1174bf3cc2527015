"""A user's file as ids, a matrix of numbers and columns of text, turned so that its rows are what gets clustered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.config.table import TableSettings
from ssfcm.data.reading.cells import BLANK, MISSING, NUMBER, TEXT, WHOLE, to_numbers
from ssfcm.data.reading.formats import read_grid
from ssfcm.data.reading.frame import Frame
from ssfcm.data.reading.grid import ABSENT
from ssfcm.data.reading.layout import find_table
from ssfcm.data.reading.names import NameIndex
from ssfcm.data.reading.roles import code_columns, find_id_column, numeric_columns
from ssfcm.errors import InputError, listing


@dataclass(frozen=True)
class Roles:
    """The table, with an id per row, and the numbers of its columns in each role."""

    frame: Frame
    ids: list[str]
    features: list[int]
    annotations: list[int]
    label: int | None
    descriptions: dict[str, list[str]]  # of a transposed table's features, with a cell for each column of `frame`
    design: dict[str, int]  # the columns of groups and batches, by the names that the options give them


def read_roles(options: TableSettings, needed: Sequence[str] | None) -> Roles:
    """Read the table and give each column its role. `needed` names the features, for a model that is already fitted."""
    grid = read_grid(options.table, options)
    frame = find_table(grid, options)
    label_name = None if options.labels else options.label_column
    design_names = [name for name in (options.group_column, options.batch_column) if names_a_column(name)]
    if needed is not None:  # a model names its batch column, which a new table may lack
        design_names = [name for name in design_names if frame.finder.knows(name) or _names_a_row(frame, name)]
    set_aside = [*frame.finder.parts(options.annotation_columns), *design_names]
    in_rows = [part for part in set_aside if options.transpose and not frame.finder.knows(part)]
    carried = set(frame.finder.several(part for part in set_aside if part not in in_rows))
    carried |= {k for k, position in enumerate(frame.positions) if position - 1 in grid.annotation_positions}
    chosen = frame.finder.several(options.columns)
    label = frame.finder.one(label_name) if label_name and not options.transpose else None
    taken = carried | {column for column, alone in chosen.items() if alone} | ({label} if label is not None else set())
    if needed is not None and not options.transpose:
        taken |= {column for columns in map(NameIndex(frame.names).find, needed) for column in columns}
    id_column = _id_column(frame, options.id_column, taken, bool(chosen) or needed is not None)
    ids = _ids(frame, id_column)
    descriptions: dict[str, list[str]] = {}
    if options.transpose:
        frame, ids, descriptions = _transposed(frame, ids, id_column, chosen, carried)
        label = frame.finder.one(label_name) if label_name else None
        id_column, chosen, carried = None, {}, {*frame.finder.several(in_rows), *range(grid.n_annotation_rows)}
    others = [column for column in range(len(frame.headings)) if column not in (id_column, label)]
    if needed is None:
        features = _features(frame, others, chosen, carried)
    else:
        features = _matched_features(frame, needed, id_column)
    words = ~numeric_columns(frame) & (frame.kinds > MISSING).any(axis=0)
    carried |= {*np.flatnonzero(words).tolist(), *code_columns(frame)}
    annotations = sorted(carried.intersection(others).difference(features))
    if annotations:
        grid.notes.append(f"Carried along and not clustered: {listing(frame.names[k] for k in annotations)}.")
    design = {name: frame.finder.one(name) for name in design_names}
    return Roles(frame, ids, features, annotations, label, descriptions, design)


def names_a_column(name: str | None) -> TypeGuard[str]:
    return name is not None and name.casefold() != "none"


def _names_a_row(frame: Frame, name: str) -> bool:
    return bool(NameIndex(frame.text(0)).find(name))


def _id_column(frame: Frame, name: str | None, taken: set[int], features_stated: bool) -> int | None:
    if name is None:
        return find_id_column(frame, taken, features_stated)
    return None if name.casefold() == "none" else frame.finder.one(name)


def _ids(frame: Frame, column: int | None) -> list[str]:
    notes = frame.grid.notes
    if column is None:
        notes.append("No column holds ids, so rows are numbered from 1; --id-column names one.")
        return [str(number) for number in range(1, len(frame.kinds) + 1)]
    notes.append(f"Ids are from '{frame.names[column]}'.")
    typed = frame.text(column)
    ids = [name or f"row {number}" for number, name in enumerate(typed, 1)]
    if blank := [name for name, cell in zip(ids, typed, strict=True) if not cell]:
        notes.append(f"Rows without an id are named by their number: {listing(blank)}.")
    dates = [name for name in ids if re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?-(Mar|Sep|Oct|Dec|Feb|Apr|Nov)", name)]
    if 0 < len(dates) < len(ids) / 2:
        notes.append(f"These ids look like gene names that a spreadsheet turned into dates: {listing(dates)}.")
    return ids


def _transposed(
    frame: Frame, ids: list[str], id_column: int | None, chosen: dict[int, bool], carried: set[int]
) -> tuple[Frame, list[str], dict[str, list[str]]]:
    # Rows of labels would make every column look partly like text.
    measured = frame.rows(np.flatnonzero((frame.kinds >= WHOLE).sum(axis=1) > (id_column is not None) * 1))
    others = [column for column in range(len(frame.headings)) if column != id_column]
    samples = _features(measured if len(measured.kinds) else frame, others, chosen, carried)
    describes = (frame.kinds > MISSING).any(axis=0) & ~(numeric_columns(frame) & bool(chosen))
    left = [column for column in sorted(set(others).difference(samples)) if describes[column] or column in carried]
    descriptions = {frame.names[column]: frame.text(column) for column in left}
    if descriptions:
        frame.grid.notes.append(f"Carried along as descriptions of the features: {listing(descriptions)}.")
    numbers = np.arange(1, len(ids) + 1)
    turned = Frame(frame.grid, frame.places[:, samples].T, frame.kinds[:, samples].T, ids, numbers, noun="row")
    return turned, [frame.headings[column] or frame.names[column] for column in samples], descriptions


def _features(frame: Frame, candidates: list[int], chosen: dict[int, bool], carried: set[int]) -> list[int]:
    usable = numeric_columns(frame)
    usable[code_columns(frame)] = False
    candidates = [column for column in candidates if column not in carried and (not chosen or column in chosen)]
    has_values = frame.kinds.max(axis=0) > MISSING
    if empty := [frame.names[column] for column in candidates if not has_values[column]]:
        frame.grid.notes.append(f"Dropped, as {frame.noun}s without any value: {listing(empty)}.")
    features = [column for column in candidates if has_values[column] and (usable[column] or chosen.get(column))]
    if not features:
        raise InputError(
            f"{frame.grid.source} has no {frame.noun} of measurements left to cluster among {listing(frame.names)}. "
            "Check the file, or name them with --columns."
        )
    return features


def _matched_features(frame: Frame, needed: Sequence[str], id_column: int | None) -> list[int]:
    index = NameIndex(frame.names)
    found = [[column for column in index.find(name) if column != id_column] for name in needed]
    absent = [name for name, columns in zip(needed, found, strict=True) if not columns]
    if absent:
        turn = "--transpose" if frame.noun == "column" else "--no-transpose"
        hint = f"If the table is the other way round, give {turn}." if len(absent) == len(needed) else "Add them."
        raise InputError(
            f"{frame.grid.source} lacks {len(absent)} of the {len(needed)} {frame.noun}s that the model needs: "
            f"{listing(absent, 30)}. {hint}"
        )
    return [columns[0] for columns in found]


def feature_values(roles: Roles, rows: Indices, decimal: str | None) -> Matrix:
    """The features of these rows, with NaN where missing. Any other cell that is no number is refused."""
    frame, grid = roles.frame, roles.frame.grid
    cells = np.ix_(rows, np.array(roles.features))
    places, kinds = frame.places[cells], frame.kinds[cells]
    _check_lines_are_whole(frame, places, kinds)
    present = kinds > MISSING
    spots = places[present]

    def describe(k: int) -> str:
        row, column = np.argwhere(places == spots[k])[0]
        name, text = frame.names[roles.features[column]], grid.text(spots[k : k + 1])[0]
        return f"line {grid.line_of(spots[k])} ('{text[:40]}' for {roles.ids[rows[row]]} in {frame.noun} '{name}')"

    values, mark = to_numbers(
        grid.texts.take(spots), decimal, grid.separator, lambda k: f"{grid.source}, {describe(k)}"
    )
    bad = np.flatnonzero(np.isnan(values))
    if len(bad):
        more = f" and {len(bad) - 5} more" if len(bad) > 5 else ""
        raise InputError(
            f"{grid.source} has cells that are not finite numbers with the decimal mark '{mark}': "
            f"{', '.join(map(describe, bad[:5]))}{more}. Correct them, or give --missing-words if they stand for "
            "missing values, --decimal for another mark, or --annotation-columns or --id-column for what is no "
            "measurement."
        )
    if mark == ",":
        grid.notes.append("Numbers were read with a decimal comma.")
    X = np.full(places.shape, np.nan)
    X[present] = values
    return X


def _check_lines_are_whole(frame: Frame, places: Indices, kinds: Indices) -> None:
    if frame.noun == "row":
        places, kinds = places.T, kinds.T
    cut = np.flatnonzero((places == ABSENT).any(axis=1) & (kinds != BLANK).any(axis=1))
    if len(cut):
        raise InputError(
            f"{frame.grid.source} has fewer cells than columns in line "
            f"{listing(frame.grid.line_of(places[row].max()) for row in cut[:11])}, so it is unclear which values are "
            "missing. Write NA for each, and check that the file is not cut short."
        )


def likely_codes(roles: Roles, X: Matrix) -> list[str]:
    """The features that stand out in a table of fractions as class codes or serial numbers would."""
    kinds = roles.frame.kinds[:, roles.features]
    whole = np.flatnonzero(~((kinds == NUMBER) | (kinds == TEXT)).any(axis=0))
    if len(whole) >= min(4, X.shape[1] / 2):
        return []
    n_values = {k: len(np.unique(X[:, k])) for k in whole}
    odd = [k for k, n in n_values.items() if 1 < n <= min(20, len(X) / 4) or (n == len(X) and X[:, k].min() >= 1000)]
    return [roles.frame.names[roles.features[k]] for k in odd]
