"""SciPy's L-BFGS-B, with the stopping rule that the learners share."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from ssfcm.arrays import Matrix, Vector

Loss: TypeAlias = Callable[[Matrix], tuple[float, Matrix]]  # the value, and a gradient shaped like the argument

WINDOW = 5  # iterations over which progress is averaged, since a single short step proves nothing
FIRST_STEP = 0.15  # as a share of the start's norm. The line search next tries five times that, which must not reach 0
OUT_OF_ITERATIONS = 1  # SciPy's status


class Minimum(NamedTuple):
    point: Matrix
    value: float
    n_iter: int
    converged: bool


def minimise(loss: Loss, start: Matrix, *, max_iter: int, tol: float, bound: float = -np.inf) -> Minimum:
    """Descend from `start` until an iteration gains under `tol * max(|loss|, 1)`.

    A loss that cannot pass `bound` is also done within `tol` of it. The loss is evaluated in the precision of `start`.
    """
    if max_iter < 1:  # SciPy would take one step
        return Minimum(start, loss(start)[0], 0, False)
    unit = FIRST_STEP * float(np.linalg.norm(start)) or 1.0  # SciPy's first step has length 1
    recent: deque[float] = deque(maxlen=WINDOW + 1)

    def to_point(parameters: Vector) -> Matrix:
        return (unit * parameters).astype(start.dtype, copy=False).reshape(start.shape)

    def flat_loss(parameters: Vector) -> tuple[float, Vector]:
        value, gradient = loss(to_point(parameters))
        return value, np.multiply(gradient.ravel(), unit, dtype=float)

    def is_done(value: float) -> bool:
        stalled = len(recent) > WINDOW and recent[0] - value < WINDOW * tol * max(abs(value), 1)
        return stalled or value - bound < tol

    def stop_when_done(intermediate_result: OptimizeResult) -> None:
        recent.append(intermediate_result.fun)
        if is_done(intermediate_result.fun):
            raise StopIteration

    result = minimize(
        flat_loss,
        np.divide(start.ravel(), unit, dtype=float),
        jac=True,
        method="L-BFGS-B",
        callback=stop_when_done,
        options={"maxiter": max_iter, "maxfun": np.inf, "ftol": 0, "gtol": 0},
    )
    # A line search that fails has met a kink or the working precision, and no descent is left.
    return Minimum(to_point(result.x), float(result.fun), result.nit, result.status != OUT_OF_ITERATIONS)
