"""Time each shrunk learner against the plain learner and the clusterer together, on one thread.

python tests/benchmarks/shrinkage.py --mirror downloads
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from threadpoolctl import threadpool_limits

from ssfcm import GDML, LMNN, MCML, NCA, SemiSupervisedFCM
from ssfcm.data.builtin import load
from ssfcm.data.catalogue import DATASETS
from ssfcm.methods.shrinkage import ShrunkMetric
from ssfcm.model_selection.sampling import stratified_rows

TARGET = 10
REPEATS = 5  # the best time counts, so that neither side is charged for loading code


def tables(mirror):
    yield "WDBC", *load_breast_cancer(return_X_y=True), (0.1, 0.6)
    yield "digits", *load_digits(return_X_y=True), (0.1, 0.6)
    for name in ("dermatology", "cardiotocography") if mirror else ():
        X, y, _ = load(name, mirror / DATASETS[name].source.file)
        yield name.capitalize(), X, np.unique(y, return_inverse=True)[1], (0.1, 0.6)
    generated = {"n_informative": 8, "n_classes": 4, "n_clusters_per_class": 1, "random_state": 0}
    yield "200 × 5,000", *make_classification(200, 5000, **generated), (0.3,)
    yield "20,000 × 30", *make_classification(20_000, 30, **generated), (0.01,)


def seconds(learners, X, labels):
    """Of processor time, to learn each metric and cluster in it."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        for learner in learners:
            SemiSupervisedFCM().fit(learner.fit(X, labels).transform(X), labels)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mirror", type=Path, help="the folder that holds dermatology.data and CTG.xls")
    mirror = parser.parse_args().mirror
    warnings.simplefilter("ignore")
    learners = [GDML(), NCA(), MCML(), LMNN()]
    print("| Data | Labelled | GDML | NCA | MCML | LMNN | `auto`, against all four | `auto`, s |")
    print("|---" * 8 + "|")
    worst = 0
    for name, X, y, fractions in tables(mirror):
        for fraction in fractions:
            labels = np.full(len(y), -1)
            told = stratified_rows(y, fraction, np.random.default_rng(0))
            labels[told] = y[told]
            plain = [seconds([learner], X, labels) for learner in learners]
            shrunk = [seconds([ShrunkMetric(learner)], X, labels) for learner in [*learners, None]]
            ratios = np.divide(shrunk, [*plain, sum(plain)])
            worst = max(worst, ratios.max())
            cells = " | ".join(f"{ratio:.1f}×" for ratio in ratios)
            print(f"| {name} | {fraction:.0%} | {cells} | {shrunk[-1]:.2f} |", flush=True)
    print(
        f"\nThe highest ratio is {worst:.1f}, and the target of {TARGET} is {'met' if worst <= TARGET else 'MISSED'}."
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
