"""Fits to a part of the rows, preparation included."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from scipy.spatial.distance import cdist

from ssfcm.methods.estimators import build_estimator, keeps_form
from ssfcm.methods.fitting import FittedMethod, fit_method
from ssfcm.methods.method import Method
from ssfcm.methods.model import weighted_centres
from ssfcm.methods.problem import Batch, Problem
from ssfcm.preprocessing.columns import MostVariable, column_steps
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import LARGE_TABLE
from ssfcm.utils.moments import Table, stored_values
from ssfcm.utils.registry import CLUSTERERS, defining_path
from ssfcm.utils.side_information import sample_rows

N_PARTS = 5  # a refit lacks one
PLAIN_CASE = 0.99  # a membership above which further digits say nothing of how hard a row is
MOST_CELLS, ROW_LIMITS = 500_000, (1000, 10_000)
LEAST_CONTRAST = 0.8  # the share of each cluster's that a shared choice of columns must keep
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

    def can_be_split(self, problem: Problem) -> bool:
        """Whether it is GuidedFCM alone, with no batches: their shifts need the labels, and come before its scale."""
        is_guided = defining_path(self.method.clusterer.class_path) == CLUSTERERS["guided"]
        return is_guided and keeps_form(self.method) and not self.method.is_tuned and problem.batch is None

    def preparation(self) -> Chain:
        return column_steps(self.top_features, self.scales_columns, keeps_form(self.method))

    def fit(self, problem: Problem) -> Refit:
        """`problem.X` is unprepared."""
        return _refit(*self.prepare(problem), problem)

    def prepare(self, problem: Problem, counts_groups: bool = False) -> tuple[Chain, Method]:
        """The steps that need no labels, fitted to these rows, and the method that takes their output."""
        preparation, step = self.preparation(), self.method.clusterer
        X = preparation.fit_transform(problem.X)
        if not self.can_be_split(problem):
            return preparation, self.method
        from ssfcm.clustering.guided.refitting import GuidedScale  # other methods need not load it

        scale, guided = GuidedScale(problem.seed, counts_groups).fit(X, side=problem.side), build_estimator(step)
        params = {name: value for name, value in step.params.items() if name != "error_rate"}
        params |= {"scale": scale, "max_iter": guided.max_iter, "tol": guided.tol}
        step = step.model_copy(update={"class_path": _SCALED_FCM, "params": params})
        return Chain([*preparation.steps, scale]), Method(clusterer=step)


class Refitter:
    """Fits a recipe to parts of one table, which it prepares only once where it can. `problem.X` is unprepared.

    `contrasts` (clusters, columns) says how much each column sets each cluster apart in the fit to all rows.
    """

    def __init__(self, recipe: Recipe, problem: Problem, contrasts: Matrix | None = None) -> None:
        self.recipe, self.problem, self.contrasts = recipe, problem, contrasts

    @cached_property
    def X(self) -> Table:
        """All rows, as a refit takes them. Ask for it before the work is spread over the cores."""
        return self.problem.X if self.shared is None else self.shared[0].transform(self.problem.X)

    def fit(self, rows: Mask, params: Mapping[str, Any] | None = None, **changes: Any) -> Refit:
        """`params` are for `ScaledFCM`, if the recipe can be split. `changes` are made to the whole problem."""
        part = replace(self.problem, X=self.X, **changes).of_rows(rows)
        preparation, method = self.recipe.prepare(part) if self.shared is None else (Chain(), self.shared[1])
        return _refit(preparation, Method(clusterer=method.clusterer.with_params(params)) if params else method, part)

    @cached_property
    def shared(self) -> tuple[Chain, Method] | None:
        """One preparation for all refits of a large table, from rows that no fold scores, if they stand for all."""
        problem = self.problem
        if self.contrasts is None or np.prod(problem.X.shape) <= LARGE_TABLE:
            return None
        rows = ~np.isin(problem.units, problem.units[problem.side.informed])
        # With gaps, the choice of features depends on which rows have labels.
        if rows.mean() < (N_PARTS - 1) / N_PARTS or np.isnan(stored_values(problem.X).sum()):
            return None
        rng = np.random.default_rng(problem.seed)
        rows[rows] = sample_rows(problem.side.take(rows), rng, 0, 2 * refit_rows(problem))
        preparation, method = self.recipe.prepare(problem.of_rows(rows), problem.n_clusters == "auto")

        # A rare class may be all but missing from these rows, and then so are its markers from the columns.
        selection = cast(MostVariable, preparation.steps[0])
        is_split = self.recipe.can_be_split(problem)
        columns = selection.kept[cast(Any, preparation.steps[-1]).columns if is_split else selection.spreads > 0]
        is_kept = self.contrasts[:, columns].sum(axis=1) >= LEAST_CONTRAST * self.contrasts.sum(axis=1)
        return (preparation, method) if is_kept.all() else None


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
