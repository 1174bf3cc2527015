"""Steps that change each value, or each row, on its own. A sparse table that can stay so is overwritten."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ssfcm.preprocessing.step import Step
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import Table, as_dense, stored_values


@dataclass(eq=False)
class Clip(Step):
    floor: float = -np.inf
    ceiling: float = np.inf
    n_raised: int = 0
    n_lowered: int = 0

    def fit(self, X: Table, **about: Any) -> Self:
        if not self.floor < self.ceiling:
            raise InputError(f"--floor {self.floor:g} must be below --ceiling {self.ceiling:g}.")
        values = stored_values(self._in_form(X))
        self.n_raised, self.n_lowered = int((values < self.floor).sum()), int((values > self.ceiling).sum())
        return self

    def transform(self, X: Table, **about: Any) -> Table:
        X = self._in_form(X)
        if not sparse.issparse(X):
            return np.clip(X, self.floor, self.ceiling)
        np.clip(X.data, self.floor, self.ceiling, out=X.data)
        return X

    def _in_form(self, X: Table) -> Table:
        return X if self.floor <= 0 <= self.ceiling else as_dense(X, "A --floor above 0, or a --ceiling below it,")

    @property
    def sentence(self) -> str:
        raised = f"Values below {self.floor:g} ({self.n_raised:,}) were raised to that floor."
        lowered = f"Values above {self.ceiling:g} ({self.n_lowered:,}) were lowered to that ceiling."
        return " ".join([raised] * bool(self.n_raised) + [lowered] * bool(self.n_lowered))


@dataclass(eq=False)
class Log(Step):
    base: int | str = "e"
    offset: float = 0

    @property
    def _log_of_base(self) -> float:
        return 1.0 if isinstance(self.base, str) else float(np.log(self.base))

    def transform(self, X: Table, ids: Sequence[str] = (), **about: Any) -> Table:
        X = X if self.offset == 1 else as_dense(X, "--log without --log-offset 1")
        undefined = stored_values(X) + self.offset <= 0
        if undefined.any():
            rows = (
                ["the matrix"]
                if sparse.issparse(X)
                else np.compress(np.asarray(undefined.any(axis=1))[: len(ids)], ids)
            )
            raise InputError(
                f"{undefined.sum():,} values ({undefined.mean():.0%}) are {0 - self.offset:g} or less and have no "
                f"logarithm, in {listing(rows, 5)}. Raise them with --floor, or add to all values with --log-offset."
            )
        if not sparse.issparse(X):
            return np.log(X + self.offset) / self._log_of_base
        X.data = np.log(X.data + 1) / self._log_of_base
        return X

    def inverse(self, Z: Table) -> Table:
        return with_values(Z, lambda logs: np.exp(logs * self._log_of_base) - self.offset)

    @property
    def sentence(self) -> str:
        added = f" after adding {self.offset:g}" if self.offset else ""
        return f"Logarithms were taken to base {self.base}{added}."


@dataclass(eq=False)
class Arcsinh(Step):
    """arcsinh(x / cofactor), which is linear near 0 and logarithmic far from it, on both sides."""

    cofactor: float = 5

    def transform(self, X: Table, **about: Any) -> Table:
        return with_values(X, lambda values: np.arcsinh(values / self.cofactor))

    def inverse(self, Z: Table) -> Table:
        return with_values(Z, lambda values: np.sinh(values) * self.cofactor)

    @property
    def sentence(self) -> str:
        return f"Values were transformed by arcsinh(x / {self.cofactor:g})."


@dataclass(eq=False)
class RowScale(Step):
    def transform(self, X: Table, **about: Any) -> Matrix:
        X = as_dense(X, "--scale rows")
        return (X - np.nanmean(X, axis=1, keepdims=True)) / np.nanstd(X, axis=1, keepdims=True)

    @property
    def sentence(self) -> str:
        return "Each row was scaled to mean 0 and standard deviation 1."


def with_values(X: Table, function: Callable[[Matrix], Matrix]) -> Table:
    """A new table of `function` of each value. For a sparse table, it must take 0 to 0."""
    return sparse.csr_array((function(X.data), X.indices, X.indptr), X.shape) if sparse.issparse(X) else function(X)
