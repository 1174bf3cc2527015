"""What a metric does to the rows: Lai et al.'s sums of squared distances, and principal components to look at."""

import numpy as np

from ssfcm.arrays import Indices, Matrix

SUMS = ("same_before", "different_before", "same_after", "different_after")  # before and after a metric


def pair_sums(X: Matrix, classes: Indices) -> tuple[float, float]:
    """Squared distances summed over the ordered pairs of the same class, and of different classes."""
    same = sum(_pair_sum(X[classes == code]) for code in np.unique(classes))
    return same, _pair_sum(X) - same


def _pair_sum(X: Matrix) -> float:
    return 2 * len(X) * float(np.square(X - X.mean(axis=0)).sum())


def principal_components(X: Matrix, n_components: int = 3) -> tuple[Matrix, Matrix]:
    """Coordinates on the leading components, and each one's share of the variance. Those past the rank are zero."""
    left, singular, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    singular = np.where(singular > 1e-10 * singular[0], singular / (singular[0] or 1), 0)
    missing = max(n_components - len(singular), 0)
    coordinates = np.pad((left * singular)[:, :n_components], ((0, 0), (0, missing)))
    return coordinates, np.pad(singular**2 / (np.square(singular).sum() or 1), (0, missing))[:n_components]
