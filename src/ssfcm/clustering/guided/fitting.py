"""The steps of one fit: prepare, find the clusters, learn their metric, and calibrate on held-out rows."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.clustering.guided.calibration import SHARPNESS, fit_weights
from ssfcm.clustering.guided.mixture import Mixture, components_of, fit_mixture
from ssfcm.clustering.guided.model import GuidedModel, Term
from ssfcm.clustering.guided.networks import Network, label_kernel
from ssfcm.clustering.guided.outliers import Centres
from ssfcm.clustering.guided.pairs import Pairs, fit_guided
from ssfcm.clustering.guided.partition import find_partition
from ssfcm.clustering.guided.priors import log_priors, with_labels
from ssfcm.clustering.guided.sample import Sample, canonical_order, rows_that_count, wild_rows
from ssfcm.clustering.guided.space import PreparedRows, rounding_noise
from ssfcm.clustering.guided.support import Support, fit_support
from ssfcm.clustering.mixtures import Profiles, fit_profiles, pure_weights
from ssfcm.clustering.starts import distinct_rows
from ssfcm.model_selection.folds import split_by_class
from ssfcm.model_selection.held_out import cross_fit, fold_masks
from ssfcm.preprocessing.alignment import Template
from ssfcm.preprocessing.batches import BatchShift
from ssfcm.preprocessing.gaps import GapFiller
from ssfcm.preprocessing.scaling import ArcsinhScaling
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import centroids, one_hot, softmax, topped_up
from ssfcm.utils.side_information import SideInformation, group_classes

N_FOLDS = 5
FOLD_STEPS = 8
FENCE_ROWS = 300  # held-out rows that are enough for a fence


class Fit(NamedTuple):
    model: GuidedModel
    mixture: Mixture
    prototypes: Matrix  # (k, d): the centres as prepared rows
    held_out_rows: Indices  # of the table
    held_out_memberships: Matrix
    pair_reliability: float
    selection: dict[str, Vector]


def fit_model(sample: Sample, columns: Indices, n_new: int | None, max_iter: int, tol: float, rng: RandomState) -> Fit:
    """Fit the classes and `n_new` further clusters. With None, choose that number."""
    sample, preparation, scaling, Z = _prepare(sample.take(canonical_order(sample)))
    n_classes = len(sample.side.classes)
    rows = PreparedRows(
        Z, rounding_noise(sample.X), scaling.spreads / scaling.factors, max(n_classes + (n_new or 0), 2)
    )

    (start, codes, credences, selection), side, present = find_partition(rows, sample, n_new, rng)
    k = start.shape[1]
    owners = np.append(present, n_classes + np.arange(k - len(present)))
    guide, labels = with_labels(side, codes, k), np.where(sample.side.labelled, side.codes, -1)

    mixture, relevance = _fit_clusters(rows, guide, start, max_iter, tol)
    weights_of_rows = topped_up(mixture.memberships, mixture.points)
    mixture = _with_private_centres(mixture, weights_of_rows)
    networks = _networks(Z, mixture, codes)

    _, first_rows, groups = np.unique(sample.groups, return_index=True, return_inverse=True)
    folds = split_by_class(np.argsort(first_rows), group_classes(codes, groups), N_FOLDS)[groups]
    scored, terms = _hold_out_labels(rows, guide, labels, folds, np.log(mixture.sizes))
    offsets = SHARPNESS * log_priors(guide.hide(), k)[scored, :-1].clip(-30)
    _, group_of_row, group_sizes = np.unique(groups[scored], return_inverse=True, return_counts=True)
    counts = np.minimum(rows_that_count(mixture.space.points, groups) / group_sizes[group_of_row], 1)
    weights = fit_weights(terms, offsets, one_hot(labels[scored], k) * counts[:, None])

    linear = scaling.linear(Z)
    centres = Centres.of(mixture.space.projection, mixture.clusters, linear, centroids(linear, weights_of_rows))
    to_nearest = _hold_out_rows(rows, linear, codes, mixture.memberships, folds, centres.to_nearest(Z, linear))
    stretched_axes = networks[0].metric[0].T / relevance
    stretches = np.linalg.norm(stretched_axes, axis=1)
    model = GuidedModel(
        columns=columns,
        preparation=preparation,
        terms=[Term(network, weight) for network, weight in zip(networks, weights, strict=True) if weight],
        owners=owners,
        n_clusters=n_classes + k - len(present),
        credences=credences,
        supports=_supports(rows, codes, mixture, folds),
        centres=centres,
        typicality=centres.typicality(to_nearest),
        profiles=_profiles(linear, scaling, mixture, labels, relevance, not (sample.X < 0).any()),
        axes=stretched_axes / stretches[:, None],
        template=Template.of(scaling.inverse(Z), weights_of_rows),
    )
    # Along the axes a prototype is the mixture's centre. Across them, where no distance is measured, it is the mean.
    means = centroids(Z, weights_of_rows)
    prototypes = means + (networks[0].centres - networks[0].points(means)) / stretches @ model.axes / relevance
    held_out = model.of_clusters(softmax(np.tensordot(weights, terms, 1) + offsets))
    pairs = Pairs(side.must_link, side.cannot_link)
    reliability, _ = pairs.evidence(softmax(mixture.scores[pairs.rows]), mixture.sizes)
    return Fit(model, mixture, prototypes, sample.rows[scored], held_out, reliability, selection)


def _prepare(sample: Sample, may_drop: bool = True) -> tuple[Sample, Chain, ArcsinhScaling, Matrix]:
    """The sample without its wild rows, how it is prepared, and its prepared rows."""
    scaling = ArcsinhScaling()
    preparation = Chain([*([] if sample.batch is None else [BatchShift()]), scaling, GapFiller()])
    Z = preparation.fit_transform(
        sample.X, batch=sample.batch, codes=sample.side.codes, has_classes=len(sample.side.classes) > 0
    )
    is_wild = wild_rows(Z) & ~sample.side.labelled
    if may_drop and is_wild.any():
        return _prepare(sample.take(np.flatnonzero(~is_wild)), may_drop=False)
    return sample, preparation, scaling, Z


def _fit_clusters(
    rows: PreparedRows, guide: SideInformation, start: Matrix, max_iter: int, tol: float = 1e-3
) -> tuple[Mixture, Vector]:
    """Where there are labels, they alone say which features matter. The fit's guesses would only confirm themselves."""
    relevance = rows.relevance(guide.codes if guide.labelled.any() else start.argmax(axis=1))
    return fit_guided(rows.space(relevance), guide, start, max_iter, tol), relevance


def _with_private_centres(mixture: Mixture, weights: Matrix) -> Mixture:
    """The centre of a cluster of under five rows would give those rows away."""
    is_topped_up = (weights != mixture.memberships).any(axis=0)
    centres = np.where(is_topped_up[:, None], centroids(mixture.points, weights), mixture.clusters.centres)
    return mixture._replace(clusters=mixture.clusters._replace(centres=centres))


def _networks(Z: Matrix, mixture: Mixture, codes: Indices) -> list[Network]:
    """The log-density, the kernel and the log of the size. The kernel's metric is that of the labels alone."""
    k, projection = len(mixture.sizes), mixture.space.projection
    density, sizes = mixture.clusters.as_network(projection), Network.constant(Z.shape[1], np.log(mixture.sizes))
    if (codes < 0).all():
        return [density, Network.constant(Z.shape[1], np.zeros(k)), sizes]
    metric = projection @ components_of(mixture.space, one_hot(codes, k)).metric
    return [density, label_kernel(Z, metric, codes, k), sizes]


def _supports(rows: PreparedRows, codes: Indices, mixture: Mixture, folds: Indices) -> list[Support]:
    """All features count alike here, since relevance flattens whatever the labels do not separate."""
    if (codes < 0).all():
        return []
    k, space = len(mixture.sizes), rows.principal
    metric = space.projection @ components_of(space, one_hot(codes, k)).metric
    return [fit_support(rows.Z, metric, codes, mixture.scores.argmax(axis=1), folds, k)]


def _profiles(
    linear: Matrix, scaling: ArcsinhScaling, mixture: Mixture, labels: Indices, relevance: Vector, are_amounts: bool
) -> Profiles:
    """Only among amounts does it make sense that a row is a multiple of a blend."""
    zero = -scaling.locations / scaling.spreads * scaling.factors
    weights = topped_up(pure_weights(mixture.memberships, labels), mixture.points)
    profiles = fit_profiles(linear - zero, weights, are_amounts, relevance)
    return profiles._replace(origin=profiles.origin + zero)


def _hold_out_labels(
    rows: PreparedRows, guide: SideInformation, labels: Indices, folds: Indices, log_sizes: Vector
) -> tuple[Indices, Matrix]:
    """The labelled rows whose class has another label left, and their terms (3, n, k) from fits that lacked them.

    A fold's rows stay in the table, as the unlabelled ones do.
    """

    def scored_in(held_out: Mask) -> Mask:
        return held_out & (labels >= 0) & np.isin(labels, guide.codes[~held_out])

    def terms_without(held_out: Mask) -> Matrix:
        rest = guide.hide(held_out)
        mixture, _ = _fit_clusters(rows, rest, one_hot(rest.codes, len(log_sizes)), FOLD_STEPS)
        return np.array([network(rows.Z[scored_in(held_out)]) for network in _networks(rows.Z, mixture, rest.codes)])

    terms, is_scored = np.zeros((3, len(folds), len(log_sizes))), np.zeros(len(folds), dtype=bool)
    for held_out, found in cross_fit(terms_without, (mask for mask in fold_masks(folds) if scored_in(mask).any())):
        terms[:, scored_in(held_out)] = found
        is_scored |= scored_in(held_out)
    terms[2] = log_sizes  # a fold lacks most the classes that it is asked about, so its own sizes would point away
    return np.flatnonzero(is_scored), terms[:, is_scored]


def _hold_out_rows(
    rows: PreparedRows, linear: Matrix, codes: Indices, memberships: Matrix, folds: Indices, fitted: Matrix
) -> Matrix:
    """Both distances to the nearest cluster, (n, 2): from a fit without the row or as `fitted`, whichever is longer.

    Axes bend to the rows that they saw. Those lie nearer than new rows along the classes' axes, and farther along the
    axes of noise. Neither is a sign of an outlier.
    """

    def distances_without(held_out: Mask) -> Matrix:
        kept = np.flatnonzero(held_out if held_out.all() else ~held_out)
        part, shares = rows.of_rows(kept), memberships[kept]
        space = part.space(part.relevance(codes[kept] if (codes >= 0).any() else shares.argmax(axis=1)))
        clusters = fit_mixture(space, np.zeros(shares.shape[1] + 1), shares, max_iter=1).clusters
        centres = Centres.of(space.projection, clusters, linear[kept], centroids(linear[kept], shares))
        return centres.to_nearest(rows.Z[held_out], linear[held_out])

    to_nearest, is_done = np.zeros((len(folds), 2)), np.zeros(len(folds), dtype=bool)
    for held_out, found in cross_fit(distances_without, fold_masks(folds)):
        to_nearest[held_out] = found
        is_done |= held_out
        distinct = distinct_rows(rows.Z, np.flatnonzero(is_done), len(folds))  # copies of one row would set the limits
        if len(distinct) >= FENCE_ROWS:
            break
    return np.maximum(to_nearest, fitted)[distinct]
