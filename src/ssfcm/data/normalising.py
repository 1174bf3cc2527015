"""Whether a table holds raw counts, and what is then done to it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ssfcm.config.table import TableSettings
from ssfcm.data import counts
from ssfcm.data.reading.limits import as_dense
from ssfcm.data.user_table import UserTable
from ssfcm.errors import Caution, InputError
from ssfcm.moments import Table

_UNDO = "--gene-filter none keeps them"


def wants_normalising(table: UserTable, options: TableSettings, known_counts: bool) -> bool:
    if options.normalise is not None:
        return options.normalise == "counts"
    own_transform = (options.log, options.floor, options.ceiling) != (None, None, None)
    return known_counts and not own_transform and counts.are_counts(table.X)


def _highest(X: Table) -> float:
    return np.nanmax(X.data if sparse.issparse(X) else X, initial=0)


def depth_warning(X: Table, samples_are_rows: bool) -> list[str]:
    """A warning for what look like raw counts: many genes, whole numbers, and a long tail or unequal totals."""
    by_sample = X if samples_are_rows else X.T
    if by_sample.shape[1] < (100 if samples_are_rows else 2000) or not counts.are_counts(X):
        return []
    totals = counts.totals(by_sample)
    low, high = np.quantile(totals, [0.1, 0.9])
    genes = counts.totals(by_sample.T)
    is_skewed = len(genes) >= 2000 and genes.mean() > 3 * np.median(genes)
    if _highest(X) < 10 or not (is_skewed or (samples_are_rows and high > 1.5 * low)):
        return []
    return [
        Caution(
            f"These look like raw counts, and the samples' totals run from {totals.min():,.0f} to {totals.max():,.0f}, "
            "so clusters may follow the depth of sequencing. Give --normalise counts, in place of any --log, or "
            "--normalise none to leave them as they are."
        )
    ]


def normalised(
    table: UserTable, options: TableSettings, samples_are_rows: bool, model: counts.CountModel | None, row_wise: bool
) -> UserTable:
    """`model` is that of an earlier table. With `row_wise`, no sample's values depend on another sample."""
    if options.log is not None:
        raise InputError("--normalise counts takes logarithms itself. Leave out --log.")
    if ((table.X.data if sparse.issparse(table.X) else table.X) < 0).any():
        raise InputError(
            f"{options.table} has negative values, so it holds no raw counts. Give a table of counts, or in an h5ad "
            "file their --layer; a model that was fitted to counts needs counts too."
        )
    if not samples_are_rows or (model is not None and model.total is None):
        table = replace(table, X=as_dense(table.X, "--normalise counts"))
    row_wise &= samples_are_rows
    if samples_are_rows:
        table = table.without_rows(counts.totals(table.X) == 0, "nothing was counted")
    if model is None and options.gene_filter == "auto" and not row_wise:
        table = _without_rare_genes(table, samples_are_rows)
    by_sample = table.X if samples_are_rows else table.X.T
    if model is None:
        model = counts.by_totals(by_sample) if row_wise else counts.fit_counts(by_sample)
        if not samples_are_rows:
            model = replace(model, sizes=model.sizes_of(by_sample).tolist(), reference=())
    elif not counts.are_counts(table.X) and _highest(table.X) < 30:
        table.notes.append(Caution("The model expects raw counts, but these values look like logarithms."))
    values = model.transform(by_sample)
    step = (
        "Counts were divided by median-of-ratios size factors and variance-stabilised, as in DESeq2"
        if model.total is None
        else f"Counts were scaled to a total of {model.total:,.0f}, and logarithms to base 2 taken after adding 1"
    )
    table.notes.append(
        f"{step}, with the {'rows' if samples_are_rows else 'features'} as samples. --normalise none leaves them raw."
    )
    table.steps.append(f"{step}.")
    return replace(table, X=values if samples_are_rows else values.T, encoding=replace(table.encoding, counts=model))


def _without_rare_genes(table: UserTable, samples_are_rows: bool) -> UserTable:
    kept = counts.enough_counts(table.X if samples_are_rows else table.X.T)
    if kept.all():
        return table
    if not kept.any():
        raise InputError(f"No gene has {counts.FEWEST_READS} reads in several samples. Are these raw counts? {_UNDO}.")
    table.steps.append(f"Genes with too few counts ({(~kept).sum():,}) were dropped.")
    if not samples_are_rows:
        return table.without_rows(~kept, f"the counts are too few ({_UNDO})")
    table.notes.append(f"Dropped {(~kept).sum():,} of {len(kept):,} genes, whose counts are too few ({_UNDO}).")
    return table.of_columns(np.flatnonzero(kept).tolist())


def without_steady_genes(table: UserTable, groups: Sequence[str]) -> UserTable:
    """Of genes in rows, those that change between the `groups` of columns by more than replicates do."""
    if not 1 < len(set(groups)) < len(groups):
        return table
    changing = counts.changing_genes(table.X.T, groups)
    if not changing.any():
        raise InputError(
            "No gene differs between the sample sheet's groups by more than the noise among their replicates, so any "
            f"clusters would be of noise. Check the groups; {_UNDO}."
        )
    table.steps.append(
        "Genes were kept if they differed between the conditions by a moderated F-test, at a false discovery rate of "
        f"{counts.FALSE_DISCOVERY_RATE:.0%}."
    )
    return table.without_rows(~changing, f"the change is within the replicates' noise ({_UNDO})")
