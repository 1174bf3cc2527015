"""What a metric does to the rows: Lai et al.'s sums of squared distances."""

import numpy as np

from ssfcm.utils.arrays import Indices, Matrix

SUMS = ("same_before", "different_before", "same_after", "different_after")  # before and after a metric
_MOST_ROWS_DRAWN = 3000


def drawn_rows(n_rows: int) -> Indices:
    """The rows that figures show."""
    return np.unique(np.linspace(0, n_rows - 1, _MOST_ROWS_DRAWN).astype(int))


def pair_sums(X: Matrix, classes: Indices) -> tuple[float, float]:
    """Squared distances summed over the ordered pairs of the same class, and of different classes."""
    same = sum(_pair_sum(X[classes == code]) for code in np.unique(classes))
    return same, _pair_sum(X) - same


def _pair_sum(X: Matrix) -> float:
    return 2 * len(X) * float(np.square(X - X.mean(axis=0)).sum())
