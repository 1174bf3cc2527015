"""Which steps a user's table needs, fitted to it by `fit_steps` and repeated for a new table by `apply_steps`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ssfcm.config.table import TableSettings
from ssfcm.io.cells import MISSING_WORDS
from ssfcm.io.dataset import Dataset, Encoding, described
from ssfcm.io.labels import common_spellings, spelling_key
from ssfcm.io.names import natural_order
from ssfcm.io.programs import Program
from ssfcm.preprocessing import counts
from ssfcm.preprocessing.categories import MOST_LEVELS, OneHot
from ssfcm.preprocessing.counts import CountNormaliser
from ssfcm.preprocessing.step import Chain, Step
from ssfcm.preprocessing.undetected import Undetected, absent_from_conditions, gaps_follow_low_values
from ssfcm.preprocessing.values import Clip, Log
from ssfcm.utils.errors import Caution, InputError, listing
from ssfcm.utils.moments import Table, as_dense, stored_values

_LARGEST = 1e150  # beyond it, squared distances overflow
_UNDO = "--gene-filter none keeps them"
_NO_CATEGORY = {"", *MISSING_WORDS} - {"none", "-"}  # these two are findings


class Samples(NamedTuple):
    """What the file and the sample sheet say of the samples."""

    program: Program
    are_rows: bool  # as far as the file says
    conditions: Mapping[str, str] | None  # of each sample, if replicates are to be averaged

    def about(self, table: Dataset) -> dict[str, Any]:
        """What the steps are told beside the values."""
        names = table.ids if self.are_rows else table.feature_names
        return {
            "ids": table.ids,
            "conditions": self.conditions and [self.conditions[name] for name in names],
            "absent": np.isin(table.feature_names, table.absent) if table.absent else False,
            "are_intensities": self.program.values == "intensities",
            "samples_are_rows": self.are_rows,
        }


def fit_steps(table: Dataset, options: TableSettings, samples: Samples, is_matrix: bool, row_wise: bool) -> Dataset:
    """Normalise, clip, take logarithms and mark what was not detected. `row_wise` is as in `read_user_table`."""
    # Genes outnumber samples, so a table of counts that is wider than long has its samples in rows.
    is_wide = not (is_matrix or samples.program.name or samples.conditions) and bool(np.less(*table.X.shape))
    samples_are_rows = samples.are_rows or is_wide
    if _wants_normalising(table.X, options, samples.program):
        table = _normalised(table, options, samples, CountNormaliser(samples_are_rows, row_wise and samples_are_rows))
    elif options.normalise is None:
        table.notes.extend(_depth_warning(table.X if samples_are_rows else table.X.T, samples_are_rows))
    if limits := {name: value for name in ("floor", "ceiling") if (value := getattr(options, name)) is not None}:
        table = _with_step(table, Clip(**limits), samples)
    if options.log is not None:
        table = _with_step(table, Log(options.log, options.log_offset or 0), samples)
    elif options.log_offset:
        raise InputError("--log-offset has no effect without --log. Give the base, as in --log 2.")
    if rule := _undetected_rule(table, options, samples, row_wise):
        table = _with_step(table, Undetected(rule, samples.are_rows), samples, "--missing fill leaves them as gaps.")
    _check_size(table)
    return table


def apply_steps(table: Dataset, options: TableSettings, samples: Samples, steps: Chain) -> Dataset:
    """Prepare a new table by the steps that were fitted to an earlier one."""
    if normaliser := steps.find(CountNormaliser):
        table = _with_counted_samples(table, options, normaliser)
        if counts.may_be_logarithms(table.X):
            table.notes.append(Caution("The model expects raw counts, but these values look like logarithms."))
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
    if isinstance(X, np.ndarray) and X.size and max(np.fmax.reduce(X, None), -np.fmin.reduce(X, None)) > _LARGEST:
        row, column = np.argwhere(np.abs(X) > _LARGEST)[0]
        raise InputError(
            f"The value {X[row, column]:g} for {table.ids[row]} in '{table.feature_names[column]}' is too large to "
            "compute with. Correct it, or give --missing-words, --ceiling or --log."
        )


def _wants_normalising(X: Table, options: TableSettings, program: Program) -> bool:
    if options.normalise is not None:
        return options.normalise == "counts"
    if program.values != "counts" or (options.log, options.floor, options.ceiling) != (None, None, None):
        return False
    # Counts may be estimates, and so fractions. But a program's table may also have been logged and saved again.
    return not (stored_values(X) < 0).any() and (options.layer == "counts" or not counts.may_be_logarithms(X))


def _depth_warning(by_sample: Table, samples_are_rows: bool) -> list[str]:
    """A warning for what look like raw counts: many genes, whole numbers, and a long tail or unequal totals."""
    if by_sample.shape[1] < (100 if samples_are_rows else 2000) or not counts.are_counts(by_sample):
        return []
    totals, genes = counts.totals(by_sample), counts.totals(by_sample.T)
    low, high = np.quantile(totals, [0.1, 0.9])
    is_skewed = len(genes) >= 2000 and genes.mean() > 3 * np.median(genes)
    if counts.highest(by_sample) < 10 or not (is_skewed or (samples_are_rows and high > 1.5 * low)):
        return []
    return [
        Caution(
            f"These look like raw counts, and the samples' totals run from {totals.min():,.0f} to {totals.max():,.0f}, "
            "so clusters may follow the depth of sequencing. Give --normalise counts, in place of any --log, or "
            "--normalise none to leave them as they are."
        )
    ]


def _normalised(table: Dataset, options: TableSettings, samples: Samples, step: CountNormaliser) -> Dataset:
    if options.log is not None:
        raise InputError("--normalise counts takes logarithms itself. Leave out --log.")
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


def fit_categories(table: Dataset, columns: Sequence[str], options: TableSettings) -> list[OneHot]:
    """An encoder for each of these annotations. The user chose them, so even a level of one row gets a feature."""
    encoders = []
    for column in columns:
        spellings = common_spellings(list(filter(None, _category_cells(table, column, options))), table.notes)
        levels = sorted(set(spellings.values()), key=natural_order)
        if not 0 < len(levels) <= MOST_LEVELS:
            raise InputError(
                f"'{column}' has {len(levels):,} different values ({listing(levels, 4)}), and a column of categories "
                f"may have 1 to {MOST_LEVELS}. Leave it out of --categorical and --columns."
            )
        encoders.append(OneHot(column, levels))
    return encoders


def with_categories(table: Dataset, columns: Sequence[str], encoders: list[OneHot], options: TableSettings) -> Dataset:
    """Turn these annotations into features. A new table may spell them, and their levels, in another way."""
    if not encoders:
        return table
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
