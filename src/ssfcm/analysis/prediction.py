"""New rows in a stored model's clusters: their calls, how they compare with its cohort, and their scores."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssfcm.analysis import patients
from ssfcm.analysis.associations import associations
from ssfcm.analysis.markers import find_markers
from ssfcm.analysis.outputs import Outputs
from ssfcm.analysis.progress import aligned, say
from ssfcm.analysis.tables import marker_columns, membership_columns
from ssfcm.config.analysis import PredictionSettings
from ssfcm.io.formats import holds_matrix
from ssfcm.io.groups import group_numbers
from ssfcm.io.names import folded, natural_order
from ssfcm.io.table import UserTable, read_new_table
from ssfcm.methods.model import Model, Placement
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.problem import part
from ssfcm.model_selection.scores import accuracy, adjusted_rand_index, balanced_accuracy
from ssfcm.persistence.tables import Columns
from ssfcm.preprocessing.columns import ColumnScale
from ssfcm.preprocessing.values import Log
from ssfcm.report.analysis.contents import UNASSIGNED
from ssfcm.report.analysis.findings import SUMMARY_VERSION, survival_summary
from ssfcm.report.analysis.wording import small_share, survival_point
from ssfcm.utils.arrays import Indices, Vector
from ssfcm.utils.errors import BatchWarning, listing
from ssfcm.utils.moments import dense, means_and_spreads

_FAR = 3  # standard deviations, or a factor on them
_FEWEST_ROWS = 3
_MARKERS_KEPT = 10  # of each cluster


def run_prediction(model: Model, options: PredictionSettings) -> Outputs:
    """`options` say how to read the new table; it is prepared as the model's own was."""
    stored = {name: value for name, value in model.options.items() if name != "layer" or holds_matrix(options.table)}
    settings = PredictionSettings.parse({"table": "new", "error_rate": model.error_rate, **stored})
    settings = settings.model_copy(update={name: getattr(options, name) for name in options.model_fields_set})
    own_rate, model = model.error_rate, replace(model, error_rate=settings.error_rate)
    reading = patients.carrying(settings, patients.outcome_columns(settings))
    table = read_new_table(reading, model.sources, model.encoding)
    if unread := patients.unread_covariates(table, settings):
        table = read_new_table(patients.carrying(reading, unread), model.sources, model.encoding)
    outcome = patients.read_outcome(table, settings)
    say(table.notes)
    seen, batch = model.see(table.X), None if table.batches is None else np.array(table.batches)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", BatchWarning)
        placed = model.place(seen, batch)
    cautions = [*dict.fromkeys(str(each.message) for each in caught), *_warnings(model, table, placed)]
    if model.cohort and own_rate != model.error_rate:
        cautions.append(
            f"The model's cohort was called at an error rate of {own_rate:g}, and these rows at {model.error_rate:g}, "
            "so their shares of unassigned rows cannot be compared."
        )

    names, clusters, assigned = model.cluster_names, placed.memberships.argmax(axis=1), placed.assigned
    has_chances = model.clusters.own.predict_assigned is not None and assigned.any() and not caught
    error = float(1 - placed.memberships[assigned].max(axis=1).mean()) if has_chances else None
    scored = [(label, names[k]) for label, k in zip(table.labels, clusters, strict=True) if label is not None]
    scores, confusion = _scores(model, scored) if scored else ([], [])
    survival = patients.survival_by_cluster(outcome, table, clusters, names, assigned, np.zeros_like(assigned))
    outlook = [survival_point(survival.about, dict(survival.tables["survival"])).text] if survival.about else []
    answer = [*_description(model, table, placed, error), *scores, *outlook]
    say([*(f"Warning: {caution}" for caution in cautions), *answer, *confusion])

    sizes, n_assigned = (np.bincount(rows, minlength=len(names)).tolist() for rows in (clusters, clusters[assigned]))
    design = (part(group_numbers(values), assigned) for values in (table.batches, table.groups))
    untested = outcome.columns if outcome else []
    carried = {name: cells for name, cells in table.annotations.items() if name not in untested}
    associated = associations(carried if outcome else {}, clusters, names, group_numbers(table.groups))
    tables = survival.tables | {
        "baseline": patients.baseline_columns(table, settings, clusters, names, associated, untested),
        "memberships": membership_columns(table, model, placed, []),
        "cohorts": _cohort_columns(model, [*n_assigned, int((~assigned).sum())]),
        "markers": marker_columns(table, names, find_markers(table.X[assigned], clusters[assigned], *design)),
        "shared_markers": _shared_marker_columns(model, table, clusters, assigned),
    }
    summary = {
        "format_version": SUMMARY_VERSION,
        "table": Path(options.table).name,
        "n_rows": len(clusters),
        "n_clusters": len(names),
        "error_rate": model.error_rate,
        "n_assigned": sum(n_assigned),
        "expected_error_assigned": error,
        "answer": answer,
        "warnings": cautions,
        "notes": table.notes,
        "clusters": [{"name": name, "size": sizes[k], "n_assigned": n_assigned[k]} for k, name in enumerate(names)],
    } | survival_summary(survival.about)
    coordinates = partial(model.coordinates, seen, batch)
    input_rows = {} if table.input_rows is None else {"memberships": table.input_rows}
    return Outputs(tables, summary, model=model, coordinates=coordinates, input_rows=input_rows)


def _description(model: Model, table: UserTable, placed: Placement, error: float | None) -> list[str]:
    sizes = np.bincount(placed.memberships.argmax(axis=1), minlength=len(model.cluster_names))
    named = listing((f"{name}: {size:,}" for name, size in zip(model.cluster_names, sizes, strict=True)), 50)
    calls = f"Assigned: {placed.assigned.sum():,} of the {len(table.ids):,} rows"
    if model.is_void:
        calls += ", since the model's clusters tested no better than noise"
    elif error is not None:
        calls += f". If they are like the model's own, {small_share(error)} of those are expected to be wrong"
    sentences = [f"Rows in each cluster: {named}.", f"{calls}."]
    if model.cohort and not model.is_void:
        before = 1 - sum(model.cohort["n_assigned"]) / model.cohort["n_rows"]
        sentences.append(
            f"Unassigned: {1 - placed.assigned.mean():.0%} here, and {before:.0%} in {model.cohort['table']}."
        )
    if len(outliers := np.flatnonzero(placed.outliers)):
        sentences.append(f"Outliers, far from every cluster: {listing(table.ids[row] for row in outliers)}.")
    return sentences


def cohort_summary(
    name: str, table: UserTable, clusters: Indices, assigned: NDArray[np.bool_], markers: pd.DataFrame
) -> dict[str, Any]:
    """What a model keeps of the rows that it was fitted to."""
    leading = markers.groupby("cluster").head(_MARKERS_KEPT)
    features = [table.feature_names[column] for column in leading["feature"]]
    kept = {"cluster": leading["cluster"].tolist(), "feature": features, "name": list(map(table.title, features))}
    return {
        "table": name,
        "n_rows": len(clusters),
        "n_assigned": np.bincount(clusters[assigned]).tolist(),
        "markers": kept | {"effect": _effects(kept, table, clusters, assigned)},
    }


def _effects(markers: Mapping[str, Any], table: UserTable, clusters: Indices, assigned: NDArray[np.bool_]) -> Vector:
    """For each marker, Cohen's d between the assigned rows of its cluster and the others. NaN if either are too few."""
    place = {name: column for column, name in enumerate(table.feature_names)}
    values = dense(table.X[:, [place[name] for name in markers["feature"]]][assigned])
    effects = np.full(values.shape[1], np.nan)
    for number, (cluster, column) in enumerate(zip(markers["cluster"], values.T, strict=True)):
        inside, outside = (
            column[~np.isnan(column) & ((clusters[assigned] == cluster) == own)] for own in (True, False)
        )
        if min(len(inside), len(outside)) >= _FEWEST_ROWS:
            squares = len(inside) * inside.var() + len(outside) * outside.var()
            spread = np.sqrt(squares / (len(inside) + len(outside) - 2))
            effects[number] = (inside.mean() - outside.mean()) / spread if spread else np.nan
    return effects


def _cohort_columns(model: Model, counts: list[int]) -> Columns:
    first = np.full(len(counts), np.nan)
    if model.cohort:
        assigned = model.cohort["n_assigned"]
        first = np.pad(assigned, (0, len(counts) - len(assigned)))
        first[-1] = model.cohort["n_rows"] - sum(assigned)
    return [
        ("call", [*model.cluster_names, UNASSIGNED]),
        ("n_first", first),
        ("share_first", first / first.sum()),
        ("n_new", counts),
        ("share_new", np.array(counts) / sum(counts)),
    ]


def _shared_marker_columns(model: Model, table: UserTable, clusters: Indices, assigned: NDArray[np.bool_]) -> Columns:
    markers = model.cohort["markers"] if model.cohort else dict.fromkeys(("cluster", "feature", "name", "effect"), ())
    return [
        ("cluster", [model.cluster_names[k] for k in markers["cluster"]]),
        ("feature", markers["feature"]),
        ("name", markers["name"]),
        ("effect_first", markers["effect"]),
        ("effect_new", _effects(markers, table, clusters, assigned)),
    ]


def _absence(model: Model, table: UserTable) -> list[str]:
    """How much the features that the table lacks mattered."""
    if not table.absent:
        return []
    selection, lacking = model.selection, set(table.absent)
    present = {feature for column, feature in model.sources.items() if column not in lacking}
    is_absent = np.array([table.feature_names[column] not in present for column in selection.kept])
    weights = np.asarray(model.clusters.own.feature_weights_)
    if model.components is not None or np.shape(weights) != is_absent.shape:
        stretch = 1 if model.components is None else (model.components**2).sum(axis=0)
        scale = model.preparation.find(ColumnScale)
        spreads = np.where(selection.spreads.any(), selection.spreads, 1) / (scale.spread if scale else 1)
        weights = stretch * spreads**2
    share = np.sum(weights, where=is_absent) / (np.sum(weights) or 1)
    return [
        f"{len(lacking):,} of the model's {len(model.sources):,} features are absent, and were taken as gaps: "
        f"{listing(table.absent, 5)}. They held {share:.1%} of the weight."
    ]


def _warnings(model: Model, table: UserTable, placed: Placement) -> list[str]:
    found = [*table.warnings, *_absence(model, table)]
    selection = model.selection
    means, spreads = (values[selection.kept] for values in means_and_spreads(table.X))
    scatter = selection.spreads if selection.spreads.any() else spreads  # a model need not know its own
    varies = (scatter > 0) & ((spreads > 0) | (means != 0))
    if varies.any() and len(table.ids) >= _FEWEST_ROWS:
        shift = np.median(np.abs(means - selection.centres)[varies] / scatter[varies])
        stretch = np.median(spreads[varies] / scatter[varies])
        is_changed = shift > _FAR or (shift > 1 and not 1 / _FAR < stretch < _FAR)
        if is_changed and np.mean(placed.outliers) > 0.5:
            takes_logs = model.encoding.values.find(Log)
            cause = "The model takes logarithms itself: was this table logged already? " if takes_logs else ""
            found.append(
                f"The whole table is on another scale than the model's: as prepared, a typical feature is at "
                f"{np.median(means):.3g} here, and was at {np.median(selection.centres):.3g}. {cause}"
                "Give it in the units of the table that was fitted; until then these memberships mean little."
            )
    if placed.outliers.mean() > 0.5:
        found.append(
            f"Most rows are foreign to the model: {placed.outliers.sum():,} of {len(table.ids):,} lie far from every "
            "cluster. Each still has a nearest one, which says little."
        )
    return found


def _scores(model: Model, scored: list[tuple[str, str]]) -> tuple[list[str], list[str]]:
    """The scores in sentences, and the lines of a confusion table."""
    labels, clusters = sorted({label for label, _ in scored}, key=natural_order), model.cluster_names
    truth = np.array([labels.index(label) for label, _ in scored])
    found = np.array([clusters.index(cluster) for _, cluster in scored])
    counts = np.zeros((len(labels), len(clusters)), dtype=int)
    np.add.at(counts, (truth, found), 1)
    known = {folded(label): code for code, label in enumerate(labels)}
    meaning = np.array([known.get(folded(name), -1) for name in clusters])
    lines = []
    if not model.named_by_class or (meaning < 0).all():
        meaning = match_clusters(found, truth, len(clusters), expect_new=True)
        lines.append("The clusters do not bear these labels' names, so each label is scored by its best match.")
    elif unseen := [label for code, label in enumerate(labels) if code not in meaning]:
        lines.append(f"The model has no cluster for {listing(unseen)}, so those rows count as wrong.")
    guess = meaning[found]
    lines.append(
        f"Accuracy {accuracy(truth, guess):.3f} ({(truth == guess).sum():,} of {len(truth):,}), balanced accuracy "
        f"{balanced_accuracy(truth, guess):.3f}, adjusted Rand index {adjusted_rand_index(truth, found):.3f}."
    )
    cells = [["", *clusters], *([label, *map(str, row)] for label, row in zip(labels, counts, strict=True))]
    return lines, ["Confusion table (a row for each given label, a column for each cluster):", *aligned(cells)]
