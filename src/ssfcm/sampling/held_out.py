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


def deal_folds(side: SideInformation, n_folds: int, rng: np.random.Generator) -> Indices:
    """A fold for each informed row, with each class spread evenly; -1 for the other rows."""
    rows = rng.permutation(np.flatnonzero(informed_rows(side)))
    by_class = rows[np.argsort(side.codes[rows], kind="stable")]
    fold_of = np.full(len(side.codes), -1)
    fold_of[by_class] = np.arange(len(rows)) % n_folds
    return fold_of


def hiding(side: SideInformation, hidden: NDArray[np.bool_]) -> SideInformation:
    """Without the labels of these rows or any pair that touches them, so that no chain gives their answers away."""
    must, cannot = (pairs[~hidden[pairs].any(axis=1)] for pairs in (side.must_link, side.cannot_link))
    return SideInformation(side.classes, np.where(hidden, UNLABELLED, side.codes), must, cannot)
