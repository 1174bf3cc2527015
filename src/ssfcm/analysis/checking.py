"""A round of checking: rows drawn at random for the user to label, and the error of the calls that they measure."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import betabinom

from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.contents import UNASSIGNED
from ssfcm.analysis.inputs import OTHER
from ssfcm.analysis.rounds import is_form, with_earlier_answers
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.dataset import Dataset
from ssfcm.io.labels import read_labels
from ssfcm.knowledge.hierarchy import Hierarchy
from ssfcm.model_selection.folds import split_by_class
from ssfcm.model_selection.held_out import cross_fit, fold_masks
from ssfcm.utils.arrays import Indices, Mask
from ssfcm.utils.progress import announce, progress_bar
from ssfcm.utils.side_information import group_classes, sample_rows

N_FOLDS = 5
_MOST_OTHER_ROWS = 20_000
_MANY_CALLS = 10_000  # beyond which their number no longer changes an interval
Draws = list[list[str]]  # for each round, the unique names of the rows that were drawn, in their order


def draw_rows(fitted: Clustered, earlier: Draws) -> Indices:
    """A simple random sample, in random order, of the rows that have no answer and were not drawn before."""
    is_open = ~fitted.is_answered & ~pd.Index(fitted.table.row_names).isin(list(chain(*earlier)))
    # Another order whenever other rows are open, or those that a user passed over would stay at its head.
    rng = np.random.default_rng([fitted.options.seed, 2, is_open.sum()])
    return rng.permutation(np.flatnonzero(is_open))[: fitted.options.check_rows]


def with_room_for_answers(options: AnalysisSettings, table: Dataset, drawn: list[str]) -> AnalysisSettings:
    """A check may reveal more classes than --clusters allows for, and the next round's command must still run."""
    if options.clusters == "auto" or not drawn:
        return options
    labels = pd.Series(table.labels, table.row_names)
    if not labels.drop(drawn, errors="ignore").nunique() <= options.clusters < labels.nunique():
        return options
    table.notes.append(f"The checked rows name further classes, so there are {labels.nunique()} clusters.")
    return options.model_copy(update={"clusters": labels.nunique()})


def check(fitted: Clustered, draws: Draws) -> pd.DataFrame:
    """A line for each row of the rounds that were begun, indexed by its position.

    `held_out_call` is the class that it is called by a fit which knew nothing of it or of its group.
    """
    names = pd.Index(fitted.table.row_names if draws else [])
    lines = pd.DataFrame([(name, k) for k, own in enumerate(draws, 1) for name in own], columns=["id", "round"])
    lines = lines.set_axis(names.get_indexer(lines["id"])).drop(index=-1, errors="ignore")
    lines.insert(1, "label", fitted.answers[lines.index])
    lines = lines[lines["round"].isin(lines.dropna()["round"])]
    return lines.assign(held_out_call=_held_out_calls(fitted, lines.index.to_numpy(np.intp)))


def _held_out_calls(fitted: Clustered, drawn: Indices) -> NDArray[Any]:
    """The `drawn` rows' calls to a known class. Only the answered ones and their groups need a further fit."""
    problem, calls, checked = fitted.problem, fitted.called_classes, drawn[pd.notna(fitted.answers[drawn])]
    if not len(checked) or fitted.model.is_void:
        return calls[drawn]
    announce("Measuring the error on the checked rows")
    side, units = problem.side, problem.units
    shuffled = np.random.default_rng([problem.seed, 3]).permutation(np.unique(units[checked]))
    fold_of = split_by_class(shuffled, group_classes(side.codes, units), N_FOLDS)[units]

    # Of a long table, enough other rows to fit to and to set the threshold of the calls.
    kept = sample_rows(side, np.random.default_rng([problem.seed, 4]), None, _MOST_OTHER_ROWS) | fitted.is_answered
    kept[drawn] = True
    part, fold_of = fitted if kept.all() else fitted.of_rows(kept), fold_of[kept]

    def called_without(hidden: Mask) -> NDArray[Any]:
        # The rows stay in the table without their labels, as the rows whose error we measure are.
        try:
            return part.without_answers(hidden).called_classes
        except ValueError:  # too little is left for this method, so that it would make no call
            return np.full(len(hidden), UNASSIGNED, dtype=object)

    folds = fold_masks(fold_of)
    for hidden, found in progress_bar(len(folds), "fold", cross_fit(called_without, folds, parallel=True)):
        calls[np.flatnonzero(kept)[hidden]] = found[hidden]
    return calls[drawn]


def measure(checked: pd.DataFrame, n_calls: int, n_next: int, hierarchy: Hierarchy) -> dict[str, Any]:
    """The error among the `n_calls` to known classes, from the lines of `check`. `n_next` rows are drawn next."""
    is_answered, is_called = checked["label"].notna(), checked["held_out_call"] != UNASSIGNED
    n_called = int((is_answered & is_called).sum())
    judged = checked[is_answered & is_called]
    n_wrong = n_called - sum(map(hierarchy.agree, judged["held_out_call"], judged["label"]))
    # To stop early leaves a random sample. To pass over a row does not, so its call may be right or wrong.
    is_reached = is_answered[::-1].groupby(checked["round"][::-1]).cummax()[::-1]
    n_unknown = int((is_reached & ~is_answered & is_called).sum())
    interval = error_interval(n_wrong, n_called, n_calls, n_unknown) if is_answered.any() else None
    next_interval = None
    if n_called and n_next:
        n_more = n_next * n_called / is_answered.sum()
        growth = 1 + n_more / n_called
        next_interval = error_interval(growth * n_wrong, growth * n_called, round(n_calls - n_more), n_unknown)
    return {
        "n_checked": int(is_answered.sum()),
        "n_skipped": int((~is_answered).sum()),
        "measured_error": n_wrong / n_called if n_called else None,
        "measured_error_interval": interval,
        "check": {
            "n_called": n_called,
            "n_wrong": n_wrong,
            "n_called_but_skipped": n_unknown,
            "n_other": int((checked["label"] == OTHER).sum()),
            "n_next": n_next,
            "next_interval": next_interval,
        },
    }


def error_interval(n_wrong: float, n: float, n_calls: int = _MANY_CALLS, n_unknown: int = 0) -> list[float]:
    """A 95% interval for the share wrong among `n_calls` other calls, if `n_wrong` of `n` checked ones were wrong.

    It is the beta-binomial prediction under Jeffreys' prior, since a few calls can all be right by luck. It reaches 0
    or 1 when the count is within one of either (Brown, Cai and DasGupta 2001). `n_unknown` further checked calls count
    as right for the lower limit, and as wrong for the upper.
    """
    n_calls, n_right = int(np.clip(n_calls, 1, _MANY_CALLS)), n - n_wrong

    def quantile(level: float, wrong: float, right: float) -> float:
        cumulative = betabinom.pmf(np.arange(n_calls + 1), n_calls, wrong + 0.5, right + 0.5).cumsum()
        return float(np.searchsorted(cumulative, level) / n_calls)

    low = 0.0 if n_wrong <= 1 else min(quantile(0.025, n_wrong, n_right + n_unknown), n_wrong / n)
    high = 1.0 if n_right <= 1 else max(quantile(0.975, n_wrong + n_unknown, n_right), n_wrong / n)
    return [low, high]


def with_added_rows(checked: pd.DataFrame, fitted: Clustered) -> pd.DataFrame:
    """With the rows that the user added to a form, whose labels must last. They are in no round and measure nothing."""
    ids, options = fitted.table.row_names, with_earlier_answers(fitted.options)
    forms = [read_labels(path, ids, options, [], True) for path in options.labels if is_form(path)]
    rows = np.setdiff1d([row for labels in forms for row, label in enumerate(labels) if label], checked.index)
    if not len(rows):
        return checked
    added = pd.DataFrame({"id": np.array(ids)[rows], "label": fitted.answers[rows]}, rows)
    return pd.concat([checked, added])
