"""Agreement between true classes and predictions, from one table of counts: a study scores some 100,000 fits."""

import numpy as np

from ssfcm.arrays import Indices, Matrix


def accuracy(truth: Indices, predicted: Indices) -> float:
    return float(np.mean(truth == predicted))


def balanced_accuracy(truth: Indices, predicted: Indices) -> float:
    """The mean recall of the classes that occur in `truth`."""
    codes = np.unique(truth, return_inverse=True)[1]
    return float(np.mean(np.bincount(codes, weights=truth == predicted) / np.bincount(codes)))


def class_f1(truth: Indices, predicted: Indices, label: int) -> float:
    """The F1 score of one class; NaN if it occurs on neither side."""
    actual, found = truth == label, predicted == label
    total = int(actual.sum() + found.sum())
    return 2 * int((actual & found).sum()) / total if total else float("nan")


def pair_agreement(truth: Indices, clusters: Indices) -> tuple[float, float]:
    """The pairwise F-measure (Ceccarelli and Maratea 2008, equation 16) and the adjusted Rand index."""
    rows, columns = (np.unique(values, return_inverse=True)[1] for values in (truth, clusters))
    width = int(columns.max()) + 1
    counts = np.bincount(rows * width + columns, minlength=(int(rows.max()) + 1) * width).reshape(-1, width)
    both, in_class, in_cluster = (_pairs_within(sizes) for sizes in (counts, counts.sum(axis=1), counts.sum(axis=0)))
    if both == in_class == in_cluster:
        return 1.0, 1.0  # the same partition, which is also the only way for a denominator below to vanish
    expected = in_class * in_cluster / (len(truth) * (len(truth) - 1) / 2)
    mean_pairs = (in_class + in_cluster) / 2
    return both / mean_pairs, (both - expected) / (mean_pairs - expected)


def _pairs_within(sizes: Indices) -> int:
    return int((sizes * (sizes - 1) // 2).sum())


def log_loss(truth: Indices, probabilities: Matrix, floor: float = 1e-6) -> float:
    """Mean -log of the share given to the true class. The floor keeps one confident miss from deciding the mean."""
    shares = probabilities[np.arange(len(truth)), truth].astype(np.float64)
    return float(-np.log(np.maximum(shares, floor)).mean())
