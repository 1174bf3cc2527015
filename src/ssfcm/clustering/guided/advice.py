"""What a fit can tell its user beyond the clusters: how far is too far, and which rows to label next."""

import numpy as np

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.model import sq_distances

POOL = 1500  # suggestions are chosen among this many of the neediest rows


def outlier_limits(distances: Matrix) -> Vector:
    """Tukey's far-out fence for each column. Distances bunch in many dimensions, so it keeps clear of the median."""
    lower, median, upper = np.quantile(distances, [0.25, 0.5, 0.75], axis=0)
    return np.maximum(upper + 3 * (upper - lower), np.maximum(1.5 * median, 1e-3))


def need_for_label(memberships: Matrix, n_classes: int) -> Vector:
    """How unsure each row's class is, from 0 to 1. A row in a new cluster has no class at all."""
    second, first = np.partition(np.pad(memberships[:, :n_classes], ((0, 0), (2, 0))), -2, axis=1)[:, -2:].T
    # The root evens the needs out: labels from the borders alone would drag the centres there.
    return np.maximum(1 - first + second, 1e-12) ** 0.4


def cover(points: Matrix, needs: Vector, n_chosen: int) -> Indices:
    """Greedily choose the points that stand for the most need nearby, so that no two ask the same question."""
    sq = sq_distances(points, points)
    likeness = np.exp(-sq / (np.quantile(sq, 0.1) + 1e-12)) * needs
    covered, gains = np.zeros(len(points)), likeness.sum(axis=1)
    chosen: list[int] = []
    while len(chosen) < n_chosen:
        # Gains only fall as more is covered, so only the leader needs to be brought up to date.
        best = int(gains.argmax())
        gains[best] = np.maximum(likeness[best] - covered, 0).sum()
        if gains.argmax() == best:
            chosen.append(best)
            covered, gains[best] = np.maximum(covered, likeness[best]), -np.inf
    return np.array(chosen, dtype=np.intp)
