"""A weight for each feature, from the evidence that it differs between clusters."""

import numpy as np
from scipy.special import expit, logit

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.geometry import TINY, one_hot

EFFECTS = np.array([0.05, 0.2, 0.8])  # between-cluster over within-cluster variance, if a feature matters
FLOOR = 0.02  # of the mean weight: no feature is dropped, so later steps can still find a use for it
EM_STEPS = 10


def feature_relevance(Z: Matrix, variances: Vector, clusters: Indices) -> Vector:
    """Scales (d,) whose squares are the chance that a feature matters, times the share of its variance explained.

    `clusters` is -1 for a row to leave out. The share of features that matter is itself estimated, so thousands of
    idle features raise the bar for each, and with little evidence all the scales stay near 1.
    """
    rows = Z[clusters >= 0]
    names, codes = np.unique(clusters[clusters >= 0], return_inverse=True)
    n_rows, n_clusters = len(rows), len(names)
    if n_clusters < 2:
        return np.ones(Z.shape[1])
    rows -= rows.mean(axis=0)
    between = (1 / np.bincount(codes)) @ (one_hot(codes, n_clusters).T @ rows) ** 2
    # One more row, of the table's own variance, so that a column which is nearly flat here explains nothing.
    total = np.einsum("ij,ij->j", rows, rows) + variances + TINY
    explained = between / total

    # Bayes factors of a one-way analysis of variance under Zellner's g-prior (Liang et al. 2008, equation 6).
    g = EFFECTS[:, None] * n_rows / (n_clusters - 1)
    by_effect = -(n_clusters - 1) / 2 * np.log1p(g) - (n_rows - 1) / 2 * np.log1p(-explained * g / (1 + g))
    log_factors = np.logaddexp.reduce(by_effect, axis=0) - np.log(len(EFFECTS))
    share_that_matter = 0.5
    for _ in range(EM_STEPS):
        chances = expit(log_factors + logit(share_that_matter))
        share_that_matter = (chances.sum() + 1) / (len(chances) + 2)

    weights = chances * (explained + 1 / n_rows)
    weights = weights / weights.mean() + FLOOR
    return np.sqrt(weights / weights.mean())
