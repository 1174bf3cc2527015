"""Fits to a part of the rows, preparation included, and how well the clusters survive them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ssfcm.methods.estimators import build_estimator, keeps_form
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
from ssfcm.utils.geometry import LARGE_TABLE
from ssfcm.utils.moments import Table, stored_values
from ssfcm.utils.registry import CLUSTERERS, defining_path
from ssfcm.utils.side_information import sample_rows

PLAIN_CASE = 0.99  # a membership above which further digits say nothing of how hard a row is


@dataclass(frozen=True)
class Refit:
    preparation: Chain
    fit: FittedMethod

    def memberships(self, X: Table, batch: Batch) -> Matrix:
        """(n, c) for any unprepared rows, by distance alone."""
        return self.fit.clusters.memberships(self.fit.see(self.preparation.transform(X)), batch)

    def clusters(self, X: Table, batch: Batch) -> Indices:
        """The leading one of each row."""
        return self.fit.clusters.assign(self.fit.see(self.preparation.transform(X)), batch).clip(0)

    def ease(self, X: Table, memberships: Matrix) -> Vector:
        """How plain a case each row is: its top membership if that is a chance, or else the margin of its distances."""
        if self.fit.clusters.own.gives_probabilities:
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

    @property
    def is_guided(self) -> bool:
        """Whether the method is GuidedFCM and nothing more."""
        is_class = defining_path(self.method.clusterer.class_path) == CLUSTERERS["guided"]
        return is_class and keeps_form(self.method) and not self.method.is_tuned

    def preparation(self) -> Chain:
        return column_steps(self.top_features, self.scales_columns, keeps_form(self.method))

    def fit(self, problem: Problem) -> Refit:
        """`problem.X` is unprepared."""
        preparation, method = self.prepare(problem)
        return Refit(preparation, _fit_quietly(method, replace(problem, X=preparation.transform(problem.X))))

    def prepare(self, problem: Problem, counts_groups: bool = False) -> tuple[Chain, Method]:
        """The steps that need no labels, fitted to these rows, and the method that takes their output."""
        preparation, step = self.preparation(), self.method.clusterer
        X = preparation.fit_transform(problem.X)
        # The shifts of batches are estimated with the labels, and come before GuidedFCM's scale.
        if not self.is_guided or problem.batch is not None:
            return preparation, self.method
        from ssfcm.clustering.guided.refitting import GuidedScale, ScaledFCM  # other methods need not load it

        scale, guided = GuidedScale(problem.seed, counts_groups).fit(X, side=problem.side), build_estimator(step)
        params = {name: value for name, value in step.params.items() if name != "error_rate"}
        params |= {"scale": scale, "max_iter": guided.max_iter, "tol": guided.tol}
        step = step.model_copy(update={"class_path": f"{ScaledFCM.__module__}.{ScaledFCM.__name__}", "params": params})
        return Chain([*preparation.steps, scale]), Method(clusterer=step)


def _fit_quietly(method: Method, problem: Problem) -> FittedMethod:
    with warnings.catch_warnings(action="ignore"):  # the fit to all rows has given them already
        return fit_method(method, problem)


def rows_to_prepare_on(problem: Problem) -> Mask | None:
    """The rows of a large table on which one preparation can serve all refits, or None if each must have its own.

    No fold scores them, since their groups have no side information, and they are as many as a fold would train on.
    With gaps, the choice of features depends on which rows have labels.
    """
    units = problem.units
    is_free = ~np.isin(units, units[problem.side.informed])
    is_worth_it = np.prod(problem.X.shape) > LARGE_TABLE and is_free.mean() >= (N_PARTS - 1) / N_PARTS
    return is_free if is_worth_it and not np.isnan(stored_values(problem.X).sum()) else None


class Refitter:
    """Fits a recipe to parts of one table. `problem.X` is unprepared."""

    def __init__(self, recipe: Recipe, problem: Problem) -> None:
        self.recipe, self.problem = recipe, problem
        self.X, self._shared_method = problem.X, None  # X has the rows as a refit takes them
        if (rows := rows_to_prepare_on(problem)) is not None:
            rows[rows] = sample_rows(
                problem.side.take(rows), np.random.default_rng(problem.seed), 0, refit_rows(problem) * 2
            )
            preparation, self._shared_method = recipe.prepare(problem.of_rows(rows), problem.n_clusters == "auto")
            self.X = preparation.transform(problem.X)

    def fit(self, rows: Mask, **changes: Any) -> Refit:
        """`changes` are made to the whole problem."""
        part = replace(self.problem, X=self.X, **changes).of_rows(rows)
        if self._shared_method is None:
            return self.recipe.fit(part)
        return Refit(Chain(), _fit_quietly(self._shared_method, part))


def refit_rows(problem: Problem) -> int:
    """The most rows without side information that a refit takes."""
    return int(np.clip(MOST_CELLS / problem.X.shape[1], *ROW_LIMITS))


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
    refitter: Refitter, fit: FittedMethod, n_refits: int, made: Sequence[Indices], tick: Callable[[], object]
) -> Stability:
    """Refit without a fifth of the groups, and place all rows by distance alone.

    `made` holds the clusters of such refits that are at hand, which count among `n_refits`.
    """
    clusters, n_clusters = fit.memberships.argmax(axis=1), fit.memberships.shape[1]
    if n_clusters == 1:
        return Stability(np.ones(len(clusters)), np.ones(1))
    further = _refitted_clusters(refitter, n_refits - len(made), tick)
    refits = chain(made[:n_refits], further)
    kept = list(islice(refits, _MOST_KEPT))
    return stability(clusters, n_clusters, chain(kept, refits))._replace(refits=kept)


def _refitted_clusters(refitter: Refitter, n_refits: int, tick: Callable[[], object]) -> Iterator[Indices]:
    problem = refitter.problem
    rng = np.random.default_rng([problem.seed, 1])  # other parts than the folds'
    most_rows = refit_rows(problem)
    left_out: list[Mask] = []
    for number in range(n_refits):
        if number % N_PARTS == 0:
            part_of = all_folds(problem.side, N_PARTS, rng, problem.units)
        left_out.append((part_of == number % N_PARTS) | ~sample_rows(problem.side, rng, most_rows, most_rows))
    seeds = {id(rows): problem.seed ^ number for number, rows in enumerate(left_out, 1)}

    def refitted(rows: Mask) -> Indices | None:
        try:
            refit = refitter.fit(~rows, seed=seeds[id(rows)])
        except (ValueError, TypeError):
            return None  # too few rows or labels are left for this method
        return refit.clusters(refitter.X, problem.batch)

    for _, clusters in cross_fit(refitted, left_out, parallel=True):
        tick()
        if clusters is not None:
            yield clusters
