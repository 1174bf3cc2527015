"""The one way from a table through a `Model` to a `Result`, for the command, the library and the workflow."""

import warnings
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.analysis import assessment, checking, columns, conditions, given_markers, patients, prediction, scale, tables
from ssfcm.analysis.clustered import Clustered, cluster_table
from ssfcm.analysis.concerns import find_concerns
from ssfcm.analysis.contents import SUMMARY_VERSION, UNASSIGNED
from ssfcm.analysis.diagnosis import N_SUGGESTED
from ssfcm.analysis.figure_data import figure_data, rows_to_check
from ssfcm.analysis.inputs import Inputs, read_inputs
from ssfcm.analysis.markers import find_markers
from ssfcm.analysis.methods_paragraph import methods_paragraph
from ssfcm.analysis.rounds import (
    Previous,
    as_previous,
    compare_calls,
    previous_folder,
    read_previous,
    with_earlier_answers,
)
from ssfcm.analysis.summary import cluster_facts, summarise
from ssfcm.analysis.verdict import Judgement
from ssfcm.api.result import Result
from ssfcm.clustering.blocks import serial_blas
from ssfcm.config.analysis import AnalysisSettings, PredictionSettings
from ssfcm.io.groups import group_numbers
from ssfcm.io.measurements import NUMBERED
from ssfcm.io.names import made_unique
from ssfcm.methods.method import Method
from ssfcm.methods.model import Model
from ssfcm.methods.problem import part
from ssfcm.model_selection.stability import Stability
from ssfcm.report.analysis.wording import prediction_answer
from ssfcm.utils.errors import BatchWarning
from ssfcm.utils.progress import announce, say


def run_analysis(options: AnalysisSettings, method: Method, previous: Previous | None = None) -> Result:
    """`method` is the one that `options.method` names. An earlier result that they name counts before `previous`."""
    if folder := previous_folder(options):
        previous = read_previous(folder)
    announce(f"Reading {options.table}")
    drawn = list(chain(*previous.draws)) if previous else []
    inputs = read_inputs(with_earlier_answers(options), drawn)
    options = checking.with_room_for_answers(options, inputs.table, drawn)
    fitted = cluster_table(inputs, options, method)
    if unsupported := given_markers.unsupported_classes(fitted):
        fitted = fitted.without_classes(unsupported)
    return with_round(*assess(fitted, inputs), previous)


def assess(fitted: Clustered, inputs: Inputs) -> tuple[Result, Clustered]:
    """Test the clusters and describe them. Also returns the fit, which makes no calls if the tests void it."""
    judgement, stability = assessment.validate(fitted)
    announce("Describing the clusters")
    with serial_blas():
        return _described(fitted, inputs, judgement, stability)


def _described(
    fitted: Clustered, inputs: Inputs, judgement: Judgement, stability: Stability
) -> tuple[Result, Clustered]:
    associated = assessment.associate(fitted, inputs.untested)
    concerns = find_concerns(fitted, judgement, associated)
    if any(concern["voids_clusters"] for concern in concerns):
        fitted = fitted.with_model(is_void=True)

    table, clusters, names = fitted.table, fitted.clusters, fitted.names
    memberships, markers = tables.fitted_memberships(fitted, stability.of_rows), assessment.markers_of(fitted)
    outcomes, about_survival = patients.survival_by_cluster(
        inputs.outcome, table, clusters, names, fitted.assigned, fitted.problem.side.labelled
    )
    shares, about_shares = conditions.compare_conditions(inputs.design, clusters, names, fitted.model.is_void)
    frames = tables.fit_tables(fitted, judgement.confusion) | outcomes | shares
    p_values = dict(zip(associated["annotation"], associated["p_value"], strict=True))
    frames |= {
        "memberships": memberships,
        "markers": tables.marker_table(table, names, markers),
        "enrichment": assessment.enrichment_of(fitted, markers, memberships["core"].to_numpy(), inputs.gene_sets),
        "marker_signs": given_markers.sign_table(fitted),
        "associations": associated,
        "baseline": patients.characteristics(table, fitted.options, clusters, names, p_values, inputs.untested),
    }
    of_clusters = cluster_facts(fitted, memberships, frames["markers"], stability.of_clusters)
    summary, details = summarise(fitted, judgement, concerns, of_clusters)
    details |= figure_data(fitted, frames, stability, inputs.embedding) | _places(table.input_rows)
    details["held_out"] = assessment.held_out_memberships(fitted, judgement)
    if table.dropped and table.row_names != made_unique(table.ids):
        details["row_names"] = pd.DataFrame({"name": table.row_names})
    details["dots"] = given_markers.dots(fitted, markers)

    cohort = prediction.cohort_summary(details["table_name"], table, clusters, fitted.assigned, markers)
    cohort |= {"labels_are_easier": judgement.labels_are_easier, "scale": scale.scale_summary(fitted)}
    if inputs.outcome:
        found = (frames["survival"], about_survival["survival"])
        cohort["survival"] = patients.first_finding(inputs.outcome, table, clusters, *found)
    model = replace(fitted.model, cohort=cohort)
    coordinates = partial(model.coordinates, fitted.fit.seen, fitted.problem.batch)
    return Result(frames, summary | about_survival | about_shares, details, model, fitted.options, coordinates), fitted


def with_round(result: Result, fitted: Clustered, previous: Previous | None) -> Result:
    """With the calls that changed, the error that the checked rows measure, and the rows to check next."""
    memberships, warned = result.frames["memberships"], []
    is_renumbered = previous and NUMBERED in fitted.notes and len(previous.memberships) != len(memberships)
    earlier = Previous(memberships[:0], []) if previous is None or is_renumbered else previous
    current = as_previous(memberships, result.details) if len(earlier.memberships) else earlier
    moved, movement = compare_calls(earlier, current)
    if previous and not movement:
        warned = ["No row of the previous result could be matched by its id, so no calls were compared."]
        say(f"Warning: {warning}" for warning in warned)

    checked = checking.check(fitted, earlier.draws)
    # A round that nobody began is drawn afresh. Older ones stay on record, in case their answers come back.
    draws = earlier.draws if len(earlier.draws) in set(checked["round"]) else earlier.draws[:-1]
    form = tables.check_form(fitted.table, checking.draw_rows(fitted, draws))
    frames = {"moved": moved, "checked": checking.with_added_rows(checked, fitted), "check_next": form}
    # Drawn rows are suggested last, since to label a drawn row because it is hard would bias the check.
    suggested = result.frames["label_next"].sort_index(key=lambda rows: rows.isin(form.index), kind="stable")
    frames["label_next"] = suggested[:N_SUGGESTED]
    n_calls = int((fitted.called_classes[~fitted.is_answered] != UNASSIGNED).sum())
    summary = result.summary | checking.measure(checked, n_calls, len(form), fitted.knowledge.hierarchy)
    summary |= {"n_moved": movement and movement["n_moved"], "warnings": summary["warnings"] + warned}
    details = result.details | {
        "moved": movement,
        "draws": [*draws, form["id"].tolist()],
        "warnings": fitted.warnings + warned,
        "methods_paragraph": methods_paragraph(fitted, result.frames, summary),
    }
    details |= rows_to_check(fitted, result.frames["markers"], form.index.to_numpy())
    return replace(result, frames=result.frames | frames, summary=summary, details=details)


def run_prediction(fitted_model: Model, options: PredictionSettings) -> Result:
    """`options` say how to read the new table; it is prepared as the model's own was."""
    table, settings = prediction.read_new_rows(fitted_model, options)
    outcome, model = patients.read_outcome(table, settings), replace(fitted_model, error_rate=settings.error_rate)
    table = patients.with_patients(table, outcome, settings)
    say(table.notes)
    seen, batch = model.see(table.X), None if table.batches is None else np.array(table.batches)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", BatchWarning)
        placed = model.place(seen, batch)
    is_placed = not (cautions := scale.check_scale(model, table, placed))
    if not is_placed:
        placed = placed._replace(error_probabilities=np.ones(len(table.ids)), assigned=placed.assigned & False)
    cautions += dict.fromkeys(str(each.message) for each in caught)
    cautions += prediction.prediction_warnings(fitted_model, table, placed, model.error_rate)

    names, clusters, assigned = model.cluster_names, placed.memberships.argmax(axis=1), placed.assigned
    sizes, n_assigned = (np.bincount(rows, minlength=len(names)).tolist() for rows in (clusters, clusters[assigned]))
    design = (
        part(values, assigned) for values in (group_numbers(table.batches), columns.sample_numbers(table, settings))
    )
    frames, about_survival = patients.second_cohort(outcome, table, model, placed, is_placed)
    frames |= {
        "memberships": tables.membership_table(table, model, placed, model.calls(placed, UNASSIGNED), {}),
        "cohorts": prediction.cohort_table(model, [*n_assigned, int((~assigned).sum())]),
        "markers": tables.marker_table(table, names, find_markers(table.X[assigned], clusters[assigned], *design)),
        "shared_markers": prediction.shared_markers(model, table, clusters, assigned),
        "baseline": patients.characteristics(table, settings, clusters, names, {}, outcome.columns if outcome else []),
    }
    has_chances = model.clusters.own.predict_assigned is not None and assigned.any()
    summary = {
        "format_version": SUMMARY_VERSION,
        "table": Path(options.table).name,
        "n_rows": len(clusters),
        "n_clusters": len(names),
        "error_rate": model.error_rate,
        "n_assigned": sum(n_assigned),
        "n_called_parent": int(frames["memberships"]["call"].isin(model.parent_names).sum()),
        "expected_error_assigned": float(1 - placed.memberships[assigned].max(axis=1).mean()) if has_chances else None,
        "warnings": cautions,
        "notes": table.notes,
        "clusters": [{"name": name, "size": sizes[k], "n_assigned": n_assigned[k]} for k, name in enumerate(names)],
    } | about_survival
    scores, confusion = prediction.score_labels(model, frames["memberships"])
    answer = prediction_answer(frames, summary, model, scores)
    say([*(f"Warning: {caution}" for caution in cautions), *answer, *confusion])
    summary["answer"] = answer
    return Result(frames, summary, _places(table.input_rows), model, options, partial(model.coordinates, seen, batch))


def _places(input_rows: Any) -> dict[str, pd.DataFrame]:
    """Each row's place in the input, unless that was transposed or averaged."""
    return {} if input_rows is None else {"input_rows": pd.DataFrame({"place": input_rows})}
