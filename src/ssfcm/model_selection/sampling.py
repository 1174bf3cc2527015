"""Step 2: which rows a draw holds out, and what the methods are told about the others."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ssfcm.model_selection.folds import split_by_class
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.side_information import UNLABELLED, SideInformation, group_classes, random_pairs

_NO_PAIRS = np.empty((0, 2), dtype=np.intp)


@dataclass(frozen=True)
class Protocol:
    """How a data set is sampled. With `folds` of None, all rows train. `hidden` holds class codes, hidden in turn."""

    seed: int
    dataset: str
    amounts: Sequence[float]
    folds: int | None
    side_information: str = "labels"
    noise: float = 0.0
    hidden: Sequence[int] = ()
    hides_half: bool = False  # in each repeat, a random half of the classes
    unit: str = "fractions"  # of the amounts; or per_class, or n_pairs


@dataclass(frozen=True)
class Draw:
    """`labels` and the pairs count within the training rows; `train` and `scored` are masks over all rows."""

    repeat: int
    fold: int
    amount: float
    fraction: float  # the share of the training rows that the amount comes to
    random_state: int
    n_clusters: int | Literal["auto"]
    hidden_classes: list[int]
    skip_reason: str
    train: NDArray[np.bool_]
    scored: NDArray[np.bool_]
    labels: Indices
    must_link: Indices
    cannot_link: Indices
    groups: Indices | None = None  # of all rows, as is `batch`; they are stored with the data set, not with each draw
    batch: Indices | None = None

    @property
    def side(self) -> SideInformation:
        return SideInformation(np.arange(self.labels.max() + 1), self.labels, self.must_link, self.cannot_link)

    @property
    def hidden_class(self) -> int | None:
        """The class that a new cluster stands for, if just one is hidden."""
        return self.hidden_classes[0] if len(self.hidden_classes) == 1 else None

    @property
    def is_shown(self) -> bool:
        """Whether this is the draw that figures of single rows show."""
        return (self.repeat, self.fold) == (0, 0)

    @property
    def predicted(self) -> NDArray[np.bool_]:
        """The rows whose results are stored: all in the draw that figures show and without folds, else the scored."""
        return np.ones_like(self.train) if self.is_shown or self.train.all() else self.scored


# The training rows to label: from a draw that tells nothing yet, their classes, and how many labels each class is due.
Choose = Callable[[Draw, Indices, Indices, np.random.Generator], Indices]


def _generator(*key: object) -> np.random.Generator:
    # Seeded by what the draw is, not by its place in a loop: blocks, order and other amounts cannot change it.
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()))


def make_draws(
    truth: Indices, protocol: Protocol, repeats: range, groups: Indices | None = None, choose: Choose | None = None
) -> Iterator[Draw]:
    """Every draw of these repeats. Rows whose class is unknown (-1) are never told or scored.

    Rows with the same number in `groups` fall into one fold, and are labelled together.
    """
    groups = np.arange(len(truth)) if groups is None else groups
    for repeat in repeats:
        key = (protocol.seed, protocol.dataset, repeat)
        hidden = [protocol.hidden[repeat % len(protocol.hidden)]] if protocol.hidden else []
        if protocol.hides_half:
            shuffled = _generator(*key, "hidden").permutation(truth.max() + 1)
            hidden = sorted(shuffled[: len(shuffled) // 2].tolist())
        if protocol.folds is None:
            trains = [np.ones(len(truth), dtype=bool)]
        else:
            fold_of_row = stratified_folds(group_classes(truth, groups), protocol.folds, _generator(*key))[groups]
            trains = [fold_of_row != fold for fold in range(protocol.folds)]
        for fold, train in enumerate(trains):
            for amount in map(float, protocol.amounts):
                rng = _generator(*key, fold, amount if protocol.unit == "fractions" else (protocol.unit, amount))
                untold = Draw(
                    repeat=repeat,
                    fold=fold,
                    amount=amount,
                    fraction=0.0,
                    random_state=int(rng.integers(2**31)),
                    n_clusters=len(_rows_by_class(truth[train])),
                    hidden_classes=hidden,
                    skip_reason="",
                    train=train,
                    scored=(truth != UNLABELLED) & ~train,
                    labels=np.full(train.sum(), UNLABELLED),
                    must_link=_NO_PAIRS,
                    cannot_link=_NO_PAIRS,
                )
                yield _told(untold, truth, groups, protocol, choose, rng)


def _told(
    draw: Draw, truth: Indices, groups: Indices, protocol: Protocol, choose: Choose | None, rng: np.random.Generator
) -> Draw:
    tellable = np.where(np.isin(truth[draw.train], draw.hidden_classes), UNLABELLED, truth[draw.train])
    labels, must, cannot = draw.labels.copy(), _NO_PAIRS, _NO_PAIRS
    if draw.amount == 0:
        told = np.empty(0, dtype=np.intp)
    elif protocol.side_information == "labels":
        told = _labelled_rows(draw, tellable, groups[draw.train], protocol.unit, choose, rng)
    elif protocol.unit == "n_pairs":
        pairs = random_pairs(np.flatnonzero(tellable != UNLABELLED), int(draw.amount), rng)
        is_must = tellable[pairs[:, 0]] == tellable[pairs[:, 1]]
        must, cannot, told = pairs[is_must], pairs[~is_must], np.unique(pairs)
    else:
        must = must_links(tellable, draw.amount, rng)
        cannot = cannot_links(tellable, must, rng)
        told = must.ravel()
    if protocol.side_information != "pairs":
        labels[told] = tellable[told]
    labels = with_wrong_labels(labels, protocol.noise, rng)
    must, cannot = with_wrong_pairs(must, cannot, protocol.noise, rng)

    scored = (truth != UNLABELLED) & ~np.isin(groups, groups[told]) if protocol.folds is None else draw.scored
    skip_reason = ""
    if draw.amount and len(told) == 0:
        skip_reason = "too few pairs for every class to have one"
    elif not scored.any():
        skip_reason = "no row is left to score"
    n_known = np.count_nonzero(truth[draw.train] != UNLABELLED)
    fraction = draw.amount if protocol.unit == "fractions" else len(told) / n_known
    return replace(
        draw,
        fraction=fraction,
        skip_reason=skip_reason,
        scored=scored,
        labels=labels,
        must_link=must,
        cannot_link=cannot,
    )


def _labelled_rows(
    draw: Draw, codes: Indices, groups: Indices, unit: str, choose: Choose | None, rng: np.random.Generator
) -> Indices:
    """The rows of whole groups: so many groups of each class, or a fraction of them and at least one."""
    classes = group_classes(codes, groups)
    if choose is None:
        drawn = stratified_rows(classes, draw.amount, rng, unit)
    else:
        sizes = np.bincount(classes[classes != UNLABELLED], minlength=codes.max() + 1)
        drawn = groups[choose(draw, codes, np.array([_due(size, draw.amount, unit) for size in sizes]), rng)]
    told = np.isin(groups, drawn) & (codes != UNLABELLED)
    # A class that is the commonest in no drawn group still gets one of its groups.
    for code in np.setdiff1d(codes[codes != UNLABELLED], codes[told]) if choose is None else ():
        told |= (groups == rng.choice(groups[codes == code])) & (codes != UNLABELLED)
    return np.flatnonzero(told)


class EasySampler:
    """Labels as an expert gives them: at random from the half of each class that lies nearest its mean."""

    def sample(self, X: Matrix, y: Indices, counts: Indices, rng: np.random.Generator) -> Indices:
        spread = X.std(axis=0)
        X, chosen = X / np.where(spread > 0, spread, 1), []
        for rows in _rows_by_class(y):
            count = max(counts[y[rows[0]]], 1)
            nearest_first = rows[np.argsort(np.square(X[rows] - X[rows].mean(axis=0)).sum(axis=1), kind="stable")]
            chosen.append(rng.permutation(nearest_first[: max(len(rows) // 2, count)])[:count])
        return np.concatenate(chosen)


def _rows_by_class(codes: Indices) -> list[Indices]:
    return [np.flatnonzero(codes == code) for code in np.unique(codes[codes != UNLABELLED])]


def _share(fraction: float, count: float) -> int:
    return int(fraction * count + 0.5)


def stratified_folds(truth: Indices, n_folds: int, rng: np.random.Generator) -> Indices:
    """A fold per row. Each class is shuffled apart, which the draws of stored studies rest on."""
    return split_by_class(np.concatenate([rng.permutation(rows) for rows in _rows_by_class(truth)]), truth, n_folds)


def _due(size: int, amount: float, unit: str) -> int:
    return min(size, int(amount) if unit == "per_class" else max(1, _share(amount, size)))


def stratified_rows(codes: Indices, amount: float, rng: np.random.Generator, unit: str = "fractions") -> Indices:
    """Random rows of each class: this fraction of it and at least one row or, for "per_class", this many."""
    chosen = [rng.permutation(rows)[: _due(len(rows), amount, unit)] for rows in _rows_by_class(codes)]
    return np.concatenate([np.empty(0, dtype=np.intp), *chosen])


def must_links(codes: Indices, fraction: float, rng: np.random.Generator) -> Indices:
    """This fraction of the rows as disjoint same-class pairs, one or more per class; none if that cannot be."""
    by_class = [rng.permutation(rows)[: len(rows) // 2 * 2].reshape(-1, 2) for rows in _rows_by_class(codes)]
    by_class = [pairs for pairs in by_class if len(pairs)]
    n_pairs = _share(fraction, np.count_nonzero(codes != UNLABELLED) / 2)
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
    classes = np.unique(labels[labels != UNLABELLED])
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


def count_wrong(side: SideInformation, truth: Indices) -> int:
    """The labels and pairs that the true classes contradict."""
    must, cannot = truth[side.must_link], truth[side.cannot_link]
    wrong = [(side.codes != truth)[side.labelled], must[:, 0] != must[:, 1], cannot[:, 0] == cannot[:, 1]]
    return int(np.concatenate(wrong).sum())
