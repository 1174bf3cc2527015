"""What can be wrong with a clustering, each with the sentence that a report then opens with."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypedDict

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.utils.extmath import randomized_svd

from ssfcm.analysis.assessment import batch_columns
from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.refits import Recipe
from ssfcm.analysis.verdict import Comparison, Judgement
from ssfcm.knowledge.reference import UNALIGNED
from ssfcm.methods.method import Method, Step
from ssfcm.methods.problem import Problem
from ssfcm.model_selection.significance import LEVEL
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import listing
from ssfcm.utils.moments import means_and_spreads, standardised
from ssfcm.utils.registry import CLUSTERERS
from ssfcm.utils.side_information import SideInformation, sample_rows

Structure = Literal["clusters", "continuum", "noise"]

_MOST_ROWS, _MOST_COLUMNS = 2000, 2000
_N_SHUFFLES = 5
_MARGIN = 1.05  # by which the leading axis must be longer than in any shuffled table


class Concern(TypedDict):
    kind: str
    text: str
    voids_clusters: bool  # whether calls, markers and a fitted map would only dress up noise


def _concern(kind: str, text: str, voids_clusters: bool = False) -> list[Concern]:
    return [{"kind": kind, "text": text, "voids_clusters": voids_clusters}]


def find_concerns(fitted: Clustered, judgement: Judgement, associated: pd.DataFrame) -> list[Concern]:
    table, side = fitted.table, fitted.problem.side
    if fitted.knowledge.is_unaligned:
        return _concern("unaligned_reference", f"The reference names no row. {UNALIGNED}", voids_clusters=True)
    of_structure = _of_structure(fitted, judgement)
    return [
        *batch_is_class(fitted, shows_no_clusters=bool(of_structure)),
        *unpredictable_labels(judgement.of_labels),
        *of_structure,
        *one_cluster_takes_all(fitted.clusters, fitted.names, side),
        *follows_batches(fitted, associated),
        *pairs_not_met(side, fitted.clusters, table.ids),
    ]


def _of_structure(fitted: Clustered, judgement: Judgement) -> list[Concern]:
    n_rows, n_clusters = len(fitted.clusters), len(fitted.names) - len(fitted.absent_classes)
    if n_clusters == 1 and fitted.absent_classes and (fitted.fit.cluster_classes[fitted.clusters] >= 0).all():
        return []  # a table may well hold just one of the classes that a reference knows
    if n_clusters == 1:
        return no_structure("noise", n_rows, n_clusters)
    # The verdict speaks for or against labels that it tested, and for pairs that can be predicted.
    if judgement.of_labels or any(comparison["p_chance"] < LEVEL for comparison in judgement.comparisons):
        return []
    if fitted.options.reference:
        return []  # it vouches for the classes, even in a table too small to show them
    if len(fitted.problem.side.classes) > 1:
        structure = find_structure(fitted.recipe, fitted.problem)
        if not fitted.problem.side.labelled.any():
            return no_structure(structure, n_rows, n_clusters) if structure == "noise" else []
        return untested_labels_on_noise(structure, was_skipped=not fitted.options.folds)
    if fitted.fit.clusters.own.selection_:
        return []  # it would have said one cluster
    return no_structure(find_structure(fitted.recipe, fitted.problem), n_rows, n_clusters)


def find_structure(recipe: Recipe, problem: Problem) -> Structure:
    """Clusters if GuidedFCM finds several unaided; else a continuum if features vary together; else noise."""
    rng = np.random.default_rng(problem.seed)
    problem = replace(problem, side=replace(problem.side.hide(), allowed=None, evidence=None), n_clusters="auto")
    problem = problem.of_rows(sample_rows(problem.side, rng, _MOST_ROWS, _MOST_ROWS))
    recipe = replace(recipe, method=Method(clusterer=Step.parse({"class": CLUSTERERS["guided"]})))
    if len(recipe.fit(problem).fit.cluster_classes) > 1:
        return "clusters"
    # Horn's parallel analysis: shuffling each column on its own keeps its values and breaks its ties to the others.
    X = recipe.preparation().fit_transform(problem.X)
    points = standardised(X[:, np.argsort(-means_and_spreads(X)[1], kind="stable")[:_MOST_COLUMNS]])
    by_chance = max(_leading_length(rng.permuted(points, axis=0)) for _ in range(_N_SHUFFLES))
    return "continuum" if _leading_length(points) > _MARGIN * by_chance else "noise"


def _leading_length(points: Matrix) -> float:
    return float(randomized_svd(points, 1, random_state=0)[1][0])


NEARLY_ALL = 0.9
BATCH_STRENGTH = 0.6  # Cramér's V
_FEW_LABELS = 30


def unpredictable_labels(labels: Comparison | None) -> list[Concern]:
    if labels is None or labels["p_chance"] < LEVEL:
        return []
    n = labels["n_groups"]
    failure = (
        f"{labels['with']:.0%} of the held-out labels came out right, which chance could give (guessing the largest "
        f"class gives {labels['chance_with']:.0%})."
    )
    # The unaided side is the better of two scales, so it is held to half the level.
    if binom.sf(round(labels["without"] * n) - 1, n, labels["chance_without"]) < LEVEL / 2:
        text = (
            f"This method did not learn your labels reliably: {failure} The measurements can predict them, as clusters "
            f"found without labels get {labels['without']:.0%} right. Do not rely on these; try another --method."
        )
    else:
        text = f"Your labels cannot be predicted from these measurements: {failure} Do not interpret these clusters."
        if n < _FEW_LABELS:
            text += f" With only {n} independent labels a real difference can be missed, so label more."
    return _concern("unpredictable_labels", text, voids_clusters=True)


def no_structure(structure: Structure, n_rows: int, n_clusters: int) -> list[Concern]:
    if structure == "clusters":
        return []
    opening = f"The {n_rows:,} rows show no clear sign of more than one cluster"
    if n_clusters == 1:
        text = f"{opening}. --clusters N splits them regardless."
    elif structure == "noise":
        text = f"{opening}, and no structure: one cluster fits as well as these {n_clusters}. Do not interpret them."
    else:
        text = f"{opening}: one cluster fits as well, so read these {n_clusters} as slices of a continuum."
    return _concern("no_structure", text, voids_clusters=n_clusters == 1 or structure == "noise")


def untested_labels_on_noise(structure: Structure, was_skipped: bool) -> list[Concern]:
    """Classes may overlap in a continuum and still be real. On noise, only the verdict could speak for them."""
    if structure != "noise":
        return []
    advice = "Run the test before you interpret them." if was_skipped else "Label more rows before you interpret them."
    text = f"Without your labels the rows show no structure, and nothing has tested the labels' clusters. {advice}"
    return _concern("no_structure", text, voids_clusters=not was_skipped)


def one_cluster_takes_all(clusters: Indices, names: Sequence[str], side: SideInformation) -> list[Concern]:
    sizes = np.bincount(clusters)
    share = sizes.max() / len(clusters)
    labels = side.codes[side.labelled]
    labels_expect_it = len(set(labels)) > 1 and np.bincount(labels).max() / len(labels) >= share - 0.05
    is_only_class = side.evidence is not None and share == 1  # the others are absent, which is said
    if len(names) == 1 or is_only_class or share < NEARLY_ALL or labels_expect_it:
        return []
    text = (
        f"One cluster, {names[int(sizes.argmax())]}, takes nearly all the rows: {sizes.max():,} of {len(clusters):,}. "
        "The others may be rare kinds, or mere outliers."
    )
    return _concern("one_cluster_takes_all", text)


def batch_is_class(fitted: Clustered, shows_no_clusters: bool) -> list[Concern]:
    """The clusterer's own warnings about its batches, or else that correcting for them took all clusters away."""
    texts, problem = fitted.batch_warnings, fitted.problem
    is_suspect = shows_no_clusters and problem.batch is not None and not texts
    if is_suspect and find_structure(fitted.recipe, replace(problem, batch=None)) == "clusters":
        texts = [
            f"Batch and class cannot be told apart: the rows form clusters, but only between the batches of "
            f"'{fitted.batch_name}', so correcting for those leaves none. If the batches hold different kinds of "
            "rows, leave out --batch-column."
        ]
    return [concern for text in texts for concern in _concern("batch_is_class", text)]


def follows_batches(fitted: Clustered, associated: pd.DataFrame) -> list[Concern]:
    # Where the samples are too few for a test, nothing speaks against a strong association.
    is_strong = (associated["p_adjusted"].fillna(0) < LEVEL) & (associated["strength"] >= BATCH_STRENGTH)
    found = []
    for line in associated[is_strong & associated["annotation"].isin(batch_columns(fitted))].itertuples():
        if line.annotation != fitted.batch_name:
            advice = f"If that is a technical effect, give --batch-column '{line.annotation}' with the method guided."
        elif fitted.batch_warnings:  # which have said more
            continue
        else:
            advice = "They were corrected for, so they hold different kinds of rows, or differ in more than a shift."
        text = f"The clusters follow the batch '{line.annotation}' (Cramér's V {line.strength:.2f}). {advice}"
        found += _concern("follows_batch", text)
    return found


def unmet_pairs(side: SideInformation, clusters: Indices) -> dict[str, Indices]:
    """The must-links that are split, and the cannot-links that share a cluster."""
    must, cannot = side.must_link, side.cannot_link
    return {
        "must": must[clusters[must[:, 0]] != clusters[must[:, 1]]],
        "cannot": cannot[clusters[cannot[:, 0]] == clusters[cannot[:, 1]]],
    }


def pairs_not_met(side: SideInformation, clusters: Indices, ids: Sequence[str]) -> list[Concern]:
    unmet = [
        f"{kind}-link ({ids[i]}, {ids[j]})" for kind, pairs in unmet_pairs(side, clusters).items() for i, j in pairs
    ]
    if not unmet:
        return []
    n_pairs = len(side.must_link) + len(side.cannot_link)
    text = (
        f"{len(unmet):,} of your {n_pairs:,} pairs {'is' if len(unmet) == 1 else 'are'} not met: {listing(unmet, 3)}. "
        "unmet_pairs.csv has the list."
    )
    return _concern("pairs_not_met", text)
