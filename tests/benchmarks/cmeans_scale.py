"""Time and peak memory of every clusterer at 100,000 and 1,000,000 rows × 50, c = 10, on 1 and 2 threads.

    python tests/benchmarks/cmeans_scale.py [NAME ...]

Each line has a process of its own. Memory is that process's peak: the data, Python and the libraries included.
200 rows are labelled. Methods run at their defaults, except fuzzy Mahalanobis, which stops at 2 iterations.
"""

import resource
import subprocess
import sys
import time
import warnings

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import ssfcm
from ssfcm.clustering.kmeans import KMeans

SIZES, FEATURES, CLUSTERS, LABELLED = (100_000, 1_000_000), 50, 10, 200
METHODS = {
    "kmeans": (KMeans, {}),
    "fcm": (ssfcm.FuzzyCMeans, {}),
    "ssfcm": (ssfcm.SemiSupervisedFCM, {}),
    "ssfcm kernel": (ssfcm.SemiSupervisedFCM, {"distance": "kernel"}),
    "ssfcm mahalanobis": (ssfcm.SemiSupervisedFCM, {"distance": "mahalanobis"}),
    "ssfcm fuzzy_mahalanobis": (ssfcm.SemiSupervisedFCM, {"distance": "fuzzy_mahalanobis", "max_iter": 2}),
    "ssfc": (ssfcm.ClusterMetricFCM, {}),
    "guided": (ssfcm.GuidedFCM, {}),
}


def measure(name, n_rows):
    rng = np.random.default_rng(0)
    centres, X = 2 * rng.normal(size=(CLUSTERS, FEATURES)), rng.standard_normal((n_rows, FEATURES))
    for j, centre in enumerate(centres):
        X[j::CLUSTERS] += centre
    y = np.where(np.arange(n_rows) < LABELLED, np.arange(n_rows) % CLUSTERS, -1)
    kind, parameters = METHODS[name]
    model = kind(CLUSTERS, random_state=0, **parameters)
    warnings.simplefilter("ignore")
    model.fit(X[:300], y[:300])  # loads the compiled code
    seconds = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            model = clone(model)
            start, start_busy = time.perf_counter(), time.process_time()
            model.fit(X, y)
            seconds.append(time.perf_counter() - start)
            cores = (time.process_time() - start_busy) / seconds[-1]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"| {name} | {n_rows:,} | {model.n_iter_} | {seconds[0]:.2f} | {seconds[1]:.2f} | {cores:.1f} "
        f"| {peak / 1e6:.0f} | {peak / X.nbytes:.2f} |"
    )


def main(names):
    print("| Clusterer | Rows | Iterations | 1 thread (s) | 2 threads (s) | Cores busy | Peak (MB) | Peak / data |")
    print("|---" * 8 + "|", flush=True)
    for name in names:
        for n_rows in SIZES:
            subprocess.run([sys.executable, __file__, "--one", name, str(n_rows)], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(measure(sys.argv[2], int(sys.argv[3])))
    else:
        main(sys.argv[1:] or METHODS)
