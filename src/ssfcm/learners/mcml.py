"""Maximally Collapsing Metric Learning."""

from functools import partial

import numpy as np

from ssfcm.learners.base import KnownRows
from ssfcm.learners.descent import Loss
from ssfcm.learners.labelled import LabelledMetric, Stage
from ssfcm.learners.pairs import class_residuals, pair_scatter, row_blocks, with_ones
from ssfcm.learners.softmax import neighbour_odds
from ssfcm.utils.arrays import Indices, Matrix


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
    """The mean divergence and its gradient in a factor L (k, d), for rows sorted by class."""
    divergence = mcml_divergence(X, bounds)

    def loss(factor: Matrix) -> tuple[float, Matrix]:
        value, gradient = divergence(factor)
        return value, 2 * factor @ gradient

    return loss


def mcml_divergence(X: Matrix, bounds: Indices) -> Loss:
    """From a factor L to the mean divergence, and its gradient (d, d) in the metric A = LᵀL.

    A row's divergence is its mean d² to its class mates + log(its total odds / the number of those mates).
    """
    n_rows = len(X)
    class_sizes = np.repeat(np.diff(bounds), np.diff(bounds))
    has_mates = (class_sizes > 1).astype(X.dtype)
    n_mates = np.maximum(class_sizes - 1, 1).astype(X.dtype)
    # The mean d² to the class mates, summed over the rows, is the inner product of A with this matrix.
    residuals = class_residuals(X, bounds)
    attraction = residuals.T @ (residuals * (2 * (n_mates + 1) / n_mates)[:, None])
    extended = with_ones(X)
    blocks = list(row_blocks(0, n_rows, n_rows))

    def divergence(factor: Matrix) -> tuple[float, Matrix]:
        value = float(np.vdot(factor @ attraction, factor))
        pulls = np.empty_like(X)
        degrees = has_mates.copy()  # the row sum plus the column sum of p_ij
        for rows, odds, nearest in neighbour_odds(X @ factor.T, blocks):
            sums = odds @ extended
            weighted_rows, total_odds = sums[:, :-1], sums[:, -1]
            value += float(has_mates[rows] @ (np.log(total_odds / n_mates[rows]) - nearest))
            to_probabilities = has_mates[rows] / total_odds
            degrees += to_probabilities @ odds
            pulls[rows] = weighted_rows * (-2 * to_probabilities[:, None])
        pulls += degrees[:, None] * X
        return value / n_rows, (attraction - pair_scatter(X, pulls)) / n_rows

    return divergence
