"""Choices made by leaving out each labelled row in turn, in closed form: prototypes, shrinkage and fuzzifier."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from scipy.special import logit

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.guided.alternation import Partition, Shape, alternate, default_shrinkage, fit_shape, log_densities
from ssfcm.clustering.guided.model import sq_distances
from ssfcm.clustering.guided.sample import Guide, Space
from ssfcm.clustering.guided.search import TOLERANCE, TRIAL_STEPS, split_classes
from ssfcm.clustering.starts import first_lowest

SHRINKAGES = np.array([0.002, 0.02, 0.08, 0.25, 0.5, 0.75, 0.92])
SHARPNESSES = np.geomspace(1 / 64, 2, 15)
USUAL_SHARPNESS = USUAL_SHRINKAGE = 0.5
SHARPNESS_PRIOR, SHRINKAGE_PRIOR = 1.0, 1.5  # nats per squared step from the default, on a log or logit scale
PROTOTYPE_OPTIONS = ((1, 1), (3, 8), (10, 20))  # the most prototypes in a class, and the labelled rows that each needs
PROTOTYPE_COST = 6.0  # in rows' worth of log-loss
CLEARLY_LOWER = 0.8  # the share of the left-out loss that full whitening must get under
LABEL_DOUBT = 1e-6  # added to each membership of a given label, so that one wrong label has a bounded cost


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
    """The shrinkage and sharpness with the least left-out log-loss. Few labels can hardly move them from the usual."""
    if guide.n_classes < 2:
        return Tuning(default_shrinkage(space, guide), USUAL_SHARPNESS, 0.0, np.ones(len(guide.labelled)))
    known = partition.owners < guide.n_classes
    is_own = np.asfortranarray(guide.codes[guide.labelled, None] == partition.owners[known])
    # A class's only labelled row cannot be left out.
    counted = np.bincount(guide.codes[guide.labelled])[guide.codes[guide.labelled]] > 1
    options = []
    for shrinkage in SHRINKAGES:
        shape = fit_shape(space, partition.scatter, shrinkage)
        sq = left_out_distances(space, guide, partition, shape, shrinkage)
        densities = log_densities(sq, shape, space.tail)[:, known]
        surprise = SHRINKAGE_PRIOR * (logit(shrinkage) - logit(USUAL_SHRINKAGE)) ** 2
        odds = np.exp(SHARPNESSES[:, None, None] * (densities.T - densities.max(axis=1)))  # (sharpness, p, n)
        sizes = np.exp(partition.log_sizes[known])
        shares = (sizes @ (odds * is_own.T)) / (sizes @ odds)
        losses = surprise + SHARPNESS_PRIOR * np.log(SHARPNESSES / USUAL_SHARPNESS) ** 2
        losses -= np.log(shares + LABEL_DOUBT) @ counted
        best = first_lowest(losses)
        options.append(Tuning(shrinkage, SHARPNESSES[best], losses[best], shares[best]))
    return options[first_lowest(option.loss for option in options)]


def fit_classes(space: Space, guide: Guide) -> Partition:
    """The labelled classes alone, with more prototypes each only where that clearly lowers the left-out log-loss."""
    sizes = np.bincount(guide.codes[guide.labelled])
    counts = np.maximum.accumulate([np.clip(sizes // rows, 1, most) for most, rows in PROTOTYPE_OPTIONS])
    options = np.unique(counts if guide.n_classes > 1 else counts[:1], axis=0)
    starts = [split_classes(space, guide, option) for option in options]
    partitions = [alternate(space, guide, *start, USUAL_SHRINKAGE, TRIAL_STEPS, TOLERANCE) for start in starts]
    if len(partitions) == 1:
        return partitions[0]
    losses = [tune(space, guide, partition).loss for partition in partitions]
    # A left-out row still shaped the split of its class. That flatters extra prototypes, the more so in noisy classes.
    cost = max(PROTOTYPE_COST * losses[0] / sizes.sum(), 1)
    return partitions[first_lowest(loss + cost * len(p.owners) for loss, p in zip(losses, partitions, strict=True))]


def whitened_if_better(standard: Matrix, space: Space, guide: Guide, partition: Partition) -> tuple[Space, Partition]:
    """Classes that differ only in a contrast of correlated features need equal weights and nearly full whitening."""
    if guide.n_classes < 2:
        return space, partition
    plain = Space(standard, np.ones(standard.shape[1]), RandomState(0))
    start = split_classes(plain, guide, np.ones(guide.n_classes, dtype=np.intp))
    other = alternate(plain, guide, *start, SHRINKAGES[0], TRIAL_STEPS, TOLERANCE)
    if tune(plain, guide, other).loss < CLEARLY_LOWER * tune(space, guide, partition).loss - 1:
        return plain, other
    return space, partition
