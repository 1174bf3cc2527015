"""Which rows to label next."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import evenly_spaced, sq_distances

POOL = 1500  # suggestions are chosen among this many of the most uncertain rows
EVENING = 0.4  # a root of the uncertainty counts, since labels from the borders alone would drag the centres there


def rows_to_label(
    is_labelled: NDArray[np.bool_], uncertainty: Vector, points_of: Callable[[Indices], Matrix], n: int
) -> Indices:
    """Up to `n` unlabelled rows, best first. `points_of` places rows in the clusters' metric."""
    rows = np.flatnonzero(~is_labelled)
    if len(rows) > (n_needed := max(POOL, n)):
        rows = rows[uncertainty[rows] >= np.partition(uncertainty[rows], -n_needed)[-n_needed]]
    rows = rows[np.argsort(-uncertainty[rows], kind="stable")]
    pool, known = rows[:POOL], evenly_spaced(np.flatnonzero(is_labelled), POOL)
    if n == 0 or len(pool) == 0:
        return rows[:0]
    weights = np.maximum(uncertainty[pool], 1e-12) ** EVENING
    chosen = _representatives(points_of(np.concatenate([pool, known])), weights, min(n, len(pool)))
    return np.concatenate([pool[chosen], rows[POOL:n]])


def class_uncertainty(class_memberships: Matrix) -> Vector:
    """How unsure each row's class is, from 0 to 1. A row in a new cluster has no class at all."""
    padded = np.pad(class_memberships, ((0, 0), (2, 0)))  # there may be fewer than two classes
    second, first = np.partition(padded, -2, axis=1)[:, -2:].T
    return 1 - first + second


def _representatives(points: Matrix, weights: Vector, n_chosen: int) -> Indices:
    """Greedy facility location: the points that stand for the most weight which no label stands for yet.

    The candidates come first, one for each weight. The other points are labelled.
    """
    n_candidates = len(weights)
    sq = sq_distances(points, points[:n_candidates])
    likeness = np.exp(-sq / (np.quantile(sq[:n_candidates], 0.1) + 1e-12)) * weights
    covered = likeness[n_candidates:].max(axis=0, initial=0)
    gains = np.maximum(likeness[:n_candidates] - covered, 0).sum(axis=1)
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
