"""From the signs of markers to a likelihood ratio for each row and class."""

import numpy as np
from scipy.special import expit

from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.geometry import TINY, evenly_spaced, principal_axes, sq_distances
from ssfcm.utils.moments import Table, dense, means_and_spreads

RELIABILITY = 0.7  # that a published sign holds. Otherwise the marker is on as often as in the whole table
INDEPENDENT_SIGNS = 4  # a class's markers go together, so more than these count only as the root of their number
LEAST_SHARE = 0.02  # of the rows, that a marker is taken to be on in, and off in
SHARPNESS = 2.0  # a gate is cut more sharply than the overlap of two normal groups would suggest
N_NEIGHBOURS = 10
DONOR_ROWS, AXIS_FEATURES = 3000, 2000  # neighbours are sought among so many rows, in so many features
FEWEST_GENES = 100  # in a table whose zeros are taken for dropout
BLOCK_ROWS = 2000


def on_probabilities(X: Table, columns: Indices) -> Matrix:
    """(n, markers): the probability that each of these columns is on in each row. It is NaN for a gap."""
    values = np.asfortranarray(dense(X[:, columns]))
    if X.shape[1] >= FEWEST_GENES and np.mean(values == 0) > 0.1:
        values = _smoothed(X, values)
    return np.array([_two_groups(column) for column in values.T]).T


def marker_evidence(is_on: Matrix, signs: Matrix) -> Matrix:
    """(n, classes): how much likelier each row's markers are in a class than in the table. `signs` is 1, -1 or 0."""
    shares = np.nan_to_num(means_and_spreads(is_on)[0], nan=0.5).clip(LEAST_SHARE, 1 - LEAST_SHARE)
    is_on = np.where(np.isnan(is_on), shares, is_on)
    if_on = np.log(RELIABILITY * is_on / shares + 1 - RELIABILITY)
    if_off = np.log(RELIABILITY * (1 - is_on) / (1 - shares) + 1 - RELIABILITY)
    weights = np.sqrt(INDEPENDENT_SIGNS / np.maximum(np.abs(signs).sum(axis=1), INDEPENDENT_SIGNS))
    return np.exp(((if_on @ (signs > 0).T + if_off @ (signs < 0).T) * weights).clip(-100, 100))


def _two_groups(values: Matrix) -> Matrix:
    """The probability of the upper group, at the split that leaves the least variance (Otsu 1979)."""
    ordered = np.sort(values[~np.isnan(values)])
    n_rows = len(ordered)
    if n_rows < 2 or ordered[0] == ordered[-1]:
        return np.full(len(values), np.nan)
    n_low, sums = np.arange(1, n_rows), np.cumsum(ordered)[:-1]
    low, high = sums / n_low, (ordered.sum() - sums) / (n_rows - n_low)
    between = n_low / n_rows * (1 - n_low / n_rows) * (high - low) ** 2
    best = between.argmax()
    within = max(ordered.var() - between[best], TINY * between[best])
    return expit(SHARPNESS * (values - (low[best] + high[best]) / 2) * (high[best] - low[best]) / within)


def _smoothed(X: Table, values: Matrix) -> Matrix:
    """Each row's mean over its nearest neighbours on the principal axes, since one cell's zero says little."""
    donors = evenly_spaced(np.arange(X.shape[0]), DONOR_ROWS)
    means, spreads = means_and_spreads(X[donors])
    widest = np.argsort(-spreads, kind="stable")[: min(AXIS_FEATURES, np.count_nonzero(spreads))]

    def standard(rows: Indices | slice) -> Matrix:
        return np.nan_to_num((dense(X[rows][:, widest]) - means[widest]) / spreads[widest]).clip(-10, 10)

    axes = principal_axes(Z := standard(donors)).T
    points, of_donors = Z @ axes, np.nan_to_num(values[donors])
    n_neighbours = int(np.clip(len(donors) // 15, 1, N_NEIGHBOURS))
    smoothed = np.empty_like(values)
    for start in range(0, len(values), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        sq = sq_distances(points, standard(rows) @ axes).T
        smoothed[rows] = of_donors[np.argpartition(sq, n_neighbours - 1, axis=1)[:, :n_neighbours]].mean(axis=1)
    return smoothed
