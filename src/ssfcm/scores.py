"""Scores of a clustering against the true classes. To add one, write its function and list it in `SCORES`.

They count directly, without scikit-learn's checks of the input, since a study scores some 100,000 fits.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Indices, Matrix


def accuracy(truth: Indices, predicted: Indices) -> float:
    return float(np.mean(truth == predicted))


def balanced_accuracy(truth: Indices, predicted: Indices) -> float:
    """The mean recall of the classes that occur in `truth`."""
    sizes = np.bincount(truth)
    right = np.bincount(truth, weights=truth == predicted)
    return float(np.mean(right[sizes > 0] / sizes[sizes > 0]))


def f_measure(truth: Indices, clusters: Indices) -> float:
    """The harmonic mean of precision and recall over pairs of rows (Ceccarelli and Maratea 2008, equation 16)."""
    in_both, in_class, in_cluster = _pair_counts(truth, clusters)
    if in_both == in_class == in_cluster:
        return 1.0  # the same partition, which is also the only way for the denominator to vanish
    return in_both / ((in_class + in_cluster) / 2)


def adjusted_rand_index(truth: Indices, clusters: Indices) -> float:
    """Agreement over pairs of rows, from 0 for chance to 1 for the same partition (Hubert and Arabie 1985)."""
    in_both, in_class, in_cluster = _pair_counts(truth, clusters)
    if in_both == in_class == in_cluster:
        return 1.0
    expected = in_class * in_cluster / (len(truth) * (len(truth) - 1) / 2)
    return (in_both - expected) / ((in_class + in_cluster) / 2 - expected)


class Score(NamedTuple):
    """A score that every study records, and that `score:` can name. It is at most 1, and higher is better."""

    title: str
    measure: Callable[[Indices, Indices], float]  # of the true class codes and what was found, a value for each row
    needs_classes: bool  # whether it takes predicted class codes (-1 for none), and not mere cluster numbers
    in_percent: bool = False  # whether reports show it so


SCORES = {
    "accuracy": Score("accuracy", accuracy, needs_classes=True, in_percent=True),
    "balanced_accuracy": Score("balanced accuracy", balanced_accuracy, needs_classes=True, in_percent=True),
    "f_measure": Score("pairwise F-measure", f_measure, needs_classes=False),
    "ari": Score("adjusted Rand index", adjusted_rand_index, needs_classes=False),
}


def class_f1(truth: Indices, predicted: Indices, label: int) -> float:
    """The F1 score of one class; NaN if it occurs on neither side."""
    actual, found = truth == label, predicted == label
    total = int(actual.sum() + found.sum())
    return 2 * int((actual & found).sum()) / total if total else float("nan")


def log_loss(truth: Indices, probabilities: Matrix, floor: float = 1e-6) -> float:
    """Mean -log of the share given to the true class. The floor keeps one confident miss from deciding the mean."""
    shares = probabilities[np.arange(len(truth)), truth].astype(np.float64)
    return float(-np.log(np.maximum(shares, floor)).mean())


def _pair_counts(truth: Indices, clusters: Indices) -> tuple[int, int, int]:
    """The pairs of rows that share both class and cluster, those that share a class, and those that share a cluster."""
    rows = truth.astype(np.intp) - truth.min()
    columns = clusters.astype(np.intp) - clusters.min()
    cells = rows * (columns.max() + 1) + columns
    return _pairs_within(cells), _pairs_within(rows), _pairs_within(columns)


def _pairs_within(groups: Indices) -> int:
    sizes = np.bincount(groups)
    return int(sizes @ (sizes - 1)) // 2
