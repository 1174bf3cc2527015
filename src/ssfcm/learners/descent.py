"""Limited-memory BFGS for losses that are cheap, have many parameters, and may have kinks or no finite optimum.

With SciPy's L-BFGS-B, the fits of `lai2014` take half as long again, and twice as long on a wide table. It spends more
on its own step than these losses take to evaluate, and works in double precision only. tests/benchmarks/optimisers.py
compares the two.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg.blas import get_blas_funcs

from ssfcm.utils.arrays import Matrix, Vector

Loss: TypeAlias = Callable[[Matrix], tuple[float, Matrix]]  # the value, and a gradient shaped like the argument

MEMORY = 10  # steps that shape the next one
WINDOW = 5  # iterations over which progress is averaged, since a single short step proves nothing
MAX_TRIALS = 20
SUFFICIENT_DECREASE, CURVATURE = 1e-4, 0.9
FIRST_STEP = 0.2  # as a share of the point's norm


class Minimum(NamedTuple):
    point: Matrix
    value: float
    n_iter: int
    converged: bool


class LinePoint(NamedTuple):
    point: Vector
    value: float
    gradient: Vector


def minimise(loss: Loss, start: Matrix, *, max_iter: int, tol: float, bound: float = -np.inf) -> Minimum:
    """Descend from a non-zero `start`, in its precision, until an iteration gains under `tol * max(|loss|, 1)`.

    A loss that cannot pass `bound` is also done within `tol` of it.
    """

    def flat_loss(point: Vector) -> tuple[float, Vector]:
        value, gradient = loss(point.reshape(start.shape))
        return value, gradient.ravel()

    point = start.ravel()
    value, gradient = flat_loss(point)
    history: deque[tuple[Vector, Vector, float]] = deque(maxlen=MEMORY)
    values = deque([value], maxlen=WINDOW + 1)
    if value - bound < tol:
        return Minimum(start, value, 0, True)
    for n_iter in range(1, max_iter + 1):
        found = None
        if history:
            found = _line_search(flat_loss, point, value, gradient, _quasi_newton(gradient, history))
        if found is None:  # there is no curvature on record, or it misleads
            history.clear()
            found = _line_search(flat_loss, point, value, gradient, _steepest(point, gradient, value - bound))
        if found is None:  # no descent is left at this precision
            return Minimum(point.reshape(start.shape), value, n_iter, True)
        step, change = found.point - point, found.gradient - gradient
        point, value, gradient = found
        if (curvature := float(step @ change)) > 0 and change @ change > 0:
            history.append((step, change, curvature))
        values.append(value)
        stalled = len(values) > WINDOW and values[0] - value < WINDOW * tol * max(abs(value), 1)
        if stalled or value - bound < tol:
            return Minimum(point.reshape(start.shape), value, n_iter, True)
    return Minimum(point.reshape(start.shape), value, max_iter, False)


def _steepest(point: Vector, gradient: Vector, headroom: float) -> Vector:
    """A step down the gradient: small beside the point, and no longer than a parabola needs to use up `headroom`."""
    norm = float(np.linalg.norm(gradient))
    if norm == 0:
        return gradient
    length = min(FIRST_STEP * float(np.linalg.norm(point)), 2 * headroom / norm)
    return gradient / norm * -length


def _quasi_newton(gradient: Vector, history: deque[tuple[Vector, Vector, float]]) -> Vector:
    """The two-loop recursion (Nocedal 1980), with BLAS updating one vector in place."""
    direction = -gradient
    dot, axpy = get_blas_funcs(("dot", "axpy"), dtype=direction.dtype)
    size = len(direction)
    shares = []
    for step, change, curvature in reversed(history):
        shares.append(dot(step, direction) / curvature)
        axpy(change, direction, size, -shares[-1])
    _, change, curvature = history[-1]
    direction *= curvature / float(change @ change)
    for step, change, curvature in history:
        axpy(step, direction, size, shares.pop() - dot(change, direction) / curvature)
    return direction


def _line_search(loss: Loss, point: Vector, value: float, gradient: Vector, direction: Vector) -> LinePoint | None:
    """A point that meets the weak Wolfe conditions, failing that any lower one, with its loss and gradient."""
    slope = float(gradient @ direction)
    resolution = float(np.finfo(point.dtype).eps) * max(abs(value), 1)
    low, high, length, found = 0.0, np.inf, 1.0, None
    for _ in range(MAX_TRIALS):
        if not -slope * length > resolution:
            break
        trial = point + length * direction
        trial_value, trial_gradient = loss(trial)
        if trial_value < value + SUFFICIENT_DECREASE * length * slope:
            found, low = LinePoint(trial, trial_value, trial_gradient), length
            if trial_gradient @ direction >= CURVATURE * slope:
                break
        else:
            high = length
        if low:
            length = min(3 * low, (low + high) / 2)
        else:  # the bottom of the parabola through what is known, within bounds
            length *= max(0.1, -slope * length / (2 * (trial_value - value - slope * length)))
    return found
