"""k-means under must-links and cannot-links: COP-k-means, PCK-means and MPCK-means, the field's standard rivals."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ssfcm.clustering import base
from ssfcm.clustering.starts import random_generator, spread_centres
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.compiling import compiled
from ssfcm.utils.side_information import (
    SideInformation,
    aligned_with,
    check_side_information,
    cluster_names,
    linked_groups,
    with_implied_pairs,
)

LEAST_SCATTER = 1e-6  # as a share of a feature's total, so that its weight stays finite


class Run(NamedTuple):
    """Runs compare by their first two fields."""

    n_forbidden: int  # the broken pairs, where they are forbidden
    objective: float
    clusters: Indices
    centres: Matrix
    weights: Vector
    n_iter: int


class PCKMeans(base.FuzzyClusterer):
    """Minimise ½ Σ |x - centre|² + `weight` for each broken pair (Basu, Banerjee and Mooney 2004).

    Labels count as all their pairs, and pairs as all that follow from them. The centres start at the means of
    must-link groups. Memberships are 0 or 1, and a new row goes to its nearest centre.

    Parameters
    ----------
    n_clusters : by default the number of labelled classes, or 2 without labels.
    weight : the cost of a broken pair, in the squared units of X.
    n_init, max_iter, random_state : the number of runs, of which the best is kept; the most passes of each; the seed.

    Attributes
    ----------
    labels_ : the cluster of each fitted row, with its pairs counted.
    n_broken_ : the given and implied pairs that `labels_` breaks.
    cluster_centers_, memberships_, classes_, objective_, n_iter_.

    >>> X = [[0], [1], [2], [3]]
    >>> PCKMeans(2, weight=10, random_state=0).fit(X, must_link=[[0, 2]], cannot_link=[[2, 3]]).n_broken_
    0
    """

    uses_labels = True
    _forbids: ClassVar[bool] = False

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        weight: float = 1.0,
        n_init: int = 3,
        max_iter: int = 100,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.weight = weight
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
    ) -> Self:
        """Cluster the rows (n, d), given classes (n,) with -1 for none, and pairs (p, 2) of row numbers."""
        base.check_number("weight", self.weight)
        base.check_count("n_init", self.n_init)
        base.check_count("max_iter", self.max_iter)
        y = aligned_with(X, y)
        rows = self._check_rows(X, reset=True).astype(float, copy=False)
        side = with_implied_pairs(check_side_information(len(rows), y, must_link, cannot_link))
        c, rng = base.check_n_clusters(self.n_clusters, rows, len(side.classes)), random_generator(self.random_state)
        classes, links = cluster_names(side.classes, c), _Links.of(side)
        # The first start is the papers'. Must-link groups that cover too few classes mislead it, so the others differ.
        starts = [_group_centres(rows, side, c, rng), *(spread_centres(rows, c, rng) for _ in range(self.n_init - 1))]
        run = min((self._run(rows, links, start) for start in starts), key=lambda run: run[:2])

        # Each class names the cluster that holds most of its labels.
        votes = np.zeros((c, c))
        np.add.at(votes, (side.codes[side.labelled], run.clusters[side.labelled]), 1)
        order = linear_sum_assignment(votes, maximize=True)[1]
        self.cluster_centers_, self.metric_ = run.centres[order], run.weights
        self.objective_, self.n_iter_, self.n_broken_ = run.objective, run.n_iter, int(links.broken(run.clusters).sum())
        self._set_partition(classes, (run.clusters[:, None] == order).astype(float))
        return self

    def _run(self, X: Matrix, links: "_Links", centres: Matrix) -> Run:
        weights, costs = self._metric(X, links, None, centres)
        clusters, linked = np.full(len(X), -1), np.flatnonzero(np.diff(links.starts))
        for n_iter in range(1, self.max_iter + 1):  # noqa: B007
            squares, before = cdist(X * weights**0.5, centres * weights**0.5, "sqeuclidean"), clusters
            clusters, nearest = squares.argmin(axis=1), np.sort(squares[linked], axis=1)[:, :2]
            # The papers leave the order open or to chance. The surest rows go first, since they bind their partners.
            order = linked[np.argsort(nearest[:, 0] - nearest[:, -1], kind="stable")]
            clusters[order] = -1 if self._forbids else before[order]
            _place_linked(squares, clusters, order, *links.by_row, links.is_must, costs, self._forbids)
            if (clusters == before).all():
                break
            members = clusters == np.arange(len(centres))[:, None]
            sizes = members.sum(axis=1, keepdims=True)
            centres = np.divide(members @ X, sizes, out=centres.copy(), where=sizes > 0)
            weights, costs = self._metric(X, links, clusters, centres)
        broken = links.broken(clusters)
        objective = (np.square(X - centres[clusters]) @ weights).sum() - len(X) * np.log(weights[weights > 0]).sum()
        objective += costs[broken].sum()
        return Run(self._forbids * int(broken.sum()), float(objective) / 2, clusters, centres, weights, n_iter)

    def _metric(self, X: Matrix, links: "_Links", clusters: Indices | None, centres: Matrix) -> tuple[Vector, Vector]:
        """The weight of each feature, and the cost of breaking each pair beside whole squared distances."""
        return np.ones(X.shape[1]), np.full(len(links.pairs), 2.0 * self.weight)

    def _memberships(self, X: Matrix) -> Matrix:
        nearest = cdist(X, self.cluster_centers_, "sqeuclidean", w=self.metric_).argmin(axis=1)
        return np.eye(len(self.cluster_centers_))[nearest]


class COPKMeans(PCKMeans):
    """Each row in turn joins the nearest cluster that breaks none of its pairs (Wagstaff et al. 2001).

    Where the paper gives up, since every cluster breaks one, the row joins the nearest of those that break fewest.
    The parameters and attributes are those of `PCKMeans`, without `weight`.
    """

    _forbids, weight = True, 0.0

    def __init__(
        self, n_clusters: int | None = None, *, n_init: int = 10, max_iter: int = 100, random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state


class MPCKMeans(PCKMeans):
    """PCK-means that learns one diagonal metric A as it goes (Bilenko, Basu and Mooney 2004).

    It minimises Σ (|x - centre|²_A - log det A) and, times `weight`, the squared length of each broken must-link and
    what each broken cannot-link lacks of the longest distance. `metric_` is the diagonal of A.
    """

    def _metric(self, X: Matrix, links: "_Links", clusters: Indices | None, centres: Matrix) -> tuple[Vector, Vector]:
        totals = X.var(axis=0) * len(X)
        scatter = totals
        if clusters is not None:
            broken = links.broken(clusters)
            residuals = np.square(X - centres[clusters]).sum(axis=0)
            squares, is_must = np.square(np.subtract(*X[links.pairs[broken].T])), links.is_must[broken]
            longest = _longest_squares(X, np.divide(1, residuals, out=np.zeros_like(totals), where=residuals > 0))
            # Feature by feature a cannot-link can be the longer, which must not take the scatter below zero.
            of_pairs = squares[is_must].sum(axis=0) + np.maximum((longest - squares[~is_must]).sum(axis=0), 0)
            scatter = np.maximum(residuals + self.weight * of_pairs, LEAST_SCATTER * totals)
        weights = np.divide(len(X), scatter, out=np.zeros_like(totals), where=np.ptp(X, axis=0) > 0)
        lengths = _pair_lengths(X, links.pairs, weights)
        shortfalls = np.maximum(_longest_squares(X, weights) @ weights - lengths, 0)
        return weights, self.weight * np.where(links.is_must, lengths, shortfalls)


class _Links(NamedTuple):
    """The pairs, and for row i those from `starts[i]` to `starts[i + 1]` in `numbers`, with their other ends."""

    pairs: Indices
    is_must: Any
    starts: Indices
    numbers: Indices
    others: Indices

    @classmethod
    def of(cls, side: SideInformation) -> Self:
        pairs = np.vstack([side.must_link, side.cannot_link])
        order = np.argsort(pairs.ravel(), kind="stable")
        starts = np.searchsorted(pairs.ravel()[order], np.arange(len(side.codes) + 1))
        return cls(pairs, np.arange(len(pairs)) < len(side.must_link), starts, order // 2, pairs.ravel()[order ^ 1])

    @property
    def by_row(self) -> tuple[Indices, Indices, Indices]:
        return self.starts, self.numbers, self.others

    def broken(self, clusters: Indices) -> Any:
        return (clusters[self.pairs[:, 0]] == clusters[self.pairs[:, 1]]) != self.is_must


@compiled()
def _place_linked(
    squares: Matrix,
    clusters: Indices,
    order: Indices,
    starts: Indices,
    numbers: Indices,
    others: Indices,
    is_must: Any,
    costs: Vector,
    forbids: bool,
) -> None:
    """Move each row of `order` to its cheapest cluster, given those of its partners that have one."""
    for row in order:
        totals = squares[row].copy()
        prohibitive = 2 * totals.max() + 1
        for place in range(starts[row], starts[row + 1]):
            pair, theirs = numbers[place], clusters[others[place]]
            if theirs >= 0:
                cost = prohibitive if forbids else costs[pair]
                totals[theirs] += -cost if is_must[pair] else cost
        clusters[row] = totals.argmin()


@compiled()
def _pair_lengths(X: Matrix, pairs: Indices, weights: Vector) -> Vector:
    lengths = np.zeros(len(pairs))
    for pair in range(len(pairs)):
        for feature in range(X.shape[1]):
            lengths[pair] += weights[feature] * (X[pairs[pair, 0], feature] - X[pairs[pair, 1], feature]) ** 2
    return lengths


def _longest_squares(X: Matrix, weights: Vector) -> Vector:
    """The squared differences of two rows far apart: the farthest from the mean, and the farthest from that."""
    squares = np.square(X - X[(np.square(X - X.mean(axis=0)) @ weights).argmax()])
    return squares[(squares @ weights).argmax()]


def _group_centres(X: Matrix, side: SideInformation, n_clusters: int, rng: RandomState) -> Matrix:
    """Means of must-link groups, by farthest-first traversal weighted by size; then k-means++ if they are too few."""
    groups = linked_groups(len(X), side.must_link)
    sizes = np.bincount(groups)
    known = np.union1d(np.flatnonzero(sizes > 1), groups[side.labelled])
    means = (groups == known[:, None]) @ X / sizes[known, None]
    chosen: list[int] = []
    distances = np.ones(len(known))
    while len(chosen) < min(n_clusters, len(known)):
        chosen.append(int((sizes[known] * distances).argmax()))
        distances = cdist(means[chosen], means).min(axis=0)
    return spread_centres(X, n_clusters, rng, means[chosen])
