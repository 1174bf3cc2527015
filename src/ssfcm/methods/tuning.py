"""Choosing among values of parameters, by cross-validation on the side information of the training rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssfcm.methods.method import Method, combinations, spelt_out
from ssfcm.methods.problem import Problem
from ssfcm.model_selection.folds import informed_folds
from ssfcm.model_selection.held_out import cross_fit, fold_masks
from ssfcm.utils.arrays import Indices, Mask

INNER_FOLDS = 3

Fit = Callable[[Method, Problem], tuple[Indices, Indices]]  # gives the cluster and the class of each fitted row


class Candidate(NamedTuple):
    number: int  # its place among `candidates`
    method: Method
    choice: str  # its values, in words


def candidates(method: Method) -> list[Candidate]:
    """The method with each combination of the values that its steps list under `tune`."""
    if not method.is_tuned:
        return [Candidate(0, method, "")]
    found: list[Candidate] = []
    for learner_values in combinations(method.learner.tune if method.learner else {}):
        for clusterer_values in combinations(method.clusterer.tune):
            learner = method.learner.with_params(learner_values) if method.learner else None
            fixed = Method(learner=learner, clusterer=method.clusterer.with_params(clusterer_values))
            values = " and ".join(map(spelt_out, filter(None, [learner_values, clusterer_values])))
            found.append(Candidate(len(found), fixed, f"Tuning chose {values}."))
    return found


def best_candidate(method: Method, problem: Problem, fit: Fit) -> Candidate:
    """The candidate that does best on held-out labels or, without labels, on held-out pairs. The first wins a tie."""
    options = candidates(method)
    if len(options) == 1:
        return options[0]
    fold_of = informed_folds(problem.side, INNER_FOLDS, np.random.default_rng(problem.seed), problem.groups)
    scores = [_held_out_score(option.method, problem, fold_of, fit) for option in options]
    return options[int(np.argmax(scores))]


def _held_out_score(method: Method, problem: Problem, fold_of: Indices, fit: Fit) -> float:
    side = problem.side

    def score_without(held_out: Mask) -> float:
        try:
            clusters, classes = fit(method, replace(problem, side=side.hide(held_out)))
        except MemoryError:
            raise
        except Exception:
            return 0  # if it is chosen even so, its final fit reports the error
        if side.labelled.any():
            return (classes == side.codes)[held_out & side.labelled].sum()
        must, cannot = (pairs[held_out[pairs[:, 0]]] for pairs in (side.must_link, side.cannot_link))
        return _together_beyond_chance(clusters, must) - _together_beyond_chance(clusters, cannot)

    return sum(score for _, score in cross_fit(score_without, fold_masks(fold_of)))


def _together_beyond_chance(clusters: Indices, pairs: Indices) -> float:
    """How many more of the pairs share a cluster than random ones would. One large cluster thus gains nothing."""
    shares = np.bincount(clusters) / len(clusters)
    together = clusters[pairs[:, 0]] == clusters[pairs[:, 1]]
    return float(together.sum() - len(pairs) * (shares @ shares))
