"""Each batch's own shift, measured between rows that are alike, so that a class which a batch lacks is no shift."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ssfcm.preprocessing.alignment import Template, align
from ssfcm.preprocessing.step import Step, unfitted
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import listing
from ssfcm.utils.geometry import FEWEST_ROWS as FEWEST_STORED_ROWS
from ssfcm.utils.geometry import TINY, centroids, evenly_spaced, one_hot, principal_axes, sq_distances
from ssfcm.utils.moments import Table, dense, means_and_spreads

MATCHED_ROWS = 400  # of each side
NEIGHBOUR_SHARE = 0.15  # of the other side, that count as near to a row
FEWEST_ROWS = 3  # a smaller batch's shift cannot be told from its rows' own character
FEWEST_REFERENCE_ROWS = 20
MATCHING_AXES = 15
MOST_STEPS = 30
AS_GOOD = 1.1  # of two matches whose costs are within this factor, the shorter shift wins
ALIGNED_ROWS = 2000  # of a new batch
MOST_GROUPS = 5  # that stand in for classes
APART = 4.0  # standard deviations between two of them. The halves of a normal cloud are 2.7 apart


@dataclass(eq=False)
class BatchShift(Step):
    """Subtracts from each row the shift of its `batch`. Rows whose batch is not given stay as they are."""

    names: list[str] = field(default_factory=list)
    shifts: Matrix = unfitted()  # (batches, d), in standard deviations
    confounded: list[str] = field(default_factory=list)  # the batches whose shift cannot be told from a class
    unplaced: list[str] = field(default_factory=list)  # those of them without labels, whose rows cannot be called
    means: Vector = unfitted()
    spreads: Vector = unfitted()
    gains: dict[str, Vector] = field(default_factory=dict)  # of the batches that `aligned` has added
    scatter: float = 0  # a row's mean squared distance from the mean of its batch
    landmarks: Matrix = unfitted()  # what a model of format 3 or earlier matches a new batch to
    share_of_pairs: float = 0.75  # the longer ones reach into another class, and would drag rows there
    cost_of_length: float = 1.0  # a few rows fit somewhere by chance, so a long shift must be borne out by many

    def fit(self, X: Matrix, **about: Any) -> Self:
        """Each batch in turn is matched to those before it: first those with labels (`codes`), the largest first."""
        names, batch, sizes = np.unique(about["batch"], return_inverse=True, return_counts=True)
        codes = about.get("codes", np.full(len(X), -1))
        self.names, (self.means, self.spreads) = names.tolist(), means_and_spreads(X)
        Z = np.empty_like(X)
        for number in range(len(names)):
            Z[batch == number] = self._standard(X[batch == number])
        batch_means = centroids(Z, one_hot(batch, len(names)))
        residuals = Z - batch_means[batch]
        self.scatter = float(np.vdot(residuals, residuals) / max(len(Z) - len(names), 1))
        trust = self._trust(batch_means, sizes)

        has_labels = np.isin(range(len(names)), batch[codes >= 0])
        order = np.lexsort([-sizes, ~has_labels])
        n_first = np.searchsorted(np.cumsum(sizes[order]), FEWEST_REFERENCE_ROWS) + 1
        shifts, is_kept = np.zeros((len(names), X.shape[1])), np.zeros(len(names), dtype=bool)
        for place, number in enumerate(order[1:], 1):
            is_reference = np.isin(batch, order[: max(place, n_first)]) & (batch != number)
            is_reference &= (has_labels | ~is_kept)[batch]
            if sizes[number] < FEWEST_STORED_ROWS:
                continue
            shift = _identified_shift(_Rows.of(Z, codes, batch == number), _Rows.of(Z, codes, is_reference), self)
            is_kept[number] = shift is None
            if shift is not None:
                shifts[number] = shift
                Z[batch == number] -= shift
        middle = sizes @ shifts / sizes.sum()
        self.shifts = middle + trust * (shifts - middle)
        is_kept &= trust[:, 0] > 0.5  # a few rows are of one class by chance
        self.confounded = names[is_kept].tolist()
        self.unplaced = names[is_kept & ~has_labels & about.get("has_classes", has_labels.any())].tolist()
        return self

    @classmethod
    def of_no_batch(cls, n_features: int) -> Self:
        return cls(shifts=np.empty((0, n_features)), spreads=np.ones(n_features))

    def aligned(self, template: Template, X: Table, batch: NDArray[np.str_], columns: Indices) -> Self:
        """The step with a shift and gains for each batch that the fit did not see, measured on its rows in X."""
        names = np.setdiff1d(batch, self.names).tolist()
        shifts, gains, unplaced = np.zeros((len(names), len(columns))), {}, []
        for number, name in enumerate(names):
            if len(rows := evenly_spaced(np.flatnonzero(batch == name), ALIGNED_ROWS)) < FEWEST_ROWS:
                continue
            found = align(template, dense(X[rows][:, columns]))
            if found.is_identified:
                shifts[number], gains[name] = found.shift / np.where(self.spreads > 0, self.spreads, 1), found.gains
            else:
                unplaced.append(name)
        shifts, unplaced = np.vstack([self.shifts, shifts]), [*self.unplaced, *unplaced]
        return replace(self, names=[*self.names, *names], shifts=shifts, gains=gains, unplaced=unplaced)

    def extended(self, X: Table, batch: NDArray[np.str_], columns: Indices | slice = slice(None)) -> Self:
        """The same for a model that has `landmarks` and no template."""
        names, sizes = np.unique(batch[~np.isin(batch, self.names)], return_counts=True)
        if len(names) == 0:
            return self
        landmarks = _Rows(self.landmarks, np.full(len(self.landmarks), -1))
        some = (evenly_spaced(np.flatnonzero(batch == name), MATCHED_ROWS) for name in names)
        batches = [self._standard(dense(X[rows][:, columns])) for rows in some]
        found = np.array([_matching_shift(_Rows(Z, np.full(len(Z), -1)), landmarks, self) for Z in batches])
        offsets = np.array([Z.mean(axis=0) for Z in batches]) - self.landmarks.mean(axis=0)
        shifts = np.vstack([self.shifts, self._trust(offsets, sizes) * found])
        return replace(self, names=[*self.names, *names.tolist()], shifts=shifts)

    def offsets(self, batch: NDArray[np.str_]) -> Matrix:
        """(n, d): the shift of each row's batch, in the table's units."""
        names, numbers = np.unique(batch, return_inverse=True)
        return (self.shifts[[self.names.index(name) for name in names]] * self.spreads)[numbers]

    def transform(self, X: Table, **about: Any) -> Table:
        batch = about.get("batch")
        if batch is None:
            return X
        X = dense(X) - self.offsets(batch)
        for name, gains in self.gains.items():
            X[batch == name] /= gains
        return X

    @property
    def sentence(self) -> str:
        if len(self.names) - len(self.confounded) < 2:
            return ""
        left = (
            f" Batches whose shift could not be told from a class ({listing(self.confounded)}) were left as they were."
        )
        return (
            "A shift for each batch was estimated between mutual nearest neighbours, shrunk by empirical Bayes, and "
            f"removed.{left if self.confounded else ''}"
        )

    def _standard(self, X: Matrix) -> Matrix:
        """The rows of one batch in standard deviations, with each gap at the batch's mean."""
        Z = (X - self.means) / np.where(self.spreads > 0, self.spreads, np.inf)
        return np.where(np.isnan(Z), means_and_spreads(Z)[0], Z)

    def _trust(self, offsets: Matrix, sizes: Indices) -> Matrix:
        """Empirical Bayes: shifts are believed as far as the batches' means differ more than samples' means would."""
        noise = self.scatter / sizes
        signal = max(np.mean(np.einsum("ij,ij->i", offsets, offsets) - noise), 0)
        return (signal / (signal + noise + TINY))[:, None]


class _Rows(NamedTuple):
    Z: Matrix
    codes: Indices

    @classmethod
    def of(cls, Z: Matrix, codes: Indices, mask: NDArray[np.bool_]) -> "_Rows":
        labelled, others = (np.flatnonzero(mask & kind) for kind in (codes >= 0, codes < 0))
        rows = np.concatenate([evenly_spaced(labelled, MATCHED_ROWS), evenly_spaced(others, MATCHED_ROWS)])
        return cls(Z[rows], codes[rows])

    def class_means(self, classes: Indices) -> Matrix:
        return centroids(self.Z, self.codes[:, None] == classes)

    def likeliest_classes(self) -> Indices:
        """Each row's label, or else the class whose labelled rows on this side are nearest."""
        classes = np.unique(self.codes[self.codes >= 0])
        return np.where(self.codes >= 0, self.codes, classes[sq_distances(self.Z, self.class_means(classes)).argmin(1)])


class _Match(NamedTuple):
    pairs: NDArray[np.bool_]  # (moving, fixed)
    shift: Vector
    misfit: float  # the mean squared distance to the nearest row of the other side, for the side that it is less for


def _matching_shift(rows: _Rows, reference: _Rows, step: BatchShift) -> Vector:
    """The mean difference between mutual nearest neighbours (Haghverdi et al. 2018), iterated until they settle."""
    if len(rows.Z) < FEWEST_ROWS:
        return np.zeros(rows.Z.shape[1])
    # Rows are matched along the axes on which each side varies within itself, which the shift has no part in.
    within = np.vstack([side.Z - side.Z.mean(axis=0) for side in (rows, reference)])
    axes = principal_axes(within, at_most=MATCHING_AXES).T
    moving, fixed = rows.Z @ axes, reference.Z @ axes

    starts = [np.zeros(axes.shape[1]), moving.mean(axis=0) - fixed.mean(axis=0)]
    may_pair = np.ones((len(moving), len(fixed)), dtype=bool)
    if len(shared := np.intersect1d(rows.codes[rows.codes >= 0], reference.codes)):
        starts.append((rows.class_means(shared) - reference.class_means(shared)).mean(axis=0) @ axes)
        may_pair = rows.likeliest_classes()[:, None] == reference.likeliest_classes()
    matches = [_match(moving, fixed, start, may_pair, step.share_of_pairs) for start in starts]
    costs = [match.misfit + step.cost_of_length * match.shift @ match.shift / len(moving) for match in matches]
    good = [match for match, cost in zip(matches, costs, strict=True) if cost <= AS_GOOD * min(costs)]
    pairs = min(good, key=lambda match: match.shift @ match.shift).pairs
    return _mean_difference(pairs, rows.Z, reference.Z)


def _match(moving: Matrix, fixed: Matrix, shift: Vector, may_pair: NDArray[np.bool_], share: float) -> _Match:
    n_fixed, n_moving = (max(1, round(NEIGHBOUR_SHARE * len(side))) for side in (fixed, moving))
    pairs = np.zeros((len(moving), len(fixed)), dtype=bool)
    for _ in range(MOST_STEPS):
        sq = sq_distances(moving - shift, fixed)
        allowed = np.where(may_pair, sq, np.inf)
        near_to_moving = allowed <= np.partition(allowed, n_fixed - 1, axis=1)[:, [n_fixed - 1]]
        near_to_fixed = allowed <= np.partition(allowed, n_moving - 1, axis=0)[[n_moving - 1]]
        mutual = near_to_moving & near_to_fixed & may_pair
        mutual &= sq <= np.quantile(sq[mutual], share)
        if np.array_equal(mutual, pairs):
            break
        pairs, shift = mutual, _mean_difference(mutual, moving, fixed)
    return _Match(pairs, shift, float(min(sq.min(axis=1).mean(), sq.min(axis=0).mean())))


def _mean_difference(pairs: NDArray[np.bool_], moving: Matrix, fixed: Matrix) -> Vector:
    return (pairs.sum(axis=1) @ moving - pairs.sum(axis=0) @ fixed) / pairs.sum()


def _identified_shift(rows: _Rows, reference: _Rows, step: BatchShift) -> Vector | None:
    """None if it might as well be the difference between two classes."""
    if np.isin(rows.codes[rows.codes >= 0], reference.codes).any():
        return _matching_shift(rows, reference, step)
    classes = _groups(reference)
    template = Template.of(reference.Z, one_hot(classes, classes.max() + 1))
    found = align(template, rows.Z)
    shift = (rows.Z - (rows.Z - found.shift) / found.gains).mean(axis=0)
    return shift if found.is_identified and not _merges_classes(rows._replace(Z=rows.Z - shift), reference) else None


def _groups(rows: _Rows) -> Indices:
    """The rows' likeliest classes or, without labels of two, the groups that clearly lie apart."""
    if len(np.unique(rows.codes[rows.codes >= 0])) > 1:
        return np.unique(rows.likeliest_classes(), return_inverse=True)[1]
    from sklearn.cluster import KMeans  # slow to load, and reading a table does not need it

    points = rows.Z @ principal_axes(rows.Z - rows.Z.mean(axis=0), at_most=MATCHING_AXES).T
    most = min(MOST_GROUPS, len(np.unique(points, axis=0)), len(points) // FEWEST_STORED_ROWS)
    splits = (KMeans(count, n_init=3, random_state=0).fit_predict(points) for count in range(most, 1, -1))
    return next((groups for groups in splits if _are_apart(points, groups)), np.zeros(len(points), dtype=np.intp))


def _are_apart(points: Matrix, groups: Indices) -> bool:
    """Whether each two groups are, along the line between them. k-means would cut up a single cloud too."""
    members = [points[groups == group] for group in range(groups.max() + 1)]
    for first, second in combinations(members, 2):
        line = first.mean(axis=0) - second.mean(axis=0)
        spread = np.sqrt(((first @ line).var() + (second @ line).var()) / 2)
        if min(len(first), len(second)) < FEWEST_STORED_ROWS or line @ line < APART * spread:
            return False
    return True


def _merges_classes(shifted: _Rows, reference: _Rows) -> bool:
    """Whether the shift lays a class on another, with no class labelled on both sides to vouch for it."""
    own, others = (np.unique(side.codes[side.codes >= 0]) for side in (shifted, reference))
    if not (len(own) and len(others)) or np.isin(own, others).any():
        return False
    gaps = sq_distances(shifted.class_means(own), reference.class_means(others))
    # Two samples of one class have means that differ too, by the scatter over their sizes.
    scatter = np.mean([side.Z.var(axis=0).sum() for side in (shifted, reference)])
    n_own, n_others = np.bincount(shifted.codes + 1)[own + 1], np.bincount(reference.codes + 1)[others + 1]
    return bool((gaps < 2 * scatter * np.add.outer(1 / n_own, 1 / n_others)).any())
