"""What a metric does to the rows: Lai et al.'s sums of squared distances, and principal components to look at."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.moments import means_and_spreads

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


def principal_components(X: Matrix, n_components: int = 3) -> tuple[Matrix, Matrix]:
    """Coordinates on the leading components, and each one's share of the variance. Those past the rank are zero."""
    centred = np.nan_to_num(X - means_and_spreads(X)[0])
    centred /= np.abs(centred).max() or 1
    left, lengths, _ = randomized_svd(centred, min(n_components, *X.shape), random_state=0)
    lengths = np.where(lengths > 1e-10 * lengths[0], lengths, 0)
    absent = n_components - len(lengths)
    shares = lengths**2 / max(np.vdot(centred, centred), lengths @ lengths, 1)
    return np.pad(left * lengths, ((0, 0), (0, absent))), np.pad(shares, (0, absent))
