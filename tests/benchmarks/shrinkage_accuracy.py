"""The accuracy of ssFCM after each shrunk learner, on tables that are not in the study `safe_metrics`.

python tests/benchmarks/shrinkage_accuracy.py --mirror downloads
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from shrinkage_tables import nested_classes, wide_classes
from sklearn.datasets import load_digits
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ssfcm import GDML, LMNN, MCML, NCA, SemiSupervisedFCM, ShrunkMetric
from ssfcm.data.builtin import load
from ssfcm.data.catalogue import DATASETS
from ssfcm.model_selection.sampling import Protocol, make_draws

LEARNERS = [GDML(), NCA(), MCML(), LMNN()]
FOLDS = 5


def tables(mirror):
    """The name, X, y and the shares of the training rows that are labelled."""
    yield "Nested classes, generated", *nested_classes(np.random.default_rng(2)), (0.04, 0.1, 0.6)
    yield "120 × 2,000, generated", *wide_classes(np.random.default_rng(0)), (0.2, 0.6)
    X, y = load_digits(return_X_y=True)
    yield "Digits, the first 600", X[:600], y[:600], (0.04, 0.3)
    for name, fractions in (("sporulation", (0.05, 0.3)), ("rat_cns", (0.2, 0.6))) if mirror else ():
        X, y, _ = load(name, mirror / DATASETS[name].source.file)
        yield DATASETS[name].title, X, np.unique(y, return_inverse=True)[1], fractions


def accuracy(metric, X, y, draw):
    mapped = metric.fit(X[draw.train], draw.labels).transform(X)
    predicted = SemiSupervisedFCM().fit(mapped[draw.train], draw.labels).predict(mapped[draw.scored])
    return 100 * np.mean(predicted == y[draw.scored])


def print_row(name, X, y, fraction, repeats):
    draws = list(make_draws(y, Protocol(0, name, [fraction], FOLDS), range(repeats)))
    metrics = [FunctionTransformer(), StandardScaler(), *LEARNERS, *map(ShrunkMetric, [*LEARNERS, None])]
    means = [np.mean([accuracy(metric, X, y, draw) for draw in draws]) for metric in metrics]
    plain, learned, shrunk, auto = np.split(means, [2, 6, 10])
    cells = [*(f"{mean:.1f}" for mean in plain), *(f"{min(of):.1f} to {max(of):.1f}" for of in (learned, shrunk))]
    print(f"| {name} | {(draws[0].labels >= 0).sum()} | {' | '.join(cells)} | {auto[0]:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mirror", type=Path, help="the folder that holds spospread.txt and ratcns.csv")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Table | Labels | Raw | Standardised | The four learners | Each one shrunk | `auto` |")
    print("|---" * 7 + "|")
    for name, X, y, fractions in tables(arguments.mirror):
        for fraction in fractions:
            print_row(name, X, y, fraction, arguments.repeats)


if __name__ == "__main__":
    main()
