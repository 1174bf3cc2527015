"""What all steps of preparation share, and a chain of them."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from ssfcm.utils.moments import Table


@dataclass(eq=False)
class Step:
    """A dataclass of arrays and plain values, so that a model file can hold it. `fit` fills in what it estimates.

    `about` holds what else is known of the rows, such as their `batch`. A step takes from it what it needs.
    """

    topic: ClassVar[str] = ""  # what a methods section calls it, if it estimates anything across rows

    def fit(self, X: Table, **about: Any) -> Self:
        return self

    def transform(self, X: Table, **about: Any) -> Table:
        raise NotImplementedError

    def inverse(self, Z: Table) -> Table:
        """Values in the units that the step was given. One that keeps the units has nothing to undo."""
        return Z

    @property
    def sentence(self) -> str:
        """What the step did to the fitted table, for a methods section. It is empty if the step did nothing."""
        return ""


S = TypeVar("S", bound=Step)


@dataclass(eq=False)
class Chain(Step):
    """Steps in order, each fitted to what those before it give."""

    steps: list[Step] = field(default_factory=list)

    def fit(self, X: Table, **about: Any) -> Self:
        self.fit_transform(X, **about)
        return self

    def fit_transform(self, X: Table, **about: Any) -> Table:
        for step in self.steps:
            X = step.fit(X, **about).transform(X, **about)
        return X

    def transform(self, X: Table, **about: Any) -> Table:
        for step in self.steps:
            X = step.transform(X, **about)
        return X

    def inverse(self, Z: Table) -> Table:
        for step in reversed(self.steps):
            Z = step.inverse(Z)
        return Z

    def find(self, kind: type[S]) -> S | None:
        """The first step of this class."""
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def sentences(self) -> list[str]:
        return [step.sentence for step in self.steps if step.sentence]

    @property
    def sentence(self) -> str:
        return " ".join(self.sentences)


def unfitted() -> Any:
    """The default of an array that `fit` estimates."""
    return field(default_factory=lambda: np.empty(0))
