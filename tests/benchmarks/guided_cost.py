"""GuidedFCM's processor time and memory, on one thread: python -m tests.benchmarks.guided_cost FOLDER"""

import time
import tracemalloc

from threadpoolctl import threadpool_limits

from ssfcm import GuidedFCM
from tests.benchmarks import guided_draws as draws


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def against_a_forest(folder):
    draws.print_header("Time over a 100-tree forest's", *draws.LAI)
    for fraction in (0.1, 0.6):
        ratios = []
        for name in draws.LAI:
            X, truth = draws.load(name, folder)
            labels = [draws.some_labels(truth, fraction, rng) for rng in draws.generators(2)]
            ours, forest = (
                sum(seconds(draws.METHODS[method], X, y) for y in labels) for method in ("GuidedFCM", "Random forest")
            )
            ratios.append(f"{ours / forest:.2f}")
        draws.print_row(f"{fraction:.0%} labelled", *ratios)


def large_tables():
    draws.print_header("Table, 10 groups, 1% labelled", "n_clusters", "Seconds", "Peak memory over the table's")
    for n_rows, n_features, n_clusters in [(250_000, 50, 10), (1_000_000, 50, 10), (20_000, 500, "auto")]:
        (rng,) = draws.generators(1)
        truth, X = rng.choice(10, n_rows), rng.normal(size=(n_rows, n_features))
        X += rng.normal(size=(10, n_features))[truth]
        y = draws.some_labels(truth, 0.01, rng)
        tracemalloc.start()
        taken = seconds(GuidedFCM(n_clusters, random_state=1).fit, X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        draws.print_row(f"{n_rows:,} × {n_features}", n_clusters, f"{taken:.1f}", f"{peak / X.nbytes:.1f}")


if __name__ == "__main__":
    folder = draws.data_folder(__doc__)
    with threadpool_limits(1):
        against_a_forest(folder)
        large_tables()
