"""A user's table, read and prepared as far as each row can be on its own."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy import sparse

from ssfcm.config.table import TableSettings
from ssfcm.io import rows
from ssfcm.io.dataset import Dataset, Encoding, Role, counted, described
from ssfcm.io.formats import holds_matrix
from ssfcm.io.groups import likely_replicates, replicates_warning, stated_batches, stated_groups
from ssfcm.io.matrices import read_cells
from ssfcm.io.measurements import names_a_column, read_tabular
from ssfcm.io.names import folded, natural_order, repeated
from ssfcm.io.non_measurements import SET_ASIDE, check_missing_codes, without_non_measurements
from ssfcm.io.preparation import apply_steps, fit_categories, fit_steps, with_categories
from ssfcm.io.sheets import Samples, read_sheet
from ssfcm.preprocessing.values import RowScale
from ssfcm.utils.errors import Caution, InputError, listing
from ssfcm.utils.moments import MAX_CELLS, dense


def read_user_table(options: TableSettings, row_wise: bool = False) -> Dataset:
    """Read the table that `options` describe, and fit the steps that they ask for.

    With `row_wise`, as for a study, each sample is normalised on its own.
    """
    table, samples = _read(options, None)
    if isinstance(table.X, np.ndarray) and not options.columns:
        table = without_non_measurements(table, options.transpose)
        _check_coded_categories(table, samples)
    _check_missing_codes(table, options)
    row_groups = _row_groups(table, samples, options)
    conditions = row_groups if samples.are_rows else None
    if options.sample_sheet and not (samples.are_rows or options.transpose):
        table = _in_order_of_sheet(table, options.sample_sheet, options.average_by)
        conditions = table.sources
    table = fit_steps(table, options, samples._replace(conditions=conditions), holds_matrix(options.table), row_wise)
    table = _averaged(table, options, row_groups)
    table = _with_usable_rows(with_categories(table, fit_categories(table, options), options), options)
    if options.scales_rows and options.min_range is None:
        rows.check_few_flat_rows(table.X)
    return _finished(table, options)


def read_new_table(options: TableSettings, sources: Mapping[str, str], encoding: Encoding) -> Dataset:
    """Read the features that an earlier table had, and prepare them by its `encoding`."""
    levels = set(encoding.level_names)
    sources = {column: feature for column, feature in sources.items() if column not in levels}
    options = options.model_copy(update={"categorical": [encoder.name for encoder in encoding.categories]})
    table, samples = _read(options, list(sources))
    _check_missing_codes(table, options)
    table = _with_absent_columns(replace(table, sources=dict(sources)))
    row_groups = _row_groups(table, samples, options)
    conditions = row_groups if samples.are_rows else sources if repeated(sources.values()) else None
    table = apply_steps(table, options, samples._replace(conditions=conditions), encoding.values)
    table = with_categories(_averaged(table, options, row_groups), encoding.categories, options)
    return _finished(_with_usable_rows(table, options), options)


def _read(options: TableSettings, needed: list[str] | None) -> tuple[Dataset, Samples]:
    if options.average_by and not options.sample_sheet:
        raise InputError("--average-by names columns of a sample sheet. Give that with --sample-sheet.")
    is_matrix = holds_matrix(options.table)
    if options.layer is not None and not is_matrix:
        raise InputError(f"{options.table} is not an h5ad file, so it has no layers. Leave out --layer.")
    table, samples = (read_cells if is_matrix else read_tabular)(options, needed)
    if table.categorical and options.scales_rows:
        raise InputError(
            "Rows cannot be scaled across measurements and categories. Leave out --scale or --categorical."
        )
    if samples.program.values == "intensities" and (zeros := table.X == 0).any():
        table.record(
            f"Zeros ({zeros.sum():,}) were read as gaps, as {samples.program.name} writes 0 for what it did not detect."
        )
        table.X[zeros] = np.nan
    return table, samples


def _check_missing_codes(table: Dataset, options: TableSettings) -> None:
    stated = folded(",".join(options.missing_words)).split(",")
    if isinstance(table.X, np.ndarray) and table.X.size and "none" not in stated:
        check_missing_codes(table.feature_names, table.X)


def _check_coded_categories(table: Dataset, samples: Samples) -> None:
    """Two levels mean the same as numbers and as categories. More do not."""
    if not samples.program.codes_categories or table.categorical:
        return
    levels = (np.unique(values[~np.isnan(values)]) for values in table.X.T)
    is_code = [len(own) > 2 and np.isin(own, range(10)).all() for own in levels]
    if coded := list(compress(table.feature_names, is_code)):
        raise InputError(
            f"{samples.program.name} writes categories as numbers, so {listing(coded)} may be either. Name the "
            "categories with --categorical, or all the measurements with --columns."
        )


def _row_groups(table: Dataset, samples: Samples, options: TableSettings) -> dict[str, str] | None:
    """Each id's condition, if a sample sheet is to average the rows."""
    if samples.sheet is None:
        return None
    return dict(zip(table.ids, samples.sheet.of(table.ids).groups(options.average_by, table.notes), strict=True))


def _finished(table: Dataset, options: TableSettings) -> Dataset:
    table = replace(_with_design(table, options), unscaled=table.X)
    if options.scales_rows:
        table.record(RowScale().sentence)
    size, *about = _summary(table, options)
    aside = [note for note in table.notes if note.startswith(SET_ASIDE)]
    others = [note for note in table.notes if not isinstance(note, Caution) and note not in aside]
    warnings = [str(note) for note in table.notes if isinstance(note, Caution)]
    X = RowScale().transform(table.X) if options.scales_rows else table.X
    return replace(table, X=X, notes=[size, *aside, *about, *others], warnings=warnings)


def held_out_groups(table: Dataset, options: TableSettings) -> tuple[list[str] | None, list[str]]:
    """The groups that were stated or else those that the rows suggest, and in that case a warning."""
    if table.groups is not None or options.group_column is not None:
        return table.groups, []
    groups = likely_replicates(table.ids, table.X, len(set(table.labels) - {None}))
    return groups, [] if groups is None else [replicates_warning(table.ids, groups)]


def _with_design(table: Dataset, options: TableSettings) -> Dataset:
    groups = batches = None
    if options.group_column is None or names_a_column(options.group_column):
        column = table.design.get(options.group_column or "")
        cells = None if column is None else table.obs[column].tolist()
        groups = stated_groups(table.ids, cells, column, options.group_pattern, table.notes)
    if options.batch_column in table.design:
        batches = stated_batches(table.ids, table.obs[table.design[options.batch_column]].tolist(), table.notes)
    elif names_a_column(options.batch_column):
        table.notes.append(f"The table lacks the model's column of batches, '{options.batch_column}'.")
    return table.with_column(Role.GROUP, groups).with_column(Role.BATCH, batches)


def _with_absent_columns(table: Dataset) -> Dataset:
    """Add the columns that a model needs and the table lacks, as gaps."""
    place = {name: column for column, name in enumerate(table.feature_names)}
    absent = [name for name in table.sources if name not in place]
    if not absent:
        return table
    n_rows = table.X.shape[0]
    if sparse.issparse(table.X) and n_rows * len(table.sources) > MAX_CELLS:
        raise InputError(
            f"The table lacks {listing(absent)}, and a sparse table of this size cannot hold gaps. Predict "
            f"{MAX_CELLS // len(table.sources):,} rows at a time, or fit again with --columns naming those in both."
        )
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
