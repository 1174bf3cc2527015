"""Fits to a part of the rows, preparation included."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ssfcm.methods.estimators import build_estimator, keeps_form
from ssfcm.methods.fitting import FittedMethod, fit_method
from ssfcm.methods.method import Method
from ssfcm.methods.model import weighted_centres
from ssfcm.methods.problem import Batch, Problem
from ssfcm.preprocessing.columns import column_steps
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import LARGE_TABLE
from ssfcm.utils.moments import Table, stored_values
from ssfcm.utils.registry import CLUSTERERS, defining_path
from ssfcm.utils.side_information import sample_rows

N_PARTS = 5  # a refit lacks one
PLAIN_CASE = 0.99  # a membership above which further digits say nothing of how hard a row is
MOST_CELLS, ROW_LIMITS = 500_000, (1000, 10_000)
_SCALED_FCM = "ssfcm.clustering.guided.refitting.ScaledFCM"


@dataclass(frozen=True)
class Refit:
    preparation: Chain
    fit: FittedMethod

    def memberships(self, X: Table, batch: Batch) -> Matrix:
        """(n, c) for any unprepared rows, by distance alone."""
        return self.fit.clusters.memberships(self._see(X), batch)

    def clusters(self, X: Table, batch: Batch) -> Indices:
        """The leading one of each row."""
        return self.fit.clusters.assign(self._see(X), batch).clip(0)

    def ease(self, X: Table, memberships: Matrix) -> Vector:
        """How plain a case each row is: its top membership if that is a chance, or else the margin of its distances."""
        if self.fit.clusters.own.gives_probabilities:
            return np.minimum(memberships.max(axis=1), PLAIN_CASE)
        nearest = np.sort(cdist(self._see(X), weighted_centres(self.fit.seen, self.fit)), axis=1)[:, :2]
        return np.nan_to_num(nearest[:, -1] ** 2 - nearest[:, 0] ** 2)

    def _see(self, X: Table) -> Table:
        return self.fit.see(self.preparation.transform(X))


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
        return _refit(*self.prepare(problem), problem)

    def prepare(self, problem: Problem, counts_groups: bool = False) -> tuple[Chain, Method]:
        """The steps that need no labels, fitted to these rows, and the method that takes their output."""
        preparation, step = self.preparation(), self.method.clusterer
        X = preparation.fit_transform(problem.X)
        # The shifts of batches are estimated with the labels, and come before GuidedFCM's scale.
        if not self.is_guided or problem.batch is not None:
            return preparation, self.method
        from ssfcm.clustering.guided.refitting import GuidedScale  # other methods need not load it

        scale, guided = GuidedScale(problem.seed, counts_groups).fit(X, side=problem.side), build_estimator(step)
        params = {name: value for name, value in step.params.items() if name != "error_rate"}
        params |= {"scale": scale, "max_iter": guided.max_iter, "tol": guided.tol}
        step = step.model_copy(update={"class_path": _SCALED_FCM, "params": params})
        return Chain([*preparation.steps, scale]), Method(clusterer=step)


class Refitter:
    """Fits a recipe to parts of one table, which it prepares only once where it can. `problem.X` is unprepared."""

    def __init__(self, recipe: Recipe, problem: Problem) -> None:
        self.recipe, self.problem = recipe, problem

    @cached_property
    def X(self) -> Table:
        """All rows, as a refit takes them. Ask for it before the work is spread over the cores."""
        return self.problem.X if self._shared is None else self._shared[0].transform(self.problem.X)

    def fit(self, rows: Mask, calibrated_as: FittedMethod | None = None, **changes: Any) -> Refit:
        """`changes` are made to the whole problem. Only a refit that scores no label may be `calibrated_as` a fit."""
        part = replace(self.problem, X=self.X, **changes).of_rows(rows)
        preparation, method = self.recipe.prepare(part) if self._shared is None else (Chain(), self._shared[1])
        if calibrated_as and calibrated_as.clusters.own.is_calibrated_ and method.clusterer.class_path == _SCALED_FCM:
            weights = np.array([term.weight for term in calibrated_as.clusters.estimator.model_.terms])
            method = Method(clusterer=method.clusterer.with_params({"weights": weights}))
        return _refit(preparation, method, part)

    @cached_property
    def _shared(self) -> tuple[Chain, Method] | None:
        problem = self.problem
        if (rows := rows_to_prepare_on(problem)) is None:
            return None
        rng = np.random.default_rng(problem.seed)
        rows[rows] = sample_rows(problem.side.take(rows), rng, 0, 2 * refit_rows(problem))
        return self.recipe.prepare(problem.of_rows(rows), problem.n_clusters == "auto")


def rows_to_prepare_on(problem: Problem) -> Mask | None:
    """The rows of a large table on which one preparation can serve all refits, or None if each must have its own.

    No fold scores them, since their groups have no side information, and they are as many as a fold would train on.
    With gaps, the choice of features depends on which rows have labels.
    """
    units = problem.units
    is_free = ~np.isin(units, units[problem.side.informed])
    is_worth_it = np.prod(problem.X.shape) > LARGE_TABLE and is_free.mean() >= (N_PARTS - 1) / N_PARTS
    return is_free if is_worth_it and not np.isnan(stored_values(problem.X).sum()) else None


def refit_rows(problem: Problem) -> int:
    """The most rows without side information that a refit takes: `MOST_CELLS` cells' worth, within limits."""
    return int(np.clip(MOST_CELLS / problem.X.shape[1], *ROW_LIMITS))


def as_refitted(problem: Problem, fit: FittedMethod) -> Problem:
    """Refits keep the number of clusters. Only clusters that a search added to the classes are searched for again."""
    n_clusters, n_classes = len(fit.cluster_classes), len(problem.side.classes)
    is_searched = fit.clusters.own.selection_ and 0 < n_classes < n_clusters
    return problem if is_searched else replace(problem, n_clusters=n_clusters)


def _refit(preparation: Chain, method: Method, problem: Problem) -> Refit:
    with warnings.catch_warnings(action="ignore"):  # the fit to all rows has given them already
        return Refit(preparation, fit_method(method, replace(problem, X=preparation.transform(problem.X))))
