"""Choices made by leaving out each labelled row in turn, in closed form: prototypes, shrinkage and fuzzifier."""

from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.guided.alternation import Partition, Shape, default_shrinkage, fit_shape, log_densities
from ssfcm.clustering.guided.model import normalise, sq_distances
from ssfcm.clustering.guided.sample import Guide, Space
from ssfcm.clustering.guided.search import settle, split_classes
from ssfcm.clustering.starts import first_lowest

SHRINKAGES = np.array([0.01, 0.05, 0.15, 0.35, 0.6, 0.85, 0.97])
SHARPNESSES = np.geomspace(1 / 64, 2, 15)
USUAL_SHARPNESS = 0.5
SHARPNESS_PRIOR, SHRINKAGE_PRIOR = 1.0, 0.25  # nats per squared step from the default, on a log or logit scale
PROTOTYPE_COUNTS = (1, 3, 8)
ROWS_PER_PROTOTYPE = 8
PROTOTYPE_COST = 1.0  # nats
LABEL_DOUBT = 0.002


class Tuning(NamedTuple):
    shrinkage: float
    sharpness: float  # the power to which densities are raised; it sets the fuzzifier
    loss: float
    own_shares: Vector  # for each labelled row, when left out, its membership of its own class


def left_out_distances(space: Space, guide: Guide, partition: Partition, shape: Shape, shrinkage: float) -> Matrix:
    """Squared distances of each labelled row from centres, and in a metric, that it had no part in."""
    scatter, rows = partition.scatter, guide.labelled
    pulls = scatter.pulls[rows]
    growth = 1 / (1 - np.minimum(pulls / (scatter.pulls.sum(axis=0) + 1e-10), 0.5))
    # Sherman-Morrison: the row's residual leaves the scatter, which lengthens whatever lies along that residual.
    whiten = scatter.rotation / np.sqrt(shape.variances)
    points, centres = space.inside[rows] @ whiten, scatter.inside @ whiten
    own, every = pulls.argmax(axis=1), np.arange(len(rows))
    inside = sq_distances(points, centres)
    overlaps = (inside + inside[every, own, None] - sq_distances(centres, centres)[own]) / 2
    weight = (1 - shrinkage) * (pulls * growth) @ (1 / shape.sq_radii) / scatter.total_weight
    gain = weight / np.maximum(1 - weight * inside[every, own], 0.05)
    return np.asfortranarray((shape.sq[rows] + gain[:, None] * overlaps**2 / shape.unit) * growth**2)


def tune(space: Space, guide: Guide, partition: Partition) -> Tuning:
    """The shrinkage and sharpness with the least left-out log-loss. Few labels cannot move them from the defaults."""
    usual = default_shrinkage(space, guide)
    if guide.n_classes < 2:
        return Tuning(usual, USUAL_SHARPNESS, 0.0, np.ones(len(guide.labelled)))
    known = partition.owners < guide.n_classes
    is_own = np.asfortranarray(guide.codes[guide.labelled, None] == partition.owners[known])
    # A class's only labelled row cannot be left out.
    counted = np.bincount(guide.codes[guide.labelled])[guide.codes[guide.labelled]] > 1
    options = []
    for shrinkage in SHRINKAGES:
        shape = fit_shape(space, partition.scatter, shrinkage)
        sq = left_out_distances(space, guide, partition, shape, shrinkage)
        densities = log_densities(sq, shape.sq_radii, space.dimension)[:, known]
        surprise = SHRINKAGE_PRIOR * np.log(shrinkage / (1 - shrinkage) * (1 - usual) / usual) ** 2
        for sharpness in SHARPNESSES:
            shares = (normalise(partition.log_sizes[known] + sharpness * densities)[0] * is_own).sum(axis=1)
            loss = surprise + SHARPNESS_PRIOR * np.log(sharpness / USUAL_SHARPNESS) ** 2
            options.append(Tuning(shrinkage, sharpness, loss - counted @ np.log(shares + LABEL_DOUBT), shares))
    return options[first_lowest(option.loss for option in options)]


def fit_classes(space: Space, guide: Guide) -> Partition:
    """The labelled classes alone, with more prototypes each only where that lowers the left-out log-loss."""
    most = np.maximum(np.bincount(guide.codes[guide.labelled]) // ROWS_PER_PROTOTYPE, 1)
    limits = PROTOTYPE_COUNTS if guide.n_classes > 1 else PROTOTYPE_COUNTS[:1]
    options = np.unique([np.minimum(most, limit) for limit in limits], axis=0)
    partitions = [settle(space, guide, *split_classes(space, guide, counts), 10) for counts in options]
    if len(partitions) == 1:
        return partitions[0]
    return partitions[first_lowest(tune(space, guide, p).loss + PROTOTYPE_COST * len(p.owners) for p in partitions)]
