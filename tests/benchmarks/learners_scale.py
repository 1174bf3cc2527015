"""Time and peak memory of each learner at 1× and 10× size, on one thread: `python tests/benchmarks/learners_scale.py`.

Each fit has a process of its own, so the peak includes the interpreter, the libraries and the data.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

import ssfcm

LEARNERS = {
    "GDML": ("GDML", {}),
    "GDML, full": ("GDML", {"diagonal": False}),
    "NCA": ("NCA", {}),
    "MCML": ("MCML", {}),
    "LMNN": ("LMNN", {}),
    "DeBie": ("DeBie", {}),
}
SHAPES = [(2_000, 50), (20_000, 50), (200, 2_000), (200, 20_000)]
N_CLASSES = 5


def overlapping_classes(n_rows, n_features):
    generator = np.random.default_rng(0)
    y = np.arange(n_rows) % N_CLASSES
    centres = generator.normal(size=(N_CLASSES, n_features)) * 3 / np.sqrt(n_features)
    return centres[y] + generator.normal(size=(n_rows, n_features)), y


def measure(name, parameters, shape):
    warnings.simplefilter("ignore")
    learner = getattr(ssfcm, name)()
    learner.set_params(**{key: value for key, value in parameters.items() if key in learner.get_params()})
    with threadpool_limits(1):
        learner.fit(*overlapping_classes(200, 30))  # loads the compiled code
        X, y = overlapping_classes(*shape)
        start = time.perf_counter()
        learner.fit(X, y)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{seconds:.2f} s, {learner.n_iter_} it., {peak:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all-rows", type=int, metavar="MAX_ITER", help="only the tallest table, not subsampled")
    max_iter = parser.parse_args().all_rows
    shapes, overrides = ([max(SHAPES)], {"max_rows": None, "max_iter": max_iter}) if max_iter else (SHAPES, {})
    print("| Learner | " + " | ".join(f"{n:,} × {d:,}" for n, d in shapes) + " |")
    print("|---" * (len(shapes) + 1) + "|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for label, (name, parameters) in LEARNERS.items():
            cells = [pool.apply(measure, (name, parameters | overrides, shape)) for shape in shapes]
            print(f"| {label} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
