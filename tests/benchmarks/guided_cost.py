"""GuidedFCM's processor time and memory, on one thread: python -m tests.benchmarks.guided_cost FOLDER"""

import time
import tracemalloc
import warnings

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from ssfcm import GuidedFCM
from tests.benchmarks import guided_draws as draws
from tests.benchmarks import guided_tables as tables
from tests.benchmarks.guided_real import draw_labels, for_peers


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def against_a_forest(folder):
    """The forest is fitted to the labelled rows alone."""
    draws.print_header("Time over a 100-tree forest's", "One cluster a class", "auto")
    totals = np.zeros(3)
    for suite in ("wide", "narrow"):
        for name in tables.SUITES[suite]:
            X, truth = tables.load(name, folder)
            numbers, times = for_peers(X, suite == "wide")[0], np.zeros(3)
            for rng in draws.generators(3):
                y = draw_labels(truth, suite == "wide", rng)
                times[0] += seconds(RandomForestClassifier(random_state=1).fit, numbers[y >= 0], y[y >= 0])
                times[1:] += [seconds(GuidedFCM(n_clusters, random_state=1).fit, X, y) for n_clusters in (None, "auto")]
            totals += times
            draws.print_row(name, *(times[1:] / times[0]).round(1))
    draws.print_row("all", *(totals[1:] / totals[0]).round(2))


def sparse_cells():
    """Eight types of cell, 400 reads each over 20,000 genes. One type has no labels, and 0.5% of the rest do."""
    draws.print_header("Sparse cells", "Seconds", "Peak memory (MB) beside the table", "Accuracy")
    for n_cells in (25_000, 100_000):
        (rng,) = draws.generators(1)
        truth, genes = rng.choice(8, n_cells), np.empty((n_cells, 400), dtype=np.int32)
        levels = rng.lognormal(0, 1.5, 20_000) * np.where(rng.random((8, 20_000)) < 0.03, 6, 1)
        for code, level in enumerate(levels):
            genes[truth == code] = rng.choice(20_000, ((truth == code).sum(), 400), p=level / level.sum())
        reads = np.ones(genes.size, dtype=np.float32), genes.ravel(), 400 * np.arange(n_cells + 1)
        X = csr_array(reads, shape=(n_cells, 20_000))
        X.sum_duplicates()
        y = draws.some_labels(np.where(truth < 7, truth, -1), 0.005, rng)
        model = GuidedFCM("auto", random_state=1)
        taken, peak = seconds_and_peak(model.fit, X.log1p(), y)
        draws.print_row(f"{n_cells:,}", f"{taken:.1f}", f"{peak / 1e6:.0f}", f"{np.mean(model.labels_ == truth):.1%}")


def seconds_and_peak(work, *arguments):
    tracemalloc.start()
    taken = seconds(work, *arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return taken, peak


def large_tables():
    draws.print_header("Table, 10 groups, 1% labelled", "n_clusters", "Seconds", "Peak memory over the table's")
    for n_rows, n_features, n_clusters in [(250_000, 50, 10), (1_000_000, 50, 10), (20_000, 500, "auto")]:
        (rng,) = draws.generators(1)
        truth, X = rng.choice(10, n_rows), rng.normal(size=(n_rows, n_features))
        X += rng.normal(size=(10, n_features))[truth]
        y = draws.some_labels(truth, 0.01, rng)
        taken, peak = seconds_and_peak(GuidedFCM(n_clusters, random_state=1).fit, X, y)
        draws.print_row(f"{n_rows:,} × {n_features}", n_clusters, f"{taken:.1f}", f"{peak / X.nbytes:.1f}")


if __name__ == "__main__":
    folder = draws.data_folder(__doc__)
    warnings.simplefilter("ignore", UserWarning)
    with threadpool_limits(1):
        against_a_forest(folder)
        large_tables()
        sparse_cells()
