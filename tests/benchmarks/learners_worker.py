"""Time one fit in whichever environment runs this file: `python learners_worker.py SOLVER PROBLEM RESULT LIMIT`.

It needs only NumPy and the solver, and runs on Python 3.10. SIGALRM ends it if a fit takes over LIMIT seconds.
"""

import signal
import sys
import time
import warnings
from importlib import import_module

import numpy as np

REPEAT_FOR = 1.0  # seconds: a quick fit is repeated, and its best time counts
QUICK = 10.0  # seconds, which is more than Numba takes to compile a learner in a new installation


def fit(path, problem):
    """The learned map, from the estimator at this import path with its default settings."""
    module, name = path.rsplit(".", 1)
    estimator = getattr(import_module(module), name)
    X, y, pairs = problem["X"], problem["y"], problem["pairs"]
    linked = y[pairs[:, 0]] == y[pairs[:, 1]]
    if name == "GDML":
        return estimator(diagonal=False).fit(X, must_link=pairs[linked], cannot_link=pairs[~linked]).components_
    if name == "MMC":
        return estimator().fit(X[pairs], np.where(linked, 1, -1)).components_
    model = estimator()
    model.fit(X, y)
    return model.transformer() if module == "dml" else model.components_


def main(path, problem_file, result_file, limit):
    warnings.simplefilter("ignore")
    problem = dict(np.load(problem_file))
    module, name = path.rsplit(".", 1)
    getattr(import_module(module), name)
    times = []
    # Anything quick is run again, so that neither side is charged for loading code on its first call.
    while sum(times[1:]) < REPEAT_FOR and not (times and times[0] > QUICK):
        signal.alarm(int(limit))
        start = time.perf_counter()
        components = fit(path, problem)
        times.append(time.perf_counter() - start)
    signal.alarm(0)
    np.savez(result_file, components=components, seconds=min(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
