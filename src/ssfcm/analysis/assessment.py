"""How far the clusters of an analysis can be trusted, and what they mean."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssfcm.analysis import concerns, enrichment, markers
from ssfcm.analysis.associations import associations
from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.concerns import find_structure
from ssfcm.analysis.conclusions import Concern
from ssfcm.analysis.inputs import GeneSets
from ssfcm.analysis.progress import announce, progress_bar
from ssfcm.analysis.refits import measure_stability
from ssfcm.analysis.verdict import FEWEST_GROUPS, Judgement, judge
from ssfcm.io.groups import group_numbers
from ssfcm.methods.problem import part
from ssfcm.model_selection.significance import LEVEL
from ssfcm.model_selection.stability import CORE_STABILITY, Stability
from ssfcm.model_selection.typicality import ambiguous_rows

_BATCH_NAME = re.compile(
    r"(?<![a-z])(batch|site|plate|platform|run|lane|chip|flow.?cell|cent(re|er)|hospital|lab|instrument)(?![a-z])"
)


@dataclass(frozen=True)
class Assessment:
    judgement: Judgement
    concerns: list[Concern]
    associations: pd.DataFrame
    stability: Stability
    assigned: NDArray[np.bool_]
    expected_error: float | None  # among the assigned rows that have no label
    core: NDArray[np.bool_]  # the assigned rows that belong to their cluster clearly and stably

    @property
    def is_void(self) -> bool:
        return any(concern["voids_clusters"] for concern in self.concerns)


def assess(result: Clustered, untested: Collection[str] = ()) -> Assessment:
    """`untested` are carried columns that say nothing as plain values, such as censored times."""
    options, problem, table = result.options, result.problem, result.table
    if options.folds and problem.side.informed.any():
        announce("Testing whether what you know helped")
    with progress_bar(options.folds, "fold") as bar:
        judgement = judge(result.recipe, problem, result.fit, _n_kinds(result), options.folds, bar.update)
    if options.resamples and len(result.names) > 1:
        announce("Measuring how stable the clusters are")
    made = judgement.held_out.refitted_clusters if judgement.held_out else []
    with progress_bar(max(options.resamples - len(made), 0), "refit") as bar:
        stability = measure_stability(result.recipe, problem, result.fit, options.resamples, made, bar.update)
    group_column = table.design.get(options.group_column or "")
    annotations = {name: cells for name, cells in table.annotations.items() if name not in (group_column, *untested)}
    batches = [name for name in annotations if name == _stated_batch(result) or _BATCH_NAME.search(name.lower())]
    associated = associations(annotations, result.clusters, result.names, problem.groups, batches)
    weights = dict(zip(result.features, result.feature_weights, strict=True)) if table.suspects else {}
    found = [
        *concerns.batch_is_class(result.batch_warnings),
        *concerns.rests_on_non_measurements(table.suspects, weights),
        *concerns.unpredictable_labels(judgement.of_labels),
        *_structure_concerns(result, judgement),
        *concerns.one_cluster_takes_all(result.clusters, result.names, problem.side),
        *_batch_concerns(result, associated, batches),
        *concerns.pairs_not_met(problem.side, result.clusters, table.ids),
    ]
    assigned = result.assigned & (not any(concern["voids_clusters"] for concern in found))
    is_clear = ~(ambiguous_rows(result.fit.memberships) | result.placement.outliers)
    core = assigned & is_clear & (stability.of_rows >= CORE_STABILITY)
    error = _expected_error(result, judgement, assigned & ~problem.side.labelled)
    return Assessment(judgement, found, associated, stability, assigned, error, core)


def _n_kinds(result: Clustered) -> int:
    """The number of clusters, less those that a search added to the classes and that hold only diffuse background."""
    if not (result.fit.clusters.own.selection_ and len(result.problem.side.classes)):
        return len(result.names)
    has_calls = np.bincount(result.clusters[result.assigned], minlength=len(result.names)) > 0
    return int((has_calls | (result.fit.cluster_classes >= 0)).sum())


def _expected_error(result: Clustered, judgement: Judgement, called: NDArray[np.bool_]) -> float | None:
    """The mean doubt, where that is a chance. Other memberships are not, so held-out rows as sure as these stand in."""
    if not called.any():
        return None
    if (doubts := result.fit.clusters.own.doubts_) is not None:
        return float(doubts[called].mean())
    if judgement.held_out is None or not judgement.of_labels or judgement.labels_are_easier:
        return None
    answers, least = judgement.held_out.aided, result.placement.memberships[called].max(axis=1).min()
    is_wrong = (answers.classes != judgement.held_out.truth)[answers.class_shares.max(axis=1) >= least]
    # Jeffreys' estimate, since a few rows without an error do not show that there will be none.
    return float((is_wrong.sum() + 0.5) / (len(is_wrong) + 1)) if len(is_wrong) >= FEWEST_GROUPS else None


def _structure_concerns(result: Clustered, judgement: Judgement) -> list[Concern]:
    n_rows, n_clusters = len(result.clusters), len(result.names)
    if n_clusters == 1:
        return concerns.no_structure("noise", n_rows, n_clusters)
    # The verdict speaks for or against labels that it tested, and for pairs that can be predicted.
    if judgement.of_labels or any(comparison["p_chance"] < LEVEL for comparison in judgement.comparisons):
        return []
    if len(result.problem.side.classes) > 1:
        structure = find_structure(result.recipe, result.problem)
        return concerns.untested_labels_on_noise(structure, was_skipped=not result.options.folds)
    if result.fit.clusters.own.selection_:
        return []  # it would have said one cluster
    return concerns.no_structure(find_structure(result.recipe, result.problem), n_rows, n_clusters)


def _stated_batch(result: Clustered) -> str | None:
    return result.table.design.get(result.options.batch_column or "")


def _batch_concerns(result: Clustered, associated: pd.DataFrame, batches: list[str]) -> list[Concern]:
    significant = associated[(associated["p_adjusted"] < LEVEL) & associated["annotation"].isin(batches)]
    return [
        concern
        for name, strength in zip(significant["annotation"], significant["strength"], strict=True)
        if not (result.batch_warnings and name == _stated_batch(result))  # which have said more
        for concern in concerns.follows_batch(name, strength, name == _stated_batch(result) and result.corrects_batches)
    ]


class Meaning(NamedTuple):
    markers: pd.DataFrame  # its clusters and features are numbers; the features count among all that were read
    enrichment: pd.DataFrame


def _described_rows(result: Clustered, assessment: Assessment) -> NDArray[np.bool_]:
    """The assigned rows. Without labels to calibrate it, doubt mostly measures how far the clusters overlap, as slices
    of a continuum do. A cluster that is then mostly unassigned is described by all its rows but the outliers.
    """
    if result.problem.side.labelled.any() and result.fit.clusters.own.predict_assigned:
        return assessment.assigned
    is_thin = 2 * np.bincount(result.clusters, assessment.assigned) < np.bincount(result.clusters)
    return assessment.assigned | (is_thin[result.clusters] & ~result.placement.outliers)


def interpret(result: Clustered, assessment: Assessment, gene_sets: GeneSets | None) -> Meaning:
    found, enriched = pd.DataFrame(columns=markers.COLUMNS), pd.DataFrame(columns=enrichment.COLUMNS)
    if assessment.is_void:
        return Meaning(found, enriched)
    rows, X = _described_rows(result, assessment), result.table.X
    batch, groups = (part(values, rows) for values in (group_numbers(result.table.batches), result.problem.groups))
    found = markers.find_markers(X if rows.all() else X[rows], result.clusters[rows], batch, groups)
    if gene_sets is None:
        return Meaning(found, enriched)
    lists = {}
    for k, name in enumerate(result.names):
        if gene_sets.of_rows:
            own_rows = rows & (result.clusters == k)
            is_cored = assessment.core[own_rows].any() and assessment.assigned[own_rows].all()
            kind, tested = ("core", own_rows & assessment.core) if is_cored else ("members", own_rows)
            lists[name, kind] = gene_sets.among(np.flatnonzero(tested))
            continue
        # Of two clusters, what is down in one is up in the other, and would be tested twice.
        for direction in ("up", "down") if len(result.names) > 2 else ("up",):
            own = found[(found["cluster"] == k) & (found["direction"] == direction)]
            lists[name, f"{direction} markers"] = gene_sets.among(own["feature"].to_numpy())
    return Meaning(found, enrichment.enrichment(lists, gene_sets.members, gene_sets.background))
