"""The steps of one fit, from a sample of the table to a model."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided import calibration
from ssfcm.clustering.guided.batches import Batches, fit_batches
from ssfcm.clustering.guided.calibration import ClassDistances
from ssfcm.clustering.guided.geometry import one_hot, weighted_means
from ssfcm.clustering.guided.mixture import (
    Clusters,
    Mixture,
    Supervision,
    describe_partition,
    fit_mixture,
    make_supervision,
)
from ssfcm.clustering.guided.model import Model
from ssfcm.clustering.guided.pairs import Pairs
from ssfcm.clustering.guided.partition import (
    Partition,
    find_partition,
    keeps_to_k_means,
    labels_are_scarce,
    telling_clusters,
    underlabelled_classes,
)
from ssfcm.clustering.guided.preparation import Preparation, fit_preparation, rounding_noise
from ssfcm.clustering.guided.relevance import feature_relevance
from ssfcm.clustering.guided.replicates import rows_that_count, without_replicates
from ssfcm.clustering.guided.sample import Sample
from ssfcm.clustering.guided.table import PreparedTable
from ssfcm.clustering.guided.typicality import fit_typicality
from ssfcm.diagnostics.mixtures import make_profiles

SHARPNESS = 0.5  # the power of the clusters' densities: real features are less independent than the mixture assumes
MOST_WILD_ROWS = 4  # more than this could be a cluster
WILD = 2.0  # times as far from the middle of the table as all but those few
FEWEST_UNLABELLED = 10


class Calibration(NamedTuple):
    distances: ClassDistances | None
    weights: Vector
    rows: Indices  # the labelled rows that could be held out
    memberships: Matrix  # theirs, among the classes, when they were


class Fit(NamedTuple):
    model: Model
    sample: Sample  # in the order of the fields below
    known: Supervision
    mixture: Mixture
    relevance: Vector
    stretches: Vector  # of the metric along the model's axes, once the features are scaled by their relevance
    prototypes: Matrix  # (k, d): the centres as prepared rows
    calibration: Calibration
    selection: dict[str, Vector]
    only_with_labels: Indices  # columns that were left out, since the unlabelled rows lack them


def fit_model(sample: Sample, n_clusters: int | None, max_iter: int, tol: float, rng: RandomState) -> Fit:
    """Fit every part of the model. With `n_clusters=None`, choose the number."""
    is_lacking = _measured_only_with_labels(sample)
    sample, preparation, batches, Z = _prepare(_in_order_of_values(sample), np.flatnonzero(~is_lacking))
    measured = sample.X[:, np.searchsorted(sample.columns, preparation.columns)]
    table = PreparedTable(Z, rounding_noise(measured), preparation.levels, n_clusters or 2)
    known, groups = _supervision(sample), sample.groups

    partition = _find_partition(sample, table, n_clusters, rng)
    relevance = feature_relevance(Z, table.variances, telling_clusters(partition.memberships, known))
    space = table.weighted_space(relevance)
    if keeps_to_k_means(table, known):
        mixture = describe_partition(space, known, partition.memberships)
    else:
        mixture = fit_mixture(space, known, partition.memberships, max_iter, tol)
    calibrated = _calibrate(table, known, mixture.memberships, groups)

    unbent = preparation.unbend(Z)
    typicality = fit_typicality(table, unbent, mixture, known, groups)
    pure = mixture.memberships.copy()
    pure[:, : known.n_classes] = one_hot(known.codes, known.n_classes)  # an unlabelled row may itself be a blend
    holds_amounts = table.is_wide and not (measured < 0).any()  # so that a row's depth or brightness is no share
    zero = preparation.scaling.linear(np.zeros(Z.shape[1])) * preparation.factors if holds_amounts else None
    clusters, profiles = _softened(mixture), make_profiles(weighted_means(unbent, pure), relevance, zero)
    stretched_axes = clusters.metric.T / relevance
    stretches = np.linalg.norm(stretched_axes, axis=1)
    axes = stretched_axes / stretches[:, None]
    model = Model(preparation, batches, clusters, calibrated.distances, calibrated.weights, typicality, profiles, axes)
    # Along the axes a prototype is the mixture's centre. Across them, where no distance is measured, it is the mean.
    means = weighted_means(Z, mixture.memberships)
    prototypes = means + (clusters.centres - means @ clusters.metric) / stretches @ axes / relevance
    return Fit(
        model,
        sample,
        known,
        mixture,
        relevance,
        stretches,
        prototypes,
        calibrated,
        partition.selection,
        sample.columns[is_lacking],
    )


def _supervision(sample: Sample) -> Supervision:
    side = sample.side
    return make_supervision(side.codes, len(side.classes), Pairs(side.must_link, side.cannot_link))


def _find_partition(sample: Sample, table: PreparedTable, n_clusters: int | None, rng: RandomState) -> Partition:
    """Replicates would pass for evidence of a cluster, so the number of clusters is chosen without them."""
    rows = without_replicates(table.principal.points, sample.groups, sample.side.codes)
    if n_clusters is not None or len(rows) == len(table.Z):
        return find_partition(table, _supervision(sample), n_clusters, rng)
    found = find_partition(table.of_rows(rows), _supervision(sample.take(rows)), None, rng)
    memberships = np.zeros((len(table.Z), found.memberships.shape[1]))
    memberships[rows] = found.memberships
    return found._replace(memberships=memberships)


def _prepare(sample: Sample, usable: Indices) -> tuple[Sample, Preparation, Batches | None, Matrix]:
    """The sample without its wild rows, how it is prepared, and its prepared rows."""
    preparation = fit_preparation(sample.X[:, usable], sample.columns[usable])
    X = sample.X[:, np.searchsorted(sample.columns, preparation.columns)]
    Z = preparation.apply(X)

    batches = None
    if sample.batch is not None:
        batches = fit_batches(preparation.invert(Z), sample.batch, preparation.factors / preparation.spreads)
        X = X - batches.shifts[np.searchsorted(batches.names, sample.batch)]
        preparation = fit_preparation(X, preparation.columns, keep_all=True)
        Z = preparation.apply(X)

    is_wild = _wild_rows(Z) & ~sample.side.labelled
    if is_wild.any():
        sample, X = sample.take(np.flatnonzero(~is_wild)), X[~is_wild]
        preparation = fit_preparation(X, preparation.columns, keep_all=True)
        Z = preparation.apply(X)
    return sample, preparation, batches, Z


def _in_order_of_values(sample: Sample) -> Sample:
    """Sort the rows, so that the starts and folds, and with them the result, do not depend on the order given."""
    some_columns = np.unique(np.linspace(0, sample.X.shape[1] - 1, 64).astype(np.intp))
    return sample.take(np.lexsort([sample.side.codes, *sample.X[:, some_columns].T]))


def _measured_only_with_labels(sample: Sample) -> Indices:
    """The columns that unlabelled rows hold under half as often as labelled ones. They would be of no use."""
    is_labelled, seen = sample.side.labelled, ~np.isnan(sample.X)
    if not is_labelled.any() or (~is_labelled).sum() < FEWEST_UNLABELLED:
        return np.zeros(sample.X.shape[1], dtype=bool)
    is_lacking = seen[~is_labelled].mean(axis=0) < seen[is_labelled].mean(axis=0) / 2
    return is_lacking & ~is_lacking.all()


def _wild_rows(Z: Matrix) -> Indices:
    """The few rows that lie so far out that each would claim a cluster. They are placed after the fit."""
    if len(Z) < 5 * MOST_WILD_ROWS:
        return np.zeros(len(Z), dtype=bool)
    lengths = np.linalg.norm(Z - Z.mean(axis=0), axis=1)
    bulk = np.sort(lengths)[:-MOST_WILD_ROWS]
    return (lengths > WILD * bulk[-1]) & (bulk[-1] > 1.001 * bulk[0])  # unless all the others are one row


def _calibrate(table: PreparedTable, known: Supervision, memberships: Matrix, groups: Indices) -> Calibration:
    """The distances that share rows among the labelled classes. Rows of new clusters have no part in them."""
    uncalibrated = Calibration(None, np.empty(0), np.empty(0, dtype=np.intp), np.empty((0, known.n_classes)))
    if known.n_classes < 2 or labels_are_scarce(known) or len(underlabelled_classes(memberships, known)):
        return uncalibrated
    is_new = memberships.argmax(axis=1) >= known.n_classes
    known = known._replace(weights=np.where(is_new, 0, known.weights))
    rows, terms = calibration.held_out_terms(table, known, groups)
    if len(np.unique(known.codes[rows])) < 2:
        return uncalibrated
    _, group_of_row, group_sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    counts = np.minimum(rows_that_count(table.principal.points, groups) / group_sizes[group_of_row], 1)
    weights = calibration.fit_weights(terms, known.codes[rows], counts)
    distances = calibration.fit_class_distances(table, known)
    return Calibration(distances, weights, rows, calibration.class_memberships(terms, weights))


def _softened(mixture: Mixture) -> Clusters:
    """The mixture's rule for memberships: size times density, all to the power `SHARPNESS`."""
    clusters = mixture.of_prepared_rows()
    log_weights = SHARPNESS * (np.log(mixture.sizes) + clusters.log_weights)
    return clusters._replace(log_weights=log_weights, exponent=SHARPNESS * clusters.exponent)
