"""From an array, a sparse matrix or a DataFrame with text columns to a table of numbers, with NaN for a gap."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ssfcm.arrays import Indices, Matrix
from ssfcm.errors import InputError, listing

Table: TypeAlias = Any  # a NumPy array or a CSR matrix, of floats

MAX_CATEGORIES = 50  # of one column; rarer ones are told apart from these but not from each other
MOSTLY_NUMBERS = 0.8


class Categories(NamedTuple):
    """For each column of numbers, the input column that it comes from, and the category that it marks, if any."""

    sources: Indices
    is_category: NDArray[np.bool_]
    names: NDArray[np.str_]


def dense_part(X: Table, rows: Indices | slice, columns: Indices) -> Matrix:
    """A float64 copy of some rows and sorted columns."""
    if issparse(X):
        return X[rows][:, columns].toarray().astype(np.float64, copy=False)
    if len(columns) == X.shape[1]:
        return np.array(X[rows], dtype=np.float64, order="C")
    part = X[rows][:, columns] if isinstance(rows, slice) else X[np.ix_(rows, columns)]
    return np.ascontiguousarray(part, dtype=np.float64)


def find_categories(X: Any) -> Categories | None:
    """The layout of a DataFrame that has text or categorical columns. None for any other table."""
    if not hasattr(X, "iloc") or X.ndim != 2 or all(dtype.kind in "biuf" for dtype in X.dtypes):
        return None
    layout: list[tuple[int, bool, str]] = []
    for source, (name, column) in enumerate(X.items()):
        if _holds_categories(name, column):
            counts = _as_text(column).value_counts().sort_index()
            # A value that stands once, such as an id, says nothing about which rows are alike.
            commonest = counts[counts > 1].nlargest(MAX_CATEGORIES).index if counts.max() > 1 else counts.index[:1]
            layout += [(source, True, category) for category in sorted(commonest)]
        else:
            layout.append((source, False, ""))
    sources, is_category, names = map(np.array, zip(*layout, strict=True))
    return Categories(sources, is_category, names)


def encode(X: Any, categories: Categories) -> Matrix:
    """A column of 0 and 1 for each category, in the place of its input column. A gap stays a gap in them all."""
    import pandas as pd

    frame = pd.DataFrame(X)
    table = np.empty((len(frame), len(categories.sources)))
    for source, (name, column) in enumerate(frame.items()):
        places = np.flatnonzero(categories.sources == source)
        if categories.is_category[places[0]]:
            text = _as_text(column)
            table[:, places] = text.to_numpy(dtype=object, na_value="")[:, None] == categories.names[places]
            table[np.ix_(text.isna().to_numpy(), places)] = np.nan
        elif column.dtype.kind in "biuf":
            table[:, places[0]] = column.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            numbers, words = _as_numbers(column)
            if len(words):
                raise InputError(_words_among_numbers(name, words))
            table[:, places[0]] = numbers
    return table


def _holds_categories(name: object, column: Any) -> bool:
    if column.dtype.kind in "mM":
        raise InputError(
            f"The column '{name}' holds dates or durations. Turn it into a number, such as days, or drop it."
        )
    if column.dtype.kind in "biuf" or _as_text(column).isna().all():
        return False
    if column.dtype.name == "category":
        return True
    numbers, words = _as_numbers(column)
    is_number = ~np.isnan(numbers)
    mostly_numbers = is_number.sum() >= MOSTLY_NUMBERS * (is_number.sum() + len(words))
    if len(words) and mostly_numbers and len(np.unique(numbers[is_number])) > 10:
        raise InputError(_words_among_numbers(name, words))
    return len(words) > 0


def _as_text(column: Any) -> Any:
    """The cells as text, with a blank one as a gap."""
    text = column.astype("string").str.strip()
    return text.mask(text == "")


def _as_numbers(column: Any) -> tuple[NDArray[np.float64], Any]:
    """The column as floats, and the cells that are neither numbers nor gaps."""
    import pandas as pd

    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
    return numbers, _as_text(column[np.isnan(numbers)]).dropna()


def _words_among_numbers(name: object, words: Any) -> str:
    return (
        f"The column '{name}' holds numbers, but also {listing(map(repr, words.unique()), 5)}. Replace those by "
        "numbers or NaN. If the column names categories, give it the dtype 'category' before the fit."
    )
