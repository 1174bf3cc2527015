"""From a row per fit to a row per cell: means, and each method against each baseline."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ssfcm.benchmark.study import Study
from ssfcm.model_selection.scores import SCORES
from ssfcm.model_selection.significance import LEVEL, WEAK_LEVEL, corrected_t_test, holm, mann_whitney
from ssfcm.utils.arrays import Vector

CELL = ["dataset", "method", "fraction", "noise", "amount"]  # `fraction` is the share that the amount comes to
# Columns keep their place in the files, so later ones follow the others.
_FIRST_MEASURES = ["accuracy", "balanced_accuracy", "f_measure", "ari", "log_loss", "hidden_f1"]
UNLABELLED_SCORES = [f"unlabelled_{name}" for name, score in SCORES.items() if score.of != "probabilities"]
MEASURES = list(dict.fromkeys([*_FIRST_MEASURES, *SCORES, "assigned_share", "assigned_error", *UNLABELLED_SCORES]))
COUNTS = ["n_labels", "n_pairs", "n_wrong"]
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
    first, later = counted[_FIRST_MEASURES], counted[MEASURES[len(_FIRST_MEASURES) :]]
    seconds = counted["fit_seconds"].median().rename("median_fit_seconds")
    columns = [
        counts,
        first.mean(),
        first.std().add_suffix("_sd"),
        seconds,
        later.mean(),
        later.std().add_suffix("_sd"),
    ]
    columns.append(counted[COUNTS].mean().add_prefix("mean_"))
    return _ending_in(pd.concat(columns, axis=1).reset_index(), CELL[3:])


def as_written(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """A table for a user's file, where the amount goes by its key in the config, and comes last with the noise."""
    if "amount" not in table:
        return table
    table = _ending_in(table, CELL[3:])
    if study.unit == "fractions":
        return table.drop(columns="amount")
    # In details.csv, n_pairs is already what each method was given.
    name = f"{study.unit}_asked" if study.unit in table else study.unit
    return table.astype({"amount": int}).rename(columns={"amount": name})


def _ending_in(table: pd.DataFrame, last: list[str]) -> pd.DataFrame:
    return table[[*(column for column in table if column not in last), *last]]


def compare(fits: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The tests for each method, baseline and cell. Holm's family has one data set, baseline and noise."""
    table = pd.DataFrame(_comparisons(fits, study), columns=[*_COLUMNS, "noise", "amount"])
    for adjusted, raw in (("p_holm", "p_corrected"), ("p_holm_worse", "p_corrected_worse")):
        families = table.groupby(["dataset", "baseline", "noise"], sort=False)[raw]
        table[adjusted] = families.transform(lambda p_values: holm(p_values.to_numpy(dtype=float)))
    return _ending_in(with_verdicts(table), CELL[3:])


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
    for (dataset, method, fraction, noise, amount), rows in cells.items():
        design, facts = study.datasets[dataset], study.method_facts[dataset][method]
        # Without folds, the rows with side information are the training set and the others the test set.
        test_to_train = 1 / (design.folds - 1) if design.folds else (1 - fraction) / max(fraction, 1e-3)
        for baseline in design.baselines(method):
            ours = rows[study.score].to_numpy(float)
            theirs = cells[dataset, baseline, fraction, noise, amount][study.score].to_numpy(float)
            yield {
                "dataset": dataset,
                "method": method,
                "baseline": baseline,
                "fraction": fraction,
                "noise": noise,
                "amount": amount,
                "score": study.score,
                "n_failed": int((rows["status"] == "failed").sum()),
                "metric_cancelled": bool(facts.learner_kind) and facts.distance == "mahalanobis",
                **_tests(ours, theirs, test_to_train, rows["n_scored"].mean(), SCORES[study.score].sign),
            }


def _tests(ours: Vector, theirs: Vector, test_to_train: float, n_test: float, sign: int) -> dict[str, float]:
    """Means and their difference are in the score's unit. The tests and Cliff's delta are about being better."""
    differences = (ours - theirs)[~np.isnan(ours - theirs)]  # the draws in which both succeeded
    ours, theirs = ours[~np.isnan(ours)], theirs[~np.isnan(theirs)]
    found: dict[str, float] = {"n": len(ours)}
    if len(ours):
        found |= {"mean": ours.mean(), "sd": ours.std(ddof=1) if len(ours) > 1 else np.nan}
    if len(differences):
        found["p_mann_whitney"], found["cliffs_delta"] = mann_whitney(sign * ours, sign * theirs)
        found["p_mann_whitney_worse"], _ = mann_whitney(sign * theirs, sign * ours)
        found |= {"baseline_mean": theirs.mean(), "difference": differences.mean()}
        found["p_corrected"] = corrected_t_test(sign * differences, test_to_train, n_test)
        found["p_corrected_worse"] = corrected_t_test(-sign * differences, test_to_train, n_test)
    return found
