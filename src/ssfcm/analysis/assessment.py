"""How far the clusters of an analysis can be trusted, and what they mean."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ssfcm.analysis import columns, enrichment, markers
from ssfcm.analysis.associations import associations
from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.inputs import GeneSets
from ssfcm.analysis.refits import Refitter, as_refitted
from ssfcm.analysis.resampling import measure_stability
from ssfcm.analysis.verdict import FEWEST_GROUPS, Judgement, judge
from ssfcm.clustering.blocks import serial_blas
from ssfcm.io.groups import group_numbers
from ssfcm.methods.problem import part
from ssfcm.model_selection.stability import Stability
from ssfcm.utils.arrays import Indices, Mask
from ssfcm.utils.progress import announce, progress_bar


def validate(fitted: Clustered) -> tuple[Judgement, Stability]:
    """The verdict on the labels and pairs, and the stability of the clusters. Both share their refits."""
    options, problem = fitted.options, fitted.problem
    if options.folds and problem.side.informed.any():
        announce("Testing whether what you know helped")
    with serial_blas():  # the centres are kept for the tables
        refitter = Refitter(fitted.recipe, as_refitted(problem, fitted.fit), fitted.contrasts)
    with progress_bar(options.folds, "fold") as bar:
        judgement = judge(refitter, fitted.fit, _n_kinds(fitted), options.folds, bar.update)
    if options.resamples and len(fitted.names) > 1:
        announce("Measuring how stable the clusters are")
    made = judgement.held_out.refitted_clusters if judgement.held_out else []
    with progress_bar(max(options.resamples - len(made), 0), "refit") as bar:
        return judgement, measure_stability(refitter, fitted.fit, options.resamples, made, bar.update)


def _n_kinds(fitted: Clustered) -> int:
    """The number of clusters, less those that a search added to the classes and that hold only diffuse background."""
    if not (fitted.fit.clusters.own.selection_ and len(fitted.problem.side.classes)):
        return len(fitted.names)
    has_calls = np.bincount(fitted.clusters[fitted.assigned], minlength=len(fitted.names)) > 0
    return int((has_calls | (fitted.fit.cluster_classes >= 0)).sum())


def expected_error(fitted: Clustered, judgement: Judgement) -> float | None:
    """The mean error probability of the calls. Where memberships are no probabilities, held-out rows stand in."""
    called = fitted.assigned & ~fitted.is_answered
    if not called.any():
        return None
    if (doubts := fitted.fit.clusters.own.doubts_) is not None:
        return float(doubts[called].mean())
    if judgement.held_out is None or not judgement.of_labels or judgement.labels_are_easier:
        return None
    answers, least = judgement.held_out.aided, fitted.placement.memberships[called].max(axis=1).min()
    is_wrong = (answers.classes != judgement.held_out.truth)[answers.class_shares.max(axis=1) >= least]
    # Jeffreys' estimate, since a few rows without an error do not show that there will be none.
    return float((is_wrong.sum() + 0.5) / (len(is_wrong) + 1)) if len(is_wrong) >= FEWEST_GROUPS else None


def batch_columns(fitted: Clustered) -> list[str]:
    return [name for name in fitted.table.annotations if name == fitted.batch_name or columns.names_batches(name)]


def associate(fitted: Clustered, untested: Collection[str]) -> pd.DataFrame:
    """`untested` are carried columns that say nothing as plain values, such as censored times."""
    table = fitted.table
    group_column = table.design.get(fitted.options.group_column or "")
    tested = (name for name in table.annotations if name not in (group_column, *untested))
    annotations = ((name, columns.cells(table, name, fitted.options)) for name in tested)
    batches = group_numbers(table.batches)
    of_design = [*batch_columns(fitted), columns.sample_column(table, fitted.options) or ""]
    return associations(annotations, fitted.clusters, fitted.names, _cases(fitted), of_design, batches)


def _cases(fitted: Clustered) -> Indices | None:
    """The rows that count as one case: a stated sample, or likely replicates."""
    samples = columns.sample_numbers(fitted.table, fitted.options)
    return fitted.problem.groups if samples is None else samples


def held_out_memberships(fitted: Clustered, judgement: Judgement) -> pd.DataFrame:
    """Each labelled row's place and id, and its memberships from a fit without it or else from its measurements."""
    rows, classes = np.flatnonzero(fitted.is_answered), fitted.fit.cluster_classes
    memberships = fitted.placement.memberships[rows].astype(float)
    if judgement.held_out and fitted.fit.grown_from_classes and len(judgement.held_out.rows):
        scored, shares = np.searchsorted(rows, judgement.held_out.rows), judgement.held_out.aided.class_shares
        # A fold's other clusters are not the fit's, so only the split between the classes is taken from it.
        of_class = classes[:, None] == np.arange(shares.shape[1])
        shares = (shares + 1e-12) @ (of_class / np.maximum(of_class.sum(axis=0), 1)).T
        in_classes = memberships[scored][:, classes >= 0].sum(axis=1, keepdims=True)
        held_out = in_classes * shares / shares.sum(axis=1, keepdims=True)
        memberships[scored] = np.where(classes >= 0, held_out, memberships[scored])
    about = pd.DataFrame({"row": rows, "id": [fitted.table.ids[row] for row in rows]})
    return about.join(pd.DataFrame(memberships).add_prefix("cluster_"))


def _described_rows(fitted: Clustered) -> Mask:
    """The assigned rows. Without labels to calibrate them, memberships mostly measure how far the clusters overlap, as
    slices of a continuum do. A cluster that is then mostly unassigned is described by all its rows but the outliers.
    """
    if len(fitted.problem.side.classes) and fitted.fit.clusters.own.predict_assigned:
        return fitted.assigned
    is_thin = 2 * np.bincount(fitted.clusters, fitted.assigned) < np.bincount(fitted.clusters)
    return fitted.assigned | (is_thin[fitted.clusters] & ~fitted.placement.outliers)


def markers_of(fitted: Clustered) -> pd.DataFrame:
    """Its clusters and features are numbers. The features count among all that were read."""
    if fitted.model.is_void:
        return pd.DataFrame(columns=markers.COLUMNS)
    rows, X = _described_rows(fitted), fitted.table.X
    batch, groups = (part(values, rows) for values in (group_numbers(fitted.table.batches), _cases(fitted)))
    return markers.find_markers(X if rows.all() else X[rows], fitted.clusters[rows], batch, groups)


def enrichment_of(fitted: Clustered, found: pd.DataFrame, core: Mask, gene_sets: GeneSets | None) -> pd.DataFrame:
    """`found` are the markers."""
    if gene_sets is None or fitted.model.is_void:
        return pd.DataFrame(columns=enrichment.COLUMNS)
    rows, lists = _described_rows(fitted), {}
    for k, name in enumerate(fitted.names):
        if gene_sets.of_rows:
            own_rows = rows & (fitted.clusters == k)
            is_cored = core[own_rows].any() and fitted.assigned[own_rows].all()
            kind, tested = ("core", own_rows & core) if is_cored else ("members", own_rows)
            lists[name, kind] = gene_sets.among(np.flatnonzero(tested))
            continue
        # Of two clusters, what is down in one is up in the other, and would be tested twice.
        for direction in ("up", "down") if len(fitted.names) > 2 else ("up",):
            own = found[(found["cluster"] == k) & (found["direction"] == direction)]
            lists[name, f"{direction} markers"] = gene_sets.among(own["feature"].to_numpy())
    return enrichment.enrichment(lists, gene_sets.members, gene_sets.background)
