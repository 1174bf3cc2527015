"""From memberships to a score for each held-out label and pair, and from scores to weights on the candidates."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.methods.shrinkage.folds import Fold

SOFTNESS = 0.4  # the margin, as a share of the mean one, that earns 73% of a point
SHARPNESS = 1.25  # a candidate's weight falls by exp(SHARPNESS) for each standard error behind the best
LEAST_DISAGREEMENT = 0.25  # squared points by which any two candidates are taken to differ, over all the evidence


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

    Margins count relative to their mean size, or a candidate would gain from crisper memberships alone.
    """
    sizes = np.abs(margins[np.isfinite(margins)])
    unit = SOFTNESS * sizes.mean() if sizes.any() else 1.0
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
