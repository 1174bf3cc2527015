"""Whether the labels and pairs helped: cross-validation against the same clusterer with none."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from ssfcm.arrays import Indices, Matrix
from ssfcm.methods.fitting import Method, fit_method
from ssfcm.side_information import UNLABELLED, SideInformation

_MOST_ROWS = 3000  # of those with side information, and again of those without
_FEWEST_CASES = 6  # below this, not even a clean sweep reaches p = 0.05


def cross_validate(
    method: Method, X: Matrix, side: SideInformation, n_clusters: int, folds: int, seed: int, tick: Callable[[], Any]
) -> list[dict[str, Any]]:
    """A comparison for the labels and one for the pairs, where there are enough to compare.

    A fold hides all that is known of its rows, so that no chain of pairs or labels gives their answers away.
    """
    rng = np.random.default_rng(seed)
    X, side = _sample(X, side, rng)
    fold_of = _deal(side, folds, rng)
    pairs = np.vstack([side.must_link, side.cannot_link])
    together = np.arange(len(pairs)) < len(side.must_link)
    judged_in = fold_of[pairs[np.arange(len(pairs)), rng.integers(2, size=len(pairs))]]
    tests_labels = side.labelled.sum() >= _FEWEST_CASES and len(np.unique(side.codes[side.labelled])) > 1
    tests_pairs = len(pairs) >= _FEWEST_CASES
    if not (tests_labels or tests_pairs):
        return []
    labels_right, pairs_right = np.zeros((2, len(X)), dtype=bool), np.zeros((2, len(pairs)), dtype=bool)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the fit to all the side information has given them already
        nothing = _hiding(side, np.ones(len(X), dtype=bool))
        unaided = fit_method({**method, "learner": None}, X, nothing, n_clusters, seed).memberships
        for fold in range(folds):
            held_out = fold_of == fold
            if held_out.any():
                training = _hiding(side, held_out)
                aided = fit_method(method, X, training, n_clusters, seed).memberships
                for arm, memberships in enumerate((unaided, aided)):
                    clusters = memberships.argmax(axis=1)
                    if tests_labels:
                        right = _classes_by_vote(memberships, training)[clusters] == side.codes
                        labels_right[arm, held_out] = right[held_out]
                    right = (clusters[pairs[:, 0]] == clusters[pairs[:, 1]]) == together
                    pairs_right[arm, judged_in == fold] = right[judged_in == fold]
            tick()
    comparisons = [_compare("labels", labels_right[:, side.labelled])] if tests_labels else []
    return comparisons + ([_compare("pairs", pairs_right)] if tests_pairs else [])


def _informed(side: SideInformation) -> NDArray[np.bool_]:
    informed = side.labelled
    informed[side.must_link] = informed[side.cannot_link] = True
    return informed


def _sample(X: Matrix, side: SideInformation, rng: np.random.Generator) -> tuple[Matrix, SideInformation]:
    informed = _informed(side)
    # Drawn as pairs, so that both ends of a pair stay.
    labelled = np.repeat(np.flatnonzero(side.labelled)[:, None], 2, axis=1)
    drawn = rng.permutation(np.vstack([labelled, side.must_link, side.cannot_link])).ravel()
    kept = np.zeros(len(X), dtype=bool)
    kept[list(dict.fromkeys(drawn.tolist()))[:_MOST_ROWS]] = True
    kept[rng.permutation(np.flatnonzero(~informed))[:_MOST_ROWS]] = True
    left, number = _hiding(side, ~kept), np.cumsum(kept) - 1
    return X[kept], SideInformation(side.classes, side.codes[kept], number[left.must_link], number[left.cannot_link])


def _deal(side: SideInformation, folds: int, rng: np.random.Generator) -> Indices:
    """A fold for each row with side information, with each class spread evenly; -1 for the other rows."""
    rows = rng.permutation(np.flatnonzero(_informed(side)))
    fold_of = np.full(len(side.codes), -1)
    fold_of[rows[np.argsort(side.codes[rows], kind="stable")]] = np.arange(len(rows)) % folds
    return fold_of


def _hiding(side: SideInformation, hidden: NDArray[np.bool_]) -> SideInformation:
    must, cannot = (pairs[~hidden[pairs].any(axis=1)] for pairs in (side.must_link, side.cannot_link))
    return SideInformation(side.classes, np.where(hidden, UNLABELLED, side.codes), must, cannot)


def _classes_by_vote(memberships: Matrix, training: SideInformation) -> Indices:
    """Name each cluster after the class that the training labels put most into it: the same rule for both arms."""
    # Whole rows vote, or with soft memberships the largest class would win every cluster. Memberships break ties.
    ballots = np.eye(memberships.shape[1])[memberships.argmax(axis=1)] + memberships / (len(memberships) + 1)
    votes = ballots.T @ (training.codes[:, None] == np.arange(len(training.classes)))
    return np.where(votes.any(axis=1), votes.argmax(axis=1), UNLABELLED)


def _compare(kind: str, right: NDArray[np.bool_]) -> dict[str, Any]:
    unaided, aided = right
    gained, lost = int((aided & ~unaided).sum()), int((unaided & ~aided).sum())
    p = float(binomtest(gained, gained + lost).pvalue) if gained + lost else 1.0  # McNemar's exact test
    shares = {"without": float(unaided.mean()), "with": float(aided.mean())}
    return {"kind": kind, "n": len(aided), **shares, "gained": gained, "lost": lost, "p": p}
