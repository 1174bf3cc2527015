"""One side of the race in cmeans.py, run in that side's environment: LIBRARY TABLE.npy CLUSTERS ITERATIONS M..."""

import json
import sys
import time
import warnings

import numpy as np

TRIES = 4


def ours(X, c, m, n_iter):
    from ssfcm import FuzzyCMeans

    model = FuzzyCMeans(c, m=m, init=X[:c], max_iter=n_iter, tol=0).fit(X)
    return model.n_iter_


def scikit_fuzzy(X, c, m, n_iter):
    from skfuzzy.cluster import cmeans

    return cmeans(X.T, c, m, error=0, maxiter=n_iter, seed=0)[5]


def fuzzy_c_means(X, c, m, n_iter):
    from fcmeans import FCM

    updates = []

    class Counted(FCM):  # it does not report its iterations
        def _update_centers(self, X):
            updates.append(None)
            super()._update_centers(X)

    Counted(n_clusters=c, m=m, max_iter=n_iter, error=1e-9, random_state=0).fit(X)
    return len(updates)


def main(library, table, c, n_iter, *fuzzifiers):
    fit = {"ssfcm": ours, "scikit-fuzzy": scikit_fuzzy, "fuzzy-c-means": fuzzy_c_means}[library]
    X = np.load(table)
    warnings.simplefilter("ignore")

    def seconds(m, asked):
        start = time.process_time()
        done = fit(X, int(c), float(m), asked)
        if done != asked:
            raise SystemExit(f"{library} ran {done} iterations of {asked}.")
        return time.process_time() - start

    fit(X[:1000], int(c), 2.0, 2)  # imports and compiled code
    print(json.dumps({m: [min(seconds(m, k) for _ in range(TRIES)) for k in (1, int(n_iter))] for m in fuzzifiers}))


if __name__ == "__main__":
    main(*sys.argv[1:])
