"""Our L-BFGS beside SciPy's L-BFGS-B, in CPU time on one thread: python -m tests.benchmarks.optimisers FOLDER"""

import sys
import time
from collections import Counter, deque
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from ssfcm import LMNN, MCML, NCA
from ssfcm.config.root import built_in_config
from ssfcm.data.builtin import load
from ssfcm.data.catalogue import DATASETS
from ssfcm.learners import labelled
from ssfcm.learners.descent import WINDOW, Minimum, minimise
from ssfcm.model_selection.sampling import Protocol, make_draws

FIRST_STEP = 0.15  # as a share of the start's norm. The line search next tries five times that, which must not reach 0
OUT_OF_ITERATIONS = 1  # SciPy's status


def with_scipy(loss, start, *, max_iter, tol, bound=-np.inf):
    """`descent.minimise`, with the same stopping rule."""
    if max_iter < 1:  # SciPy would take one step
        return Minimum(start, loss(start)[0], 0, False)
    unit = FIRST_STEP * float(np.linalg.norm(start)) or 1.0  # SciPy's first step has length 1
    recent = deque(maxlen=WINDOW + 1)

    def to_point(parameters):
        return (unit * parameters).astype(start.dtype, copy=False).reshape(start.shape)

    def flat_loss(parameters):
        value, gradient = loss(to_point(parameters))
        return value, np.multiply(gradient.ravel(), unit, dtype=float)

    def is_done(value):
        stalled = len(recent) > WINDOW and recent[0] - value < WINDOW * tol * max(abs(value), 1)
        return stalled or value - bound < tol

    def stop_when_done(intermediate_result):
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


def seconds(X, draws, learner, optimiser):
    labelled.minimise = optimiser
    start = time.process_time()
    for draw in draws:
        learner().fit(X[draw.train], draw.labels)
    return time.process_time() - start


def main(folder):
    """One fold at each fraction of `lai2014`. The total weighs each data set by its number of folds there."""
    study, totals = built_in_config().studies["lai2014"], Counter()
    print("| SciPy's time over ours | LMNN | MCML | NCA |\n|---|---|---|---|")
    for name in study.datasets:
        source, folds = DATASETS[name].source, study.for_dataset(name).folds
        X, classes, _ = load(name, source and Path(folder, source.file))
        draws = make_draws(
            np.unique(classes, return_inverse=True)[1], Protocol(0, name, study.fractions, folds), range(1)
        )
        draws, ratios = [draw for draw in draws if draw.fold == 0], []
        for learner in (LMNN, MCML, NCA):
            if not totals:
                seconds(X, draws, learner, minimise)  # Numba compiles
            ours, scipy = (seconds(X, draws, learner, optimiser) for optimiser in (minimise, with_scipy))
            ratios.append((ours, scipy))
        totals.update(ours=folds * sum(ours for ours, _ in ratios), scipy=folds * sum(scipy for _, scipy in ratios))
        print(f"| {name} | " + " | ".join(f"{scipy / ours:.1f}" for ours, scipy in ratios) + " |", flush=True)
    print(f"In all: {totals['scipy'] / totals['ours']:.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1])
