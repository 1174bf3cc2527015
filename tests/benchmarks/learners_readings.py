"""Hold each reading of GDML and MCML against Table III of Lai et al. It never looks at an accuracy.

python tests/benchmarks/learners_readings.py --mirror downloads
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from ssfcm import GDML, MCML
from ssfcm.benchmark.geometry import pair_sums
from ssfcm.data.builtin import load
from ssfcm.data.catalogue import DATASETS
from ssfcm.learners.paper import PaperGDML, PaperMCML
from ssfcm.model_selection.sampling import Protocol, make_draws

TABLE_III = Path(__file__).parents[2] / "data/published/lai2014_sums_of_squares.csv"
SETTINGS = {"dermatology": (5, 20), "cardiotocography": (10, 10)}  # the paper's folds, and MCML's dimensions
READINGS = [  # the paper's learner, our name for the reading, and the estimator for a number of dimensions and a seed
    ("gdml", "diagonal, exact", lambda k, seed: GDML()),
    ("gdml", "full, exact", lambda k, seed: GDML(diagonal=False)),
    ("gdml", "diagonal, Newton-Raphson", lambda k, seed: PaperGDML()),
    ("gdml", "full, projections", lambda k, seed: PaperGDML(diagonal=False)),
    ("mcml", "exact", lambda k, seed: MCML(k)),
    ("mcml", "projected gradient", lambda k, seed: PaperMCML(k, toolbox=False, random_state=seed)),
    ("mcml", "as the toolbox", lambda k, seed: PaperMCML(k, random_state=seed)),
]


def median_factors(build, dataset, mirror):
    """By which the same-class and the different-class sums shrink, over the folds of one repeat at 60% labelled."""
    X, names, _ = load(dataset, mirror / DATASETS[dataset].source.file)
    y = np.unique(names, return_inverse=True)[1]
    folds, dimensions = SETTINGS[dataset]
    factors = []
    for draw in make_draws(y, Protocol(0, dataset, [0.6], folds), range(1)):
        rows, classes = X[draw.train], y[draw.train]
        mapped = build(dimensions, draw.random_state).fit(rows, draw.labels).transform(rows)
        factors.append(np.divide(pair_sums(rows, classes), pair_sums(mapped, classes)))
    return np.median(factors, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mirror", type=Path, required=True, help="the folder with dermatology.data and CTG.xls")
    mirror = parser.parse_args().mirror
    warnings.simplefilter("ignore")
    published = pd.read_csv(TABLE_III).set_index(["learner", "dataset"])[["same", "different"]]
    print("| Learner | Reading | Dermatology S, D | Cardiotocography S, D | Gap in factors | Gap in S ÷ D |")
    print("|---" * 6 + "|")
    for learner, reading, build in READINGS:
        ours = np.array([median_factors(build, dataset, mirror) for dataset in SETTINGS])
        log_gaps = np.log(ours / published.loc[learner].loc[list(SETTINGS)].to_numpy())
        in_factors = np.exp(np.abs(log_gaps).mean())
        in_ratio = np.exp(np.abs(log_gaps[:, 0] - log_gaps[:, 1]).mean())
        cells = " | ".join(f"{same:.3g}, {different:.3g}" for same, different in ours)
        print(f"| {learner.upper()} | {reading} | {cells} | {in_factors:.3g}× | {in_ratio:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
