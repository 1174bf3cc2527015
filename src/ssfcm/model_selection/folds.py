"""Splitting rows into folds, for studies, the verdict, stability and every method that holds labels out."""

import numpy as np

from ssfcm.utils.arrays import Indices
from ssfcm.utils.side_information import Random, SideInformation, group_classes


def split_by_class(shuffled: Indices, classes: Indices, n_folds: int) -> Indices:
    """A fold for these entries of `classes`, class by class. Unlike scikit-learn, it takes classes of any size."""
    folds = np.full(len(classes), -1)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(shuffled)) % n_folds
    return folds


def informed_folds(side: SideInformation, n_folds: int, rng: Random, groups: Indices | None = None) -> Indices:
    """A fold for each group that holds an informed row, with each class spread evenly; -1 for the other rows."""
    groups = np.arange(len(side.codes)) if groups is None else groups
    shuffled = rng.permutation(np.unique(groups[side.informed]))
    return split_by_class(shuffled, group_classes(side.codes, groups), n_folds)[groups]


def all_folds(side: SideInformation, n_folds: int, rng: Random, groups: Indices) -> Indices:
    """As `informed_folds`, and the other groups get a fold too."""
    informed = informed_folds(side, n_folds, rng, groups)
    others = (rng.permutation(groups.max() + 1) % n_folds)[groups]
    return np.where(informed >= 0, informed, others)
