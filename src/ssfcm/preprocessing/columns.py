"""The steps that are estimated across rows, so that a fold fits them to its training rows alone."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ssfcm.preprocessing.gaps import GapFiller
from ssfcm.preprocessing.step import Chain, Step, unfitted
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.moments import Table, as_dense, means_and_spreads


def column_steps(top_features: int | None = None, scales: bool = False, keeps_form: bool = False) -> Chain:
    """Select, fill and scale. With `keeps_form`, for a method that takes them so, gaps and sparse tables stay."""
    filling: list[Step] = [] if keeps_form else [Dense(), GapFiller()]
    return Chain([MostVariable(top_features), *filling, *([ColumnScale()] if scales else [])])


@dataclass(eq=False)
class MostVariable(Step):
    """Keeps the `n_kept` columns with the largest variance, or all, in their order."""

    topic = "the choice of features"
    n_kept: int | None = None
    n_columns: int = 0
    kept: Indices = unfitted()
    centres: Vector = unfitted()  # of the kept columns
    spreads: Vector = unfitted()

    def fit(self, X: Table, **about: Any) -> Self:
        centres, spreads = means_and_spreads(X)
        # A gap counts as no deviation, or a column with two values could win by chance.
        known = 1 if sparse.issparse(X) else 1 - np.isnan(X).mean(axis=0)
        self.kept = np.sort(np.argsort(-spreads * np.sqrt(known), kind="stable")[: self.n_kept])
        self.n_columns, self.centres, self.spreads = X.shape[1], centres[self.kept], spreads[self.kept]
        return self

    def transform(self, X: Table, **about: Any) -> Table:
        return X if len(self.kept) == X.shape[1] else X[:, self.kept]

    @property
    def sentence(self) -> str:
        if len(self.kept) == self.n_columns:
            return ""
        return f"The {len(self.kept):,} most variable of {self.n_columns:,} features were kept."


@dataclass(eq=False)
class Dense(Step):
    """For a method that takes no sparse table."""

    def transform(self, X: Table, **about: Any) -> Matrix:
        advice = "Keep fewer with --top-features, or use the method guided"
        return np.ascontiguousarray(as_dense(X, "This method", advice))


@dataclass(eq=False)
class ColumnScale(Step):
    """(x - centre) / spread. A sparse table is not centred, since that would fill it."""

    topic = "the scaling of features"
    kind: str = "standard"  # or minmax
    centre: Vector = unfitted()
    spread: Vector = unfitted()

    def fit(self, X: Table, **about: Any) -> Self:
        from sklearn.preprocessing import MinMaxScaler, StandardScaler  # slow to load

        if self.kind == "minmax":
            minmax = MinMaxScaler().fit(X)
            centre, spread = minmax.data_min_, 1 / minmax.scale_
        else:
            with np.errstate(invalid="ignore"):  # a column may have no value in these rows
                standard = StandardScaler(with_mean=False).fit(X)
            centre, spread = standard.mean_ * (not sparse.issparse(X)), standard.scale_
        self.centre, self.spread = np.nan_to_num(centre), np.nan_to_num(spread, nan=1)
        return self

    def transform(self, X: Table, **about: Any) -> Table:
        if sparse.issparse(X) and not self.centre.any():
            return X @ sparse.diags_array(1 / self.spread)
        return (as_dense(X, "Centring the features") - self.centre) / self.spread

    def inverse(self, Z: Table) -> Table:
        return Z @ sparse.diags_array(self.spread) if sparse.issparse(Z) else Z * self.spread + self.centre

    @property
    def sentence(self) -> str:
        if self.kind == "minmax":
            return "Each feature was scaled to run from 0 to 1."
        return f"Each feature was scaled to {'mean 0 and ' * bool(self.centre.any())}standard deviation 1."


def fit_scale(X: Matrix, scaling: str) -> ColumnScale | None:
    """The fitted step for a `scaling` of the config."""
    return None if scaling == "none" else ColumnScale(scaling).fit(X)
