"""The verdict on one fit: its comparisons and its expected accuracy, or why there are none."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssfcm.evaluation.cross_validation import cross_validate
from ssfcm.evaluation.outcome import Comparison, Expectation
from ssfcm.evaluation.refits import Recipe
from ssfcm.evaluation.verdict import FEWEST_GROUPS, compare, expected_accuracy
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.problem import Problem

_TOO_FEW = (
    f"The test needs {FEWEST_GROUPS} independent labels, in classes that have two or more each, or {FEWEST_GROUPS} "
    "pairs that share no row or group."
)


class Judgement(NamedTuple):
    comparisons: list[Comparison]
    expected: Expectation | None = None
    why_not_compared: str = ""

    @property
    def of_labels(self) -> Comparison | None:
        return next((comparison for comparison in self.comparisons if comparison["kind"] == "labels"), None)


def judge(
    recipe: Recipe, problem: Problem, fit: FittedMethod, n_folds: int, tick: Callable[[], object] = lambda: None
) -> Judgement:
    """`fit` is the recipe's fit to the whole problem, whose X is unprepared. `tick` is called after each fold."""
    informed = problem.side.informed
    if not informed.any():
        return Judgement([], why_not_compared="No labels or pairs were given.")
    if not n_folds:
        return Judgement([], why_not_compared="The test was skipped (--folds 0).")
    if len(np.unique(problem.units[informed])) < FEWEST_GROUPS:
        return Judgement([], why_not_compared=_TOO_FEW)
    try:
        held_out = cross_validate(recipe, replace(problem, n_clusters=len(fit.cluster_classes)), n_folds, tick)
    except (ValueError, TypeError) as error:
        reason = f"The test could not be run, as the method does not fit with some rows held out: {error}"
        return Judgement([], why_not_compared=reason)
    judgement = Judgement(compare(held_out))
    if not judgement.comparisons:
        return Judgement([], why_not_compared=_TOO_FEW)
    if judgement.of_labels is None:
        return judgement
    unlabelled = ~problem.side.labelled
    n_groups = len(np.unique(problem.units[unlabelled]))
    return judgement._replace(expected=expected_accuracy(judgement.of_labels, n_groups, _confidence(fit, problem)))


def _confidence(fit: FittedMethod, problem: Problem) -> float | None:
    """The mean top membership of the unlabelled rows in labelled classes, if it is calibrated on held-out labels."""
    is_calibrated = fit.metric is None and np.size(getattr(fit.clusters.estimator, "distance_weights_", [])) > 0
    rows = ~problem.side.labelled & (fit.cluster_classes[fit.memberships.argmax(axis=1)] >= 0)
    return float(fit.memberships[rows].max(axis=1).mean()) if is_calibrated and rows.any() else None
