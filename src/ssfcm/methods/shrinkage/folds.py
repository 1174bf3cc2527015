"""Folds of the side information. Every row is clustered in each, and only what is known of some is hidden."""

from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Indices
from ssfcm.side_information import SideInformation, deal_folds


class Fold(NamedTuple):
    """What a fit is told, and the labelled rows and the pairs on which it is then scored."""

    told: SideInformation
    rows: Indices
    labels: Indices
    must_link: Indices
    cannot_link: Indices
    groups: Indices  # of each of those rows, must-links and cannot-links, in that order

    @property
    def n_pairs(self) -> int:
        return len(self.must_link) + len(self.cannot_link)


def split(side: SideInformation, groups: Indices, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """The folds that hold something out. A group is hidden whole, and each label and pair is scored at most once."""
    _, first_rows, numbers = np.unique(groups, return_index=True, return_inverse=True)
    groups = first_rows[numbers]  # so that renaming the groups changes no fold
    fold_of = deal_folds(side, n_folds, rng, groups)
    # Split over two folds, a must-link that stands alone would be hidden from both.
    couples = rng.permutation(_lone_must_links(side, groups))
    fold_of[couples] = (np.arange(len(couples)) % n_folds)[:, None]
    # No fold hides all the labels of a class, since no metric could then get them right.
    for code in range(len(side.classes)):
        of_class = side.codes == code
        if len(set(fold_of[of_class])) == 1:
            fold_of[np.isin(groups, groups[of_class])] = -1

    folds = []
    for number in range(n_folds):
        hidden = fold_of == number
        rows = np.flatnonzero(hidden & side.labelled)
        must, cannot = (_scored_in(number, pairs, fold_of, side) for pairs in (side.must_link, side.cannot_link))
        scored = np.concatenate([rows, must[:, 0], cannot[:, 0]])
        if len(scored):
            folds.append(Fold(side.hide(hidden), rows, side.codes[rows], must, cannot, groups[scored]))
    return folds


def _lone_must_links(side: SideInformation, groups: Indices) -> Indices:
    """The must-links between two unlabelled rows that are in no other, and that alone speak for their groups."""
    n_links = np.bincount(side.must_link.ravel(), minlength=len(side.codes))
    n_informed_in_group = np.bincount(groups, weights=side.informed)[groups]
    is_free = (n_links == 1) & ~side.labelled & (n_informed_in_group == 1)
    return side.must_link[is_free[side.must_link].all(axis=1)]


def _scored_in(number: int, pairs: Indices, fold_of: Indices, side: SideInformation) -> Indices:
    """A pair is scored where its first hidden end is. Between two labelled rows it adds nothing to their labels."""
    first, second = fold_of[pairs].T
    adds_something = ~side.labelled[pairs].all(axis=1)
    return pairs[adds_something & (np.where(first >= 0, first, second) == number)]
