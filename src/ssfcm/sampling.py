"""Step 2: which rows a draw holds out, and what the methods are told about the others."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ssfcm.arrays import Indices
from ssfcm.side_information import deal, group_classes

UNKNOWN = -1
_NO_PAIRS = np.empty((0, 2), dtype=np.intp)


@dataclass(frozen=True)
class Protocol:
    """How a data set is sampled. With `folds` of None, all rows train. `hidden` holds class codes, hidden in turn."""

    seed: int
    dataset: str
    fractions: Sequence[float]
    folds: int | None
    side_information: str = "labels"
    noise: float = 0.0
    hidden: Sequence[int] = ()


@dataclass(frozen=True)
class Draw:
    """`labels` and the pairs count within the training rows; `train` and `scored` are masks over all rows."""

    repeat: int
    fold: int
    fraction: float
    random_state: int
    n_clusters: int
    hidden_class: int | None
    skip_reason: str
    train: NDArray[np.bool_]
    scored: NDArray[np.bool_]
    labels: Indices
    must_link: Indices
    cannot_link: Indices
    groups: Indices | None = None  # of all rows, as is `batch`; they are stored with the data set, not with each draw
    batch: Indices | None = None

    @property
    def is_shown(self) -> bool:
        """Whether this is the draw that figures of single rows show."""
        return (self.repeat, self.fold) == (0, 0)

    @property
    def predicted(self) -> NDArray[np.bool_]:
        """The rows whose results are stored: all in the draw that figures show and without folds, else the scored."""
        return np.ones_like(self.train) if self.is_shown or self.train.all() else self.scored


def _generator(*key: object) -> np.random.Generator:
    # Seeded by what the draw is, not by its place in a loop: blocks, order and other fractions cannot change it.
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()))


def make_draws(truth: Indices, protocol: Protocol, repeats: range, groups: Indices | None = None) -> Iterator[Draw]:
    """Every draw of these repeats. Rows whose class is unknown (-1) are never told or scored.

    Rows with the same number in `groups` fall into one fold, and are labelled together.
    """
    groups = np.arange(len(truth)) if groups is None else groups
    for repeat in repeats:
        key = (protocol.seed, protocol.dataset, repeat)
        if protocol.folds is None:
            trains = [np.ones(len(truth), dtype=bool)]
        else:
            fold_of_row = stratified_folds(group_classes(truth, groups), protocol.folds, _generator(*key))[groups]
            trains = [fold_of_row != fold for fold in range(protocol.folds)]
        for fold, train in enumerate(trains):
            for fraction in map(float, protocol.fractions):
                yield _draw(truth, groups, train, protocol, repeat, fold, fraction, _generator(*key, fold, fraction))


def _draw(
    truth: Indices,
    groups: Indices,
    train: NDArray[np.bool_],
    protocol: Protocol,
    repeat: int,
    fold: int,
    fraction: float,
    rng: np.random.Generator,
) -> Draw:
    random_state = int(rng.integers(2**31))
    hidden = protocol.hidden[repeat % len(protocol.hidden)] if protocol.hidden else None
    tellable = np.where(truth[train] == hidden, UNKNOWN, truth[train])
    labels, must, cannot = np.full(len(tellable), UNKNOWN), _NO_PAIRS, _NO_PAIRS
    if protocol.side_information == "labels":
        told = _rows_of_drawn_groups(tellable, groups[train], fraction, rng)
    else:
        must = must_links(tellable, fraction, rng)
        cannot = cannot_links(tellable, must, rng)
        told = must.ravel()
    if protocol.side_information != "pairs":
        labels[told] = tellable[told]
    labels = with_wrong_labels(labels, protocol.noise, rng)
    must, cannot = with_wrong_pairs(must, cannot, protocol.noise, rng)

    scored = (truth != UNKNOWN) & ~train
    if protocol.folds is None:
        scored = (truth != UNKNOWN) & ~np.isin(groups, groups[told])
    skip_reason = ""
    if len(told) == 0:
        skip_reason = "too few pairs for every class to have one"
    elif not scored.any():
        skip_reason = "no row is left to score"
    n_clusters = len(_rows_by_class(truth[train]))
    return Draw(
        repeat, fold, fraction, random_state, n_clusters, hidden, skip_reason, train, scored, labels, must, cannot
    )


def _rows_of_drawn_groups(codes: Indices, groups: Indices, fraction: float, rng: np.random.Generator) -> Indices:
    drawn = stratified_rows(group_classes(codes, groups), fraction, rng)
    told = np.isin(groups, drawn) & (codes != UNKNOWN)
    # A class that is the commonest in no drawn group still gets one of its groups.
    for code in np.setdiff1d(codes[codes != UNKNOWN], codes[told]):
        told |= (groups == rng.choice(groups[codes == code])) & (codes != UNKNOWN)
    return np.flatnonzero(told)


def _rows_by_class(codes: Indices) -> list[Indices]:
    return [np.flatnonzero(codes == code) for code in np.unique(codes[codes != UNKNOWN])]


def _share(fraction: float, count: float) -> int:
    return int(fraction * count + 0.5)


def stratified_folds(truth: Indices, n_folds: int, rng: np.random.Generator) -> Indices:
    """A fold per row. Each class is shuffled apart, which the draws of stored studies rest on."""
    return deal(np.concatenate([rng.permutation(rows) for rows in _rows_by_class(truth)]), truth, n_folds)


def stratified_rows(codes: Indices, fraction: float, rng: np.random.Generator) -> Indices:
    """This fraction of each class, and at least one row of it."""
    chosen = [rng.permutation(rows)[: max(1, _share(fraction, len(rows)))] for rows in _rows_by_class(codes)]
    return np.concatenate([np.empty(0, dtype=np.intp), *chosen])


def must_links(codes: Indices, fraction: float, rng: np.random.Generator) -> Indices:
    """This fraction of the rows as disjoint same-class pairs, one or more per class; none if that cannot be."""
    by_class = [rng.permutation(rows)[: len(rows) // 2 * 2].reshape(-1, 2) for rows in _rows_by_class(codes)]
    by_class = [pairs for pairs in by_class if len(pairs)]
    n_pairs = _share(fraction, np.count_nonzero(codes != UNKNOWN) / 2)
    if not 0 < len(by_class) <= n_pairs:
        return _NO_PAIRS
    others = rng.permutation(np.vstack([pairs[1:] for pairs in by_class]))
    return np.vstack([*(pairs[:1] for pairs in by_class), others])[:n_pairs]


def cannot_links(codes: Indices, must_link: Indices, rng: np.random.Generator) -> Indices:
    """Half of the must-linked rows, each paired with another of them from a different class."""
    rows = must_link.ravel()
    if len(np.unique(codes[rows])) < 2:
        return _NO_PAIRS
    anchors = rng.permutation(rows)[: len(must_link)]
    partners = np.empty_like(anchors)
    for code in np.unique(codes[anchors]):
        of_class = codes[anchors] == code
        partners[of_class] = rng.choice(rows[codes[rows] != code], of_class.sum())
    return np.unique(np.sort(np.column_stack([anchors, partners]), axis=1), axis=0)


def with_wrong_labels(labels: Indices, noise: float, rng: np.random.Generator) -> Indices:
    """Give this share of the labelled rows another of the labelled classes. Each class keeps one true label."""
    by_class = _rows_by_class(labels)
    if noise == 0 or len(by_class) < 2:
        return labels
    classes = np.unique(labels[labels != UNKNOWN])
    candidates = np.concatenate([rng.permutation(rows)[1:] for rows in by_class])
    wrong = rng.permutation(candidates)[: _share(noise, len(candidates) + len(classes))]
    shifts = rng.integers(1, len(classes), len(wrong))
    noisy = labels.copy()
    noisy[wrong] = classes[(np.searchsorted(classes, labels[wrong]) + shifts) % len(classes)]
    return noisy


def with_wrong_pairs(must: Indices, cannot: Indices, noise: float, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Declare this share of all the pairs to be of the opposite kind."""
    pairs = np.vstack([must, cannot])
    is_must = np.arange(len(pairs)) < len(must)
    is_must[rng.permutation(len(pairs))[: _share(noise, len(pairs))]] ^= True
    return pairs[is_must], pairs[~is_must]
