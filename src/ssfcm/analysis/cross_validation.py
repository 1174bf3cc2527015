"""The answers that a method gives for held-out groups, beside those of its clusterer with no side information."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ssfcm.analysis.refits import N_PARTS, Recipe, Refitter, refit_rows
from ssfcm.methods.estimators import build_estimator, requires_labels
from ssfcm.methods.method import Method, Step
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.tuning import candidates
from ssfcm.model_selection.folds import all_folds
from ssfcm.model_selection.held_out import cross_fit
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.parallel import in_parallel
from ssfcm.utils.registry import CLUSTERERS
from ssfcm.utils.side_information import SideInformation, sample_rows

SCALES = {"as measured": False, "standardised": True}
MOST_ROWS = 3000  # of those with side information, and again of those without


class Answers(NamedTuple):
    """What one side said of each labelled row and each pair, while that was held out."""

    classes: Indices  # (rows,) -1 for a cluster that stands for no class
    class_shares: Matrix  # (rows, classes) the memberships that fall to each class
    together: Vector  # (pairs,) 1 if both rows fell into one cluster
    chance_together: Vector  # (pairs,) the same for two rows drawn at random

    @property
    def nearest_classes(self) -> Indices:
        """The same as `classes`, but a row of a new cluster goes to the class that has most of its other membership."""
        is_placed = (self.classes >= 0) | ~self.class_shares.any(axis=1)
        return np.where(is_placed, self.classes, self.class_shares.argmax(axis=1))


@dataclass(frozen=True)
class HeldOut:
    truth: Indices  # of each labelled row
    row_units: Indices  # its group
    is_must_link: Vector  # of each pair
    pair_units: Indices  # pairs between the same two groups have the same number
    aided: Answers
    unaided: dict[str, Answers]  # for each plain scale
    ease_ranks: Vector  # of each labelled row: the share of the unlabelled rows in classes that were harder; or NaN
    n_unlabelled_units: int
    refitted_clusters: list[Indices]  # of all the table's rows, from each fit that lacked a fifth of the groups
    rows: Indices  # each labelled row's place in the table


def cross_validate(refitter: Refitter, n_clusters: int, n_folds: int, tick: Callable[[], object]) -> HeldOut:
    """Leave each fold's groups out of the fit, and then place their rows."""
    problem = refitter.problem
    rng = np.random.default_rng(problem.seed)
    whole, sampled = problem, sample_rows(problem.side, rng, MOST_ROWS, MOST_ROWS)
    problem = whole if sampled.all() else whole.of_rows(sampled)
    side, X = problem.side, refitter.X if problem is whole else refitter.X[sampled]
    units = problem.units
    fold_of = all_folds(problem.side, n_folds, rng, problem.units)
    fold_of[np.isin(units, _sole_groups(side, units))] = -1
    is_scored = side.labelled & (fold_of >= 0)
    pairs, is_must_link = _independent_pairs(side, units, rng)
    held_out_end = pairs[np.arange(len(pairs)), rng.integers(2, size=len(pairs))]
    pairs, is_must_link, held_out_end = (
        each[fold_of[held_out_end] >= 0] for each in (pairs, is_must_link, held_out_end)
    )
    truth, row_folds, pair_folds = side.codes[is_scored], fold_of[is_scored], fold_of[held_out_end]

    def record(answers: Answers, fold: int, memberships: Matrix, cluster_classes: Indices) -> None:
        clusters = memberships.argmax(axis=1)
        rows, own_pairs = side.labelled & (fold_of == fold), pairs[pair_folds == fold]
        answers.classes[row_folds == fold] = cluster_classes[clusters[rows]]
        of_class = cluster_classes[:, None] == np.arange(len(side.classes))
        answers.class_shares[row_folds == fold] = memberships[rows] @ of_class
        shares = np.bincount(clusters) / len(clusters)
        answers.together[pair_folds == fold] = clusters[own_pairs[:, 0]] == clusters[own_pairs[:, 1]]
        answers.chance_together[pair_folds == fold] = shares @ shares

    def blank() -> Answers:
        return Answers(np.zeros_like(truth), np.zeros((len(truth), len(side.classes))), *np.zeros((2, len(pairs))))

    def placed(held_out: Mask) -> tuple[Matrix, Indices, Vector, Indices]:
        trained = sampled.copy()
        trained[sampled] = ~held_out
        others = np.random.default_rng(problem.seed).permutation(np.flatnonzero(trained & ~whole.side.informed))
        trained[others[refit_rows(whole) :]] = False
        refit = refitter.fit(trained)
        memberships = refit.memberships(X, problem.batch)
        clusters = memberships.argmax(axis=1) if problem is whole else refit.clusters(refitter.X, whole.batch)
        return memberships, refit.fit.cluster_classes, refit.ease(X, memberships), clusters

    plain = unaided_memberships(refitter, sampled, n_clusters)
    aided, unaided, ease_ranks = blank(), {scale: blank() for scale in plain}, np.full(len(truth), np.nan)
    folds, refitted = np.unique(fold_of[side.informed & (fold_of >= 0)]).tolist(), []
    fits = cross_fit(placed, [fold_of == fold for fold in folds], parallel=True)
    for fold, (_, (memberships, cluster_classes, ease, clusters)) in zip(folds, fits, strict=True):
        record(aided, fold, memberships, cluster_classes)
        refitted += [clusters] if n_folds == N_PARTS else []
        others = np.sort(ease[~side.labelled & (cluster_classes[memberships.argmax(axis=1)] >= 0)])
        if len(others):
            own = ease[side.labelled & (fold_of == fold)]
            ranks = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
            ease_ranks[row_folds == fold] = ranks / (2 * len(others))
        told = side.labelled & (fold_of != fold)
        for scale, memberships in plain.items():
            names = match_clusters(memberships[told].argmax(axis=1), side.codes[told], memberships.shape[1])
            record(unaided[scale], fold, memberships, names)
        tick()
    pair_units, n_unlabelled = units[pairs].min(axis=1), len(np.unique(units[~side.labelled]))
    rows = np.flatnonzero(sampled)[is_scored]
    return HeldOut(
        truth, units[is_scored], is_must_link, pair_units, aided, unaided, ease_ranks, n_unlabelled, refitted, rows
    )


def _sole_groups(side: SideInformation, units: Indices) -> Indices:
    """The groups that hold all the labels of a class. They always train, since no fit could name that class without."""
    of_classes = (np.unique(units[side.codes == code]) for code in range(len(side.classes)))
    return np.array([own[0] for own in of_classes if len(own) == 1], dtype=np.intp)


def _independent_pairs(side: SideInformation, units: Indices, rng: np.random.Generator) -> tuple[Indices, Vector]:
    """The pairs along a random matching of the groups, and which are must-links.

    Pairs that share a row are no separate cases: one row set apart would meet all its cannot-links at a stroke.
    """
    pairs = np.vstack([side.must_link, side.cannot_link])
    partners: dict[int, int] = {}
    kept = []
    for number in rng.permutation(len(pairs)):
        first, second = units[pairs[number]].tolist()
        if first not in partners and second not in partners:
            partners[first], partners[second] = second, first
        if partners.get(first) == second:
            kept.append(number)
    numbers = np.array(sorted(kept), dtype=np.intp)
    return pairs[numbers], (numbers < len(side.must_link)).astype(float)


def unaided_memberships(refitter: Refitter, rows: Mask, n_clusters: int) -> dict[str, Matrix]:
    """The clusterer alone, on each plain scale. It is told nothing, so one fit to all `rows` can only favour it."""
    recipe, problem = refitter.recipe, refitter.problem
    nothing = replace(problem.side.hide(), allowed=None)
    step = candidates(recipe.method)[0].method.clusterer
    if requires_labels(build_estimator(step)):  # a classifier has no unaided form
        step = Step.parse({"class": CLUSTERERS["kmeans"]})

    def fitted(scales_columns: bool) -> Matrix:
        if recipe.can_be_split(problem) and not recipe.scales_columns:
            params = {"standardised": scales_columns}
            return refitter.fit(rows, params, side=nothing, n_clusters=n_clusters).fit.memberships
        uninformed = replace(problem, side=nothing, n_clusters=n_clusters).of_rows(rows)
        return Recipe(Method(clusterer=step), recipe.top_features, scales_columns).fit(uninformed).fit.memberships

    return dict(zip(SCALES, in_parallel(fitted, list(SCALES.values())), strict=True))
