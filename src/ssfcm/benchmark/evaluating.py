"""Step 5: a study's tables, its provenance, and the findings that its report draws."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ssfcm.benchmark.comparison import CELL, COUNTS, MEASURES, UNLABELLED_SCORES, as_written, compare, summarise
from ssfcm.benchmark.datasets import StudyData, read_dataset
from ssfcm.benchmark.fits import guess_scores
from ssfcm.benchmark.gathering import Gathered, Row
from ssfcm.benchmark.geometry import SUMS
from ssfcm.benchmark.provenance import package_versions, write_provenance
from ssfcm.benchmark.ranks import rank_methods
from ssfcm.benchmark.sampling import small_class_warning
from ssfcm.benchmark.study import Study
from ssfcm.data.catalogue import DATASETS
from ssfcm.persistence.files import as_text, write_text
from ssfcm.persistence.records import write_records
from ssfcm.report.study.contents import FAILURES_LOG, table_names

_log = logging.getLogger(__name__)
_DRAW = [*CELL, "repeat", "fold"]
_SCORES = ["accuracy", "balanced_accuracy", "f_measure", "ari", "status", "nmi"]
_DETAILS = [
    *("log_loss", "hidden_class", "hidden_f1", "converged", "n_iter", "objective", "message", "fit_seconds", "choice"),
    *("brier", "calibration_error", *COUNTS, "assigned_share", "assigned_error", "n_clusters", *UNLABELLED_SCORES),
]
_CHECK = [
    *("stated_before", "n_calls_before", "true_before"),
    *("n_checked", "measured", "low", "high", "n_calls_after", "true_after"),
]
_INTERNAL = ["n_scored", "n_drawn", "n_drawn_wrong", "traceback"]


def evaluate_study(settings: object, data_files: Sequence[str], cells: Sequence[dict[str, Any]], out: str) -> None:
    """Write the findings to `out`, and the study's tables beside them."""
    study, folder, about = Study.parse(settings), Path(out).parent, []
    gathered = Gathered(study)
    for data in map(read_dataset, data_files):
        about.append(_describe(study, data.name, data))
        if about[-1]["warning"]:
            _log.warning("%s", about[-1]["warning"])
        gathered.add_dataset(data, [cell for cell in cells if cell["dataset"] == data.name])

    fits = pd.DataFrame(gathered.fits, columns=[*_DRAW, *_SCORES, *_DETAILS, *_INTERNAL])
    fits = fits.astype(dict.fromkeys(["n_iter", "objective", "fit_seconds", *COUNTS, *MEASURES], float))
    summary = summarise(fits)
    ranks, pairwise = rank_methods(summary, study)
    findings = {
        "summary": summary,
        "comparison": compare(fits, study),
        "ranks": ranks,
        "pairwise": pairwise,
        "datasets": pd.DataFrame(about),
        "sums_of_squares": _sums_table(gathered.sums_of_squares, fits, study),
        "entropy": _entropy_table(gathered.entropy),
        "reliability": _reliability_table(gathered.reliability),
        "checking": pd.DataFrame(gathered.checking, columns=[*_DRAW, *_CHECK]),
        "noise": _noise_table(fits),
        "faults": _faults_table(fits),
    }
    tables = findings | {
        "scores": fits[[*_DRAW, *_SCORES]],
        "details": fits[[*_DRAW, *_DETAILS]].astype(dict.fromkeys([*COUNTS, "n_clusters"], "Int64")),
        "datasets": findings["datasets"].drop(columns=["class_names", "notes", "warning"]),
    }
    for name in table_names(study):
        _write_csv(folder / f"{name}.csv", as_written(tables[name], study))
    stored = {name: table.to_dict("list") for name, table in findings.items()}
    header = {"study": study.plain(), "versions": package_versions(), "tables": stored}
    write_provenance(study, folder)
    _write_failures(fits, folder, study.name)
    write_records(out, "findings of a study", [header, *gathered.views])


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    words = table.select_dtypes(exclude="number").map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
    write_text(path, table.assign(**words).to_csv(index=False, lineterminator="\n"))


def _describe(study: Study, dataset: str, data: StudyData) -> Row:
    folds, guesses = study.datasets[dataset].folds, guess_scores(data.truth)
    built_in = None if dataset in study.tables else DATASETS[dataset]
    return {
        "dataset": dataset,
        "title": built_in.title if built_in else study.tables[dataset].title or dataset,
        "rows": len(data.X),
        "features": data.X.shape[1],
        "classes": len(data.classes),
        "folds": folds or "none",
        **{f"guess_{name}": guesses.pop(name) for name in _SCORES[:4]},
        "credit": built_in.credit if built_in else "",
        **{f"guess_{name}": value for name, value in guesses.items()},
        "class_names": data.classes,
        "notes": data.notes,
        "warning": small_class_warning(data, folds) or "",
    }


def _sums_table(rows: list[Row], fits: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The sums of each draw, with the method's gain in that draw over its clusterer alone."""
    sums, scores = pd.DataFrame(rows, columns=[*_DRAW, *SUMS]), fits.set_index(_DRAW)[study.score]
    clusterers = [study.method_facts[row.dataset][row.method].clusterer for row in sums.itertuples()]
    with_metric = scores.reindex(pd.MultiIndex.from_frame(sums[_DRAW]))
    without = scores.reindex(pd.MultiIndex.from_frame(sums[_DRAW].assign(method=clusterers)))
    return sums.assign(gain=with_metric.to_numpy() - without.to_numpy())


def _entropy_table(rows: list[Row]) -> pd.DataFrame:
    by_power = pd.DataFrame(rows, columns=[*CELL, "power", "pem", "top_membership"]).groupby(
        [*CELL, "power"], sort=False
    )
    means = by_power.agg(pem=("pem", "mean"), pem_sd=("pem", "std"), top_membership=("top_membership", "mean"))
    return means.reset_index()


def _reliability_table(rows: list[Row]) -> pd.DataFrame:
    """For each bin of confidence, the scored rows of all the draws together."""
    sums = (
        pd.DataFrame(rows, columns=[*CELL, "bin", "n", "confidence", "accuracy"])
        .groupby([*CELL, "bin"], sort=False)
        .sum()
    )
    sums = sums[sums["n"] > 0]
    return sums.assign(confidence=sums["confidence"] / sums["n"], accuracy=sums["accuracy"] / sums["n"]).reset_index()


def _noise_table(fits: pd.DataFrame) -> pd.DataFrame:
    """The share of the labels and pairs that was really made wrong. Few labels may leave no room for it."""
    sums = fits.groupby(["dataset", "noise", "amount"], sort=False)[["n_drawn", "n_drawn_wrong"]].sum()
    return (sums["n_drawn_wrong"] / sums["n_drawn"]).rename("applied").reset_index()


def _faults_table(fits: pd.DataFrame) -> pd.DataFrame:
    messages = fits[fits["status"] != "ok"].groupby(["dataset", "method", "status"], sort=False)["message"]
    return messages.agg(["size", "first"]).reset_index()


def _write_failures(fits: pd.DataFrame, folder: Path, name: str) -> None:
    """Each distinct failure with its traceback, beside the report, which links to it."""
    failed = fits[fits["status"] == "failed"]
    if failed.empty:
        return
    entries = [
        f"== {row.method} on {row.dataset}, first at amount {row.amount:g}, repeat {row.repeat}, fold {row.fold}\n"
        f"{row.traceback}"
        for row in failed.drop_duplicates(["dataset", "method", "message"]).itertuples()
    ]
    write_text(folder / FAILURES_LOG, "\n".join(entries))
    _log.warning("%d of %d fits failed. results/%s/%s says why.", len(failed), len(fits), name, FAILURES_LOG)
