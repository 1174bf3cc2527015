"""Cluster a user's table, and write the tables, the model and the findings."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ssfcm.arrays import Matrix
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.data.row_steps import unlogged
from ssfcm.data.table import UserTable
from ssfcm.errors import InputError, listing
from ssfcm.evaluation.outcome import Comparison
from ssfcm.evaluation.verdict import cross_validate
from ssfcm.methods import summaries
from ssfcm.methods.checking import check_side_is_usable
from ssfcm.methods.cluster_number import fit_with_count
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.method import Method
from ssfcm.methods.model import model_of
from ssfcm.methods.model_file import write_model
from ssfcm.methods.problem import Problem
from ssfcm.pipeline.analysis import tables, views
from ssfcm.pipeline.analysis.inputs import read_inputs
from ssfcm.pipeline.analysis.progress import announce, progress_bar, say
from ssfcm.report.analysis.findings import Findings, write_findings
from ssfcm.side_information import ContradictionWarning, SideInformation, cluster_names

_SHOWN_ROWS = 10


def fit_analysis(options: AnalysisSettings, method: Method, folder: Path) -> None:
    """Write `RESULT_FILES` into `folder`. `method` is the one that `options.method` names."""
    if options.folds == 1:
        raise InputError("--folds 1 would leave nothing to learn from. Give 2 or more, or 0 to skip the test.")
    announce(f"Reading {options.table}")
    table, side, cautions = read_inputs(options)
    preparation = ColumnPreparation(options.top_features, options.scales_columns).fit(table.X)
    X, features = preparation.transform(table.X), [table.feature_names[column] for column in preparation.kept_]
    notes = table.notes + _column_notes(table, features, X, options)
    say([*notes, *(f"Warning: {caution}" for caution in cautions)])
    _check_enough_rows(X, side, options)
    check_side_is_usable(options.method, method, side)

    announce(f"Clustering with {options.method}")
    problem = Problem(X, side, options.clusters, options.seed)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("ignore", ContradictionWarning)  # named above by id, not by row number
        fit, tried, count_reason = fit_with_count(method, problem)
    raised = list(dict.fromkeys(str(warning.message) for warning in caught))
    say(f"Warning: {message}" for message in raised)
    if fit.choice:
        notes.append(fit.choice)
        say([fit.choice])
    comparisons, why_not_compared = _comparisons(method, replace(problem, n_clusters=len(fit.cluster_classes)), options)

    names = _cluster_names(fit, side)
    model = model_of(fit, X, preparation, options, table.sources, names)
    outliers, by_distance = model.outliers(fit.seen), fit.clusters.memberships(fit.seen)
    weights = summaries.feature_weights(X, fit)
    centres = unlogged(summaries.weighted_centres(table.unscaled[:, preparation.kept_], fit), options)
    doubtful_rows = summaries.doubtful_rows(fit, by_distance, side)
    doubtful = tables.doubtful_columns(table, names, by_distance, doubtful_rows)
    suggested = tables.shortlist_columns(table, names, by_distance, summaries.rows_to_label(fit, model.centres, side))
    shown = views.shown_arrays(table, features, X, fit, weights, options)
    findings = Findings(
        table_name=Path(options.table).name,
        method_name=options.method,
        options={"table": options.table} | options.model_dump(exclude_defaults=True),
        notes=notes,
        warnings=cautions + raised,
        n_rows=len(X),
        n_features=X.shape[1],
        n_ambiguous=int(summaries.ambiguous_rows(fit.memberships).sum()),
        n_outliers=int(outliers.sum()),
        clusters=views.cluster_summaries(table, names, fit, by_distance, model.centres, shown),
        count_reason=count_reason,
        count_indices={name: np.asarray(values, dtype=float).tolist() for name, values in tried.items()},
        comparisons=comparisons,
        why_not_compared=why_not_compared,
        n_doubtful=len(doubtful_rows),
        doubtful=_first_rows(doubtful[:4]),
        label_next=_first_rows(suggested[:5]),
        **shown,
    )
    for name, columns in {
        "memberships": tables.membership_columns(table, names, fit.memberships, outliers),
        "centres": [("cluster", names), *zip(features, centres.T.tolist(), strict=True)],
        "feature_weights": tables.weight_columns(table, features, weights),
        "doubtful_labels": doubtful,
        "label_next": suggested,
        "changes": tables.change_columns(table, preparation.kept_),
    }.items():
        tables.write_csv(folder / f"{name}.csv", columns)
    write_model(folder / "model.npz", model)
    write_findings(folder, findings)


def _column_notes(table: UserTable, features: list[str], X: Matrix, options: AnalysisSettings) -> list[str]:
    notes = []
    if len(features) < len(table.feature_names):
        notes.append(f"Kept the {len(features):,} most variable of {len(table.feature_names):,} features.")
    if options.scales_columns:
        notes.append("Scaled each feature to mean 0 and standard deviation 1.")
    if constant := [features[column] for column in np.flatnonzero(np.ptp(X, axis=0) == 0)]:
        notes.append(f"The same in every row, and so of no use: {listing(constant)}.")
    if sparse := [table.feature_names[column] for column in np.flatnonzero(np.isnan(table.X).mean(axis=0) > 0.5)]:
        notes.append(f"More than half of these features' values are filled in: {listing(sparse)}.")
    return notes


def _check_enough_rows(X: Matrix, side: SideInformation, options: AnalysisSettings) -> None:
    wanted = 2 if options.clusters == "auto" else options.clusters
    distinct: set[bytes] = set()
    for row in X:
        distinct.add(row.tobytes())
        if len(distinct) >= wanted:
            break
    else:
        raise InputError(
            f"{wanted} clusters need {wanted} different rows, but {options.table} has {len(distinct)}. "
            "Ask for fewer with --clusters, or check whether the table needs --transpose."
        )
    if len(side.classes) > max(20, side.labelled.sum() / 2):
        raise InputError(
            f"The {side.labelled.sum():,} labels fall into {len(side.classes):,} classes ({listing(side.classes, 4)}), "
            "so they look like ids or measurements. Labels name groups; check which column they come from."
        )


def _comparisons(method: Method, problem: Problem, options: AnalysisSettings) -> tuple[list[Comparison], str]:
    """The cross-validated comparisons, or why there are none."""
    if not (problem.side.labelled.any() or problem.side.has_pairs):
        return [], "No labels or pairs were given."
    if not options.folds:
        return [], "The test was skipped (--folds 0)."
    announce("Testing whether the labels and pairs helped")
    with progress_bar(options.folds, "fold") as bar:
        try:
            found = cross_validate(method, problem, options.folds, bar.update)
        except (ValueError, TypeError) as error:
            return [], f"The test could not be run, as the method does not fit with labels or pairs hidden: {error}"
    return found, "" if found else "The test needs at least six labelled rows in two classes, or six pairs."


def _cluster_names(fit: FittedMethod, side: SideInformation) -> list[str]:
    if not fit.grown_from_classes:
        prefix = "cluster_" if len(side.classes) else ""  # so that they cannot be mistaken for classes 1, 2, ...
        return [f"{prefix}{number}" for number in range(1, len(fit.cluster_classes) + 1)]
    n_classes, n_new = len(side.classes), int((fit.cluster_classes < 0).sum())
    new_names = iter(cluster_names(side.classes, n_classes + n_new)[n_classes:])
    return [side.classes[code] if code >= 0 else next(new_names) for code in fit.cluster_classes]


def _first_rows(columns: tables.Columns) -> list[list[Any]]:
    return [list(row) for row in zip(*(values for _, values in columns), strict=True)][:_SHOWN_ROWS]
