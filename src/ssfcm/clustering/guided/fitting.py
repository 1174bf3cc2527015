"""The steps of one fit, from scaled rows to a model."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.guided.alternation import Partition, alternate
from ssfcm.clustering.guided.model import Metric, Model
from ssfcm.clustering.guided.refinement import refine
from ssfcm.clustering.guided.relevance import feature_relevance
from ssfcm.clustering.guided.sample import Guide, Space, search_space
from ssfcm.clustering.guided.search import Search, labels_are_scarce, settle
from ssfcm.clustering.guided.selection import MAX_NEW, choose
from ssfcm.clustering.guided.tuning import fit_classes, tune, whitened_if_better
from ssfcm.clustering.starts import distinct_rows


class Fit(NamedTuple):
    model: Model
    partition: Partition
    own_shares: Vector  # each labelled row's membership of its class, when left out
    selection: dict[str, Vector]
    refined: bool  # whether the refinement converged


def fit_model(
    standard: Matrix, guide: Guide, n_clusters: int | None, max_iter: int, tol: float, rng: RandomState
) -> Fit:
    """Fit to standardised rows. With `n_clusters=None`, choose the number."""
    known, owners = np.zeros((len(standard), 0)), np.zeros(0, dtype=np.intp)
    selection: dict[str, Vector] = {}
    if guide.n_classes:
        space = Space(standard, feature_relevance(standard, guide.codes), rng)
        space, partition = whitened_if_better(standard, space, guide, fit_classes(space, guide))
        known, owners = partition.memberships, partition.owners
    scarce = labels_are_scarce(guide)
    if n_clusters != guide.n_classes or scarce:
        # The labels say nothing of the features in which an unlabelled group differs, so the search weighs all alike.
        search = Search(search_space(standard, n_clusters or 2, rng), guide, known, owners, rng)
        if n_clusters is None:
            n_distinct = len(distinct_rows(standard, range(len(standard)), guide.n_classes + MAX_NEW + 1))
            found, selection = choose(search, n_distinct)
        else:
            fewer = search.best(n_clusters - 1, n_starts=2) if n_clusters > max(guide.n_classes, 1) else None
            found = search.best(n_clusters, fewer)
        if len(found.owners) > len(owners) or scarce:
            # Weigh the features afresh, now also by how they set apart the clusters that were found.
            clusters = found.owners[found.memberships.argmax(axis=1)]
            clusters = np.where((clusters >= guide.n_classes) | scarce, clusters, guide.codes)
            space = Space(standard, feature_relevance(standard, clusters), rng)
            partition = settle(space, guide, found.memberships, found.owners)
    tuning = tune(space, guide, partition)
    partition = alternate(space, guide, partition.memberships, partition.owners, tuning.shrinkage, max_iter, tol)
    model, refined = as_model(space, partition, tuning.sharpness), True
    if guide.n_classes > 1:
        rows, radius_power = guide.labelled, tuning.sharpness * partition.shape.dimension / 2
        model, refined = refine(model, standard[rows], guide.codes[rows], radius_power, max_iter)
    return Fit(model, partition, tuning.own_shares, selection, refined)


def as_model(space: Space, partition: Partition, sharpness: float) -> Model:
    """The partition as a model of standardised rows, with its densities raised to the power `sharpness`."""
    scatter, shape = partition.scatter, partition.shape
    centres = scatter.pulls.T @ space.rows / (scatter.pulls.sum(axis=0)[:, None] + 1e-10)
    scales = space.scales / np.sqrt(shape.rest * shape.unit)
    metric = Metric(scales, scatter.rotation.T @ space.axes, np.sqrt(shape.rest / shape.variances))
    log_weights = partition.log_sizes - sharpness * shape.dimension / 2 * np.log(shape.sq_radii)
    exponent = sharpness * (space.tail + shape.dimension) / 2
    return Model(metric, centres / space.scales, partition.owners, space.tail * shape.sq_radii, log_weights, exponent)
