"""The CSV files that `cluster` and `predict` write."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ssfcm.analysis.assessment import Assessment, Meaning
from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.concerns import unmet_pairs
from ssfcm.analysis.conclusions import Confusion
from ssfcm.analysis.diagnosis import doubtful_rows, mixture_shares, rows_to_label
from ssfcm.io.rows import members_of
from ssfcm.io.table import UserTable
from ssfcm.methods.model import Model, Placement, weighted_centres
from ssfcm.model_selection.typicality import ambiguous_rows
from ssfcm.persistence.tables import Columns
from ssfcm.preprocessing.values import Log
from ssfcm.report.analysis.contents import UNASSIGNED
from ssfcm.utils.arrays import Indices, Matrix, Vector


def membership_columns(table: UserTable, model: Model, placed: Placement, trust: Columns) -> Columns:
    """`trust` holds the columns that only a fit can give. The annotations keep the place that they had in format 1."""
    names, memberships = model.cluster_names, placed.memberships
    columns: Columns = [
        ("id", table.ids),
        ("cluster", [names[k] for k in memberships.argmax(axis=1)]),
        ("membership", memberships.max(axis=1).tolist()),
        *zip(names, memberships.T.tolist(), strict=True),
        ("ambiguous", ambiguous_rows(memberships)),
        ("outlier", placed.outliers),
        *([("given_label", table.labels)] if any(table.labels) else []),
        *table.annotations.items(),
        ("nearest_class", model.nearest_classes(memberships)),
        ("typicality", placed.typicality.tolist()),
        *trust,
    ]
    if table.groups is not None:
        (_, groups), (_, calls), *_ = group_columns(table.groups, names, memberships)
        call_of = dict(zip(groups, calls, strict=True))
        columns.append(("group_cluster", [call_of[group] for group in table.groups]))
    calls = np.array([*names, UNASSIGNED], dtype=object)[np.where(placed.assigned, memberships.argmax(axis=1), -1)]
    return [*columns, ("call", calls.tolist())]


def group_columns(groups: Sequence[str], names: Sequence[str], memberships: Matrix) -> Columns:
    """One call for each group, from the mean memberships of its rows, and the share of them that agree with it."""
    members = members_of(groups)
    means = np.array([memberships[rows].mean(axis=0) for rows in members.values()]).reshape(-1, len(names))
    calls, clusters = means.argmax(axis=1), memberships.argmax(axis=1)
    return [
        ("group", list(members)),
        ("cluster", [names[k] for k in calls]),
        ("membership", means.max(axis=1).tolist()),
        ("n_rows", [len(rows) for rows in members.values()]),
        ("agreement", [float(np.mean(clusters[rows] == k)) for rows, k in zip(members.values(), calls, strict=True)]),
        *zip(names, means.T.tolist(), strict=True),
    ]


def doubtful_columns(table: UserTable, names: Sequence[str], rows: Indices, memberships: Matrix) -> Columns:
    """Labelled rows, whose `memberships` these are, each with the likeliest cluster other than its label's."""
    is_own = table.labels[rows, None] == np.array(names, dtype=object)
    rival = np.where(is_own, -1, memberships).argmax(axis=1)
    return [
        ("id", [table.ids[row] for row in rows]),
        ("given_label", table.labels[rows].tolist()),
        ("other_cluster", [names[k] for k in rival]),
        ("other_membership", memberships[np.arange(len(rows)), rival].tolist()),
        *_annotations(table, rows),
    ]


def _annotations(table: UserTable, rows: Indices) -> Columns:
    return [(name, [cells[row] for row in rows]) for name, cells in table.annotations.items()]


def shortlist_columns(table: UserTable, names: Sequence[str], memberships: Matrix, rows: Indices) -> Columns:
    """Some rows with their two leading clusters."""
    order = np.argsort(-memberships[rows], axis=1, kind="stable")
    first, second = order[:, 0], order[:, min(1, len(names) - 1)]
    return [
        ("id", [table.ids[row] for row in rows]),
        ("nearest_cluster", [names[k] for k in first]),
        ("membership", memberships[rows, first].tolist()),
        ("second_cluster", [names[k] for k in second]),
        ("second_membership", memberships[rows, second].tolist()),
        *_annotations(table, rows),
    ]


def weight_columns(table: UserTable, features: Sequence[str], weights: Vector) -> Columns:
    order = np.argsort(-weights, kind="stable")
    names = [features[column] for column in order]
    return [("feature", names), ("weight", weights[order].tolist()), *described(table, names)]


def described(table: UserTable, features: Sequence[str]) -> Columns:
    return [(heading, [cells.get(name, "") for name in features]) for heading, cells in table.descriptions.items()]


def change_columns(table: UserTable, preparation_kept: Indices) -> Columns:
    """Every row that was dropped, and every row in which values were filled."""
    names = np.array(table.feature_names, dtype=object)[preparation_kept]
    gaps = np.isnan(table.X[:, preparation_kept]) if isinstance(table.X, np.ndarray) else np.zeros((0, 0), dtype=bool)
    changes = [(name, "dropped", reason) for name, reason in table.dropped]
    changes += [(table.ids[row], "filled", "; ".join(names[gaps[row]])) for row in np.flatnonzero(gaps.any(axis=1))]
    return [(name, [change[k] for change in changes]) for k, name in enumerate(("id", "change", "detail"))]


def result_tables(
    result: Clustered, assessment: Assessment, meaning: Meaning
) -> tuple[dict[str, Columns], dict[str, Indices]]:
    """The columns of each CSV file, by its name. Then, for those with a line for a row, which rows these are."""
    table, names, fit = result.table, result.names, result.fit
    by_distance, kept = result.placement.memberships, result.model.selection.kept
    centres = weighted_centres(table.unscaled, fit)[:, kept]
    if log := table.encoding.values.find(Log):
        centres = log.inverse(centres)
    placed = result.placement._replace(memberships=fit.memberships, assigned=assessment.assigned)
    trust: Columns = [("stability", assessment.stability.of_rows.tolist()), ("core", assessment.core)]
    mixtures, (doubtful, doubts), suggested = mixture_shares(result), doubtful_rows(result), rows_to_label(result)
    every = np.arange(len(table.ids))
    tables: dict[str, Columns] = {
        "memberships": membership_columns(table, result.model, placed, trust),
        "classes": _class_columns(result, assessment),
        "confusion": _confusion_columns(assessment.judgement.confusion),
        "moved": [("id", []), ("before", []), ("after", [])],
        "mixtures": [("id", table.ids), *zip(names, mixtures.T.tolist(), strict=True)],
        "groups": group_columns(table.groups or [], names, fit.memberships),
        "centres": [("cluster", names), *zip(result.features, centres.T.tolist(), strict=True)],
        "feature_weights": weight_columns(table, result.features, result.feature_weights),
        "markers": marker_columns(table, names, meaning.markers),
        "enrichment": list(meaning.enrichment.to_dict("list").items()),
        "associations": list(assessment.associations.to_dict("list").items()),
        "doubtful_labels": doubtful_columns(table, names, doubtful, doubts),
        "label_next": shortlist_columns(table, names, by_distance, suggested),
        "unmet_pairs": _unmet_pair_columns(result),
        "changes": change_columns(table, kept),
    }
    rows = {"memberships": every, "mixtures": every, "moved": every[:0]}
    return tables, rows | {"doubtful_labels": doubtful, "label_next": suggested}


def _class_columns(result: Clustered, assessment: Assessment) -> Columns:
    """Precision and recall are of the held-out labels. They are blank where there is nothing to count."""
    side, confusion = result.problem.side, assessment.judgement.confusion
    n = len(side.classes)
    counts = np.array(confusion["counts"]) if confusion else np.zeros((n, n + 1))
    with np.errstate(invalid="ignore"):
        precision, recall = (np.diag(counts) / totals for totals in (counts.sum(axis=0)[:n], counts.sum(axis=1)))
    called = result.fit.cluster_classes[result.clusters[assessment.assigned]]
    return [
        ("class", side.classes.tolist()),
        ("n_labels", np.bincount(side.codes[side.labelled], minlength=n).tolist()),
        ("precision", precision.tolist()),
        ("recall", recall.tolist()),
        ("n_assigned", np.bincount(called[called >= 0], minlength=n).tolist()),
    ]


def _confusion_columns(confusion: Confusion | None) -> Columns:
    if confusion is None:
        return [("class", [])]
    headings = [*confusion["classes"], "elsewhere"]
    return [("class", confusion["classes"]), *zip(headings, np.array(confusion["counts"]).T.tolist(), strict=True)]


def marker_columns(table: UserTable, names: Sequence[str], markers: pd.DataFrame) -> Columns:
    columns = markers.to_dict("list")
    columns["cluster"] = [names[k] for k in columns["cluster"]]
    columns["feature"] = features = [table.feature_names[column] for column in columns["feature"]]
    return [*columns.items(), ("name", [table.title(name) for name in features]), *described(table, features)]


def _unmet_pair_columns(result: Clustered) -> Columns:
    unmet = unmet_pairs(result.problem.side, result.clusters)
    ends = dict(zip(("first", "second"), np.vstack(list(unmet.values())).T, strict=True))
    return [
        *((f"{end}_id", [result.table.ids[row] for row in rows]) for end, rows in ends.items()),
        ("kind", [kind for kind, pairs in unmet.items() for _ in pairs]),
        *((f"{end}_cluster", [result.names[k] for k in result.clusters[rows]]) for end, rows in ends.items()),
    ]
