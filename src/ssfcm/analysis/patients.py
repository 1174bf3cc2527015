"""The patients of an analysis or a second cohort: their outcome, which no fit sees, and their characteristics."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import fisher_exact

from ssfcm.analysis import baseline, columns, survival, validation
from ssfcm.analysis.associations import is_nested
from ssfcm.analysis.columns import Options
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.cells import rough_value
from ssfcm.io.dataset import Dataset, Role
from ssfcm.io.groups import group_numbers
from ssfcm.io.names import folded
from ssfcm.methods.model import Model, Placement
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.side_information import group_classes

_MOST_DESCRIBED = 40  # features; a table with more is no clinical one
_EVENTS_PER_TERM = 10  # below which a Cox model's intervals are unreliable (Peduzzi et al. 1995)
_PATIENT = re.compile(r"(?i)(bcr.?)?(patient|subject|participant|donor|individual|case).?(id|no|number|barcode)?")
_SAMPLE_SUFFIX = re.compile(r"(?<=^TCGA.{8}).+|[\W_][^\W_]+$")
_FEWEST_PATIENTS = 10


@dataclass(frozen=True)
class Outcome:
    """A value for each row of the table, or NaN."""

    columns: list[str]  # those of the follow-up, and last that of the event
    times: Vector
    events: Vector
    coding: str
    covariates: list[str]
    covariate_values: Matrix | None


def outcome_columns(options: Options) -> list[str]:
    """To be carried along, and never clustered."""
    adjusts_survival = options.adjust_for and not (isinstance(options, AnalysisSettings) and options.compare)
    if not (options.survival_time or options.survival_event or adjusts_survival):
        return []
    if not (options.survival_time and options.survival_event):
        raise InputError(
            "Survival needs the follow-up and the outcome. Give both --survival-time and --survival-event."
            + " Or give --compare, for --adjust-for to apply to that." * bool(adjusts_survival)
        )
    names = [options.survival_time, options.survival_event.partition("=")[0].strip()]
    label = options.label_column if isinstance(options, AnalysisSettings) else None
    used = [label, options.group_column, options.batch_column, *",".join(options.categorical).split(",")]
    if twice := [name for name in used if name and folded(name) in map(folded, names)]:
        raise InputError(f"'{twice[0]}' is the outcome, and no fit may see it. Leave it out of the other options.")
    return names


def read_outcome(table: Dataset, options: Options) -> Outcome | None:
    if not (asked := outcome_columns(options)):
        return None
    finder, names = columns.finder(table)
    found = [names[finder.one(name)] for name in (*finder.parts(asked[:1]), asked[1])]
    time, event = found[0], found[-1]
    if clustered := [name for name in found if name not in table.annotations]:
        raise InputError(f"The clusters rest on '{clustered[0]}', so it cannot test them. Fit again without it.")
    follow_ups = [columns.numbers(columns.cells(table, name, options), name, table, options) for name in found[:-1]]
    times = pd.DataFrame(follow_ups).bfill().iloc[0].to_numpy()  # the first that is known
    if len(negative := np.flatnonzero(times < 0)):
        raise InputError(
            f"'{time}' is negative for {listing((table.ids[row] for row in negative), 5)}. Correct the follow-up, or "
            "give --missing-words if that stands for a gap."
        )
    cells, stated = columns.cells(table, event, options), str(options.survival_event).partition("=")[2].lstrip("=")
    codes = survival.event_codes(cells, event, stated.split(",") if stated else ())
    events = np.array([codes.get(cell, np.nan) for cell in cells], dtype=float)
    known = ~np.isnan(times + events)
    if not known.any():
        raise InputError(f"No row has both '{time}' and '{event}'. Check the names of the two columns.")
    _check_censored_have_times(times, events, time)
    happened, censored = (listing(cell for cell, code in codes.items() if code == kind) for kind in (True, False))
    coding = f"In '{event}', the events are: {happened or 'none'}." + f" Censored: {censored}." * bool(censored)
    covariates = [names[k] for k in finder.several(options.adjust_for)]
    if set(found) & set(covariates):
        raise InputError("--adjust-for names the outcome itself. Give only what was known at the start.")
    values = (
        survival.covariate_matrix({name: columns.values(table, name, options, True) for name in covariates})
        if covariates
        else None
    )
    return Outcome(found, times, events, coding, covariates, values)


def _check_censored_have_times(times: Vector, events: Vector, column: str) -> None:
    """A time to death is blank for the living. To drop them would keep only the patients who did worst."""
    censored, others = (np.bincount(~np.isnan(times[events == kind]), minlength=2) for kind in (0, 1))
    if censored[0] and (not censored[1] or fisher_exact([censored, others], alternative="greater").pvalue < 0.01):
        raise InputError(
            f"'{column}' is blank for {censored[0]:,} of the {censored.sum():,} rows without an event, so they could "
            f"not be censored. Add the column of their last follow-up, as in --survival-time '{column},LAST_FOLLOW_UP'."
        )


def with_patients(table: Dataset, outcome: Outcome | None, options: Options) -> Dataset:
    """With its rows grouped by patient, if the table shows which they are, so that each patient counts once."""
    if outcome is None:
        return table
    cases = pd.DataFrame({"time": outcome.times, "event": outcome.events}).dropna()
    if table.groups is None and options.group_column is None:
        table = _grouped_by_patient(table, cases, outcome.columns, options)
    patients = cases.assign(patient=pd.Series(table.groups or table.ids)).drop_duplicates()["patient"]
    if table.groups and len(torn := patients[patients.duplicated()]):
        raise InputError(
            f"The rows of one patient differ in their outcome: {listing(torn.unique(), 5)}. Keep one kind of outcome "
            "with --where, or give --group-column none if each row is another patient."
        )
    return table


def _grouped_by_patient(table: Dataset, cases: pd.DataFrame, outcome: list[str], options: Options) -> Dataset:
    """By a column that is named for patients, or by any key whose rows always share their follow-up and outcome."""
    if table.batches and cases.assign(batch=pd.Series(table.batches)).drop_duplicates()["batch"].is_unique:
        table.notes.append("The rows of each batch share their outcome, so each batch counts as one patient.")
        return table.with_column(Role.GROUP, table.batches)
    keys = {f"'{name}'": columns.cells(table, name, options) for name in table.annotations if name not in outcome}
    keys["the start of their ids"] = [_SAMPLE_SUFFIX.sub("", name, count=1) for name in table.ids]
    for source, cells in keys.items():
        key = pd.Series([cell or f"row {row}" for row, cell in enumerate(cells)])
        if key.is_unique or key.nunique() < _FEWEST_PATIENTS:
            continue
        repeats = cases.assign(key=key)[key[cases.index].duplicated(keep=False)].drop_duplicates()
        shares_outcome = repeats["key"].is_unique and repeats["time"].nunique() >= 3
        is_text = not np.isfinite([rough_value(cell) for cell in cells]).any()  # another endpoint would pass too
        if _PATIENT.fullmatch(source.strip("'")) or (shares_outcome and is_text):
            table.notes.append(
                f"The rows come from {key.nunique():,} patients, by {source}, and each counts once. Give "
                "--group-column none if each row is another patient."
            )
            # Each is named by its first row's id, since nobody asked for that column to be shown.
            return table.with_column(Role.GROUP, pd.Series(table.ids).groupby(key).transform("first"))
    return table


def _patients(table: Dataset, clusters: Indices, known: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """One of the `known` rows of each patient, and the cluster of most of them."""
    rows, groups = np.flatnonzero(known), group_numbers(table.groups)
    if groups is None:
        return rows, clusters[rows]
    _, first, patient = np.unique(groups[rows], return_index=True, return_inverse=True)
    return rows[first], group_classes(clusters[rows], patient)


def survival_by_cluster(
    outcome: Outcome | None,
    table: Dataset,
    clusters: Indices,
    names: Sequence[str],
    assigned: NDArray[np.bool_],
    labelled: NDArray[np.bool_],
    first: Mapping[str, Any] | None = None,
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Two tables, and entries for the summary. The unassigned patients count: to drop them would select.

    For a second cohort, `first` is the `first_finding` of the model's own.
    """
    headings = [*survival.COLUMNS, *survival.RATIO_COLUMNS]
    if outcome is None:
        empty = {"survival": headings, "survival_curves": survival.CURVE_COLUMNS}
        return {name: pd.DataFrame(columns=each) for name, each in empty.items()}, {}
    known = ~np.isnan(outcome.times + outcome.events)
    rows, own, times, events = _followed(outcome, table, clusters)
    curves = {k: survival.kaplan_meier(times[own == k], events[own == k]) for k in np.unique(own)}
    sizes, n_events = (np.bincount(own, weights, len(names)).astype(int) for weights in (None, events))
    found = pd.DataFrame({"cluster": names, "n": sizes, "events": n_events})
    found["median"] = pd.Series({k: survival.median_time(curve) for k, curve in curves.items()})
    reference = int(first["reference"] if first else np.argmax(sizes * (n_events > 0)))
    found = found.join(survival.hazard_ratios(times, events, own, reference))

    notes = [outcome.coding, f"All {len(rows):,} patients with an outcome count, each in the nearest cluster."]
    if not known.all():
        notes.append(f"Rows without a follow-up or an outcome are left out: {(~known).sum():,}.")
    if len(rows) < known.sum():
        notes.append("A patient with several rows counts once, in the cluster of most of them.")
    for kind, included in (("unassigned", ~assigned[rows]), ("labelled", labelled[rows])):
        if included.any():
            p = survival.log_rank(times[~included], events[~included], own[~included])
            without = "" if p is None else f"; without them the log-rank p is {p:.2g}"
            notes.append(f"The {included.sum():,} {kind} patients are included{without}.")
    if labelled[rows].any():
        notes.append("If the labels were given with the outcome in mind, the test is too kind.")
    n_terms = len(curves) - 1
    if (covariates := outcome.covariate_values) is not None:
        adjusted = survival.hazard_ratios(times, events, own, reference, covariates[rows])
        found, n_terms = found.join(adjusted.add_prefix("adjusted_")), n_terms + covariates.shape[1]
        n_complete = (~np.isnan(covariates[rows]).any(axis=1)).sum()
        notes.append(f"The adjusted model has {listing(outcome.covariates, 30)}, known for {n_complete:,} patients.")
        if adjusted.empty:
            notes.append("It could not be fitted: events are too few, or a covariate repeats the clusters or another.")
        elif clustered := [name for name in outcome.covariates if name not in table.annotations]:
            notes.append(f"The clusters rest on {listing(clustered)} too, so it shows only what they add beyond that.")
    if events.sum() < _EVENTS_PER_TERM * n_terms:
        notes.append(f"With {events.sum():,} events for {n_terms} terms of the model, the hazard ratios are rough.")

    steps = pd.concat([curve.assign(cluster=names[k]) for k, curve in curves.items()])[survival.CURVE_COLUMNS]
    about = {
        "time": outcome.columns[0],
        "p_logrank": survival.log_rank(times, events, own),
        "reference": names[reference],
        "covariates": outcome.covariates,
        "notes": notes,
    }
    tables = {"survival": found, "survival_curves": steps.reset_index(drop=True)}
    return tables, {"p_logrank": about["p_logrank"], "survival": about}


def _followed(outcome: Outcome, table: Dataset, clusters: Indices) -> tuple[Indices, Indices, Vector, Indices]:
    """For each patient with an outcome: a row, the cluster, the follow-up and the event."""
    rows, own = _patients(table, clusters, ~np.isnan(outcome.times + outcome.events))
    return rows, own, outcome.times[rows], outcome.events[rows].astype(int)


def first_finding(
    outcome: Outcome, table: Dataset, clusters: Indices, found: pd.DataFrame, about: Mapping[str, Any]
) -> dict[str, Any]:
    """What a model keeps of its cohort's survival. `found` and `about` are from `survival_by_cluster`."""
    _, own, times, events = _followed(outcome, table, clusters)
    return {name: found[name].to_numpy(float) for name in validation.KEPT_COLUMNS} | {
        "reference": found["cluster"].tolist().index(about["reference"]),
        "p_logrank": about["p_logrank"],
        "risks": validation.risks(times, events, own, len(found)),
    }


def second_cohort(
    outcome: Outcome | None, table: Dataset, model: Model, placed: Placement, is_placed: bool
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """As `survival_by_cluster`, with the first cohort's reference, its numbers beside the new ones, and a verdict."""
    first, clusters, assigned = (model.cohort or {}).get("survival"), placed.memberships.argmax(axis=1), placed.assigned
    tables, about = survival_by_cluster(
        outcome, table, clusters, model.cluster_names, assigned, assigned & False, first
    )
    if outcome is None:
        return tables, about
    confirmed = None
    if first is None:
        text = (
            "No verdict on survival: the model keeps none of its own cohort, as it is from an earlier release or was "
            "fitted without --survival-time. Fit it again with the first cohort's outcome."
        )
    elif model.is_void or not is_placed:
        text = "No verdict on survival: these rows could not be placed in clusters that can be relied on."
    else:
        _, own, times, events = _followed(outcome, table, clusters)
        confirmed, text = validation.verdict(first, tables["survival"], times, events, own)
    if first:
        tables["survival"] = tables["survival"].assign(
            **{f"first_{name}": first[name] for name in validation.KEPT_COLUMNS}
        )
    return tables, about | {"survival_confirmed": confirmed, "survival_verdict": text}


def characteristics(
    table: Dataset,
    options: Options,
    clusters: Indices,
    names: Sequence[str],
    of_samples: Mapping[str, float],
    untested: Sequence[str],
) -> pd.DataFrame:
    """The carried columns and, if they are few, the features. Those made the clusters, so they get no p-value."""
    described = columns.names_of(table) if len(table.feature_names) <= _MOST_DESCRIBED else list(table.annotations)
    left_out = {*untested, table.design.get(options.group_column or "")}
    rows, own = np.arange(len(clusters)), clusters
    if options.survival_time:  # otherwise groups may be donors, whose cells are in many clusters
        rows, own = _patients(table, clusters, np.ones(len(clusters), dtype=bool))
    # Where the table's rows are no independent cases, its p-values are those `of_samples`.
    are_cases = bool(options.survival_time) or columns.sample_numbers(table, options) is None
    batches = group_numbers(table.batches)
    lines, parts = [], baseline.described_rows(own, len(names))
    for name in (name for name in described if name not in left_out):
        values = columns.values(table, name, options, False)
        shown = baseline.as_shown(values[rows] if isinstance(values, np.ndarray) else np.array(values, object)[rows])
        p = of_samples.get(name, np.nan)
        if are_cases and name in table.annotations and not (batches is not None and is_nested(values, batches)):
            p = baseline.p_value(shown, own)
        lines += baseline.lines_of(table.title(name), shown, parts, p)
    return baseline.baseline_table(lines, own, names)
