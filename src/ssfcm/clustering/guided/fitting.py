"""The steps of one fit: prepare, find the clusters, learn their metric, and calibrate on held-out rows."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.clustering.guided.distances import Centres, Distances, Likeness, Nearness, coverage, fit_weights
from ssfcm.clustering.guided.mixture import TOLERANCE, Guidance, Mixture, fit_mixture
from ssfcm.clustering.guided.model import GuidedModel
from ssfcm.clustering.guided.partition import find_partition
from ssfcm.clustering.guided.sample import Sample, canonical_order, rows_that_count, wild_rows
from ssfcm.clustering.guided.space import PreparedRows, feature_relevance, rounding_noise, with_loudness
from ssfcm.clustering.mixtures import fit_profiles, pure_weights
from ssfcm.clustering.starts import distinct_rows
from ssfcm.model_selection.folds import deal
from ssfcm.model_selection.typicality import FENCE, Typicality
from ssfcm.preprocessing.batches import BatchShift
from ssfcm.preprocessing.gaps import GapFiller
from ssfcm.preprocessing.scaling import ArcsinhScaling
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import centroids, one_hot, softmax, sq_distances
from ssfcm.utils.side_information import SideInformation, group_classes

N_FOLDS = 5
FOLD_STEPS = 8
LEAST_FENCE = 1.25  # among many features, a row of another kind lies only a little farther out than the rest
FENCE_ROWS = 300  # held-out rows that are enough for a fence
UNLABELLED_ROWS = 1500  # beside labels the others weigh little, so this many serve


class HeldOut(NamedTuple):
    """What fits that were told nothing of a labelled row's group said of it."""

    rows: Indices  # the labelled ones whose class had another label left
    nearness: Nearness


class Fit(NamedTuple):
    model: GuidedModel
    mixture: Mixture
    relevance: Vector
    stretches: Vector  # of the metric along the model's axes, once the features are scaled by their relevance
    prototypes: Matrix  # (k, d): the centres as prepared rows
    held_out_rows: Indices  # of the table
    held_out_memberships: Matrix
    selection: dict[str, Vector]


def fit_model(
    sample: Sample, columns: Indices, n_clusters: int | None, max_iter: int, tol: float, rng: RandomState
) -> Fit:
    """Fit every part of the model. With `n_clusters=None`, choose the number."""
    sample, preparation, scaling, Z = _prepare(sample.take(canonical_order(sample)))
    noise, side = rounding_noise(sample.X), sample.side
    if side.labelled.any():
        kept = np.union1d(np.flatnonzero(side.informed), np.flatnonzero(~side.informed)[:UNLABELLED_ROWS])
        sample, Z = sample.take(kept), Z[kept]
    rows = PreparedRows(Z, noise, scaling.spreads / scaling.factors, n_clusters or 2)
    unbent, side = scaling.unbend(Z), sample.side

    start, guide, credences, selection = find_partition(rows, sample, n_clusters, rng)
    mixture, relevance = _learn_metric(rows, guide, start, max_iter, tol)
    distances, centres = Distances.of(mixture, guide.codes), Centres.of(mixture, unbent)

    _, first_rows, groups = np.unique(sample.groups, return_index=True, return_inverse=True)
    folds = deal(np.argsort(first_rows), group_classes(guide.codes, groups), N_FOLDS)[groups]
    held_out = _hold_out_labels(rows, side, guide, folds, distances.log_sizes)
    to_nearest = _hold_out_rows(rows, unbent, guide, mixture.memberships, folds, centres.to_nearest(Z, unbent))
    _, group_of_row, group_sizes = np.unique(sample.groups[held_out.rows], return_inverse=True, return_counts=True)
    counts = np.minimum(rows_that_count(mixture.space.points, sample.groups) / group_sizes[group_of_row], 1)
    weights = fit_weights(held_out.nearness.terms, side.codes[held_out.rows], counts)
    likeness = Likeness.of(held_out.nearness)
    fence = LEAST_FENCE + (FENCE - LEAST_FENCE) * coverage(centres.metric)
    typicality = [Typicality.of(to_nearest[:, 0], fence), Typicality.of(to_nearest[:, 1])]

    # Only among amounts does it make sense that a row is a multiple of a blend.
    zero = -scaling.locations / scaling.spreads * scaling.factors
    is_pure = pure_weights(mixture.memberships, side.codes)
    profiles = fit_profiles(unbent - zero, is_pure, not (sample.X < 0).any(), relevance)
    profiles = profiles._replace(origin=profiles.origin + zero)

    stretched_axes = distances.prototypes.metric.T / relevance
    stretches = np.linalg.norm(stretched_axes, axis=1)
    axes, means = stretched_axes / stretches[:, None], centroids(Z, mixture.memberships)
    least_gap = float(np.sqrt((sq_distances(means, means) + np.diag(np.full(len(means), np.inf))).min()))
    model = GuidedModel(
        columns, preparation, distances, weights, likeness, credences, centres, typicality, profiles, axes, least_gap
    )
    # Along the axes a prototype is the mixture's centre. Across them, where no distance is measured, it is the mean.
    prototypes = means + (mixture.clusters.centres - means @ distances.prototypes.metric) / stretches @ axes / relevance
    held_out_memberships = softmax(np.tensordot(weights, held_out.nearness.terms, 1))
    return Fit(
        model, mixture, relevance, stretches, prototypes, sample.rows[held_out.rows], held_out_memberships, selection
    )


def _prepare(sample: Sample, may_drop: bool = True) -> tuple[Sample, Chain, ArcsinhScaling, Matrix]:
    """The sample without its wild rows, how it is prepared, and its prepared rows."""
    scaling = ArcsinhScaling()
    preparation = Chain([*([] if sample.batch is None else [BatchShift()]), scaling, GapFiller()])
    Z = preparation.fit_transform(sample.X, batch=sample.batch, codes=sample.side.codes)
    is_wild = wild_rows(Z) & ~sample.side.labelled
    if may_drop and is_wild.any():
        return _prepare(sample.take(np.flatnonzero(~is_wild)), may_drop=False)
    return sample, preparation, scaling, Z


def _learn_metric(
    rows: PreparedRows, guide: SideInformation, start: Matrix, max_iter: int, tol: float
) -> tuple[Mixture, Vector]:
    """Where there are labels, they alone say which features matter. The fit's guesses would only confirm themselves."""
    guesses = np.where(start.any(axis=1), start.argmax(axis=1), -1)
    relevance = with_loudness(feature_relevance(rows.Z, guide.codes if len(guide.classes) else guesses), rows.spreads)
    return fit_mixture(rows.space(relevance), Guidance(guide), start, max_iter, tol), relevance


def _hold_out_labels(
    rows: PreparedRows, side: SideInformation, guide: SideInformation, folds: Indices, log_sizes: Vector
) -> HeldOut:
    """Fit again without each fold's labels and pairs. Its rows stay in the table, as the unlabelled ones do."""
    terms, remoteness = np.zeros((3, len(folds), len(log_sizes))), np.zeros(len(folds))
    is_scored = np.zeros(len(folds), dtype=bool)
    for fold in np.unique(folds[side.labelled]):
        rest = guide.hide(folds == fold)
        scored = (folds == fold) & side.labelled & np.isin(side.codes, rest.codes)  # its class must have a label left
        if scored.any():
            mixture, _ = _learn_metric(rows, rest, one_hot(rest.codes, len(log_sizes)), FOLD_STEPS, TOLERANCE)
            # A fold lacks most the classes that it is asked about, so its own sizes would point away from them.
            distances = Distances.of(mixture, rest.codes)._replace(log_sizes=log_sizes)
            terms[:, scored], remoteness[scored] = distances.nearness(rows.Z[scored])
            is_scored |= scored
    return HeldOut(np.flatnonzero(is_scored), Nearness(terms[:, is_scored], remoteness[is_scored]))


def _hold_out_rows(
    rows: PreparedRows, unbent: Matrix, guide: SideInformation, memberships: Matrix, folds: Indices, fitted: Matrix
) -> Matrix:
    """Both distances to the nearest cluster, (n, 2): from a fit without the row or as `fitted`, whichever is longer.

    Axes bend to the rows that they saw. Those lie nearer than new rows along the classes' axes, and farther along the
    axes of noise. Neither is a sign of an outlier.
    """
    to_nearest, is_done = np.zeros((len(folds), 2)), np.zeros(len(folds), dtype=bool)
    for fold in range(folds.max() + 1):
        out = folds == fold
        kept = np.flatnonzero(~out if folds.max() else out)
        mixture, _ = _learn_metric(rows.of_rows(kept), guide.take(kept), memberships[kept], 1, TOLERANCE)
        to_nearest[out] = Centres.of(mixture, unbent[kept]).to_nearest(rows.Z[out], unbent[out])
        is_done |= out
        distinct = distinct_rows(rows.Z, np.flatnonzero(is_done), len(folds))  # copies of one row would set the limits
        if len(distinct) >= FENCE_ROWS:
            break
    return np.maximum(to_nearest, fitted)[distinct]
