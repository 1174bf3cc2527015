"""The tables of the built-in studies, and labels drawn as those studies draw them."""

from pathlib import Path

import numpy as np
import pandas as pd

from ssfcm.config.root import built_in_config
from ssfcm.data import builtin, catalogue

N_GENES = 2000
WIDE = ("omics", "further_wide")


def tables(study, folder):
    """Each data set's name, its rows, and their classes as codes, with -1 where the class is unknown."""
    for name in built_in_config().studies[study].datasets:
        X, classes, _ = builtin.load(name, *(Path(folder, source.file) for source in catalogue.DATASETS[name].sources))
        yield name, X[:, np.sort(np.argsort(-X.var(axis=0))[:N_GENES])], pd.factorize(classes)[0]


def usual_labels(study):
    """How many of a class's rows the study labels."""
    if study in WIDE:
        return lambda size: min(5, size // 2)
    return lambda size: max(2, round((0.5 if study == "organelles" else 0.15) * size))


def some_labels(truth, per_class, rng):
    codes = np.full(len(truth), -1)
    for code in np.unique(truth[truth >= 0]):
        rows = rng.permutation(np.flatnonzero(truth == code))
        codes[rows[: per_class(len(rows))]] = code
    return codes
