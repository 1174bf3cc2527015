"""From a row per fit to a row per cell: means, and each method against each baseline."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ssfcm.arrays import Vector
from ssfcm.evaluation.significance import LEVEL, WEAK_LEVEL, corrected_t_test, holm, mann_whitney
from ssfcm.evaluation.study import Study
from ssfcm.scores import SCORES

CELL = ["dataset", "method", "fraction"]
_COLUMNS = [
    *("dataset", "method", "baseline", "fraction", "mean", "sd", "p_mann_whitney", "score", "n", "n_failed"),
    *("baseline_mean", "difference", "cliffs_delta", "p_corrected", "p_holm"),
    *("p_mann_whitney_worse", "p_holm_worse", "metric_cancelled", "p_corrected_worse"),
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
    seconds = counted["fit_seconds"].median().rename("median_fit_seconds")
    return pd.concat([counts, measures.mean(), measures.std().add_suffix("_sd"), seconds], axis=1).reset_index()


def compare(fits: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The tests for each method, baseline and fraction. Holm's family is all those of one data set and baseline."""
    table = pd.DataFrame(_comparisons(fits, study), columns=_COLUMNS)
    for adjusted, raw in (("p_holm", "p_corrected"), ("p_holm_worse", "p_corrected_worse")):
        families = table.groupby(["dataset", "baseline"], sort=False)[raw]
        table[adjusted] = families.transform(lambda p_values: holm(p_values.to_numpy(dtype=float)))
    return with_verdicts(table)


def with_verdicts(comparison: pd.DataFrame) -> pd.DataFrame:
    """The one reading of the tests, which the headline and the tables of a report share."""
    above, below = (comparison[column].astype(float) for column in ("p_holm", "p_holm_worse"))
    readings = {
        "better": above < LEVEL,
        "worse": below < LEVEL,
        "maybe_better": above < WEAK_LEVEL,
        "maybe_worse": below < WEAK_LEVEL,
        "not_tested": above.isna(),
    }
    return comparison.assign(verdict=np.select(list(readings.values()), list(readings), "no_clear_difference"))


def _comparisons(fits: pd.DataFrame, study: Study) -> Iterator[dict[str, object]]:
    cells = {cell: rows for cell, rows in fits.groupby(CELL, sort=False)}  # noqa: C416 (dict() takes it for a mapping)
    for (dataset, method, fraction), rows in cells.items():
        design, facts = study.datasets[dataset], study.method_facts[dataset][method]
        # Without folds, the rows with side information are the training set and the others the test set.
        test_to_train = 1 / (design.folds - 1) if design.folds else (1 - fraction) / fraction
        for baseline in design.baselines(method):
            ours = rows[study.score].to_numpy(float)
            theirs = cells[dataset, baseline, fraction][study.score].to_numpy(float)
            yield {
                "dataset": dataset,
                "method": method,
                "baseline": baseline,
                "fraction": fraction,
                "score": study.score,
                "n_failed": int((rows["status"] == "failed").sum()),
                "metric_cancelled": bool(facts.learner_kind) and facts.distance == "mahalanobis",
                **_tests(ours, theirs, test_to_train, rows["n_scored"].mean()),
            }


def _tests(ours: Vector, theirs: Vector, test_to_train: float, n_test: float) -> dict[str, float]:
    differences = (ours - theirs)[~np.isnan(ours - theirs)]  # the draws in which both succeeded
    ours, theirs = ours[~np.isnan(ours)], theirs[~np.isnan(theirs)]
    found: dict[str, float] = {"n": len(ours)}
    if len(ours):
        found |= {"mean": ours.mean(), "sd": ours.std(ddof=1) if len(ours) > 1 else np.nan}
    if len(differences):
        found["p_mann_whitney"], found["cliffs_delta"] = mann_whitney(ours, theirs)
        found["p_mann_whitney_worse"], _ = mann_whitney(theirs, ours)
        found |= {"baseline_mean": theirs.mean(), "difference": differences.mean()}
        found["p_corrected"] = corrected_t_test(differences, test_to_train, n_test)
        found["p_corrected_worse"] = corrected_t_test(-differences, test_to_train, n_test)
    return found
