"""Columns of categories, as a feature of 0 and 1 for each level."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ssfcm.preprocessing.step import Step
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing

MOST_LEVELS = 50
MOSTLY_NUMBERS = 0.8


@dataclass(eq=False)
class OneHot(Step):
    """Encodes one column of text, in which "" is a gap. A gap, or an unknown level, is a gap in all its features."""

    name: str
    levels: list[str] = field(default_factory=list)
    has_others: bool = False  # whether rare levels got no feature. They, and so any unknown level, are 0 in all

    def fit(self, X: Sequence[str], **about: Any) -> Self:
        counts = Counter(sorted(filter(None, X)))
        # A value that stands once, such as an id, says nothing about which rows are alike.
        recurring = [level for level, count in counts.most_common(MOST_LEVELS) if count > 1]
        self.levels = sorted(recurring or list(counts)[:1])
        self.has_others = len(self.levels) < len(counts)
        return self

    def transform(self, X: Sequence[str], **about: Any) -> Matrix:
        cells = np.array(X, dtype=object)[:, None]
        marks = cells == np.array(self.levels, dtype=object)
        is_known = cells != "" if self.has_others else marks.any(axis=1, keepdims=True)
        return np.where(is_known, marks, np.nan)

    def feature_names(self, name: str | None = None) -> list[str]:
        return [f"{name or self.name}={level}" for level in self.levels]

    @property
    def sentence(self) -> str:
        return f"The categories of '{self.name}' were one-hot encoded."


def has_text_columns(X: Any) -> bool:
    """Whether X is a DataFrame that needs a `FrameEncoder`."""
    return hasattr(X, "iloc") and X.ndim == 2 and any(dtype.kind not in "biuf" for dtype in X.dtypes)


@dataclass(eq=False)
class FrameEncoder(Step):
    """Turns a DataFrame into numbers. The features of a text or categorical column take that column's place."""

    encoders: list[OneHot | None] = field(default_factory=list)  # None for a column of numbers

    def fit(self, X: Any, **about: Any) -> Self:
        self.encoders = [
            OneHot(str(name)).fit(_as_text(column)) if _holds_categories(name, column) else None
            for name, column in X.items()
        ]
        return self

    def transform(self, X: Any, **about: Any) -> Matrix:
        import pandas as pd

        blocks = []
        for encoder, (name, column) in zip(self.encoders, pd.DataFrame(X).items(), strict=True):
            if encoder is not None:
                blocks.append(encoder.transform(_as_text(column)))
                continue
            numbers, words = _as_numbers(column)
            if words:
                raise InputError(_words_among_numbers(name, words))
            blocks.append(numbers[:, None])
        return np.hstack(blocks)

    @property
    def sources(self) -> Indices:
        """For each feature, the number of the column that it comes from."""
        widths = [1 if encoder is None else len(encoder.levels) for encoder in self.encoders]
        return np.repeat(np.arange(len(widths)), widths)

    def feature_names(self, columns: Sequence[str]) -> list[str]:
        pairs = zip(self.encoders, columns, strict=True)
        return [name for encoder, column in pairs for name in (encoder.feature_names(column) if encoder else [column])]

    @property
    def sentence(self) -> str:
        return " ".join(encoder.sentence for encoder in self.encoders if encoder)


def _holds_categories(name: object, column: Any) -> bool:
    if column.dtype.kind in "mM":
        raise InputError(
            f"The column '{name}' holds dates or durations. Turn it into a number, such as days, or drop it."
        )
    if column.dtype.kind in "biuf" or not any(_as_text(column)):
        return False
    if column.dtype.name == "category":
        return True
    numbers, words = _as_numbers(column)
    numbers = numbers[~np.isnan(numbers)]
    if words and len(numbers) >= MOSTLY_NUMBERS * (len(numbers) + len(words)) and len(np.unique(numbers)) > 10:
        raise InputError(_words_among_numbers(name, words))
    return bool(words)


def _as_text(column: Any) -> list[str]:
    return list(column.astype("string").str.strip().fillna(""))


def _as_numbers(column: Any) -> tuple[NDArray[np.float64], list[str]]:
    """The column as floats, and the cells that are neither numbers nor gaps."""
    import pandas as pd

    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
    return numbers, list(filter(None, _as_text(column[np.isnan(numbers)])))


def _words_among_numbers(name: object, words: list[str]) -> str:
    return (
        f"The column '{name}' holds numbers, but also {listing(map(repr, dict.fromkeys(words)), 5)}. Replace those by "
        "numbers or NaN. If the column names categories, give it the dtype 'category' before the fit."
    )
