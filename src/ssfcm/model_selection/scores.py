"""Scores of a clustering against the true classes. To add one, write its function and list it in `SCORES`.

They count directly, without scikit-learn's checks of the input, since a study scores some 100,000 fits.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from ssfcm.utils.arrays import Indices, Matrix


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


def normalised_mutual_information(truth: Indices, clusters: Indices) -> float:
    """The mutual information over the arithmetic mean of the two entropies, as in scikit-learn."""
    joint, of_classes, of_clusters = map(_entropy, _cells(truth, clusters))
    total = of_classes + of_clusters
    return max(2 * (total - joint) / total, 0.0) if total else 1.0


def log_loss(truth: Indices, probabilities: Matrix, floor: float = 1e-6) -> float:
    """Mean -log of the share given to the true class. The floor keeps one confident miss from deciding the mean."""
    shares = probabilities[np.arange(len(truth)), truth].astype(np.float64)
    return float(-np.log(np.maximum(shares, floor)).mean())


def brier_score(truth: Indices, probabilities: Matrix) -> float:
    """The mean squared distance between a row's probabilities and its class, from 0 to 2 (Brier 1950)."""
    return float(np.square(probabilities - np.eye(probabilities.shape[1])[truth]).sum(axis=1).mean())


def reliability(truth: Indices, probabilities: Matrix, n_bins: int = 10) -> Matrix:
    """(3, n_bins): by equal bins of the top probability, the number of rows, its sum, and the number that are right."""
    confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bins = np.minimum(confidence * n_bins, n_bins - 1).astype(np.intp)
    return np.array([np.bincount(bins, weights, n_bins) for weights in (None, confidence, is_right)])


def calibration_error(truth: Indices, probabilities: Matrix) -> float:
    """The gap between confidence and accuracy in each bin, averaged over the rows."""
    _, confidence, right = reliability(truth, probabilities)
    return float(np.abs(confidence - right).sum() / len(truth))


class Score(NamedTuple):
    """A score that every study records, and that `score:` can name."""

    title: str
    measure: Callable[[Indices, Any], float]  # of the true class codes and what was found
    of: Literal["clusters", "classes", "probabilities"]  # cluster numbers, class codes (-1 for none), or (n, classes)
    in_percent: bool = False  # whether reports show it so
    sign: int = 1  # -1 where lower is better


SCORES = {
    "accuracy": Score("accuracy", accuracy, "classes", in_percent=True),
    "balanced_accuracy": Score("balanced accuracy", balanced_accuracy, "classes", in_percent=True),
    "f_measure": Score("pairwise F-measure", f_measure, "clusters"),
    "ari": Score("adjusted Rand index", adjusted_rand_index, "clusters"),
    "nmi": Score("normalised mutual information", normalised_mutual_information, "clusters"),
    "log_loss": Score("log-loss", log_loss, "probabilities", sign=-1),
    "brier": Score("Brier score", brier_score, "probabilities", sign=-1),
    "calibration_error": Score("calibration error", calibration_error, "probabilities", sign=-1),
}


def class_f1(truth: Indices, predicted: Indices, label: int) -> float:
    """The F1 score of one class; NaN if it occurs on neither side."""
    actual, found = truth == label, predicted == label
    total = int(actual.sum() + found.sum())
    return 2 * int((actual & found).sum()) / total if total else float("nan")


def _cells(truth: Indices, clusters: Indices) -> tuple[Indices, Indices, Indices]:
    """Each row's cell in the contingency table, its row there and its column, all counted from 0."""
    rows = truth.astype(np.intp) - truth.min()
    columns = clusters.astype(np.intp) - clusters.min()
    return rows * (columns.max() + 1) + columns, rows, columns


def _pair_counts(truth: Indices, clusters: Indices) -> list[int]:
    """The pairs of rows that share both class and cluster, those that share a class, and those that share a cluster."""
    return [int(sizes @ (sizes - 1)) // 2 for sizes in map(np.bincount, _cells(truth, clusters))]


def _entropy(groups: Indices) -> float:
    shares = np.bincount(groups) / len(groups)
    return float(-shares[shares > 0] @ np.log(shares[shares > 0]))
