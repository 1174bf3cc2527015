"""Each batch's own shift, measured between rows that are alike, so that a class which a batch lacks is no shift."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.guided.geometry import local_means, principal_axes, sq_distances

MATCHED_ROWS = 400  # of each side
NEIGHBOUR_SHARE = 0.15  # of the other side, that count as near to a row
FEWEST_ROWS = 3  # a smaller batch's shift cannot be told from its rows' own character
MATCHING_AXES = 15
MAX_STEPS = 30
AS_GOOD = 1.1  # a match whose mean squared distance is within this factor of the best
N_LANDMARKS = 100


class Batches(NamedTuple):
    """Shifts in the units of the table, towards its largest batch."""

    names: NDArray[Any]
    shifts: Matrix  # (batches, d)
    scales: Vector  # the weight of each feature when rows are matched
    landmarks: Matrix  # what a batch that the fit did not see is matched to


def fit_batches(X: Matrix, batch: NDArray[Any], scales: Vector) -> Batches:
    """Align complete rows X (n, d). Each batch in turn, the largest first, is matched to all those before it."""
    names, codes, sizes = np.unique(batch, return_inverse=True, return_counts=True)
    largest, *others = np.argsort(-sizes, kind="stable")
    shifts = np.zeros((len(names), X.shape[1]))
    aligned, is_aligned = X.copy(), codes == largest
    for code in others:
        rows = codes == code
        shifts[code] = matching_shift(X[rows], aligned[thinned(np.flatnonzero(is_aligned))], scales)
        aligned[rows] -= shifts[code]
        is_aligned |= rows
    centred = (aligned - aligned.mean(axis=0)) * scales
    landmarks = local_means(aligned, centred @ principal_axes(centred).T, N_LANDMARKS)
    return Batches(names, shifts, scales, landmarks)


def thinned(rows: NDArray[Any]) -> NDArray[Any]:
    """Up to `MATCHED_ROWS` of the rows, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), MATCHED_ROWS)).astype(np.intp)]


def matching_shift(rows: Matrix, reference: Matrix, scales: Vector) -> Vector:
    """The mean difference between mutual nearest neighbours (Haghverdi et al. 2018), iterated until they settle."""
    if len(rows) < FEWEST_ROWS:
        return np.zeros(rows.shape[1])
    rows, origin = thinned(rows), reference.mean(axis=0)
    # Rows are matched along the axes on which each side varies within itself, which the shift has no part in.
    within = np.vstack([rows - rows.mean(axis=0), reference - origin]) * scales
    projection = (principal_axes(within, at_most=MATCHING_AXES) * scales).T
    moving, fixed = (rows - origin) @ projection, (reference - origin) @ projection

    starts = np.zeros(projection.shape[1]), moving.mean(axis=0)  # no shift, and a shift of the whole mean
    matches = [_match(moving, fixed, start) for start in starts]
    least_misfit = min(match.misfit for match in matches)
    good = [match for match in matches if match.misfit <= AS_GOOD * least_misfit]
    pairs = min(good, key=lambda match: match.shift @ match.shift).pairs
    return (pairs.sum(axis=1) @ (rows - origin) - pairs.sum(axis=0) @ (reference - origin)) / pairs.sum()


class Match(NamedTuple):
    pairs: NDArray[np.bool_]  # (moving, fixed)
    shift: Vector
    misfit: float  # the mean squared distance to the nearest row of the other side, for the side that it is less for


def _match(moving: Matrix, fixed: Matrix, shift: Vector) -> Match:
    n_fixed, n_moving = (max(1, round(NEIGHBOUR_SHARE * len(side))) for side in (fixed, moving))
    pairs = np.zeros((len(moving), len(fixed)), dtype=bool)
    for _ in range(MAX_STEPS):
        sq = sq_distances(moving - shift, fixed)
        near_to_moving = sq <= np.partition(sq, n_fixed - 1, axis=1)[:, [n_fixed - 1]]
        near_to_fixed = sq <= np.partition(sq, n_moving - 1, axis=0)[[n_moving - 1]]
        mutual = near_to_moving & near_to_fixed
        if np.array_equal(mutual, pairs):
            break
        pairs = mutual
        shift = (pairs.sum(axis=1) @ moving - pairs.sum(axis=0) @ fixed) / pairs.sum()
    return Match(pairs, shift, float(min(sq.min(axis=1).mean(), sq.min(axis=0).mean())))
