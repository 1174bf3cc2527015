"""Which steps a user's table needs, fitted to it by `fit_steps` and repeated for a new table by `apply_steps`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ssfcm.config.table import TableSettings
from ssfcm.io.dataset import Dataset, Encoding, described
from ssfcm.io.labels import common_spellings, spelling_key
from ssfcm.io.names import look_like_genes, natural_order
from ssfcm.io.non_measurements import FEATURE_TYPE, GENE_TYPES, not_genes, set_aside
from ssfcm.io.sheets import Samples
from ssfcm.preprocessing import counts
from ssfcm.preprocessing.categories import MOST_LEVELS, OneHot
from ssfcm.preprocessing.counts import CountNormaliser
from ssfcm.preprocessing.step import Chain, Step
from ssfcm.preprocessing.undetected import Undetected, absent_from_conditions, gaps_follow_low_values
from ssfcm.preprocessing.values import Arcsinh, Clip, Log
from ssfcm.utils.errors import Caution, InputError, listing
from ssfcm.utils.moments import as_dense, stored_values
from ssfcm.utils.side_information import MISSING_WORDS

_LARGEST = 1e150  # beyond it, squared distances overflow
_UNDO = "--gene-filter none keeps them"
_NO_CATEGORY = {"", *MISSING_WORDS} - {"none", "-"}  # these two are findings


def fit_steps(table: Dataset, options: TableSettings, samples: Samples, is_matrix: bool, row_wise: bool) -> Dataset:
    """Normalise, clip, take logarithms and mark what was not detected. `row_wise` is as in `read_user_table`."""
    samples_are_rows = samples.are_rows or not (is_matrix or _genes_are_rows(table, samples))
    if _wants_normalising(table, options, samples, samples_are_rows):
        table = _normalised(table, options, samples, CountNormaliser(samples_are_rows, row_wise and samples_are_rows))
    if limits := {name: value for name in ("floor", "ceiling") if (value := getattr(options, name)) is not None}:
        table = _with_step(table, Clip(**limits), samples)
    if options.log is not None:
        table = _with_step(table, Log(options.log, options.log_offset or 0), samples)
    elif options.log_offset:
        raise InputError("--log-offset has no effect without --log. Give the base, as in --log 2.")
    if options.cofactor is not None and options.log is not None:
        raise InputError("--cofactor takes the place of a logarithm. Leave out it or --log.")
    if options.log is None and (cofactor := options.cofactor or samples.program.cofactor):
        table = _with_step(table, Arcsinh(cofactor), samples, "" if options.cofactor else "--cofactor sets another.")
    if rule := _undetected_rule(table, options, samples, row_wise):
        table = _with_step(table, Undetected(rule, samples.are_rows), samples, "--missing fill leaves them as gaps.")
    _check_size(table)
    return table


def apply_steps(table: Dataset, options: TableSettings, samples: Samples, steps: Chain) -> Dataset:
    """Prepare a new table by the steps that were fitted to an earlier one."""
    if normaliser := steps.find(CountNormaliser):
        table = _with_counted_samples(table, options, normaliser)
        if counts.may_be_logarithms(table.X):
            raise InputError(
                f"The model was fitted to raw counts, but the values of {options.table} look like logarithms. Give "
                "the counts, or in an h5ad file their --layer."
            )
    if steps.sentence:
        table.notes.append("The values were prepared by the steps that were fitted to the model's own table.")
    table = replace(table, X=steps.transform(table.X, **samples.about(table)), encoding=Encoding(steps))
    _check_size(table)
    return table


def _with_step(table: Dataset, step: Step, samples: Samples, hint: str = "") -> Dataset:
    X = Chain([step]).fit_transform(table.X, **samples.about(table))
    table.record(step.sentence, hint)
    return replace(table, X=X, encoding=Encoding(Chain([*table.encoding.values.steps, step])))


def _check_size(table: Dataset) -> None:
    X = table.X
    if (
        isinstance(X, np.ndarray)
        and X.size
        and float(max(np.fmax.reduce(X, None), -np.fmin.reduce(X, None))) > _LARGEST
    ):
        row, column = np.argwhere(np.abs(X, dtype=float) > _LARGEST)[0]
        raise InputError(
            f"The value {X[row, column]:g} for {table.ids[row]} in '{table.feature_names[column]}' is too large to "
            "compute with. Correct it, or give --missing-words, --ceiling or --log."
        )


def _genes_are_rows(table: Dataset, samples: Samples) -> bool:
    """If the table holds counts: by what wrote it, by the names, by its shape, or else by the values."""
    if samples.program.name or samples.conditions:
        return True
    of_rows, of_columns = look_like_genes(table.ids), look_like_genes(table.feature_names)
    if of_rows != of_columns:
        return of_rows
    return table.X.shape[0] >= table.X.shape[1] and (table.X.shape[1] < 100 or counts.rows_are_genes(table.X))


def _wants_normalising(table: Dataset, options: TableSettings, samples: Samples, samples_are_rows: bool) -> bool:
    if options.normalise is not None:
        return options.normalise == "counts"
    if (options.floor, options.ceiling) != (None, None):
        return False
    by_sample = table.X if samples_are_rows else table.X.T
    are_counts = _holds_counts(table, options, samples, samples_are_rows)
    if options.log is None and options.cofactor is None:
        return are_counts
    if are_counts and samples_are_rows and counts.are_whole(by_sample) and counts.depths_differ(by_sample, 1.5):
        raise InputError(
            f"{options.table} looks like raw counts of unequal depth, which --log or --cofactor would not even out. "
            "Leave that out to have them normalised, or give --normalise none to go on without."
        )
    return False


def _holds_counts(table: Dataset, options: TableSettings, samples: Samples, samples_are_rows: bool) -> bool:
    X, program = table.X, samples.program
    if program.values == "counts":  # a program's table may have been logged and saved again
        return not (stored_values(X) < 0).any() and (options.layer == "counts" or not counts.may_be_logarithms(X))
    if program.values == "intensities" or program.cofactor:
        return False
    if samples_are_rows:
        return counts.are_counts(X, look_like_genes(table.feature_names))
    are_named = look_like_genes(table.ids)
    # Most long tables of whole numbers have no genes in their rows.
    may_be_genes = are_named or samples.conditions or (X.shape[0] >= 2000 and not (stored_values(X) < 0).any())
    return bool(may_be_genes and counts.are_counts(X.T, are_named) and (are_named or counts.samples_agree(X.T)))


def _normalised(table: Dataset, options: TableSettings, samples: Samples, step: CountNormaliser) -> Dataset:
    if options.log is not None or options.cofactor is not None:
        raise InputError("--normalise counts takes logarithms itself. Leave out --log and --cofactor.")
    if len(kinds := set(table.var.get(FEATURE_TYPE, ()))) > 1 and not kinds.isdisjoint(GENE_TYPES):
        raise InputError(
            f"--columns mixes features of several kinds ({listing(sorted(kinds))}), whose counts have depths of their "
            "own. Choose one kind, or normalise each yourself and give --normalise none."
        )
    if step.samples_are_rows and not options.columns:
        table = set_aside(table, not_genes(table.feature_names))
    table, filters = _with_counted_samples(table, options, step), options.gene_filter == "auto"
    if filters and not step.by_totals:
        table = _without_rare_genes(table, step.samples_are_rows)
    where = "rows" if step.samples_are_rows else "features"
    table = _with_step(table, step, samples, f"The {where} are the samples; --normalise none leaves them raw.")
    if filters and samples.conditions and not samples.are_rows:
        return _without_steady_genes(table, samples.about(table)["conditions"])
    return table


def _with_counted_samples(table: Dataset, options: TableSettings, step: CountNormaliser) -> Dataset:
    if (stored_values(table.X) < 0).any():
        raise InputError(
            f"{options.table} has negative values, so it holds no raw counts. Give a table of counts, or in an h5ad "
            "file their --layer; a model that was fitted to counts needs counts too."
        )
    if step.samples_are_rows:
        return table.without_rows(counts.totals(table.X) == 0, "nothing was counted")
    return replace(table, X=as_dense(table.X, "--normalise counts"))


def _without_rare_genes(table: Dataset, samples_are_rows: bool) -> Dataset:
    kept = counts.enough_counts(table.X if samples_are_rows else table.X.T)
    if not kept.any():
        raise InputError(f"No gene has {counts.FEWEST_READS} reads in several samples. Are these raw counts? {_UNDO}.")
    if not samples_are_rows:
        return table.without_rows(~kept, "the counts are too few", _UNDO)
    if not kept.all():
        table.record(f"Of {len(kept):,} genes, {(~kept).sum():,} with too few counts were dropped.", f"{_UNDO}.")
    return table.of_columns(np.flatnonzero(kept).tolist())


def _without_steady_genes(table: Dataset, conditions: Sequence[str]) -> Dataset:
    """Of genes in rows, those that change between the columns' conditions by more than replicates do."""
    if not 1 < len(set(conditions)) < len(conditions):
        return table
    changing = counts.changing_genes(table.X.T, conditions)
    if not changing.any():
        raise InputError(
            "No gene differs between the sample sheet's groups by more than the noise among their replicates, so any "
            f"clusters would be of noise. Check the groups; {_UNDO}."
        )
    table.sentences.append(
        "Genes were kept if they differed between the conditions by a moderated F-test, at a false discovery rate of "
        f"{counts.FALSE_DISCOVERY_RATE:.0%}."
    )
    return table.without_rows(~changing, "the change is within the replicates' noise", _UNDO)


def _undetected_rule(table: Dataset, options: TableSettings, samples: Samples, row_wise: bool) -> str | None:
    """Which gaps mean too little to detect: a rule of `Undetected`, or None."""
    if options.missing not in ("low", "auto") or not isinstance(table.X, np.ndarray):
        return None
    if options.missing == "low":
        return "all"
    # A plex measures a protein in all of its channels or in none, by the luck of sampling.
    program, by_protein = samples.program, table.X.T if samples.are_rows else table.X
    have_a_limit = program.values == "intensities" and not program.in_plexes
    if not samples.conditions:
        return "frequent" if have_a_limit and not (row_wise and samples.are_rows) else None
    if have_a_limit or (not program.in_plexes and gaps_follow_low_values(by_protein)):
        return "conditions"
    if absent_from_conditions(np.isnan(by_protein), samples.about(table)["conditions"]).any():
        table.notes.append("Some gaps span a whole condition. If they mean too little to detect, give --missing low.")
    return None


def fit_categories(table: Dataset, options: TableSettings) -> list[OneHot]:
    """An encoder for each categorical annotation. The user chose them, so even a level of one row gets a feature."""
    encoders = []
    for column in table.categorical:
        spellings = common_spellings(list(filter(None, _category_cells(table, column, options))), table.notes)
        levels = sorted(set(spellings.values()), key=natural_order)
        if not 0 < len(levels) <= MOST_LEVELS:
            raise InputError(
                f"'{column}' has {len(levels):,} different values ({listing(levels, 4)}), and a column of categories "
                f"may have 1 to {MOST_LEVELS}. Leave it out of --categorical and --columns."
            )
        encoders.append(OneHot(column, levels))
    return encoders


def with_categories(table: Dataset, encoders: list[OneHot], options: TableSettings) -> Dataset:
    """Turn the categorical annotations into features. A new table may spell them and their levels otherwise."""
    if not encoders:
        return table
    columns = table.categorical
    blocks, column_of = [as_dense(table.X, "--categorical")], {spelling_key(column): column for column in columns}
    for encoder in encoders:
        column = encoder.name if encoder.name in columns else column_of[spelling_key(encoder.name)]
        level_of = {spelling_key(level): level for level in encoder.levels}
        cells = [level_of.get(spelling_key(cell), cell) for cell in _category_cells(table, column, options)]
        if unseen := sorted(set(cells) - {"", *encoder.levels}):
            table.notes.append(Caution(f"The model has not seen {listing(unseen)} in '{column}', so these are gaps."))
        blocks.append(encoder.transform(cells))
        table.record(encoder.sentence)
    encoding = replace(table.encoding, categories=encoders)
    encoded = [name for name in columns if name not in table.design.values()]
    return replace(
        table,
        X=np.hstack(blocks),
        var=pd.concat([table.var, described(encoding.level_names)], ignore_index=True).fillna(""),
        sources=table.sources | {name: name for name in encoding.level_names},
        obs=table.obs.drop(columns=encoded),
        encoding=encoding,
    )


def _category_cells(table: Dataset, column: str, options: TableSettings) -> list[str]:
    gaps = _NO_CATEGORY | {word.strip().casefold() for item in options.missing_words for word in item.split(",")}
    return ["" if cell.casefold() in gaps else cell for cell in table.annotations[column]]
