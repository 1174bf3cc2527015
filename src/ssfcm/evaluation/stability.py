"""How well the clusters survive a refit without a fifth of the rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ssfcm.arrays import Indices, Vector
from ssfcm.evaluation.refits import Recipe
from ssfcm.methods.problem import Problem
from ssfcm.side_information import deal_folds, sample_rows

N_PARTS = 5
# A refit takes as many rows as make this many cells, within these limits: of those with side information, and again
# of those without.
MOST_CELLS, ROW_LIMITS = 500_000, (1000, 10_000)
CORE_STABILITY = 0.8


class Stability(NamedTuple):
    """Both are NaN if no refit was made."""

    of_rows: Vector  # the share of refits that put the row into its own cluster
    of_clusters: Vector  # the mean Jaccard index between the cluster and its counterpart (Hennig 2007)


def measure_stability(
    recipe: Recipe, problem: Problem, clusters: Indices, n_clusters: int, n_refits: int, tick: Callable[[], object]
) -> Stability:
    """Refit every step without some groups, and place all rows by distance alone. `problem.X` is unprepared."""
    if n_clusters == 1:
        return Stability(np.ones(len(clusters)), np.ones(1))
    rng = np.random.default_rng(problem.seed)
    most_rows = int(np.clip(MOST_CELLS / problem.X.shape[1], *ROW_LIMITS))
    stays, jaccard, n_made = np.zeros(len(clusters)), np.zeros(n_clusters), 0
    for number in range(n_refits):
        if number % N_PARTS == 0:
            part_of = _deal_all(problem, rng)
        kept = (part_of != number % N_PARTS) & sample_rows(problem.side, rng, most_rows, most_rows)
        tick()
        try:
            refit = recipe.fit(replace(problem.of_rows(kept), n_clusters=n_clusters, seed=problem.seed ^ (number + 1)))
        except (ValueError, TypeError):
            continue  # too few rows or labels are left for this method
        found = refit.memberships(problem.X, problem.batch).argmax(axis=1)
        counterparts, overlaps = _counterparts(clusters, found, n_clusters)
        stays += found == counterparts[clusters]
        jaccard += overlaps
        n_made += 1
    return Stability(stays / (n_made or np.nan), jaccard / (n_made or np.nan))


def _deal_all(problem: Problem, rng: np.random.Generator) -> Indices:
    """A part for every group, with the labelled classes spread evenly."""
    informed = deal_folds(problem.side, N_PARTS, rng, problem.groups)
    others = (rng.permutation(problem.units.max() + 1) % N_PARTS)[problem.units]
    return np.where(informed >= 0, informed, others)


def _counterparts(clusters: Indices, found: Indices, n_clusters: int) -> tuple[Indices, Vector]:
    """For each cluster, the refit's cluster in the best one-to-one match, and the Jaccard index of the two."""
    shared = np.zeros((n_clusters, max(n_clusters, found.max() + 1)))
    np.add.at(shared, (clusters, found), 1)
    jaccard = shared / np.maximum(shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared, 1)
    own, counterparts = linear_sum_assignment(jaccard, maximize=True)
    return counterparts, jaccard[own, counterparts]
