"""A simulated round of checking: what `analyse` says of its calls before and after it, and how wrong they are."""

import numpy as np
import pandas as pd

from ssfcm.analysis.rounds import Previous
from ssfcm.api.pipeline import run_analysis
from ssfcm.api.result import Result
from ssfcm.api.settings import settings_of
from ssfcm.benchmark.tasks import FitTask
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.model_selection.sampling import Draw
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.progress import quietly


def simulate_round(task: FitTask, draw: Draw, X: Matrix, truth: Indices) -> dict[str, float | None]:
    """The user knows the true class of each row that is drawn, and skips those that have none."""
    ids = pd.Index([f"row{row}" for row in range(len(X))])
    table, classes = pd.DataFrame(X, ids).add_prefix("x"), _named(truth, ids)
    options: dict[str, object] = {"clusters": draw.n_clusters, "check_rows": task.check_rows, "seed": draw.random_state}
    options |= {"folds": 0, "resamples": 0}  # the test of the labels and the refits for stability
    for name, numbers in (("group", draw.groups), ("batch", draw.batch)):
        if numbers is not None:
            table[name], options[f"{name}_column"] = [f"{name}{number}" for number in numbers], name

    def analysed(labels: pd.Series, previous: Previous | None = None) -> Result:
        with quietly():
            return run_analysis(
                settings_of(AnalysisSettings, table, options | {"labels": labels}), task.method, previous
            )

    labels = _named(draw.labels, ids)
    first = analysed(labels)
    more = pd.concat([labels, classes.reindex(first.check_next.index).dropna()])
    second = analysed(more, Previous(first.frames["memberships"], first.details["draws"]))
    low, high = second.summary["measured_error_interval"] or (None, None)
    return {
        "stated_before": first.summary["expected_error_assigned"],
        **_true_error(first, classes, labels, "before"),
        "n_checked": second.summary["n_checked"],
        "measured": second.summary["measured_error"],
        "low": low,
        "high": high,
        **_true_error(second, classes, more, "after"),
    }


def _named(codes: Indices, ids: pd.Index) -> pd.Series:
    return pd.Series([f"class{code}" for code in codes], ids)[codes >= 0]


def _true_error(result: Result, classes: pd.Series, labels: pd.Series, stage: str) -> dict[str, float | None]:
    """Among the rows without a label. A call to a new cluster names no class, so it is neither right nor wrong."""
    truth = classes.drop(labels.index)
    calls = result.memberships["call"].astype(str).reindex(truth.index)
    is_wrong = (calls != truth)[calls.isin(set(labels))].to_numpy()
    return {f"n_calls_{stage}": len(is_wrong), f"true_{stage}": float(np.mean(is_wrong)) if len(is_wrong) else None}
