"""From memberships to a score for each held-out label and pair, and from scores to weights on the candidates."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.special import expit, softmax

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.methods.shrinkage.folds import Fold

SOFTNESS = 2.0  # over the root of the number of margins: the share of the mean margin that earns 73% of a point
SHARPNESS = 1.6  # a candidate's weight falls by exp(SHARPNESS) for each standard error behind the best
LEAST_DISAGREEMENT = 0.25  # squared points by which any two candidates are taken to differ, over all the evidence
LEAST_MEMBERSHIP = 1e-12


def margins(memberships_of: Callable[[Indices], Matrix], cluster_classes: Indices, fold: Fold) -> Vector:
    """A margin for each held-out label, must-link and cannot-link of the fold, in that order."""
    scored = np.concatenate([fold.rows, fold.must_link.ravel(), fold.cannot_link.ravel()])
    rows, places = np.unique(scored, return_inverse=True)
    logs = np.log(np.maximum(memberships_of(rows), LEAST_MEMBERSHIP))[places]
    of_rows, of_ends = np.split(logs, [len(fold.rows)])
    of_pairs = together_margins(of_ends[::2], of_ends[1::2])
    of_pairs[len(fold.must_link) :] *= -1
    return np.concatenate([label_margins(of_rows, cluster_classes, fold.labels), of_pairs])


def group_scores(margins_by_fold: Iterable[Vector], folds: Sequence[Fold]) -> Vector:
    """A score for each held-out group. Its rows are no independent evidence, so their scores are pooled."""
    scores = importances(folds) * soft_accuracy(np.concatenate(list(margins_by_fold)))
    groups, numbers = np.unique(np.concatenate([fold.groups for fold in folds]), return_inverse=True)
    return np.bincount(numbers, weights=scores) * len(groups) / len(scores)


def label_margins(log_memberships: Matrix, cluster_classes: Indices, labels: Indices) -> Vector:
    """By how much each row's best cluster of its own class beats its best other one. Positive means right."""
    is_own = cluster_classes == labels[:, None]
    own = np.where(is_own, log_memberships, -np.inf).max(axis=1)
    other = np.where(is_own, -np.inf, log_memberships).max(axis=1)
    return own - other


def together_margins(first: Matrix, second: Matrix) -> Vector:
    """By how much the best shared cluster of two rows beats their best two different ones, from log memberships."""
    joint = first[:, :, None] + second[:, None, :]  # (pairs, c, c)
    is_shared = np.eye(first.shape[1], dtype=bool)
    return joint[:, is_shared].max(axis=1) - np.where(is_shared, -np.inf, joint).max(axis=(1, 2))


def soft_accuracy(margins: Vector) -> Vector:
    """From 0 to 1 for each margin. A near miss and a narrow hit score alike, so few labels can tell candidates apart.

    Margins count relative to their mean size, or a candidate would gain from crisper memberships alone. The score
    tends to plain accuracy as margins accumulate, or its bias would come to outweigh its standard error.
    """
    sizes = np.abs(margins[np.isfinite(margins)])
    unit = SOFTNESS * sizes.mean() / len(margins) ** 0.5 if sizes.any() else 1.0
    return expit(margins / unit)


def importances(folds: Sequence[Fold]) -> Vector:
    """A weight for each margin, with mean 1. Both kinds of pair count equally, so one large cluster gains nothing."""
    counts = np.array([[len(fold.rows), len(fold.must_link), len(fold.cannot_link)] for fold in folds])
    n_pairs = counts[:, 1:].sum(axis=0)
    of_kind = np.array([1, *(n_pairs.sum() / 2 / np.maximum(n_pairs, 1))])
    weights = np.repeat(np.tile(of_kind, len(folds)), counts.ravel())
    return weights / weights.mean()


def candidate_weights(scores: Matrix, prior: Vector) -> Vector:
    """Weights that sum to 1, from (candidates, n) scores. They follow the prior until the evidence is clear.

    Each candidate is compared with the best on the same labels and pairs, as in a paired t-test.
    """
    n = scores.shape[1]
    shortfalls = scores[scores.mean(axis=1).argmax()] - scores
    standard_errors = np.sqrt((shortfalls.var(axis=1) + LEAST_DISAGREEMENT / n) / n)
    return softmax(np.log(prior) - SHARPNESS * shortfalls.mean(axis=1) / standard_errors)
