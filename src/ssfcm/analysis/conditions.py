"""`--compare`: the samples and their conditions, each cluster's share in each sample, and the tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.analysis import abundance, columns, survival
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.dataset import Dataset
from ssfcm.io.names import folded, natural_order
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing

SHARE_COLUMNS = ["group", "condition", "cluster", "n", "share"]
TEST_COLUMNS = ["cluster", *abundance.TEST_COLUMNS, "condition", "reference", "share", "share_reference", "p_any"]
_MOST_CONDITIONS = 20
_CONTROL = re.compile(
    r"(control|ctrl|ctl|untreated|unstim(ulated)?|vehicle|dmso|placebo|mock|sham|healthy|normal|wt|wild.?type"
    r"|baseline|before|pre|ref(erence)?|none|no|false)s?([\W_].*)?"
)


@dataclass(frozen=True)
class Design:
    """A sample is the rows of one group in one condition."""

    column: str
    conditions: list[str]  # the reference first
    sample_of_row: Indices  # -1 for a row without a condition
    samples: pd.DataFrame  # `group` and `condition`
    covariates: list[str]
    covariate_values: Matrix  # (samples, terms)


def compared_columns(options: AnalysisSettings) -> list[str]:
    """To be carried along, and never clustered."""
    if not options.compare:
        return []
    name = options.compare.partition("=")[0].strip()
    used = [options.label_column, options.batch_column, *",".join(options.categorical).split(",")]
    if folded(name) in (folded(other) for other in used if other):
        raise InputError(f"'{name}' is to be compared, so no fit may see it. Leave it out of the other options.")
    # Covariates describe samples, so they are no features of the rows. Those of a Cox model may be.
    return [name, *([] if options.survival_time else options.adjust_for)]


def read_design(table: Dataset, options: AnalysisSettings) -> Design | None:
    if not options.compare:
        return None
    name, _, reference = (part.strip() for part in options.compare.partition("="))
    finder, names = columns.finder(table)
    name, groups = names[finder.one(name)], columns.samples(table, options) or table.batches
    if groups is None:
        raise InputError(
            "--compare tests samples, and nothing says which sample each row is from. Name that column with "
            "--group-column. If each row is a sample of its own, leave out --compare and read associations.csv."
        )
    rows = pd.DataFrame({"group": groups, "condition": columns.cells(table, name, options)}, dtype=object)
    conditions = _in_order(set(rows["condition"]) - {""}, reference, name)
    rows["condition"] = pd.Categorical(rows["condition"].where(rows["condition"] != ""), conditions)
    by_sample = rows.groupby(["condition", "group"], observed=True)
    sample_of_row = by_sample.ngroup().fillna(-1).to_numpy(np.intp)
    samples = by_sample.size().index.to_frame(index=False).astype(object)

    covariates = [names[k] for k in finder.several(options.adjust_for)]
    if name in covariates:
        raise InputError(f"--adjust-for names '{name}', which is to be compared. Leave it out there.")
    values = {each: _of_samples(table, each, options, sample_of_row) for each in covariates}
    matrix = survival.covariate_matrix(values) if values else np.empty((len(samples), 0))
    return Design(name, conditions, sample_of_row, samples, covariates, matrix)


def _in_order(levels: set[str], reference: str, column: str) -> list[str]:
    """The reference first: the one that the user names, or else one that is named like a control."""
    conditions = sorted(levels, key=natural_order)
    if not 2 <= len(conditions) <= _MOST_CONDITIONS:
        raise InputError(
            f"--compare needs 2 to {_MOST_CONDITIONS} conditions, and '{column}' has {len(conditions):,}: "
            f"{listing(conditions, 5) or 'it is blank'}. Name the column that gives each sample's condition."
        )
    if reference and folded(reference) not in map(folded, conditions):
        raise InputError(f"'{column}' never holds '{reference}'. Its values are {listing(conditions)}.")
    return sorted(
        conditions, key=lambda each: (folded(each) != folded(reference), not _CONTROL.fullmatch(folded(each)))
    )


def _of_samples(table: Dataset, name: str, options: AnalysisSettings, sample_of_row: Indices) -> Any:
    """A covariate's value for each sample. Numbers that only name donors or batches are categories."""
    is_code = name in table.annotations and (columns.names_samples(name) or columns.names_batches(name))
    values = columns.cells(table, name, options) if is_code else columns.values(table, name, options, True)
    known = pd.Series(values).replace("", None).groupby(sample_of_row)
    if (known.nunique().drop(-1, errors="ignore") > 1).any():
        raise InputError(f"'{name}' differs among the rows of one sample. --adjust-for takes what describes samples.")
    first = known.first().drop(-1, errors="ignore")
    return first.to_numpy(float) if isinstance(values, np.ndarray) else first.fillna("").tolist()


def compare_conditions(
    design: Design | None, clusters: Indices, names: Sequence[str], is_void: bool
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Two tables, and an entry for the summary. Unassigned rows count in their nearest cluster."""
    tests = pd.DataFrame(columns=TEST_COLUMNS)
    if design is None:
        return {"abundance": pd.DataFrame(columns=SHARE_COLUMNS), "abundance_tests": tests}, {}
    samples, has_sample = design.samples, design.sample_of_row >= 0
    counts = abundance.count_table(design.sample_of_row[has_sample], clusters[has_sample], len(names))
    shares = counts / counts.sum(axis=1, keepdims=True)
    listed = samples.merge(pd.DataFrame({"cluster": names}), how="cross").assign(n=counts.ravel(), share=shares.ravel())

    is_complete = ~np.isnan(design.covariate_values).any(axis=1)
    n_samples = samples["condition"][is_complete].value_counts().reindex(design.conditions, fill_value=0)
    conditions = n_samples.index[n_samples >= 2].tolist()
    used = is_complete & samples["condition"].isin(conditions).to_numpy()
    groups = samples["group"][used]
    # If only a few groups recur, to pair them would discard the rest. To leave them unpaired errs on the safe side.
    is_paired = bool(used.any() and groups.duplicated(keep=False).mean() >= 0.5)
    blocks = [abundance.indicators(pd.factorize(groups)[0])] if is_paired else []
    covariates = np.column_stack([design.covariate_values[used], *blocks])
    terms = (samples["condition"].to_numpy()[used, None] == np.array(conditions[1:], dtype=object)).astype(float)

    if design.conditions[0] not in conditions or len(conditions) < 2:
        sizes = listing(f"{name} has {n}" for name, n in n_samples.items())
        why_not = f"a condition and its reference need at least two samples each, and {sizes}"
    elif is_void or np.count_nonzero(counts[used].sum(axis=0)) < 2:
        why_not = "the rows do not fall into two or more clusters that can be relied on"
    elif abundance.is_confounded(terms, covariates):
        why_not = f"the condition cannot be told apart from {listing(design.covariates) or 'the groups'}"
    elif abundance.residual_degrees(terms, covariates) < 1:
        why_not = f"{used.sum()} samples are too few for so many terms"
    else:
        why_not, tests = None, abundance.compare_shares(counts[used], terms, covariates)
        means = np.array([shares[used & (samples["condition"] == name)].mean(axis=0) for name in conditions])
        tests = tests.assign(
            condition=[conditions[term + 1] for term in tests["term"]],
            reference=conditions[0],
            share=means[tests["term"] + 1, tests["cluster"]],
            share_reference=means[0, tests["cluster"]],
            cluster=[names[k] for k in tests["cluster"]],
        )
        # Of two clusters with one p-value between them, the one that rises comes first.
        order = np.lexsort((-tests["effect"], tests["p_value"].astype(np.float32)))
        tests = tests.iloc[order].reset_index(drop=True)[TEST_COLUMNS]

    left_out = {
        "Rows without a condition are left out": [f"{(~has_sample).sum():,}"] * (not has_sample.all()),
        "Samples that lack a covariate are not tested": samples["group"][~is_complete].tolist(),
        "Conditions with fewer than two samples are not tested": n_samples.index[n_samples < 2].tolist(),
    }
    about = {
        "column": design.column,
        "conditions": design.conditions,
        "n_samples": int(used.sum()),
        "is_paired": is_paired,
        "covariates": design.covariates,
        "why_not_tested": why_not,
        "notes": [f"{text}: {listing(items)}." for text, items in left_out.items() if items],
    }
    return {"abundance": listed[SHARE_COLUMNS], "abundance_tests": tests}, {"compared": about}
