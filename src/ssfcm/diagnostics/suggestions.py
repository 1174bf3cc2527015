"""Which rows to label next."""

from collections.abc import Callable

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from ssfcm.arrays import Indices, Matrix, Vector

POOL = 1500  # suggestions are chosen among this many of the most uncertain rows


def rows_to_label(rows: Indices, uncertainty: Vector, points_of: Callable[[Indices], Matrix], n: int) -> Indices:
    """Up to `n` of the unlabelled `rows`, best first. `points_of` places rows in the clusters' metric."""
    if n == 0 or len(rows) == 0:
        return rows[:0]
    order = np.argsort(-uncertainty, kind="stable")
    pool = order[:POOL]
    chosen = pool[representatives(points_of(rows[pool]), uncertainty[pool], min(n, len(pool)))]
    return rows[np.concatenate([chosen, order[len(pool) : n]])]


def class_uncertainty(class_memberships: Matrix) -> Vector:
    """How unsure each row's class is, from 0 to 1. A row in a new cluster has no class at all."""
    padded = np.pad(class_memberships, ((0, 0), (2, 0)))  # there may be fewer than two classes
    second, first = np.partition(padded, -2, axis=1)[:, -2:].T
    # The root evens the values out: labels from the borders alone would drag the centres there.
    return np.maximum(1 - first + second, 1e-12) ** 0.4


def representatives(points: Matrix, uncertainty: Vector, n_chosen: int) -> Indices:
    """Greedy facility location: the points that stand for the most uncertainty nearby, no two for the same."""
    sq = euclidean_distances(points, squared=True)
    likeness = np.exp(-sq / (np.quantile(sq, 0.1) + 1e-12)) * uncertainty
    covered, gains = np.zeros(len(points)), likeness.sum(axis=1)
    chosen: list[int] = []
    while len(chosen) < n_chosen:
        # Gains only fall as more is covered, so only the leader needs to be brought up to date.
        best = int(gains.argmax())
        gains[best] = np.maximum(likeness[best] - covered, 0).sum()
        if gains.argmax() == best:
            chosen.append(best)
            covered = np.maximum(covered, likeness[best])
            gains[best] = -np.inf
    return np.array(chosen, dtype=np.intp)
