"""A user's table, read and prepared as far as each row can be on its own."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ssfcm.config.table import TableSettings
from ssfcm.io import rows
from ssfcm.io.dataset import Dataset, Encoding, Role, counted, described
from ssfcm.io.formats import holds_matrix
from ssfcm.io.groups import likely_replicates, replicates_warning, stated_batches, stated_groups
from ssfcm.io.labels import read_labels, tidy_labels
from ssfcm.io.measurements import Roles, feature_values, likely_codes, names_a_column, read_roles
from ssfcm.io.memory import InMemory
from ssfcm.io.names import folded, natural_order, repeated
from ssfcm.io.non_measurements import cautions, missing_codes, non_measurements
from ssfcm.io.preparation import Samples, apply_steps, fit_categories, fit_steps, with_categories
from ssfcm.io.sheets import read_sheet
from ssfcm.preprocessing.values import RowScale
from ssfcm.utils.errors import Caution, InputError, listing
from ssfcm.utils.moments import MAX_CELLS, Table, dense


def read_user_table(options: TableSettings, row_wise: bool = False) -> Dataset:
    """Read the table that `options` describe, and fit the steps that they ask for.

    With `row_wise`, as for a study, each sample is normalised on its own.
    """
    roles = _roles(options, None)
    table, row_groups = _read(roles, options, None)
    conditions = row_groups if roles.samples_are_rows else None
    if options.sample_sheet and not (roles.samples_are_rows or options.transpose):
        table = _in_order_of_sheet(table, options.sample_sheet, options.average_by)
        conditions = table.sources
    samples = Samples(roles.program, roles.samples_are_rows, conditions)
    table = _averaged(fit_steps(table, options, samples, roles.matrix is not None, row_wise), options, row_groups)
    columns = _categorical(roles)
    table = _with_usable_rows(
        with_categories(table, columns, fit_categories(table, columns, options), options), options
    )
    if options.scales_rows and options.min_range is None:
        table.notes.extend(rows.flat_rows_warning(table.X))
    return _finished(table, options)


def read_new_table(options: TableSettings, sources: Mapping[str, str], encoding: Encoding) -> Dataset:
    """Read the features that an earlier table had, and prepare them by its `encoding`."""
    levels = set(encoding.level_names)
    sources = {column: feature for column, feature in sources.items() if column not in levels}
    options = options.model_copy(update={"categorical": [encoder.name for encoder in encoding.categories]})
    roles = _roles(options, list(sources))
    table, row_groups = _read(roles, options, sources)
    conditions = row_groups if roles.samples_are_rows else sources if repeated(sources.values()) else None
    table = apply_steps(table, options, Samples(roles.program, roles.samples_are_rows, conditions), encoding.values)
    table = with_categories(_averaged(table, options, row_groups), _categorical(roles), encoding.categories, options)
    return _finished(_with_usable_rows(table, options), options)


def _categorical(roles: Roles) -> list[str]:
    return [roles.frame.names[column] for column in roles.categorical]


def _finished(table: Dataset, options: TableSettings) -> Dataset:
    table = replace(_with_design(table, options), unscaled=table.X)
    if options.scales_rows:
        table.record(RowScale().sentence)
    notes = [*_summary(table, options), *(note for note in table.notes if not isinstance(note, Caution))]
    warnings = [str(note) for note in table.notes if isinstance(note, Caution)]
    X = RowScale().transform(table.X) if options.scales_rows else table.X
    return replace(table, X=X, notes=notes, warnings=warnings)


def _roles(options: TableSettings, needed: list[str] | None) -> Roles:
    if holds_matrix(options.table):
        from ssfcm.io.matrices import read_matrix_roles  # loads pandas, which text does not need

        return read_matrix_roles(options, needed)
    if options.layer is not None:
        raise InputError(f"{options.table} is not an h5ad file, so it has no layers. Leave out --layer.")
    return read_roles(options, needed)


def held_out_groups(table: Dataset, options: TableSettings) -> tuple[list[str] | None, list[str]]:
    """The groups that were stated or else those that the rows suggest, and in that case a warning."""
    if table.groups is not None or options.group_column is not None:
        return table.groups, []
    groups = likely_replicates(table.ids, table.X, len(set(table.labels) - {None}))
    return groups, [] if groups is None else [replicates_warning(table.ids, groups)]


def _with_design(table: Dataset, options: TableSettings) -> Dataset:
    cells = {name: table.annotations[column] for name, column in table.design.items()}
    groups = batches = None
    if options.group_column is None or names_a_column(options.group_column):
        groups = stated_groups(table.ids, cells.get(options.group_column or ""), options.group_pattern, table.notes)
    if options.batch_column in cells:
        batches = stated_batches(table.ids, cells[options.batch_column], table.notes)
    for name in (options.group_column, options.batch_column):
        if names_a_column(name) and name not in cells:
            table.notes.append(f"The table has no column '{name}', so it is not used.")
    return table.with_column(Role.GROUP, groups).with_column(Role.BATCH, batches)


def _read(
    roles: Roles, options: TableSettings, sources: Mapping[str, str] | None
) -> tuple[Dataset, dict[str, str] | None]:
    """The rows that pass the tests and, if a sample sheet is to average them, each id's group."""
    frame, notes, names = roles.frame, roles.frame.grid.notes, roles.names
    if options.average_by and not options.sample_sheet:
        raise InputError("--average-by names columns of a sample sheet. Give that with --sample-sheet.")
    if roles.categorical and options.scales_rows:
        raise InputError(
            "Rows cannot be scaled across measurements and categories. Leave out --scale or --categorical."
        )
    carried = sorted({*roles.annotations, *roles.design.values(), *roles.categorical})
    numbers = np.arange(len(roles.ids))  # stand in for X, so that only the kept rows' cells have to be numbers
    obs = {Role.LABEL: _labels(roles, options), Role.PLACE: None if frame.grid_rows is None else frame.grid_rows - 1}
    table = Dataset(
        numbers,
        described(roles.ids, obs | {frame.names[column]: frame.text(column) for column in carried}),
        described(names, roles.descriptions),
        design={name: frame.names[column] for name, column in roles.design.items()},
        notes=notes,
        sentences=frame.grid.sentences,
    )
    for test in options.where:
        passes = rows.passes(frame, test)[table.X]
        if not passes.any():
            raise InputError(f"No row of {options.table} passes --where {' and '.join(options.where)}.")
        table = table.without_rows(~passes, f"the test {test} fails")
    X = feature_values(roles, options.decimal, table.X)
    if roles.program.values == "intensities" and (zeros := X == 0).any():
        table.record(
            f"Zeros ({zeros.sum():,}) were read as gaps, as {roles.program.name} writes 0 for what it did not detect."
        )
        X[zeros] = np.nan
    if sources is None:
        twice = repeated(roles.headings) if options.transpose else []
        averages = bool(twice) and options.repeated_ids == "average"
        sources = dict(zip(names, roles.headings if averages else names, strict=True))
        if twice:
            notes.append(f"Features that share an id were {'averaged' if averages else 'all kept'}: {listing(twice)}.")
        if not options.columns and (codes := likely_codes(roles, X)):
            notes.append(
                f"Clustered, though these whole numbers may be labels or ids: {listing(codes)}. If they are, give "
                "--label-column, --categorical or --annotation-columns."
            )
        _suspects(roles, table.ids, X)
    table = _with_absent_columns(replace(table, X=X, sources=dict(sources)))
    groups = roles.sheet and roles.sheet.of(table.ids).groups(options.average_by, notes)
    return table, dict(zip(table.ids, groups, strict=True)) if groups else None


def _suspects(roles: Roles, ids: list[str], X: Table) -> dict[str, str]:
    """Warn of the file's columns that seem to be no measurement. Returns those that are features, and their kinds."""
    if sparse.issparse(X):
        return {}
    is_turned = roles.frame.noun == "row"
    found = non_measurements(ids, X.T) if is_turned else non_measurements(roles.names, X, roles.frame.headings)
    found = {name: kind for name, kind in found.items() if name not in roles.named}
    roles.frame.grid.notes += [*cautions(found), *missing_codes(roles.names, X)]
    return {} if is_turned else found


def _with_absent_columns(table: Dataset) -> Dataset:
    """Add the columns that a model needs and the table lacks: as gaps or, if that would fill the memory, as zeros."""
    place = {name: column for column, name in enumerate(table.feature_names)}
    absent = [name for name in table.sources if name not in place]
    if not absent:
        return table
    n_rows = table.X.shape[0]
    if sparse.issparse(table.X) and n_rows * len(table.sources) > MAX_CELLS:
        X = sparse.hstack([table.X, sparse.csr_array((n_rows, 1), dtype=table.X.dtype)], format="csr")
        table.notes.append(Caution("A sparse table of this size cannot hold gaps, so absent features count as 0."))
    else:
        X = np.hstack([dense(table.X), np.full((n_rows, 1), np.nan)])
    columns = [place.get(name, len(place)) for name in table.sources]
    var = table.var.reindex(columns, fill_value="").reset_index(drop=True)
    var[Role.ID] = list(table.sources)
    return replace(table, X=X[:, columns], var=var, absent=absent)


def _in_order_of_sheet(table: Dataset, path: str, average_by: list[str]) -> Dataset:
    """The table with the samples in the order of the sheet, and with their groups as its `sources`."""
    sheet = read_sheet(path, table.feature_names, table.notes)
    sources = dict(zip(table.feature_names, sheet.groups(average_by, table.notes), strict=True))
    return replace(table, sources=sources).of_columns(sheet.order)


def _labels(roles: Roles, options: TableSettings) -> Sequence[str | None]:
    """Those of the table's column, and then of each file. A later label takes the place of an earlier one."""
    notes, has_column = roles.frame.grid.notes, roles.label is not None
    sources = [] if roles.label is None else [tidy_labels(roles.frame.text(roles.label), options, notes)]
    for path in options.labels:
        if isinstance(path, InMemory) and isinstance(path.data, list) and roles.frame.grid_rows is not None:
            sources.append(tidy_labels([path.data[row - 1] for row in roles.frame.grid_rows], options, notes))
        else:
            sources.append(read_labels(path, roles.ids, options, notes, is_further=bool(sources)))
    if options.labels and not any(map(any, sources[has_column:])):
        raise InputError(f"{listing(options.labels)} labels none of the table's rows. Fill in some labels.")
    if has_column and not any(map(any, sources)):
        raise InputError(f"'{options.label_column}' holds no labels. Fill in some, or leave out --label-column.")
    if len(sources) < 2:
        return sources[0] if sources else [None] * len(roles.ids)
    given = [list(filter(None, labels)) for labels in zip(*sources, strict=True)]
    if changed := [name for name, own in zip(roles.ids, given, strict=True) if len(set(map(folded, own))) > 1]:
        notes.append(f"Labelled in two ways, of which the later counts: {listing(changed)}.")
    return tidy_labels([own[-1] if own else "" for own in given], options, notes)


def _averaged(table: Dataset, options: TableSettings, row_groups: Mapping[str, str] | None) -> Dataset:
    """Average the replicates of a sample sheet, be they features or rows, and then the rows that share an id."""
    groups = list(table.sources.values())
    X = table.X
    if repeated(groups):
        X = rows.averaged_rows(X.T, groups).T
        table.sentences.append(f"The {len(groups):,} columns were averaged into {X.shape[1]:,} features.")
    X = X.tocsr() if sparse.issparse(X) else X
    var = table.var.copy()
    var[Role.ID] = groups
    table = replace(table, X=X, var=var[~var[Role.ID].duplicated()].reset_index(drop=True))
    if twice := repeated(table.ids):
        action = "averaged" if options.repeated_ids == "average" else "all kept (--repeated-ids average merges them)"
        table.notes.append(f"Rows that share an id were {action}: {listing(twice, 30)}.")
    if row_groups is None and not (twice and options.repeated_ids == "average"):
        return table
    return _merged_rows(table, [row_groups[name] for name in table.ids] if row_groups else table.ids)


def _merged_rows(table: Dataset, groups: list[str]) -> Dataset:
    members = rows.members_of(groups)
    if len(members) < len(groups):
        table.sentences.append(f"The {len(groups):,} rows were averaged into {len(members):,}.")
    claims = {name: set(table.labels[own]) - {None} for name, own in members.items()}
    if torn := [f"{name} ({' and '.join(sorted(own))})" for name, own in claims.items() if len(own) > 1]:
        table.notes.append(f"Left unlabelled, as averages of rows with different labels: {listing(torn)}.")
    labels = np.array([own.pop() if len(own) == 1 else None for own in claims.values()], dtype=object)
    annotations = {
        name: ["; ".join(dict.fromkeys(cells[row] for row in own if cells[row])) for own in members.values()]
        for name, cells in table.annotations.items()
    }
    X = rows.averaged_rows(table.X, groups)
    return replace(table, X=X, obs=described(list(members), {Role.LABEL: labels, **annotations}))


def _with_usable_rows(table: Dataset, options: TableSettings) -> Dataset:
    if options.missing == "refuse" and not sparse.issparse(table.X) and np.isnan(table.X).any():
        cells = listing(f"{table.ids[i]} in '{table.feature_names[j]}'" for i, j in np.argwhere(np.isnan(table.X)))
        raise InputError(f"Values are missing for {cells}. Fill them in, or give --missing fill or --missing drop.")
    kept = np.ones(len(table.ids), dtype=bool)
    for reason, drops in rows.reasons_to_drop(table.X, options).items():
        table = table.without_rows(drops[kept], reason)
        kept &= ~drops
    return table


def _summary(table: Dataset, options: TableSettings) -> list[str]:
    turned = ", transposed" if options.transpose else ""
    size = f"{counted(len(table.ids), 'row')} and {counted(len(table.feature_names), 'feature')}"
    counts = Counter(label for label in table.labels if label is not None)
    classes = listing((f"{name}: {counts[name]:,}" for name in sorted(counts, key=natural_order)), 50)
    sentences = [
        f"Read {size} from {options.table}{turned}: {listing(table.feature_names)}.",
        f"Labelled rows: {counts.total():,} ({classes})." if counts else "No row is labelled.",
    ]
    if sparse.issparse(table.X):
        sentences.append(f"The table is sparse, with {counted(table.X.nnz, 'stored value')}.")
    elif (gaps := np.isnan(table.X)).any():
        patchy = listing(table.ids[row] for row in np.flatnonzero(gaps.any(axis=1)))
        sentences.append(f"Found {counted(int(gaps.sum()), 'missing value')}, in: {patchy}.")
    return sentences
