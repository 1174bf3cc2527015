"""Neighbourhood Components Analysis."""

from functools import partial

import numpy as np

from ssfcm.learners.base import KnownRows
from ssfcm.learners.descent import Loss
from ssfcm.learners.labelled import LabelledMetric, Stage
from ssfcm.learners.pairs import factor_gradient, row_blocks
from ssfcm.learners.softmax import neighbour_odds
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.compiling import compiled

WARM_UP_SOFTNESS = 0.1


class NCA(LabelledMetric):
    """Neighbourhood Components Analysis (Goldberger, Roweis, Hinton and Salakhutdinov 2004).

    Maximises the expected number of labelled rows that pick a neighbour of their own class,

        sum_i sum_{j in class of i} p_ij,    p_ij = exp(-d_ij²) / sum_{k != i} exp(-d_ik²).

    The problem is not convex: the result is a local optimum, reached from Fisher's discriminant axes.

    Parameters
    ----------
    n_components : the most output columns; by default as many as the data allow.
    max_iter, tol : stop once an iteration adds less than `tol` per labelled row, or warn after `max_iter`.
    max_rows, random_state : with more labelled rows than `max_rows`, warn and learn from a sample with this seed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> NCA(n_components=2).fit(X, y).transform(X).shape
    (150, 2)
    """

    def _stages(self, known: KnownRows) -> list[Stage]:
        loss = partial(nca_loss, bounds=known.bounds)
        return [Stage(partial(loss, softness=WARM_UP_SOFTNESS), damped=True), Stage(loss, damped=True)]

    def _objective(self, mean_loss: float, n_rows: int) -> float:
        return (1 - mean_loss) * n_rows


def nca_loss(X: Matrix, bounds: Indices, softness: float = 0.0) -> Loss:
    """The mean of 1 - p_i for rows sorted by class, where p_i is the chance that row i picks one of its own.

    That loss gives up on a row as p_i nears 0, which freezes early mistakes. With a `softness` s > 0 it becomes
    log((1 + s) / (p_i + s)), which keeps pulling on such rows.
    """
    n_rows = len(X)
    blocks = list(row_blocks(0, n_rows, n_rows))
    own_columns = np.repeat(np.column_stack([bounds[:-1], bounds[1:]]), np.diff(bounds), axis=0)

    def loss(factor: Matrix) -> tuple[float, Matrix]:
        value = 0.0
        pulls = np.empty_like(X)
        column_sums = np.zeros(n_rows, dtype=X.dtype)
        for rows, odds, _ in neighbour_odds(X @ factor.T, blocks):
            block_value, row_factors = _to_slopes(odds, own_columns[rows], softness, column_sums)
            value += block_value
            pulls[rows] = (odds @ X) * (-2 * row_factors[:, None])
        pulls += column_sums[:, None] * X  # the slopes of a row sum to 0
        return value / n_rows, factor_gradient(factor, X, pulls) / n_rows

    return loss


@compiled(error_model="numpy", fastmath={"contract", "reassoc"})
def _to_slopes(odds: Matrix, own_columns: Indices, softness: float, column_sums: Vector) -> tuple[float, Vector]:
    """The block's loss, and a factor for each row that turns what is left in `odds` into slopes in d_ij².

    The slope of 1 - p_i is p_ij (same_ij - p_i). Applied here, the factors would make denormal numbers, which are slow.
    """
    real = odds.dtype.type
    value, row_factors = 0.0, np.empty(len(odds), dtype=odds.dtype)
    for i in range(len(odds)):
        row = odds[i]
        start, stop = own_columns[i]
        own = row[start:stop]
        own_total = _total(own)
        total = own_total + _total(row[:start]) + _total(row[stop:])
        p_own = own_total / total
        value += np.log((1 + softness) / (p_own + softness)) if softness else 1 - p_own
        steepness = 1 / (p_own + softness) if softness else 1.0  # of the row's loss in 1 - p_i
        row_factor = real(-p_own / total * steepness)
        own_factor = real(1 - 1 / p_own)
        for j in range(len(own)):
            own[j] *= own_factor
        for j in range(len(row)):
            column_sums[j] += row_factor * row[j]
        row_factors[i] = row_factor
    return value, row_factors


@compiled(fastmath={"reassoc"})
def _total(values: Vector) -> float:
    """Numba's own sum does not compile to vector instructions."""
    total = values.dtype.type(0)
    for j in range(len(values)):
        total += values[j]
    return total
