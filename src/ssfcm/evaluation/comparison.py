"""From a row per fit to a row per cell: means, and each method against each baseline."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.evaluation.fits import SCORES
from ssfcm.evaluation.significance import corrected_t_test, holm, mann_whitney

CELL = ["dataset", "method", "fraction"]
_COLUMNS = [
    *("dataset", "method", "baseline", "fraction", "mean", "sd", "p_mann_whitney", "score", "n", "n_failed"),
    *("baseline_mean", "difference", "cliffs_delta", "p_corrected", "p_holm"),
    *("p_mann_whitney_worse", "p_holm_worse", "metric_cancelled"),
]


def summarise(fits: pd.DataFrame) -> pd.DataFrame:
    """Means and standard deviations over the fits that succeeded, beside counts of those that did not."""
    counted = fits.assign(
        n=fits["status"] == "ok",
        n_failed=fits["status"] == "failed",
        n_skipped=fits["status"] == "skipped",
        n_not_converged=fits["converged"].eq(False),
    ).groupby(CELL, sort=False)
    counts = counted[["n", "n_failed", "n_skipped", "n_not_converged"]].sum()
    measures = counted[[*SCORES, "log_loss", "hidden_f1"]]
    return pd.concat([counts, measures.mean(), measures.std().add_suffix("_sd")], axis=1).reset_index()


def compare(fits: pd.DataFrame, study: Mapping[str, Any]) -> pd.DataFrame:
    """The tests for each method, baseline and fraction. Holm's family is all those of one data set and baseline."""
    table = pd.DataFrame(_comparisons(fits, study), columns=[*_COLUMNS, "p_worse"])
    for adjusted, raw in (("p_holm", "p_corrected"), ("p_holm_worse", "p_worse")):
        families = table.groupby(["dataset", "baseline"], sort=False)[raw]
        table[adjusted] = families.transform(lambda p_values: holm(p_values.to_numpy(dtype=float)))
    return table[_COLUMNS]


def _comparisons(fits: pd.DataFrame, study: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    cells = {cell: rows for cell, rows in fits.groupby(CELL, sort=False)}  # noqa: C416 (dict() takes it for a mapping)
    for (dataset, method, fraction), rows in cells.items():
        settings, facts = study["datasets"][dataset], study["method_facts"][dataset][method]
        # Without folds, the rows with side information are the training set and the others the test set.
        test_to_train = 1 / (settings["folds"] - 1) if settings["folds"] else (1 - fraction) / fraction
        for baseline in settings["compare_to"]:
            if baseline != method:
                ours, theirs = (of[study["score"]].to_numpy() for of in (rows, cells[dataset, baseline, fraction]))
                yield {
                    "dataset": dataset,
                    "method": method,
                    "baseline": baseline,
                    "fraction": fraction,
                    "score": study["score"],
                    "n_failed": int((rows["status"] == "failed").sum()),
                    "metric_cancelled": bool(facts["learner_kind"]) and facts["distance"] == "mahalanobis",
                    **_tests(ours, theirs, test_to_train),
                }


def _tests(ours: Any, theirs: Any, test_to_train: float) -> dict[str, float]:
    differences = (ours - theirs)[~np.isnan(ours - theirs)]  # the draws in which both succeeded
    ours, theirs = ours[~np.isnan(ours)], theirs[~np.isnan(theirs)]
    found: dict[str, float] = {"n": len(ours)}
    if len(ours):
        found |= {"mean": ours.mean(), "sd": ours.std(ddof=1) if len(ours) > 1 else np.nan}
    if len(differences):
        found["p_mann_whitney"], found["cliffs_delta"] = mann_whitney(ours, theirs)
        found["p_mann_whitney_worse"], _ = mann_whitney(theirs, ours)
        found |= {"baseline_mean": theirs.mean(), "difference": differences.mean()}
        found["p_corrected"] = corrected_t_test(differences, test_to_train)
        found["p_worse"] = corrected_t_test(-differences, test_to_train)
    return found
