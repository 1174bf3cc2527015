"""Fits to a part of the rows, preparation included, for the verdict and for stability."""

import warnings
from dataclasses import dataclass, replace

from ssfcm.arrays import Matrix
from ssfcm.methods.estimators import keeps_form
from ssfcm.methods.fitting import FittedMethod, fit_method
from ssfcm.methods.method import Method
from ssfcm.methods.problem import Batch, Problem
from ssfcm.moments import Table
from ssfcm.preprocessing.columns import column_steps
from ssfcm.preprocessing.step import Chain


@dataclass(frozen=True)
class Refit:
    preparation: Chain
    fit: FittedMethod

    def memberships(self, X: Table, batch: Batch) -> Matrix:
        """(n, c) for any unprepared rows, by distance alone."""
        return self.fit.clusters.memberships(self.fit.see(self.preparation.transform(X)), batch)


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
