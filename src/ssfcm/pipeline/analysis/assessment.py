"""How far the clusters of an analysis can be trusted, and what they mean."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssfcm.data.groups import group_numbers
from ssfcm.diagnostics.stability import CORE_STABILITY, Stability
from ssfcm.diagnostics.typicality import ambiguous_rows
from ssfcm.evaluation import concerns
from ssfcm.evaluation.concerns import find_structure
from ssfcm.evaluation.conclusions import Concern
from ssfcm.evaluation.refits import measure_stability
from ssfcm.evaluation.significance import LEVEL
from ssfcm.evaluation.verdict import Judgement, judge
from ssfcm.interpretation import enrichment, markers
from ssfcm.interpretation.associations import associations
from ssfcm.methods.estimators import chooses_n_clusters
from ssfcm.pipeline.analysis.clustered import Clustered
from ssfcm.pipeline.analysis.inputs import GeneSets
from ssfcm.pipeline.analysis.progress import announce, progress_bar

_BATCH_NAME = re.compile(
    r"(?<![a-z])(batch|site|plate|platform|run|lane|chip|flow.?cell|cent(re|er)|hospital|lab|instrument)(?![a-z])"
)


@dataclass(frozen=True)
class Assessment:
    judgement: Judgement
    concerns: list[Concern]
    associations: pd.DataFrame
    stability: Stability
    core: NDArray[np.bool_]  # the rows that belong to their cluster clearly and stably

    @property
    def is_void(self) -> bool:
        return any(concern["voids_clusters"] for concern in self.concerns)


def assess(result: Clustered) -> Assessment:
    options, problem, table = result.options, result.problem, result.table
    if options.folds and problem.side.informed.any():
        announce("Testing whether the labels and pairs helped")
    with progress_bar(options.folds, "fold") as bar:
        judgement = judge(result.recipe, problem, result.fit, options.folds, bar.update)
    if options.resamples and len(result.names) > 1:
        announce("Measuring how stable the clusters are")
    with progress_bar(options.resamples, "refit") as bar:
        stability = measure_stability(
            result.recipe, problem, result.clusters, len(result.names), options.resamples, bar.update
        )
    group_column = table.design.get(options.group_column or "")
    annotations = {name: cells for name, cells in table.annotations.items() if name != group_column}
    batches = [name for name in annotations if name == _stated_batch(result) or _BATCH_NAME.search(name.lower())]
    associated = associations(annotations, result.clusters, result.names, problem.groups, batches)
    found = [
        *concerns.unpredictable_labels(judgement.of_labels),
        *_structure_concerns(result, judgement),
        *concerns.one_cluster_takes_all(result.clusters, result.names, problem.side),
        *_batch_concerns(result, associated, batches),
        *concerns.pairs_not_met(problem.side, result.clusters, table.ids),
    ]
    core = ~(ambiguous_rows(result.fit.memberships) | result.placement.outliers | (stability.of_rows < CORE_STABILITY))
    core &= not any(concern["voids_clusters"] for concern in found)
    return Assessment(judgement, found, associated, stability, core)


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
    if result.options.clusters == "auto" and chooses_n_clusters(result.recipe.method.clusterer):
        return []  # it would have said one cluster
    return concerns.no_structure(find_structure(result.recipe, result.problem), n_rows, n_clusters)


def _stated_batch(result: Clustered) -> str | None:
    return result.table.design.get(result.options.batch_column or "")


def _batch_concerns(result: Clustered, associated: pd.DataFrame, batches: list[str]) -> list[Concern]:
    significant = associated[(associated["p_adjusted"] < LEVEL) & associated["annotation"].isin(batches)]
    return [
        concern
        for name, strength in zip(significant["annotation"], significant["strength"], strict=True)
        for concern in concerns.follows_batch(name, strength, name == _stated_batch(result) and result.corrects_batches)
    ]


class Meaning(NamedTuple):
    markers: pd.DataFrame  # its clusters and features are numbers; the features count among all that were read
    enrichment: pd.DataFrame


def interpret(result: Clustered, assessment: Assessment, gene_sets: GeneSets | None) -> Meaning:
    found, enriched = pd.DataFrame(columns=markers.COLUMNS), pd.DataFrame(columns=enrichment.COLUMNS)
    if assessment.is_void:
        return Meaning(found, enriched)
    found = markers.find_markers(
        result.table.X, result.clusters, group_numbers(result.table.batches), result.problem.groups
    )
    if gene_sets is None:
        return Meaning(found, enriched)
    lists = {}
    for k, name in enumerate(result.names):
        if gene_sets.of_rows:
            lists[name, "core"] = gene_sets.among(np.flatnonzero(assessment.core & (result.clusters == k)))
            continue
        # Of two clusters, what is down in one is up in the other, and would be tested twice.
        for direction in ("up", "down") if len(result.names) > 2 else ("up",):
            own = found[(found["cluster"] == k) & (found["direction"] == direction)]
            lists[name, f"{direction} markers"] = gene_sets.among(own["feature"].to_numpy())
    return Meaning(found, enrichment.enrichment(lists, gene_sets.members, gene_sets.background))
