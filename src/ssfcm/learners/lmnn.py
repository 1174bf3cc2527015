"""Large Margin Nearest Neighbour."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ssfcm.learners.base import KnownRows
from ssfcm.learners.descent import Loss
from ssfcm.learners.labelled import LabelledMetric, Stage
from ssfcm.learners.pairs import between_class_blocks, factor_gradient, weigh_pairs, with_ones
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.compiling import compiled

TIE = 1e-6  # squared distances this close count as equal, so that rounding does not choose the target neighbours
ROUNDED_HINGE, SHARP_HINGE = 0.3, 1e-12  # widths of its corner: descent is much faster along a rounded one


class LMNN(LabelledMetric):
    """Large Margin Nearest Neighbour (Weinberger, Blitzer and Saul 2006).

    Minimises, over each labelled row i, its target neighbours j and the rows l of other classes,

        sum_ij d_ij² + sum_ijl max(0, 1 + d_ij² - d_il²).

    Parameters
    ----------
    n_neighbors : target neighbours per row: the nearest of its class by Euclidean distance in the caller's units,
        the earlier row in a tie. A class with too few rows gives as many as it has.
    n_components : the most output columns; by default as many as the data allow, which makes the problem convex.
    max_iter, tol : stop once an iteration gains less than `tol` times the objective or the number of labelled rows,
        whichever is larger, or warn after `max_iter`.
    max_rows, random_state : with more labelled rows than `max_rows`, warn and learn from a sample with this seed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> LMNN(n_neighbors=3, n_components=2).fit(X, y).transform(X).shape
    (150, 2)
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        n_components: int | None = None,
        *,
        max_iter: int = 1000,
        tol: float = 1e-5,
        max_rows: int | None = 5000,
        random_state: Any = 0,
    ) -> None:
        super().__init__(n_components, max_iter=max_iter, tol=tol, max_rows=max_rows, random_state=random_state)
        self.n_neighbors = n_neighbors

    def _stages(self, known: KnownRows) -> list[Stage]:
        rows, deviations = known.standardised.rows, known.standardised.deviations
        targets = target_neighbours(rows * (deviations / deviations.max()), known.bounds, self.n_neighbors)
        loss = partial(lmnn_loss, bounds=known.bounds, targets=targets)
        rounded = partial(loss, corner=ROUNDED_HINGE)
        return [Stage(rounded, damped=True), Stage(rounded, damped=False), Stage(loss, damped=False)]


def target_neighbours(X: Matrix, bounds: Indices, n_neighbors: int) -> Indices:
    """The (k, n) nearest rows of the same class. Where a class runs out, the row's own number marks the empty place."""
    k = min(n_neighbors, int(np.diff(bounds).max()))
    return np.hstack([a + _nearest(np.ascontiguousarray(X[a:b].T), k) for a, b in pairwise(bounds)])


def lmnn_loss(X: Matrix, bounds: Indices, targets: Indices, corner: float = SHARP_HINGE) -> Loss:
    """The loss per row, for rows sorted by class. The hinge is a parabola between 0 and `corner`."""
    n_rows = len(X)
    extended, blocks = with_ones(X), between_class_blocks(bounds)

    def loss(factor: Matrix) -> tuple[float, Matrix]:
        points = X @ factor.T
        margins = np.empty(targets.shape, dtype=X.dtype)
        value = _set_margins(points, targets, margins)
        counts = np.ones_like(margins)  # the slope in each target distance: 1, and 1 more per impostor

        def hinge(block: Matrix, rows: slice, columns: slice) -> float:
            return _hinge(block, rows.start, columns.start, margins, counts, corner)

        violation, pulls = weigh_pairs(points, extended, blocks, hinge)
        _add_target_pulls(X, targets, counts, pulls)
        return (value + violation) / n_rows, factor_gradient(factor, X, pulls) / n_rows

    return loss


@compiled()
def _nearest(columns: Matrix, k: int) -> Indices:
    n_rows = columns.shape[1]
    nearest = np.empty((k, n_rows), dtype=np.intp)
    squares = np.empty(n_rows)
    for i in range(n_rows):
        nearest[:, i] = i
        squares[:] = 0
        for feature in range(len(columns)):
            column, own = columns[feature], columns[feature, i]
            for j in range(n_rows):
                squares[j] += (column[j] - own) ** 2
        squares[i] = np.inf
        for place in range(min(k, n_rows - 1)):
            best, limit = 0, np.inf
            for j in range(n_rows):
                if squares[j] < limit:
                    best, limit = j, squares[j] * (1 - TIE)
            nearest[place, i] = best
            squares[best] = np.inf
    return nearest


@compiled(fastmath=True)
def _set_margins(points: Matrix, targets: Indices, margins: Matrix) -> float:
    """Set the squared distance within which an impostor counts, and return the sum of the target distances."""
    total = 0.0
    for place in range(len(targets)):
        for i, j in enumerate(targets[place]):
            square = points.dtype.type(0)
            for axis in range(points.shape[1]):
                square += (points[i, axis] - points[j, axis]) ** 2
            margins[place, i] = 1 + square if j != i else -1e9  # no impostor can enter an empty place
            total += square
    return total


@compiled(fastmath=True)
def _hinge(block: Matrix, first_row: int, first_column: int, margins: Matrix, counts: Matrix, corner: float) -> float:
    """Sum the hinges of a block's pairs, each end as the other's impostor, and leave their slopes in the block.

    The inner loop has no branches and stays in the block's precision, so it compiles to vector instructions.
    """
    zero, one = block.dtype.type(0), block.dtype.type(1)
    width = block.shape[1]
    steepness, half = block.dtype.type(1 / corner), block.dtype.type(corner / 2)
    squares = np.empty(width, dtype=block.dtype)
    total = 0.0
    for row in range(len(block)):
        slopes = block[row]
        for column in range(width):
            squares[column] = slopes[column]
            slopes[column] = zero
        for place in range(len(margins)):
            margin = margins[place, first_row + row]
            their_margins, their_counts = margins[place, first_column:], counts[place, first_column:]
            violation, count = zero, zero
            for column in range(width):
                ours = margin - squares[column]  # how far the column's row is inside this row's margin
                theirs = their_margins[column] - squares[column]
                in_ours = min(max(ours * steepness, zero), one)  # the slope of the hinge there
                in_theirs = min(max(theirs * steepness, zero), one)
                violation += (ours - half * in_ours) * in_ours + (theirs - half * in_theirs) * in_theirs
                count += in_ours
                their_counts[column] += in_theirs
                slopes[column] -= in_ours + in_theirs
            counts[place, first_row + row] += count
            total += violation
    return total


@compiled(fastmath=True)
def _add_target_pulls(X: Matrix, targets: Indices, counts: Matrix, pulls: Matrix) -> None:
    for place in range(len(targets)):
        for i, j in enumerate(targets[place]):
            count = counts[place, i]
            for axis in range(X.shape[1]):
                pulls[i, axis] += count * (X[i, axis] - X[j, axis])
            for axis in range(X.shape[1]):
                pulls[j, axis] -= count * (X[i, axis] - X[j, axis])
