"""A user's table, read and prepared as far as each row can be on its own."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssfcm.arrays import Indices, Matrix
from ssfcm.config.table import TableSettings
from ssfcm.data import row_steps
from ssfcm.data.groups import likely_replicates, replicates_warning, stated_batches, stated_groups
from ssfcm.data.reading.keyed import read_keyed
from ssfcm.data.reading.labels import common_spellings, read_labels, tidy_labels
from ssfcm.data.reading.measurements import Roles, feature_values, likely_codes, names_a_column, read_roles
from ssfcm.data.reading.names import NameIndex, natural_order, repeated
from ssfcm.errors import InputError, listing

_LARGEST = 1e150  # beyond it, squared distances overflow


@dataclass(frozen=True)
class UserTable:
    """`X` may hold NaN, `labels` holds None for an unlabelled row, and `notes` say what was read and changed."""

    ids: list[str]
    feature_names: list[str]
    X: Matrix
    labels: NDArray[Any]
    annotations: dict[str, list[str]]
    notes: list[str]
    sources: dict[str, str]  # each column that was read, and the feature that it is or was averaged into
    unscaled: Matrix  # X before its rows were scaled
    dropped: list[tuple[str, str]]  # id and reason
    descriptions: dict[str, dict[str, str]]  # in a transposed table: for each column of text, its cell for each feature
    design: dict[str, str]  # the annotation that each of --group-column and --batch-column names
    groups: list[str] | None = None  # each row's patient or animal
    batches: list[str] | None = None
    feature_titles: dict[str, str] = field(default_factory=dict)  # what reports show in place of a feature's id

    def title(self, feature: str) -> str:
        return self.feature_titles.get(feature, feature)


def read_user_table(options: TableSettings, sources: Mapping[str, str] | None = None) -> UserTable:
    """Read the table that `options` describe. `sources`, from an earlier table, asks for the same features."""
    table = _read(options, sources)
    X = row_steps.logged(row_steps.clipped(table.X, options, table.notes), options, table.ids, table.notes)
    if (np.abs(X) > _LARGEST).any():
        row, column = np.argwhere(np.abs(X) > _LARGEST)[0]
        raise InputError(
            f"The value {X[row, column]:g} for {table.ids[row]} in '{table.feature_names[column]}' is too large to "
            "compute with. Correct it, or give --missing-words, --ceiling or --log."
        )
    table = _without_unusable_rows(_averaged(replace(table, X=X), options, fitted=sources is not None), options)
    X = table.X
    if options.scales_rows:
        X = row_steps.scaled_rows(X)
        table.notes.append("Scaled each row to mean 0 and standard deviation 1.")
    table = _with_design(table, options)
    return replace(table, X=X, unscaled=table.X, notes=[*_summary(table, options), *table.notes])


def held_out_groups(table: UserTable, options: TableSettings) -> tuple[list[str] | None, list[str]]:
    """The groups that were stated or else those that the rows suggest, and in that case a warning."""
    if table.groups is not None or options.group_column is not None:
        return table.groups, []
    groups = likely_replicates(table.ids, table.X, len(set(table.labels) - {None}))
    return groups, [] if groups is None else [replicates_warning(table.ids, groups)]


def _with_design(table: UserTable, options: TableSettings) -> UserTable:
    cells = {name: table.annotations[column] for name, column in table.design.items()}
    groups = batches = None
    if options.group_column is None or names_a_column(options.group_column):
        groups = stated_groups(table.ids, cells.get(options.group_column or ""), options.group_pattern, table.notes)
    if options.batch_column in cells:
        batches = stated_batches(table.ids, cells[options.batch_column], table.notes)
    for name in (options.group_column, options.batch_column):
        if names_a_column(name) and name not in cells:
            table.notes.append(f"The table has no column '{name}', so it is not used.")
    return replace(table, groups=groups, batches=batches)


def _read(options: TableSettings, sources: Mapping[str, str] | None) -> UserTable:
    roles = read_roles(options, None if sources is None else list(sources))
    frame, notes = roles.frame, roles.frame.grid.notes
    labels = np.array(_labels(roles, options), dtype=object)
    kept, dropped = np.ones(len(roles.ids), dtype=bool), []
    for test in options.where:
        fails = kept & ~row_steps.passes(frame, test)
        dropped += _dropping(roles.ids, fails, f"the test {test} fails", notes)
        kept &= ~fails
    if not kept.any():
        raise InputError(f"No row of {options.table} passes --where {' and '.join(options.where)}.")
    rows = np.flatnonzero(kept)
    X = feature_values(roles, rows, options.decimal)
    names = [frame.names[column] for column in roles.features] if sources is None else list(sources)
    if sources is None:
        twice = repeated(frame.headings[column] for column in roles.features) if options.transpose else []
        averages = bool(twice) and options.repeated_ids == "average"
        groups = [frame.headings[column] for column in roles.features] if averages else names
        sources = dict(zip(names, groups, strict=True))
        if twice:
            notes.append(f"Features that share an id were {'averaged' if averages else 'all kept'}: {listing(twice)}.")
        if not options.columns and (codes := likely_codes(roles, X)):
            notes.append(
                f"Clustered, though these whole numbers may be labels or ids: {listing(codes)}. If they are, give "
                "--label-column or --annotation-columns."
            )
    carried = sorted({*roles.annotations, *roles.design.values()})
    annotations = {frame.names[column]: frame.rows(rows).text(column) for column in carried}
    design = {name: frame.names[column] for name, column in roles.design.items()}
    ids = [roles.ids[row] for row in rows]
    descriptions = {
        heading: {sources[name]: cells[column] for name, column in zip(names, roles.features, strict=True)}
        for heading, cells in roles.descriptions.items()
    }
    return UserTable(ids, names, X, labels[rows], annotations, notes, dict(sources), X, dropped, descriptions, design)


def _labels(roles: Roles, options: TableSettings) -> Sequence[str | None]:
    notes, words = roles.frame.grid.notes, options.missing_words
    if options.labels:
        return read_labels(options.labels, roles.ids, options.label_column, words, notes)
    if roles.label is None:
        return [None] * len(roles.ids)
    labels = tidy_labels(roles.frame.text(roles.label), words, notes)
    if not any(labels):
        raise InputError(f"'{options.label_column}' holds no labels. Fill in some, or leave out --label-column.")
    return labels


def _dropping(ids: Sequence[str], drops: NDArray[np.bool_], reason: str, notes: list[str]) -> list[tuple[str, str]]:
    names = [ids[row] for row in np.flatnonzero(drops).tolist()]
    if names:
        notes.append(f"Dropped {_count(len(names), 'row')} where {reason}: {listing(names)}.")
    return [(name, reason) for name in names]


def _averaged(table: UserTable, options: TableSettings, fitted: bool) -> UserTable:
    """Average the replicates of a sample sheet, be they features or rows, and then the rows that share an id."""
    row_groups = table.ids
    if path := options.sample_sheet:
        of_rows = options.transpose or fitted  # samples are the file's columns; a model has its own feature groups
        samples = table.ids if of_rows else table.feature_names
        groups = _groups(path, read_keyed(path, samples, None, "group", table.notes), samples, table.notes)
        if of_rows:
            row_groups = groups
        else:
            table = replace(table, sources=dict(zip(samples, groups, strict=True)))
    groups = list(table.sources.values())
    X = row_steps.averaged_rows(table.X.T, groups).T if repeated(groups) else table.X
    table = replace(table, X=X, feature_names=list(dict.fromkeys(groups)))
    if twice := repeated(table.ids):
        action = "averaged" if options.repeated_ids == "average" else "all kept (--repeated-ids average merges them)"
        table.notes.append(f"Rows that share an id were {action}: {listing(twice, 30)}.")
    if row_groups is table.ids and not (twice and options.repeated_ids == "average"):
        return table
    return _merged_rows(table, row_groups)


def _groups(path: str, entries: list[tuple[str, str]], samples: list[str], notes: list[str]) -> list[str]:
    index, spelling = NameIndex(samples), common_spellings([group for _, group in entries if group], notes)
    group_of: dict[int, str] = {}
    for name, group in entries:
        for sample in index.find(name) if group else ():
            group = spelling[group]
            if group_of.setdefault(sample, group) != group:
                raise InputError(f"{path} puts '{name}' in both '{group_of[sample]}' and '{group}'. Keep one.")
    if absent := [name for sample, name in enumerate(samples) if sample not in group_of]:
        raise InputError(
            f"{path} gives no group for {listing(absent)}. Add them to it, or leave them out with --columns or "
            "--annotation-columns."
        )
    if unknown := [name for name, _ in entries if not index.find(name)]:
        notes.append(f"{path} names samples that are not being clustered: {listing(unknown)}.")
    notes.append(f"Averaged {len(samples)} samples into {len(set(group_of.values()))} groups by {path}.")
    return [group_of[sample] for sample in range(len(samples))]


def _merged_rows(table: UserTable, groups: list[str]) -> UserTable:
    members = row_steps.members_of(groups)
    claims = {name: set(table.labels[rows]) - {None} for name, rows in members.items()}
    if torn := [f"{name} ({' and '.join(sorted(own))})" for name, own in claims.items() if len(own) > 1]:
        table.notes.append(f"Left unlabelled, as averages of rows with different labels: {listing(torn)}.")
    labels = np.array([own.pop() if len(own) == 1 else None for own in claims.values()], dtype=object)
    annotations = {
        name: ["; ".join(dict.fromkeys(cells[row] for row in rows if cells[row])) for rows in members.values()]
        for name, cells in table.annotations.items()
    }
    X = row_steps.averaged_rows(table.X, groups)
    return replace(table, ids=list(members), X=X, labels=labels, annotations=annotations)


def _without_unusable_rows(table: UserTable, options: TableSettings) -> UserTable:
    if options.missing == "refuse" and np.isnan(table.X).any():
        cells = listing(f"{table.ids[i]} in '{table.feature_names[j]}'" for i, j in np.argwhere(np.isnan(table.X)))
        raise InputError(f"Values are missing for {cells}. Fill them in, or give --missing fill or --missing drop.")
    kept, dropped = np.ones(len(table.ids), dtype=bool), list(table.dropped)
    for reason, drops in row_steps.reasons_to_drop(table.X, options).items():
        dropped += _dropping(table.ids, kept & drops, reason, table.notes)
        kept &= ~drops
    if not kept.any():
        raise InputError(f"No row of {options.table} is left. {' '.join(table.notes[-2:])}")
    return replace(_subset(table, np.flatnonzero(kept)), dropped=dropped)


def _subset(table: UserTable, rows: Indices) -> UserTable:
    annotations = {name: [cells[row] for row in rows] for name, cells in table.annotations.items()}
    ids = [table.ids[row] for row in rows]
    return replace(table, ids=ids, X=table.X[rows], labels=table.labels[rows], annotations=annotations)


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _summary(table: UserTable, options: TableSettings) -> list[str]:
    turned = ", transposed" if options.transpose else ""
    size = f"{_count(len(table.ids), 'row')} and {_count(len(table.feature_names), 'feature')}"
    counts = Counter(label for label in table.labels if label is not None)
    classes = listing((f"{name}: {counts[name]:,}" for name in sorted(counts, key=natural_order)), 50)
    sentences = [
        f"Read {size} from {options.table}{turned}: {listing(table.feature_names)}.",
        f"Labelled rows: {counts.total():,} ({classes})." if counts else "No row is labelled.",
    ]
    gaps = np.isnan(table.X)
    if gaps.any():
        rows = listing(table.ids[row] for row in np.flatnonzero(gaps.any(axis=1)))
        sentences.append(f"Found {_count(int(gaps.sum()), 'missing value')}, in: {rows}.")
    return sentences
