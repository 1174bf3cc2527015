"""Neighbourhood Components Analysis."""

from functools import partial
from itertools import pairwise

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.learners.base import KnownRows
from ssfcm.learners.labelled import LabelledMetric, Stage
from ssfcm.learners.lbfgs import Loss
from ssfcm.learners.pairs import factor_gradient, row_blocks
from ssfcm.learners.softmax import neighbour_odds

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


def nca_loss(X: Matrix, bounds: Indices, softness: float | None = None) -> Loss:
    """The mean of 1 - p_i for rows sorted by class, where p_i is the chance that row i picks one of its own.

    That loss gives up on a row as p_i nears 0, which freezes early mistakes. With a `softness` s it becomes
    log((1 + s) / (p_i + s)), which keeps pulling on such rows.
    """
    n_rows = len(X)
    ones = np.ones(n_rows, dtype=X.dtype)
    blocks = list(row_blocks(0, n_rows, n_rows))
    same_class = [
        [
            (slice(max(a - rows.start, 0), b - rows.start), slice(a, b))
            for a, b in pairwise(bounds.tolist())
            if a < rows.stop and b > rows.start
        ]
        for rows in blocks
    ]

    def loss(factor: Matrix) -> tuple[float, Matrix]:
        pulls, column_sums, value = np.empty_like(X), np.zeros_like(ones), 0.0
        for (rows, odds, _), rectangles in zip(neighbour_odds(X @ factor.T, blocks), same_class, strict=True):
            totals = odds @ ones
            right = np.concatenate([odds[part, own] @ ones[own] for part, own in rectangles]) / totals
            if softness is None:
                losses, urgency = 1 - right, right
            else:
                losses, urgency = np.log((1 + softness) / (right + softness)), right / (right + softness)
            value += float(losses.sum())
            # The slope of 1 - p_i in d_ij² is p_ij (same_ij - p_i). Factors of a whole row wait for the products.
            own_factors = (1 - 1 / right)[:, None]
            for part, own in rectangles:
                odds[part, own] *= own_factors[part]
            row_factors = -urgency / totals
            column_sums += row_factors @ odds
            pulls[rows] = (odds @ X) * (-2 * row_factors[:, None])
        pulls += column_sums[:, None] * X  # the slopes of a row sum to 0
        return value / n_rows, factor_gradient(factor, X, pulls) / n_rows

    return loss
