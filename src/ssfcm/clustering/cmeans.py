"""The c-means iteration that the fuzzy clusterers share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.clustering import kernels
from ssfcm.clustering.blocks import Blocks, RowBlocks, aligned_zeros, as_block, power_of_two
from ssfcm.clustering.starts import first_lowest, sample_size
from ssfcm.utils.arrays import Matrix

LARGEST_AUTO_FUZZIFIER = 2.0
_RANKING_TOL = 1e-3


def estimate_fuzzifier(n_rows: int, n_features: int) -> float:
    """The m of Schwämmle and Jensen 2010, capped: on few columns it blurs plain clusters (3.18 on iris)."""
    n, d = n_rows, max(n_features, 1)
    m = 1 + (1418 / n + 22.05) / d**2 + (12.33 / n + 0.243) * d ** (-0.0406 * math.log(n) - 0.1134)
    return min(m, LARGEST_AUTO_FUZZIFIER)


def fuzzy_memberships(sq_distances: Matrix, m: float) -> Matrix:
    """Memberships (n, c) that minimise sum(u**m * d**2) when each row sums to 1 (Bezdek 1981)."""
    return _block_memberships(np.ascontiguousarray(np.maximum(sq_distances, 0).T, dtype=np.float64), m).T


def _block_memberships(sq: Matrix, m: float) -> Matrix:
    memberships = np.zeros_like(sq)
    kernels.update_memberships(sq, float(m), memberships)
    return memberships


def memberships_by_block(
    X: Matrix, cuts: RowBlocks, n_clusters: int, m: float, distances: Callable[[Matrix], Matrix]
) -> Matrix:
    """Memberships (n, c) of X, where `distances` takes some of its rows to their (c, rows) squared distances."""
    memberships = np.empty((len(X), n_clusters))

    def fill(k: int) -> None:
        memberships[cuts.slices[k]] = _block_memberships(distances(X[cuts.slices[k]]), m).T

    cuts.map(fill)
    return memberships


def memberships_to_centres(X: Matrix, centres: Matrix, m: float, feature_weights: Matrix | None = None) -> Matrix:
    """Memberships (n, c) of X, by Euclidean distance or in a diagonal metric per centre, at any scale."""
    origin = np.asarray(centres[0], dtype=np.float64)
    unit = power_of_two(np.abs(centres - origin).max() or np.abs(origin).max())
    scaled = np.ascontiguousarray((centres - origin) / unit)
    weights = feature_weights
    if weights is not None:
        weights = np.ascontiguousarray(weights / power_of_two(weights.max()))
    return memberships_by_block(
        X,
        RowBlocks(*X.shape),
        len(centres),
        m,
        lambda rows: kernels.sq_distances(as_block(rows, origin) / unit, scaled, weights),
    )


class Run(NamedTuple):
    """Where an iteration ended, in the units of the blocks."""

    centres: Matrix
    objective: float
    n_iter: int
    change: float  # the most that a membership moved in the last step


class CMeans:
    """Alternate between memberships and centres to minimise sum(u**m * d**2), a block at a time.

    `feature_weights` (c, d) gives each cluster a diagonal metric. For another distance override `sq_distances`;
    for another objective, `centre_weights`. Both run on several threads at once, each on a block of its own.
    """

    def __init__(self, data: Blocks, n_clusters: int, m: float, feature_weights: Matrix | None = None) -> None:
        self.data, self.m = data, float(m)
        self.centres_shape = (n_clusters, data.n_features)
        self.feature_weights = None if feature_weights is None else np.ascontiguousarray(feature_weights)
        self._storage = aligned_zeros(data.n_rows * n_clusters).reshape(-1, n_clusters)
        self.memberships = [self._storage[rows].reshape(n_clusters, -1) for rows in data.slices]

    def sq_distances(self, block: Matrix, centres: Matrix) -> Matrix:
        """From the rows of a block to the centres: (c, rows)."""
        return kernels.sq_distances(block, centres, self.feature_weights)

    def centre_weights(self, k: int, sq: Matrix) -> tuple[Matrix, float, float]:
        """Update block k's memberships. Returns its rows' weights in the centres, its objective and its change."""
        return kernels.update_memberships(sq, self.m, self.memberships[k])

    def step(self, centres: Matrix) -> tuple[Matrix, float, float]:
        """Update the memberships for `centres`. Returns the next centres, the objective at these, and the change."""

        def sweep(k: int) -> tuple[Matrix, float, float]:
            block = self.data.block(k)
            weights, objective, change = self.centre_weights(k, self.sq_distances(block, centres))
            return kernels.weighted_sums(block, weights), objective, change

        sums, objectives, changes = zip(*self.data.map(sweep), strict=True)
        return weighted_means(sum(sums[1:], sums[0]), centres), sum(objectives), max(changes)

    def run(self, centres: Matrix, max_iter: int, tol: float) -> Run:
        """Move the centres until no membership changes by `tol`, at most `max_iter` times."""
        following, objective, _ = self.step(centres)
        n_iter, change = 0, 1.0
        while n_iter < max_iter and (n_iter == 0 or change >= tol):
            centres, n_iter = following, n_iter + 1
            following, objective, change = self.step(centres)
        return Run(centres, objective, n_iter, change)

    def take_memberships(self) -> Matrix:
        """The memberships of the last step as (n, c). They are rearranged in place, which ends the iteration."""
        blocks, self.memberships = self.memberships, []
        self.data.map(lambda k: np.copyto(self._storage[self.data.slices[k]], blocks[k].copy().T))
        return self._storage


def weighted_means(sums: Matrix, fallback: Matrix) -> Matrix:
    """Centres from `kernels.weighted_sums`. A cluster with no weight at all keeps its `fallback`."""
    totals = sums[:, -1:]
    return np.divide(sums[:, :-1], totals, out=fallback.copy(), where=totals > 0)


def best_run(
    data: Blocks,
    starts: list[Matrix],
    m: float,
    max_iter: int,
    tol: float,
    rng: RandomState,
    feature_weights: Matrix | None = None,
) -> tuple[Run, Matrix]:
    """The run from the best of `starts` (in the caller's units), and its memberships."""
    c, start = len(starts[0]), data.inward(starts[0])
    if len(starts) > 1:
        sample = data.sample(sample_size(c), rng)
        trial = CMeans(sample, c, m, feature_weights)
        # A loose tolerance is enough to rank the starts; only the winner is run to the end.
        runs = [trial.run(data.inward(centres), max_iter, max(tol, _RANKING_TOL)) for centres in starts]
        start = data.inward(starts[first_lowest(run.objective for run in runs)])
    iteration = CMeans(data, c, m, feature_weights)
    return iteration.run(start, max_iter, tol), iteration.take_memberships()
