"""Cross-validation on side information: all rows stay, and a fold hides what is known of some of them."""

import numpy as np
from numpy.typing import NDArray

from ssfcm.arrays import Indices
from ssfcm.side_information import UNLABELLED, SideInformation


def informed_rows(side: SideInformation) -> NDArray[np.bool_]:
    """Which rows have a label or are in a pair."""
    informed = side.labelled
    informed[side.must_link] = True
    informed[side.cannot_link] = True
    return informed


def deal_folds(side: SideInformation, n_folds: int, rng: np.random.Generator, groups: Indices | None = None) -> Indices:
    """A fold for each group that holds an informed row, with each class spread evenly; -1 for the other rows."""
    groups = np.arange(len(side.codes)) if groups is None else groups
    informed = rng.permutation(np.unique(groups[informed_rows(side)]))
    by_class = informed[np.argsort(group_classes(side.codes, groups)[informed], kind="stable")]
    fold_of_group = np.full(groups.max() + 1, -1)
    fold_of_group[by_class] = np.arange(len(informed)) % n_folds
    return fold_of_group[groups]


def group_classes(codes: Indices, groups: Indices) -> Indices:
    """For each group number, the commonest class among its rows; -1 if none has one."""
    known = codes != UNLABELLED
    (group, code), counts = np.unique([groups[known], codes[known]], axis=1, return_counts=True)
    commonest_first = np.argsort(-counts, kind="stable")
    present, first = np.unique(group[commonest_first], return_index=True)
    classes = np.full(groups.max() + 1, UNLABELLED)
    classes[present] = code[commonest_first][first]
    return classes


def hiding(side: SideInformation, hidden: NDArray[np.bool_]) -> SideInformation:
    """Without the labels of these rows or any pair that touches them, so that no chain gives their answers away."""
    must, cannot = (pairs[~hidden[pairs].any(axis=1)] for pairs in (side.must_link, side.cannot_link))
    return SideInformation(side.classes, np.where(hidden, UNLABELLED, side.codes), must, cannot)
