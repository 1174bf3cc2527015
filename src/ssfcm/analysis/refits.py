"""Fits to a part of the rows, preparation included, and how well the clusters survive them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
from scipy.spatial.distance import cdist

from ssfcm.methods.estimators import keeps_form
from ssfcm.methods.fitting import FittedMethod, fit_method
from ssfcm.methods.method import Method
from ssfcm.methods.model import weighted_centres
from ssfcm.methods.problem import Batch, Problem
from ssfcm.model_selection.folds import all_folds
from ssfcm.model_selection.held_out import cross_fit
from ssfcm.model_selection.stability import Stability, stability
from ssfcm.preprocessing.columns import column_steps
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.moments import Table
from ssfcm.utils.side_information import sample_rows

PLAIN_CASE = 0.99  # a membership above which further digits say nothing of how hard a row is


@dataclass(frozen=True)
class Refit:
    preparation: Chain
    fit: FittedMethod

    def memberships(self, X: Table, batch: Batch) -> Matrix:
        """(n, c) for any unprepared rows, by distance alone."""
        return self.fit.clusters.memberships(self.fit.see(self.preparation.transform(X)), batch)

    def ease(self, X: Table, memberships: Matrix) -> Vector:
        """How plain a case each row is: its top membership if that is a chance, or else the margin of its distances."""
        if self.fit.clusters.own.doubts_ is not None:
            return np.minimum(memberships.max(axis=1), PLAIN_CASE)
        seen = self.fit.see(self.preparation.transform(X))
        nearest = np.sort(cdist(seen, weighted_centres(self.fit.seen, self.fit)), axis=1)[:, :2]
        return np.nan_to_num(nearest[:, -1] ** 2 - nearest[:, 0] ** 2)


@dataclass(frozen=True)
class Recipe:
    """A method with every step before it that is estimated from the rows."""

    method: Method
    top_features: int | None = None
    scales_columns: bool = False

    def preparation(self) -> Chain:
        return column_steps(self.top_features, self.scales_columns, keeps_form(self.method))

    def fit(self, problem: Problem) -> Refit:
        """`problem.X` is unprepared."""
        preparation = self.preparation()
        X = preparation.fit_transform(problem.X)
        with warnings.catch_warnings(action="ignore"):  # the fit to all rows has given them already
            return Refit(preparation, fit_method(self.method, replace(problem, X=X)))


def as_refitted(problem: Problem, fit: FittedMethod) -> Problem:
    """Refits keep the number of clusters. Only clusters that a search added to the classes are searched for again."""
    n_clusters, n_classes = len(fit.cluster_classes), len(problem.side.classes)
    is_searched = fit.clusters.own.selection_ and 0 < n_classes < n_clusters
    return problem if is_searched else replace(problem, n_clusters=n_clusters)


N_PARTS = 5
_MOST_KEPT = 100  # refits, for the consensus map
# A refit takes as many rows as make this many cells, within these limits: of those with side information, and again
# of those without.
MOST_CELLS, ROW_LIMITS = 500_000, (1000, 10_000)


def measure_stability(
    recipe: Recipe,
    problem: Problem,
    fit: FittedMethod,
    n_refits: int,
    made: Sequence[Indices],
    tick: Callable[[], object],
) -> Stability:
    """Refit every step without a fifth of the groups, and place all rows by distance alone.

    `problem.X` is unprepared. `made` holds the clusters of such refits that are at hand, which count among `n_refits`.
    """
    clusters, n_clusters = fit.memberships.argmax(axis=1), fit.memberships.shape[1]
    if n_clusters == 1:
        return Stability(np.ones(len(clusters)), np.ones(1))
    further = _refitted_clusters(recipe, as_refitted(problem, fit), n_refits - len(made), tick)
    refits = chain(made[:n_refits], further)
    kept = list(islice(refits, _MOST_KEPT))
    return stability(clusters, n_clusters, chain(kept, refits))._replace(refits=kept)


def _refitted_clusters(
    recipe: Recipe, problem: Problem, n_refits: int, tick: Callable[[], object]
) -> Iterator[Indices]:
    rng = np.random.default_rng([problem.seed, 1])  # other parts than the folds'
    most_rows = int(np.clip(MOST_CELLS / problem.X.shape[1], *ROW_LIMITS))
    left_out: list[Mask] = []
    for number in range(n_refits):
        if number % N_PARTS == 0:
            part_of = all_folds(problem.side, N_PARTS, rng, problem.units)
        left_out.append((part_of == number % N_PARTS) | ~sample_rows(problem.side, rng, most_rows, most_rows))
    seeds = {id(rows): problem.seed ^ number for number, rows in enumerate(left_out, 1)}

    def refitted(rows: Mask) -> Indices | None:
        try:
            refit = recipe.fit(replace(problem.of_rows(~rows), seed=seeds[id(rows)]))
        except (ValueError, TypeError):
            return None  # too few rows or labels are left for this method
        return refit.memberships(problem.X, problem.batch).argmax(axis=1)

    for _, clusters in cross_fit(refitted, left_out, parallel=True):
        tick()
        if clusters is not None:
            yield clusters
