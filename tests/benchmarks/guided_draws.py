"""What the benchmarks of GuidedFCM share: data sets, draws of labels, baselines and tables."""

import argparse
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from ssfcm import GuidedFCM
from ssfcm.clustering.base import DegenerateClustersWarning
from ssfcm.data import builtin
from ssfcm.data.catalogue import DATASETS
from ssfcm.sampling import stratified_folds, stratified_rows
from ssfcm.scores import accuracy, log_loss
from tests.clustering.guided import tables

LAI = ["wobc", "arrhythmia", "pima", "cardiotocography", "yeast", "wdbc", "dermatology"]
GENERATED = ["unequal", "noise_features", "heavy_tails", "moons"]


def data_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="the folder that holds the downloaded data files")
    warnings.simplefilter("ignore", DegenerateClustersWarning)
    return parser.parse_args().folder


@cache
def load(name, folder):
    """Features, and classes counted from 0."""
    if name == "digits":
        return load_digits(return_X_y=True)
    if name not in DATASETS:
        return getattr(tables, name)(np.random.default_rng(1000))
    source = DATASETS[name].source
    X, y, _ = builtin.load(name, source and folder / source.file)
    return X, np.unique(y, return_inverse=True)[1]


def generators(count):
    return [np.random.default_rng(1000 + draw) for draw in range(count)]


def some_labels(truth, fraction, rng):
    y, rows = np.full(len(truth), -1), stratified_rows(truth, fraction, rng)
    y[rows] = truth[rows]
    return y


def guided(X, y):
    return GuidedFCM(random_state=1).fit(X, y).predict_proba


def _on_labelled_rows(classifier):
    def fit(X, y):
        scale = StandardScaler().fit(X).transform
        classifier.fit(scale(X[y >= 0]), y[y >= 0])
        return lambda rows: classifier.predict_proba(scale(rows))

    return fit


METHODS = {
    "GuidedFCM": guided,
    "Logistic regression": _on_labelled_rows(LogisticRegression(max_iter=1000)),
    "Random forest": _on_labelled_rows(RandomForestClassifier(random_state=1)),
}


def held_out_scores(method, X, truth, fraction, n_draws):
    """Accuracy (%) and log-loss on a held-out third, for each draw. Every method gets the same draws."""
    scores = []
    for rng in generators(n_draws):
        train = stratified_folds(truth, 3, rng) > 0
        shares = method(X[train], some_labels(truth[train], fraction, rng))(X[~train])
        scores.append([100 * accuracy(truth[~train], shares.argmax(axis=1)), log_loss(truth[~train], shares)])
    return np.array(scores)


def mean_and_error(differences):
    """The mean over data sets of (data sets, draws) paired differences, with its standard error over the draws."""
    error = np.sqrt(np.var(differences, axis=1, ddof=1).sum() / differences.shape[1]) / len(differences)
    return f"{differences.mean():+.1f} ± {error:.1f}"


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
