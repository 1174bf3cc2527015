"""A table of cells as a Dataset, turned so that its rows are what gets clustered."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

import numpy as np

from ssfcm.config.table import TableSettings
from ssfcm.io.cells import BLANK, MISSING, WHOLE, to_numbers
from ssfcm.io.dataset import Dataset, Role, described
from ssfcm.io.formats import read_grid
from ssfcm.io.frame import Frame
from ssfcm.io.grid import ABSENT, block
from ssfcm.io.keyed import lines_naming
from ssfcm.io.labels import labels_of
from ssfcm.io.layout import find_table
from ssfcm.io.names import ColumnFinder, NameIndex, repeated
from ssfcm.io.programs import (
    Program,
    check_one_column_a_sample,
    columns_matching,
    recognised,
    sample_columns,
    without_other_rows,
)
from ssfcm.io.roles import code_columns, find_id_column, numeric_columns
from ssfcm.io.rows import passing
from ssfcm.io.sheets import Samples, sheet_about_rows
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing

MOST_CARRIED = 200  # of a new table's other columns of numbers: more are measurements that the model does not use
NUMBERED = "No column holds ids, so rows are numbered from 1; --id-column names one."
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?-(Mar|Sep|Oct|Dec|Feb|Apr|Nov)")


def read_tabular(options: TableSettings, needed: Sequence[str] | None) -> tuple[Dataset, Samples]:
    """Read a table and give each column its role. `needed` names the features, for a model that is already fitted."""
    grid = read_grid(options.table, options)
    frame = find_table(grid, options)
    program = recognised(frame) if options.program == "auto" else Program()
    if not options.columns and needed is None:
        check_one_column_a_sample(frame, program)
    frame = without_other_rows(frame, program)

    design_names = _design_names(options)
    set_aside = [*frame.finder.parts(options.annotation_columns), *design_names]
    in_columns = [part for part in set_aside if frame.finder.knows(part)]
    carried = set(frame.finder.several(in_columns))
    carried |= {k for k, position in enumerate(frame.positions) if position - 1 in grid.annotation_positions}
    chosen = frame.finder.several(options.columns)
    if not chosen:
        carried.update(*columns_matching(frame, program.annotations))
        chosen = dict.fromkeys(sample_columns(frame, program), False)
    id_column = _id_column(frame, options, program, carried, chosen, needed)
    ids = _ids(frame, id_column)
    descriptions: dict[str, list[str]] = {}
    if options.transpose:
        frame, ids, descriptions = _transposed(frame, ids, id_column, chosen, carried)
        id_column, chosen, carried = None, {}, set(range(grid.n_annotation_rows))

    n_own = len(frame.headings)
    samples_are_rows = options.transpose or _lists_the_rows(options.sample_sheet, ids, frame.names)
    joined, sheet = sheet_about_rows(ids, options, grid.notes) if samples_are_rows or needed else ({}, None)
    frame = frame.with_columns(joined, options.missing_words) if joined else frame
    label, design = label_place(frame.finder, options), design_columns(frame.finder, options, needed is not None)
    elsewhere = [part for part in set_aside if part not in (*in_columns, *design_names)]
    carried |= {*frame.finder.several(elsewhere), *design.values(), *range(n_own, len(frame.headings))}
    others = [column for column in range(len(frame.headings)) if column not in (id_column, label)]
    words = {*np.flatnonzero(~numeric_columns(frame) & (frame.kinds > MISSING).any(axis=0)).tolist()}
    named_words = {column for column, alone in chosen.items() if alone and column in words and column not in carried}
    categorical = sorted({*frame.finder.several(options.categorical), *named_words}.intersection(others))
    if needed is None:
        columns = _features(frame, others, chosen, carried | set(categorical), may_be_empty=bool(categorical))
        features = {frame.names[column]: column for column in columns}
    else:
        candidates = ["" if column == id_column else name for column, name in enumerate(frame.names)]
        features = matched_features(candidates, frame.headings, ids, needed, options, frame.noun)
        columns = list(features.values())
        if not options.transpose and len(others) - len(features) <= MOST_CARRIED:
            carried.update(others)
    carried |= words | set(code_columns(frame, set(others).difference(columns)))
    annotations = sorted(carried.intersection(others).difference(columns, categorical))
    if annotations:
        grid.notes.append(f"Carried along and not clustered: {listing(frame.names[k] for k in annotations)}.")

    places = None if frame.grid_rows is None else frame.grid_rows - 1
    labels = labels_of(ids, None if label is None else frame.text(label), places, options, grid.notes)
    texts = {frame.names[k]: frame.text(k) for k in sorted({*annotations, *design.values(), *categorical})}
    table = Dataset(
        np.arange(len(ids)),  # stand in for X, so that only the kept rows' cells have to be numbers
        described(ids, {Role.LABEL: labels, Role.PLACE: places, **texts}),
        described(list(features), {name: [cells[k] for k in columns] for name, cells in descriptions.items()}),
        sources=sources_of(list(features), [frame.headings[k] for k in columns], options, grid.notes),
        design={name: frame.names[column] for name, column in design.items()},
        categorical=[frame.names[column] for column in categorical],
        notes=grid.notes,
        sentences=grid.sentences,
    )
    table = passing(table, frame.finder, frame.text, options)
    X = _values(frame, table.X, columns, table.ids, options.decimal)
    return replace(table, X=X), Samples(program, samples_are_rows, sheet)


def sources_of(names: list[str], headings: list[str], options: TableSettings, notes: list[str]) -> dict[str, str]:
    """The feature that each column goes into. `headings` are the names as typed, which may repeat."""
    twice = repeated(headings) if options.transpose else []
    averages = bool(twice) and options.repeated_ids == "average"
    if twice:
        notes.append(f"Features that share an id were {'averaged' if averages else 'all kept'}: {listing(twice)}.")
    return dict(zip(names, headings if averages else names, strict=True))


def _lists_the_rows(sheet: str | None, ids: list[str], columns: list[str]) -> bool:
    """Whether a sample sheet is about the table's rows. Its header may repeat the name of a column."""
    return sheet is not None and lines_naming(sheet, columns) <= 1 < lines_naming(sheet, ids)


def label_place(finder: ColumnFinder, options: TableSettings) -> int | None:
    """With --labels, the column may be in those files alone, and a position is theirs."""
    if not options.label_column or (options.labels and not NameIndex(finder.names).find(options.label_column)):
        return None
    return finder.one(options.label_column)


def design_columns(finder: ColumnFinder, options: TableSettings, fitted: bool) -> dict[str, int]:
    """The columns of groups and batches. A model names its batch column, which a new table may lack."""
    names = _design_names(options)
    optional = [options.batch_column] if fitted else []
    return {name: finder.one(name) for name in names if name not in optional or finder.get(name) is not None}


def _design_names(options: TableSettings) -> list[str]:
    return [name for name in (options.group_column, options.batch_column) if names_a_column(name)]


def names_a_column(name: str | None) -> TypeGuard[str]:
    return name is not None and name.casefold() != "none"


def _id_column(
    frame: Frame,
    options: TableSettings,
    program: Program,
    carried: set[int],
    chosen: dict[int, bool],
    needed: Sequence[str] | None,
) -> int | None:
    """The one that the user, the program or the format names, or else the likeliest that has no other role."""
    if options.id_column is not None:
        return frame.finder.one(options.id_column) if names_a_column(options.id_column) else None
    taken = carried | {column for column, alone in chosen.items() if alone}
    if not options.transpose:
        taken.update(frame.finder.several(options.categorical), *map(NameIndex(frame.names).find, needed or ()))
        is_known = options.label_column and frame.finder.get(options.label_column) is not None
        if is_known and (label := label_place(frame.finder, options)) is not None:
            taken.add(label)
    stated = [columns[0] for columns in columns_matching(frame, program.ids)]
    stated += [
        k for k, position in enumerate(frame.positions) if position - 1 == frame.grid.id_position and k not in taken
    ]
    return stated[0] if stated else find_id_column(frame, taken, bool(chosen) or needed is not None)


def _ids(frame: Frame, column: int | None) -> list[str]:
    grid, notes = frame.grid, frame.grid.notes
    if column is None and grid.row_numbers and frame.grid_rows is not None:
        notes.append("Ids are from the index.")
        return [str(grid.row_numbers[row - 1]) for row in frame.grid_rows]
    if column is None:
        notes.append(NUMBERED)
        return [str(number) for number in range(1, len(frame.kinds) + 1)]
    notes.append(f"Ids are from '{frame.names[column]}'.")
    typed = frame.text(column)
    ids = typed
    if not all(typed):
        ids = [name or f"row {number}" for number, name in enumerate(typed, 1)]
        blank = [name for name, cell in zip(ids, typed, strict=True) if not cell]
        notes.append(f"Rows without an id are named by their number: {listing(blank)}.")
    dates = list(filter(_DATE.fullmatch, ids))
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
    turned = Frame(frame.grid, frame.places[:, samples].T, frame.kinds[:, samples].T, ids, numbers, None, noun="row")
    return turned, [frame.headings[column] or frame.names[column] for column in samples], descriptions


def _features(
    frame: Frame, candidates: list[int], chosen: dict[int, bool], carried: set[int], may_be_empty: bool = False
) -> list[int]:
    usable = numeric_columns(frame)
    usable[code_columns(frame, candidates)] = False
    candidates = [column for column in candidates if column not in carried and (not chosen or column in chosen)]
    has_values = frame.kinds.max(axis=0) > MISSING
    if empty := [frame.names[column] for column in candidates if not has_values[column]]:
        frame.grid.notes.append(f"Dropped, as {frame.noun}s without any value: {listing(empty)}.")
    features = [column for column in candidates if has_values[column] and (usable[column] or chosen.get(column))]
    if not features and not may_be_empty:
        raise InputError(
            f"{frame.grid.source} has no {frame.noun} of measurements left to cluster among {listing(frame.names)}. "
            "Check the file, or name them with --columns."
        )
    return features


def matched_features(
    names: Sequence[str],
    headings: Sequence[str],
    ids: Sequence[str],
    needed: Sequence[str],
    options: TableSettings,
    noun: str,
) -> dict[str, int]:
    """The column of each feature that a model needs and the table has."""
    index = NameIndex(names)
    found = {name: columns[0] for name in needed if (columns := index.find(name))}
    absent = [name for name in needed if name not in found]
    if absent and (options.absent_features == "refuse" or len(absent) > len(found)):
        unused = sorted(set(range(len(names))).difference(found.values()))
        hint = f"Its other {noun}s are {listing(filter(None, (names[k] for k in unused)), 5)}. " if unused else ""
        if not found and not set(ids).isdisjoint(needed):
            hint = f"The table is the other way round, so give --{'no-' * options.transpose}transpose."
        elif not found:
            hint += "Give both tables the same kind of name."
        elif len(absent) > len(found):
            hint += "That is more than --absent-features gaps can fill. Fit again, with --columns naming those in both."
        else:
            hint += "Add them, or give --absent-features gaps, which takes up to half of them as missing."
        raise InputError(
            f"{options.table} lacks {len(absent)} of the {len(needed)} {noun}s that the model needs: "
            f"{listing(absent, 30)}. {hint}"
        )
    twins = repeated(headings[column] for column in found.values() if headings[column])
    if twins and options.repeated_ids != "average" and (np.diff(list(found.values())) < 0).any():
        raise InputError(
            f"Several {noun}s share a name ({listing(twins)}), and {options.table} has its {noun}s in another order "
            "than the model's table, so they cannot be told apart. Restore the order, or fit again with distinct "
            "names or --repeated-ids average."
        )
    return found


def _values(frame: Frame, rows: Indices, columns: list[int], ids: list[str], decimal: str | None) -> Matrix:
    """The numbers in these rows and columns, with NaN where missing. Any other cell is refused."""
    grid = frame.grid
    places, kinds = (block(cells, rows, np.array(columns)) for cells in (frame.places, frame.kinds))
    _check_lines_are_whole(frame, places, kinds)
    X = grid.typed_values(places)
    X[kinds <= MISSING] = np.nan
    present = np.isinf(X)
    present |= places >= 0
    present &= kinds > MISSING
    spots = places[present]

    def describe(k: int) -> str:
        row, column = np.argwhere(places == spots[k])[0]
        name, text = frame.names[columns[column]], grid.text(spots[k : k + 1])[0]
        return f"line {grid.line_of(spots[k])} ('{text[:40]}' for {ids[row]} in {frame.noun} '{name}')"

    values, mark = to_numbers(
        grid.texts.take(np.maximum(spots, ABSENT)),
        decimal,
        grid.separator,
        describe=lambda k: f"{grid.source}, {describe(k)}",
        columns=lambda: np.nonzero(present)[1],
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
