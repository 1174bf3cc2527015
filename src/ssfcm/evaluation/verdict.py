"""Whether the labels and pairs helped: cross-validation against the same clusterer with none."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from ssfcm.evaluation.outcome import Comparison
from ssfcm.methods.fitting import fit_method
from ssfcm.methods.method import Method
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.problem import Problem
from ssfcm.sampling.held_out import deal_folds, hiding, informed_rows
from ssfcm.side_information import SideInformation

_MOST_ROWS = 3000  # of those with side information, and again of those without
_FEWEST_CASES = 6  # below this, not even a clean sweep reaches p = 0.05


def cross_validate(method: Method, problem: Problem, folds: int, tick: Callable[[], object]) -> list[Comparison]:
    """A comparison for the labels and one for the pairs, where there are enough to compare."""
    rng = np.random.default_rng(problem.seed)
    problem = _sample(problem, rng)
    side, n_rows = problem.side, len(problem.X)
    fold_of = deal_folds(side, folds, rng)
    pairs = np.vstack([side.must_link, side.cannot_link])
    together = np.arange(len(pairs)) < len(side.must_link)
    judged_in = fold_of[pairs[np.arange(len(pairs)), rng.integers(2, size=len(pairs))]]
    tests_labels = side.labelled.sum() >= _FEWEST_CASES and len(np.unique(side.codes[side.labelled])) > 1
    tests_pairs = len(pairs) >= _FEWEST_CASES
    if not (tests_labels or tests_pairs):
        return []
    labels_right, pairs_right = np.zeros((2, n_rows), dtype=bool), np.zeros((2, len(pairs)), dtype=bool)
    with warnings.catch_warnings(action="ignore"):  # the fit to all the side information has given them already
        nothing = hiding(side, np.ones(n_rows, dtype=bool))
        unaided = fit_method(method.without_learner(), replace(problem, side=nothing)).memberships
        for fold in np.unique(fold_of[fold_of >= 0]):
            held_out = fold_of == fold
            training = hiding(side, held_out)
            aided = fit_method(method, replace(problem, side=training)).memberships
            for arm, memberships in enumerate((unaided, aided)):
                clusters, told = memberships.argmax(axis=1), training.labelled
                classes = match_clusters(clusters[told], training.codes[told], memberships.shape[1])
                labels_right[arm, held_out] = (classes[clusters] == side.codes)[held_out]
                right = (clusters[pairs[:, 0]] == clusters[pairs[:, 1]]) == together
                pairs_right[arm, judged_in == fold] = right[judged_in == fold]
            tick()
    comparisons = [_compare("labels", labels_right[:, side.labelled])] if tests_labels else []
    return comparisons + ([_compare("pairs", pairs_right)] if tests_pairs else [])


def _sample(problem: Problem, rng: np.random.Generator) -> Problem:
    side = problem.side
    # Drawn as pairs, so that both ends of a pair stay.
    labelled = np.repeat(np.flatnonzero(side.labelled)[:, None], 2, axis=1)
    drawn = rng.permutation(np.vstack([labelled, side.must_link, side.cannot_link])).ravel()
    kept = np.zeros(len(side.codes), dtype=bool)
    kept[list(dict.fromkeys(drawn.tolist()))[:_MOST_ROWS]] = True
    kept[rng.permutation(np.flatnonzero(~informed_rows(side)))[:_MOST_ROWS]] = True
    left, number = hiding(side, ~kept), np.cumsum(kept) - 1
    known = SideInformation(side.classes, side.codes[kept], number[left.must_link], number[left.cannot_link])
    return replace(problem, X=problem.X[kept], side=known)


def _compare(kind: str, right: NDArray[np.bool_]) -> Comparison:
    unaided, aided = right
    gained, lost = int((aided & ~unaided).sum()), int((unaided & ~aided).sum())
    p = float(binomtest(gained, gained + lost).pvalue) if gained + lost else 1.0  # McNemar's exact test
    without, with_it = float(unaided.mean()), float(aided.mean())
    return {"kind": kind, "n": len(aided), "without": without, "with": with_it, "gained": gained, "lost": lost, "p": p}
