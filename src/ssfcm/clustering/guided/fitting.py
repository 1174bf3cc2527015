"""One whole fit: prepare the rows, fit the clusters' odds, and find the limits of what belongs to them."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.clustering.guided.mixture import Mixture, components_of, fit_mixture
from ssfcm.clustering.guided.model import GuidedModel
from ssfcm.clustering.guided.odds import fit_odds
from ssfcm.clustering.guided.outliers import Centres
from ssfcm.clustering.guided.pairs import Pairs
from ssfcm.clustering.guided.sample import Sample, canonical_order, wild_rows
from ssfcm.clustering.guided.space import PreparedRows, rounding_noise
from ssfcm.clustering.guided.support import Support, fit_support
from ssfcm.clustering.mixtures import Profiles, fit_profiles, pure_weights
from ssfcm.clustering.starts import distinct_rows
from ssfcm.model_selection.held_out import cross_fit, fold_masks
from ssfcm.preprocessing.alignment import Template
from ssfcm.preprocessing.batches import BatchShift
from ssfcm.preprocessing.gaps import GapFiller
from ssfcm.preprocessing.scaling import ArcsinhScaling
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import centroids, one_hot, softmax, topped_up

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
    sample, preparation, scaling, Z = prepare(sample.take(canonical_order(sample)))
    least_axes = max(len(sample.side.classes) + (n_new or 0), 2)
    rows = PreparedRows(Z, rounding_noise(sample.X), scaling.deviations, least_axes)
    odds = fit_odds(rows, sample, n_new, max_iter, tol, rng)
    mixture, codes, folds, weights_of_rows = odds.mixture, odds.partition.codes, odds.folds, odds.centre_weights
    density, relevance = odds.terms[0].network, odds.relevance

    linear = scaling.linear(Z)
    centres = Centres.of(mixture.space.projection, mixture.clusters, linear, centroids(linear, weights_of_rows))
    to_nearest = _hold_out_rows(rows, linear, codes, mixture.memberships, folds, centres.to_nearest(Z, linear))
    stretched_axes = density.metric[0].T / relevance
    stretches = np.linalg.norm(stretched_axes, axis=1)
    model = GuidedModel(
        columns=columns,
        preparation=preparation,
        terms=odds.terms,
        owners=odds.owners,
        n_clusters=odds.n_clusters,
        credences=odds.partition.credences,
        supports=_supports(rows, codes, mixture, folds),
        centres=centres,
        typicality=centres.typicality(to_nearest),
        profiles=_profiles(linear, scaling, mixture, odds.labels, relevance, not (sample.X < 0).any()),
        axes=stretched_axes / stretches[:, None],
        template=Template.of(scaling.inverse(Z), weights_of_rows),
    )
    # Along the axes a prototype is the mixture's centre. Across them, where no distance is measured, it is the mean.
    means = centroids(Z, weights_of_rows)
    prototypes = means + (density.centres - density.points(means)) / stretches @ model.axes / relevance
    held_out = sample.rows[odds.held_out_rows], model.of_clusters(odds.held_out_shares)
    pairs = Pairs(sample.side.must_link, sample.side.cannot_link)
    reliability, _ = pairs.evidence(softmax(mixture.scores[pairs.rows]), mixture.sizes)
    return Fit(model, mixture, prototypes, *held_out, reliability, odds.partition.selection)


def prepare(sample: Sample, may_drop: bool = True) -> tuple[Sample, Chain, ArcsinhScaling, Matrix]:
    """The sample without its wild rows, how it is prepared, and its prepared rows."""
    scaling = ArcsinhScaling()
    preparation = Chain([*([] if sample.batch is None else [BatchShift()]), scaling, GapFiller()])
    Z = preparation.fit_transform(
        sample.X, batch=sample.batch, codes=sample.side.codes, has_classes=len(sample.side.classes) > 0
    )
    is_wild = wild_rows(Z) & ~sample.side.labelled
    if may_drop and is_wild.any():
        return prepare(sample.take(np.flatnonzero(~is_wild)), may_drop=False)
    return sample, preparation, scaling, Z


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
