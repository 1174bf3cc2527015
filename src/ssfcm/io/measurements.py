"""A user's file as ids, a matrix of numbers and columns of text, turned so that its rows are what gets clustered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeGuard

import numpy as np

from ssfcm.config.table import TableSettings
from ssfcm.io.cells import BLANK, MISSING, NUMBER, TEXT, WHOLE, to_numbers
from ssfcm.io.formats import read_grid
from ssfcm.io.frame import Frame
from ssfcm.io.grid import ABSENT, block
from ssfcm.io.keyed import lines_naming
from ssfcm.io.layout import find_table
from ssfcm.io.names import NameIndex, repeated
from ssfcm.io.programs import Program, columns_matching, recognised, sample_columns, without_other_rows
from ssfcm.io.roles import code_columns, find_id_column, numeric_columns
from ssfcm.io.sheets import Sheet, read_sheet
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import Table, as_dense

MOST_CARRIED = 200  # of a new table's other columns of numbers: more are measurements that the model does not use
NUMBERED = "No column holds ids, so rows are numbered from 1; --id-column names one."
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?-(Mar|Sep|Oct|Dec|Feb|Apr|Nov)")


@dataclass(frozen=True)
class Roles:
    """The table, with an id per row, and the numbers of its columns in each role."""

    frame: Frame
    ids: list[str]
    names: list[str]  # of the features
    headings: list[str]  # the same as typed, which may repeat
    annotations: list[int]
    label: int | None
    descriptions: dict[str, list[str]]  # with a cell for each feature
    design: dict[str, int]  # the columns of groups and batches, by the names that the options give them
    categorical: list[int]
    program: Program
    sheet: Sheet | None  # one that groups the rows, to be averaged
    samples_are_rows: bool
    named: list[str] = field(default_factory=list)  # the columns that --columns names one by one
    features: list[int] = field(default_factory=list)
    matrix: Table = None  # the features, if they are not in `frame`


def read_roles(options: TableSettings, needed: Sequence[str] | None) -> Roles:
    """Read the table and give each column its role. `needed` names the features, for a model that is already fitted."""
    grid = read_grid(options.table, options)
    frame = find_table(grid, options)
    program = recognised(frame) if options.program == "auto" else Program()
    frame = without_other_rows(frame, program)
    label_name = options.label_column
    design_names = [name for name in (options.group_column, options.batch_column) if names_a_column(name)]
    set_aside = [*frame.finder.parts(options.annotation_columns), *design_names]
    in_columns = [part for part in set_aside if frame.finder.knows(part)]
    carried = set(frame.finder.several(in_columns))
    carried |= {k for k, position in enumerate(frame.positions) if position - 1 in grid.annotation_positions}
    chosen = frame.finder.several(options.columns)
    if not chosen:
        carried.update(*columns_matching(frame, program.annotations))
        chosen = dict.fromkeys(sample_columns(frame, program), False)
    is_known = label_name and not options.transpose and frame.finder.get(label_name) is not None
    label = label_place(frame, options) if is_known else None
    taken = carried | {column for column, alone in chosen.items() if alone} | ({label} if label is not None else set())
    if not options.transpose:
        taken.update(frame.finder.several(options.categorical), *map(NameIndex(frame.names).find, needed or ()))
    of_format = [
        [k] for k, position in enumerate(frame.positions) if position - 1 == grid.id_position and k not in taken
    ]
    stated_ids = [*columns_matching(frame, program.ids), *of_format]
    if stated_ids and options.id_column is None:
        id_column: int | None = stated_ids[0][0]
    else:
        id_column = _id_column(frame, options.id_column, taken, bool(chosen) or needed is not None)
    ids, named = _ids(frame, id_column), [frame.names[column] for column, alone in chosen.items() if alone]
    descriptions: dict[str, list[str]] = {}
    if options.transpose:
        frame, ids, descriptions = _transposed(frame, ids, id_column, chosen, carried)
        id_column, chosen, carried = None, {}, set(range(grid.n_annotation_rows))
    n_own = len(frame.headings)
    samples_are_rows = options.transpose or _lists_the_rows(options.sample_sheet, ids, frame.names)
    frame, sheet = with_sheet(frame, ids, options, of_rows=samples_are_rows or needed is not None)
    label = label_place(frame, options)
    design = design_columns(frame, options, needed is not None)
    elsewhere = [part for part in set_aside if part not in (*in_columns, *design_names)]
    carried |= {*frame.finder.several(elsewhere), *design.values(), *range(n_own, len(frame.headings))}
    numeric = numeric_columns(frame)
    others = [column for column in range(len(frame.headings)) if column not in (id_column, label)]
    words = {*np.flatnonzero(~numeric & (frame.kinds > MISSING).any(axis=0)).tolist()}
    named_words = {column for column, alone in chosen.items() if alone and column in words and column not in carried}
    categorical = sorted({*frame.finder.several(options.categorical), *named_words}.intersection(others))
    if needed is None:
        features = _features(frame, others, chosen, carried | set(categorical), may_be_empty=bool(categorical))
        names = [frame.names[column] for column in features]
    else:
        candidates = ["" if column == id_column else name for column, name in enumerate(frame.names)]
        matched = matched_features(candidates, frame.headings, needed, options, frame.noun)
        names, features = list(matched), list(matched.values())
        if not options.transpose and len(others) - len(features) <= MOST_CARRIED:
            carried.update(others)
    annotations = sorted(
        (carried | words | set(code_columns(frame, set(others).difference(features))))
        .intersection(others)
        .difference(features, categorical)
    )
    if annotations:
        grid.notes.append(f"Carried along and not clustered: {listing(frame.names[k] for k in annotations)}.")
    return Roles(
        frame=frame,
        ids=ids,
        names=names,
        headings=[frame.headings[column] for column in features],
        annotations=annotations,
        label=label,
        descriptions={heading: [cells[column] for column in features] for heading, cells in descriptions.items()},
        design=design,
        categorical=categorical,
        program=program,
        sheet=sheet,
        samples_are_rows=samples_are_rows,
        named=named,
        features=features,
    )


def _lists_the_rows(sheet: str | None, ids: list[str], columns: list[str]) -> bool:
    """Whether a sample sheet is about the table's rows. Its header may repeat the name of a column."""
    return sheet is not None and lines_naming(sheet, columns) <= 1 < lines_naming(sheet, ids)


def with_sheet(frame: Frame, ids: list[str], options: TableSettings, of_rows: bool) -> tuple[Frame, Sheet | None]:
    """A sheet about the rows adds its columns to the frame. It is returned too, if it is to average them."""
    if not (options.sample_sheet and of_rows):
        return frame, None
    sheet = read_sheet(options.sample_sheet, ids, frame.grid.notes)
    named = [options.label_column, options.group_column, options.batch_column]
    named += [
        *options.annotation_columns,
        *options.categorical,
        *(re.split("[!<>=]", test)[0] for test in options.where),
    ]
    if sheet.only_groups and not any(name and sheet.finder.knows(name) for name in named):
        return frame, sheet
    if unlisted := sorted(set(range(len(ids))).difference(sheet.order)):
        frame.grid.notes.append(f"{sheet.path} says nothing of {listing(ids[row] for row in unlisted)}.")
    if not options.average_by:
        frame.grid.notes.append(f"Joined the columns of {sheet.path}. No samples are averaged without --average-by.")
    return frame.with_columns(sheet.columns, options.missing_words), sheet if options.average_by else None


def label_place(frame: Frame, options: TableSettings) -> int | None:
    """With --labels, the column may be in those files alone, and a position is theirs."""
    if not options.label_column or (options.labels and not NameIndex(frame.names).find(options.label_column)):
        return None
    return frame.finder.one(options.label_column)


def design_columns(frame: Frame, options: TableSettings, fitted: bool) -> dict[str, int]:
    """A model names its batch column, which a new table may lack."""
    names = [name for name in (options.group_column, options.batch_column) if names_a_column(name)]
    return {name: frame.finder.one(name) for name in names if not fitted or frame.finder.get(name) is not None}


def names_a_column(name: str | None) -> TypeGuard[str]:
    return name is not None and name.casefold() != "none"


def _id_column(frame: Frame, name: str | None, taken: set[int], features_stated: bool) -> int | None:
    if name is None:
        return find_id_column(frame, taken, features_stated)
    return None if name.casefold() == "none" else frame.finder.one(name)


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
    ids = [name or f"row {number}" for number, name in enumerate(typed, 1)]
    if blank := [name for name, cell in zip(ids, typed, strict=True) if not cell]:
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
    names: Sequence[str], headings: Sequence[str], needed: Sequence[str], options: TableSettings, noun: str
) -> dict[str, int]:
    """The column of each feature that a model needs and the table has."""
    index = NameIndex(names)
    found = {name: columns[0] for name in needed if (columns := index.find(name))}
    absent = [name for name in needed if name not in found]
    if absent and (options.absent_features == "refuse" or len(absent) > len(found)):
        turn = "--no-transpose" if options.transpose else "--transpose"
        hint = "Add them, or give --absent-features gaps, which takes up to half of them as missing."
        if len(absent) > len(found):
            hint = "That is more than --absent-features gaps can fill. Fit again, with --columns naming those in both."
        hint = hint if found else f"If the table is the other way round, give {turn}."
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


def feature_values(roles: Roles, decimal: str | None, rows: Indices) -> Table:
    """The features of these rows, with NaN where missing. Any other cell that is no number is refused."""
    frame, grid = roles.frame, roles.frame.grid
    if roles.matrix is not None:
        X = roles.matrix if len(rows) == len(roles.ids) else roles.matrix[rows]
        values = X if isinstance(X, np.ndarray) else X.data
        if np.isfinite(values.sum()):
            return X
        if np.isinf(values).any():
            raise InputError(f"{grid.source} holds infinite values. Correct them, or choose another --layer.")
        return as_dense(X, "A table with gaps") if np.isnan(values).any() else X
    places, kinds = (block(cells, rows, np.array(roles.features)) for cells in (frame.places, frame.kinds))
    _check_lines_are_whole(frame, places, kinds)
    X = grid.typed_values(places)
    X[kinds <= MISSING] = np.nan
    present = (kinds > MISSING) & ((places >= 0) | np.isinf(X))
    spots = places[present]

    def describe(k: int) -> str:
        row, column = np.argwhere(places == spots[k])[0]
        name, text = frame.names[roles.features[column]], grid.text(spots[k : k + 1])[0]
        return f"line {grid.line_of(spots[k])} ('{text[:40]}' for {roles.ids[rows[row]]} in {frame.noun} '{name}')"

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


def likely_codes(roles: Roles, X: Matrix) -> list[str]:
    """The features that stand out in a table of fractions as class codes or serial numbers would."""
    if not roles.features:
        return []
    kinds = block(roles.frame.kinds, np.arange(len(roles.ids)), np.array(roles.features))
    whole = np.flatnonzero(~((kinds == NUMBER) | (kinds == TEXT)).any(axis=0))
    if len(whole) >= min(4, X.shape[1] / 2):
        return []
    n_values = {k: len(np.unique(X[:, k])) for k in whole}
    odd = [k for k, n in n_values.items() if 1 < n <= min(20, len(X) / 4) or (n == len(X) and X[:, k].min() >= 1000)]
    return [roles.frame.names[roles.features[k]] for k in odd]
