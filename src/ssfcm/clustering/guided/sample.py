"""The rows that the prototypes and the metric are fitted to, and how much each counts."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from sklearn.utils.extmath import randomized_svd

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.links import Links
from ssfcm.clustering.starts import distinct_rows
from ssfcm.side_information import SideInformation

MAX_ROWS = 8000  # of each kind: drawn at random, labelled, and paired
ROWS_PER_CLUSTER = 100  # at least this many are drawn, however many clusters or classes there are
MAX_AXES = 32
ROWS_PER_AXIS = 5
LEAST_TAIL = 4.0  # the degrees of freedom of a cluster, beyond one per feature
# Per class (three, if there are fewer), the most that all the rows without side information may weigh.
UNGUIDED_ROWS = 20


class Guide(NamedTuple):
    """Side information, and a weight per row."""

    codes: Indices
    n_classes: int
    links: Links
    weights: Vector

    @property
    def labelled(self) -> Indices:
        return np.flatnonzero(self.codes >= 0)


def make_guide(side: SideInformation) -> Guide:
    """Weigh the other rows down, or their number would overrule the side information wherever the two disagree."""
    links = Links(side.must_link, side.cannot_link)
    guided = side.labelled
    guided[links.rows] = True
    allowance = UNGUIDED_ROWS * max(len(side.classes), 3) if guided.any() else np.inf
    weights = np.where(guided, 1.0, min(1.0, allowance / max((~guided).sum(), 1)))
    return Guide(side.codes, len(side.classes), links, weights)


def choose_rows(X: Matrix, side: SideInformation, n_clusters: int, rng: RandomState) -> Indices:
    """All the rows of a short table. Of a long one: random rows, labelled rows of every class, and whole pairs."""
    size = max(MAX_ROWS, ROWS_PER_CLUSTER * n_clusters)
    if len(X) <= size:
        return np.arange(len(X))
    order = rng.permutation(len(X))
    labelled = order[side.labelled[order]]
    parts = [order[:size], np.array(distinct_rows(X, order, n_clusters)), labelled[:size]]
    parts += [labelled[side.codes[labelled] == code][:ROWS_PER_CLUSTER] for code in range(len(side.classes))]
    parts += [pairs[rng.permutation(len(pairs))[: size // 4]].ravel() for pairs in (side.must_link, side.cannot_link)]
    return np.unique(np.concatenate(parts))


def restrict(side: SideInformation, rows: Indices) -> SideInformation:
    """What is known about these rows, renumbered."""
    numbers = np.full(len(side.codes), -1)
    numbers[rows] = np.arange(len(rows))
    must, cannot = (numbers[pairs][(numbers[pairs] >= 0).all(axis=1)] for pairs in (side.must_link, side.cannot_link))
    return SideInformation(side.classes, side.codes[rows], must, cannot)


def leading_axes(centred: Matrix, rng: RandomState) -> Matrix:
    """Orthonormal rows that span a narrow table, or the leading principal axes of a wide one."""
    if centred.shape[1] <= MAX_AXES:
        return np.eye(centred.shape[1])
    return randomized_svd(centred, MAX_AXES, n_iter=3, random_state=rng)[2]


class Space:
    """Standardised rows times a weight per feature, split into their leading principal axes and the rest.

    The metric is full along those axes and Euclidean across them, so a step costs the same as one of k-means.
    """

    def __init__(self, standard: Matrix, scales: Vector, rng: RandomState) -> None:
        self.scales = scales
        self.rows = standard * scales
        d = standard.shape[1]
        self.dimension = float((scales**2).sum() ** 2 / (scales**4).sum())  # features that count, in effect
        self.tail = LEAST_TAIL + min(self.dimension, MAX_AXES)  # degrees of freedom of the Student t
        self.axes = leading_axes(self.rows, rng)
        # Across the axes, count only the features that have weight: whitening would give the others theirs back.
        self.n_directions = d if len(self.axes) == d else max(self.dimension, len(self.axes) + 1)
        self.inside = self.rows @ self.axes.T
        self.outside = self.rows - self.inside @ self.axes if len(self.axes) < d else self.rows[:, :0]
        self.outside_sq = np.einsum("ij,ij->i", self.outside, self.outside)


def search_space(standard: Matrix, n_clusters: int, rng: RandomState) -> Space:
    """The leading axes alone. Thousands of correlated features would pass for as many pieces of evidence."""
    axes = leading_axes(standard, rng)
    if standard.shape[1] > MAX_AXES:
        axes = axes[: max(len(standard) // ROWS_PER_AXIS, n_clusters)]
    return Space(standard @ axes.T, np.ones(len(axes)), rng)
