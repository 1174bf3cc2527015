"""A first weight for each feature, from the evidence that it differs between clusters."""

import numpy as np
from scipy.special import expit

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.model import one_hot

EFFECTS = np.array([0.05, 0.2, 0.8])  # between-cluster over within-cluster variance, if a feature matters
FLOOR = 0.02  # of the mean weight: no feature is dropped, so later steps can still find a use for it


def feature_relevance(standard: Matrix, clusters: Indices) -> Vector:
    """Scales with mean square 1: the chance that a feature matters, times the share of its variance explained.

    `clusters` is -1 for a row to leave out. The share of features that matter is itself estimated, so thousands of
    idle features raise the bar for each, and with little evidence all the scales stay near 1.
    """
    rows = standard[clusters >= 0]
    groups, codes = np.unique(clusters[clusters >= 0], return_inverse=True)
    if len(groups) < 2:
        return np.ones(standard.shape[1])
    members = one_hot(codes, len(groups))
    rows = rows - rows.mean(axis=0)
    between = (1 / np.bincount(codes)) @ (members.T @ rows) ** 2
    explained = between / ((rows**2).sum(axis=0) + 1)  # one more row of unit variance: a flat column explains nothing
    # Bayes factors of a one-way analysis of variance under Zellner's g-prior (Liang et al. 2008, equation 6).
    g = EFFECTS[:, None] * len(rows) / (len(groups) - 1)
    factors = -(len(groups) - 1) / 2 * np.log1p(g) - (len(rows) - 1) / 2 * np.log1p(-explained * g / (1 + g))
    log_factors = np.logaddexp.reduce(factors, axis=0) - np.log(len(EFFECTS))
    share = 0.5
    for _ in range(20):
        chances = expit(log_factors + np.log(share / (1 - share)))
        share = (chances.sum() + 1) / (len(chances) + 2)
    weights = chances * (explained + 1 / len(rows))
    weights = weights / weights.mean() + FLOOR
    return np.sqrt(weights / weights.mean())
