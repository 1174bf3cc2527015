"""The part of a fit that gives the memberships: find the clusters, learn their metric, and calibrate their odds."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.clustering.guided.calibration import SHARPNESS, fit_weights
from ssfcm.clustering.guided.mixture import Mixture, components_of
from ssfcm.clustering.guided.model import Term
from ssfcm.clustering.guided.networks import Network, label_kernel
from ssfcm.clustering.guided.pairs import fit_guided
from ssfcm.clustering.guided.partition import Partition, find_partition
from ssfcm.clustering.guided.priors import log_priors, with_labels
from ssfcm.clustering.guided.sample import Sample, rows_that_count
from ssfcm.clustering.guided.space import PreparedRows
from ssfcm.model_selection.folds import split_by_class
from ssfcm.model_selection.held_out import cross_fit, fold_masks
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import centroids, one_hot, softmax, topped_up
from ssfcm.utils.side_information import SideInformation, group_classes

N_FOLDS = 5
FOLD_STEPS = 8


class Odds(NamedTuple):
    """The terms of the components' log-odds, and what was found on the way to them."""

    terms: list[Term]  # the density comes first
    owners: Indices  # the cluster of each component
    n_clusters: int
    partition: Partition
    mixture: Mixture
    centre_weights: Matrix  # (n, k): of each row in each centre
    relevance: Vector
    labels: Indices  # the component of each row that the user labelled, or -1
    folds: Indices
    held_out_rows: Indices
    held_out_shares: Matrix  # of the components


def fit_odds(
    rows: PreparedRows,
    sample: Sample,
    n_new: int | None,
    max_iter: int,
    tol: float,
    rng: RandomState,
    weights: Vector | None = None,
) -> Odds:
    """Fit the classes and `n_new` further clusters. With None, choose that number.

    With the `weights` of the terms given, no label is held out to find them.
    """
    partition, side, present = find_partition(rows, sample, n_new, rng)
    n_classes, k, codes = len(sample.side.classes), partition.start.shape[1], partition.codes
    owners = np.append(present, n_classes + np.arange(k - len(present)))
    guide, labels = with_labels(side, codes, k), np.where(sample.side.labelled, side.codes, -1)

    mixture, relevance = _fit_clusters(rows, guide, partition.start, max_iter, tol)
    centre_weights = topped_up(mixture.memberships, mixture.points)
    mixture = _with_private_centres(mixture, centre_weights)

    _, first_rows, groups = np.unique(sample.groups, return_index=True, return_inverse=True)
    folds = split_by_class(np.argsort(first_rows), group_classes(codes, groups), N_FOLDS)[groups]
    to_score = labels if weights is None else np.full_like(labels, -1)
    scored, scores = _hold_out_labels(rows, guide, to_score, folds, np.log(mixture.sizes))
    offsets = SHARPNESS * log_priors(guide.hide(), k)[scored, :-1].clip(-30)
    _, group_of_row, group_sizes = np.unique(groups[scored], return_inverse=True, return_counts=True)
    counts = np.minimum(rows_that_count(mixture.space.points, groups) / group_sizes[group_of_row], 1)
    if weights is None:
        weights = fit_weights(scores, offsets, one_hot(labels[scored], k) * counts[:, None])

    networks = _networks(mixture, codes)
    return Odds(
        terms=[Term(network, weight) for network, weight in zip(networks, weights, strict=True) if weight],
        owners=owners,
        n_clusters=n_classes + k - len(present),
        partition=partition,
        mixture=mixture,
        centre_weights=centre_weights,
        relevance=relevance,
        labels=labels,
        folds=folds,
        held_out_rows=scored,
        held_out_shares=softmax(np.tensordot(weights, scores, 1) + offsets),
    )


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


def _networks(mixture: Mixture, codes: Indices) -> list[Network]:
    """The log-density, the kernel and the log of the size. The kernel's metric is that of the labels alone."""
    k, (projection, points, _) = len(mixture.sizes), mixture.space
    density, sizes = mixture.clusters.as_network(projection), Network.constant(len(projection), np.log(mixture.sizes))
    if (codes < 0).all():
        return [density, Network.constant(len(projection), np.zeros(k)), sizes]
    metric = components_of(mixture.space, one_hot(codes, k)).metric
    return [density, label_kernel(points @ metric, projection @ metric, codes, k), sizes]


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
        return np.array([network(rows.Z[scored_in(held_out)]) for network in _networks(mixture, rest.codes)])

    terms, is_scored = np.zeros((3, len(folds), len(log_sizes))), np.zeros(len(folds), dtype=bool)
    for held_out, found in cross_fit(terms_without, (mask for mask in fold_masks(folds) if scored_in(mask).any())):
        terms[:, scored_in(held_out)] = found
        is_scored |= scored_in(held_out)
    terms[2] = log_sizes  # a fold lacks most the classes that it is asked about, so its own sizes would point away
    return np.flatnonzero(is_scored), terms[:, is_scored]
