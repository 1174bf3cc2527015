"""Maximally Collapsing Metric Learning."""

from functools import partial

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.learners.base import KnownRows
from ssfcm.learners.descent import Loss
from ssfcm.learners.labelled import LabelledMetric, Stage
from ssfcm.learners.pairs import class_residuals, factor_gradient, row_blocks, with_ones
from ssfcm.learners.softmax import neighbour_odds


class MCML(LabelledMetric):
    """Maximally Collapsing Metric Learning (Globerson and Roweis 2006).

    Minimises the divergence from the ideal in which each class is one point and the classes are infinitely far apart,

        sum_i KL(q_i || p_i),    p_ij = exp(-d_ij²) / sum_{k != i} exp(-d_ik²),

    where q_i is uniform over the other rows of the class of i. A row that is alone in its class has no term.

    Parameters
    ----------
    n_components : the most output columns; by default as many as the data allow, which makes the problem convex.
    max_iter, tol : stop once an iteration gains less than `tol` times the objective or the number of labelled rows,
        whichever is larger, or warn after `max_iter`.
    max_rows, random_state : with more labelled rows than `max_rows`, warn and learn from a sample with this seed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> MCML(n_components=2).fit(X, y).transform(X).shape
    (150, 2)
    """

    def _stages(self, known: KnownRows) -> list[Stage]:
        loss = partial(mcml_loss, bounds=known.bounds)
        return [Stage(loss, damped=True), Stage(loss, damped=False)]


def mcml_loss(X: Matrix, bounds: Indices) -> Loss:
    """The mean divergence, for rows sorted by class. A row's is its mean d² to its class + log(total odds / mates)."""
    n_rows = len(X)
    sizes = np.repeat(np.diff(bounds), np.diff(bounds))
    has_mates, mates = (sizes > 1).astype(X.dtype), np.maximum(sizes - 1, 1).astype(X.dtype)
    residuals = class_residuals(X, bounds)
    attraction = residuals.T @ (residuals * (2 * (mates + 1) / mates)[:, None])
    extended, blocks = with_ones(X), list(row_blocks(0, n_rows, n_rows))

    def loss(factor: Matrix) -> tuple[float, Matrix]:
        attracted = factor @ attraction
        value = float(np.vdot(attracted, factor))
        pulls, degrees = np.empty_like(X), has_mates.copy()
        for rows, odds, nearest in neighbour_odds(X @ factor.T, blocks):
            sums = odds @ extended
            value += float(has_mates[rows] @ (np.log(sums[:, -1] / mates[rows]) - nearest))
            row_factors = has_mates[rows] / sums[:, -1]
            degrees += row_factors @ odds
            pulls[rows] = sums[:, :-1] * (-2 * row_factors[:, None])
        pulls += degrees[:, None] * X
        return value / n_rows, (2 * attracted - factor_gradient(factor, X, pulls)) / n_rows

    return loss
