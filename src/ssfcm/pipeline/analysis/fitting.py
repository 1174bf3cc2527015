"""Cluster a user's table, and write the tables, the model and the findings."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ssfcm.arrays import Matrix
from ssfcm.clustering.outliers import outlier_limits
from ssfcm.config.analysis import ANALYSIS_OPTIONS
from ssfcm.config.table import with_defaults
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.data.row_steps import unlogged
from ssfcm.data.table import UserTable
from ssfcm.errors import InputError, listing
from ssfcm.evaluation.verdict import cross_validate
from ssfcm.methods import description
from ssfcm.methods.cluster_number import fit_with_count
from ssfcm.methods.fitting import FittedMethod, Method, check_side_is_usable, memberships_of, resolve_method
from ssfcm.methods.model import Model, write_model
from ssfcm.pipeline.analysis import tables, views
from ssfcm.pipeline.analysis.inputs import read_inputs
from ssfcm.pipeline.analysis.progress import announce, progress_bar, say
from ssfcm.report.analysis.findings import Findings, write_findings
from ssfcm.side_information import ContradictionWarning, SideInformation, cluster_names

_SHOWN_ROWS = 10


def fit_analysis(options: Mapping[str, Any], folder: str | Path, method: Method | None = None) -> None:
    """Write `RESULT_FILES` into `folder`. Without `method`, the option of that name picks a built-in one."""
    options, folder = with_defaults(options, ANALYSIS_OPTIONS), Path(folder)
    method = method or resolve_method(options["method"])
    if options["folds"] == 1:
        raise InputError("--folds 1 would leave nothing to learn from. Give 2 or more, or 0 to skip the test.")
    announce(f"Reading {options['table']}")
    table, side, cautions = read_inputs(options)
    preparation = ColumnPreparation(options).fit(table.X)
    X, features = preparation.transform(table.X), [table.feature_names[column] for column in preparation.kept_]
    notes = table.notes + _column_notes(table, features, X, options)
    say([*notes, *(f"Warning: {caution}" for caution in cautions)])
    _check_enough_rows(X, side, options)
    check_side_is_usable(options["method"], method, side)

    announce(f"Clustering with {options['method']}")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("ignore", ContradictionWarning)  # named above by id, not by row number
        fit, tried, count_reason = fit_with_count(method, X, side, options["clusters"], options["seed"])
    raised = list(dict.fromkeys(str(warning.message) for warning in caught))
    say(f"Warning: {message}" for message in raised)
    comparisons, why_not_compared = _comparisons(method, X, side, fit, options)

    names = _cluster_names(fit, side)
    model = _model(options, table, preparation, fit, names)
    outliers, by_distance = model.outliers(fit.seen), memberships_of(fit.clusterer, fit.seen)
    weights = description.feature_weights(X, fit)
    centres = unlogged(description.weighted_centres(table.unscaled[:, preparation.kept_], fit), options)
    doubtful_rows = description.doubtful_rows(fit, by_distance, side)
    doubtful = tables.doubtful_columns(table, names, by_distance, doubtful_rows)
    suggested = tables.shortlist_columns(table, names, by_distance, description.rows_to_label(fit, model.centres, side))
    shown = views.shown_arrays(table, features, X, fit, weights, options)
    defaults = with_defaults({}, ANALYSIS_OPTIONS)
    findings = Findings(
        table_name=Path(options["table"]).name,
        method_name=options["method"],
        options={name: value for name, value in options.items() if value != defaults[name]},
        notes=notes,
        warnings=cautions + raised,
        n_rows=len(X),
        n_features=X.shape[1],
        n_ambiguous=int(description.ambiguous_rows(fit.memberships).sum()),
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
    write_model(folder / "model.npz", model, fit.learner)
    write_findings(folder, findings)


def _column_notes(table: UserTable, features: list[str], X: Matrix, options: Mapping[str, Any]) -> list[str]:
    notes = []
    if len(features) < len(table.feature_names):
        notes.append(f"Kept the {len(features):,} most variable of {len(table.feature_names):,} features.")
    if options["scale"] in ("columns", "both"):
        notes.append("Scaled each feature to mean 0 and standard deviation 1.")
    if constant := [features[column] for column in np.flatnonzero(np.ptp(X, axis=0) == 0)]:
        notes.append(f"The same in every row, and so of no use: {listing(constant)}.")
    if sparse := [table.feature_names[column] for column in np.flatnonzero(np.isnan(table.X).mean(axis=0) > 0.5)]:
        notes.append(f"More than half of these features' values are filled in: {listing(sparse)}.")
    return notes


def _check_enough_rows(X: Matrix, side: SideInformation, options: Mapping[str, Any]) -> None:
    wanted = 2 if options["clusters"] == "auto" else options["clusters"]
    distinct: set[bytes] = set()
    for row in X:
        distinct.add(row.tobytes())
        if len(distinct) >= wanted:
            break
    else:
        raise InputError(
            f"{wanted} clusters need {wanted} different rows, but {options['table']} has {len(distinct)}. "
            "Ask for fewer with --clusters, or check whether the table needs --transpose."
        )
    if len(side.classes) > max(20, side.labelled.sum() / 2):
        raise InputError(
            f"The {side.labelled.sum():,} labels fall into {len(side.classes):,} classes ({listing(side.classes, 4)}), "
            "so they look like ids or measurements. Labels name groups; check which column they come from."
        )


def _comparisons(
    method: Method, X: Matrix, side: SideInformation, fit: FittedMethod, options: Mapping[str, Any]
) -> tuple[list[dict[str, Any]], str]:
    """The cross-validated comparisons, or why there are none."""
    if not (side.labelled.any() or side.has_pairs):
        return [], "No labels or pairs were given."
    if not options["folds"]:
        return [], "The test was skipped (--folds 0)."
    announce("Testing whether the labels and pairs helped")
    with progress_bar(options["folds"], "fold") as bar:
        try:
            n_clusters = fit.memberships.shape[1]
            found = cross_validate(method, X, side, n_clusters, options["folds"], options["seed"], bar.update)
        except (ValueError, TypeError) as error:
            return [], f"The test could not be run, as the method does not fit with labels or pairs hidden: {error}"
    return found, "" if found else "The test needs at least six labelled rows in two classes, or six pairs."


def _cluster_names(fit: FittedMethod, side: SideInformation) -> list[str]:
    n_new = int((fit.column_classes < 0).sum())
    if n_new == len(fit.column_classes):
        prefix = "cluster_" if len(side.classes) else ""  # so that they cannot be mistaken for classes 1, 2, ...
        return [f"{prefix}{number}" for number in range(1, n_new + 1)]
    new = iter(cluster_names(side.classes, len(side.classes) + n_new)[len(side.classes) :])
    return [side.classes[code] if code >= 0 else next(new) for code in fit.column_classes]


def _model(
    options: Mapping[str, Any], table: UserTable, preparation: ColumnPreparation, fit: FittedMethod, names: list[str]
) -> Model:
    centres = description.weighted_centres(fit.seen, fit)
    limit = float(outlier_limits(description.distance_to_nearest(fit.seen, centres)))
    components, by_class = getattr(fit.learner, "components_", None), bool((fit.column_classes >= 0).any())
    return Model(options, table.sources, preparation, components, fit.clusterer, names, by_class, centres, limit)


def _first_rows(columns: tables.Columns) -> list[list[Any]]:
    return [list(row) for row in zip(*(values for _, values in columns), strict=True)][:_SHOWN_ROWS]
