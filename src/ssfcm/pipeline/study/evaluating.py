"""Step 5: gather a study's cached fits into its tables, its provenance, and the findings that its report draws."""

import logging
import platform
from collections import defaultdict
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from ssfcm.data.catalogue import DATASETS
from ssfcm.evaluation.comparison import CELL, compare, summarise
from ssfcm.evaluation.fits import SCORES, guess_scores, score_fit
from ssfcm.pipeline.study import evidence
from ssfcm.pipeline.study.datasets import StudyData, read_dataset
from ssfcm.pipeline.study.fits import fold_features
from ssfcm.pipeline.study.sampling import read_draws, small_class_warning
from ssfcm.report.study.contents import showing, table_names
from ssfcm.storage.files import write_text
from ssfcm.storage.records import read_records, write_records

RESULTS_FORMAT_VERSION = 1
_DRAW = [*CELL, "repeat", "fold"]
_DETAILS = ["log_loss", "hidden_class", "hidden_f1", "converged", "n_iter", "objective", "message"]
_PACKAGES = ("ssfcm", "numpy", "scipy", "scikit-learn", "numba", "pandas")
_EVIDENCE = {"sums_of_squares": evidence.sums_of_squares, "entropy": evidence.entropy}
Rows = dict[str, list[dict[str, Any]]]


def evaluate_study(study: Mapping[str, Any], layout: Mapping[str, Any], paths: Mapping[str, str], folder: Path) -> None:
    """`layout` has each data set's cached files, as `Cache.block` names them; `paths` says where those really are."""
    rows: Rows = defaultdict(list)
    for dataset, files in layout.items():
        data = read_dataset(paths[files["data"]])
        rows["datasets"].append(_describe(study, dataset, data))
        for block in files["blocks"]:
            _gather_block(rows, study, dataset, data, block, paths)

    fits = _in_config_order(rows["fits"], [*_DRAW, *SCORES, "status", *_DETAILS], study)
    tables = {
        "scores": fits[[*_DRAW, *SCORES, "status"]],
        "details": fits[[*_DRAW, *_DETAILS]],
        "summary": summarise(fits),
        "comparison": compare(fits, study),
        "datasets": pd.DataFrame(rows["datasets"]).drop(columns=["class_names", "notes", "warning"]),
        "sums_of_squares": _sums_table(rows["sums_of_squares"], fits, study),
        "entropy": _entropy_table(rows["entropy"], study),
    }
    for name in ("scores", "details", "summary", "comparison", *table_names(study)):
        write_text(folder / f"{name}.csv", tables[name].to_csv(index=False, lineterminator="\n"))
    provenance = _provenance(study)
    write_text(folder / "provenance.yaml", yaml.dump(provenance, Dumper=_PlainDumper, sort_keys=False))

    faults = fits[fits["status"] != "ok"].groupby(["dataset", "method", "status"], sort=False)["message"]
    del tables["scores"], tables["details"]
    tables |= {"datasets": pd.DataFrame(rows["datasets"]), "faults": faults.agg(["size", "first"]).reset_index()}
    stored = {name: table.to_dict("list") for name, table in tables.items()}
    write_records(
        folder / "findings.npz",
        "findings of a study",
        [{"study": study, "versions": provenance["versions"], "tables": stored}, *rows["views"]],
    )
    if n_failed := (fits["status"] == "failed").sum():
        logging.getLogger(__name__).warning("%d of %d fits failed. The report says why.", n_failed, len(fits))


def _gather_block(
    rows: Rows,
    study: Mapping[str, Any],
    dataset: str,
    data: StudyData,
    block: Mapping[str, Any],
    paths: Mapping[str, str],
) -> None:
    settings = study["datasets"][dataset]
    draws = read_draws(paths[block["draws"]])
    top = settings["fractions"][-1]
    chosen = [index for index, draw in enumerate(draws) if draw.fraction == top and not draw.skip_reason]
    features = {"preparation": study["tables"].get(dataset), "scaling": settings["scaling"]}
    prepared = list(fold_features(data.X, [draws[index] for index in chosen], features)) if settings["show"] else []
    for method, path in block["clusters"].items():
        clusters = read_records(paths[path], "clusters")
        for draw, fit in zip(draws, clusters, strict=True):
            place = zip(_DRAW, (dataset, method, draw.fraction, draw.repeat, draw.fold), strict=True)
            hidden = {} if draw.hidden_class is None else {"hidden_class": data.classes[draw.hidden_class]}
            facts = {key: fit[key] for key in ("status", *_DETAILS) if key in fit}
            rows["fits"].append(dict(place) | facts | hidden | score_fit(data.truth, draw, fit))

        metrics = read_records(paths[block["metrics"][method]], "metrics") if method in block["metrics"] else None
        fits = [
            evidence.Fit(draw, X, data.truth, metrics[index] if metrics else None, clusters[index])
            for index, (draw, X) in zip(chosen, prepared, strict=False)
            if clusters[index]["status"] == "ok"
        ]
        cell = {"dataset": dataset, "method": method, "fraction": top}
        for section, measure in _EVIDENCE.items():
            if dataset in showing(study, section):
                rows[section] += [cell | row for row in measure(fits)]
        if fits and (fits[0].draw.repeat, fits[0].draw.fold) == (0, 0):
            rows["views"].append({**cell, **evidence.view(fits[0], settings["show"])})


def _in_config_order(rows: list[dict[str, Any]], columns: list[str], study: Mapping[str, Any]) -> pd.DataFrame:
    """Sorted, so that neither the files nor the order of any sum depend on the size of the blocks."""
    cells = [(dataset, method) for dataset, settings in study["datasets"].items() for method in settings["methods"]]
    rank = {cell: place for place, cell in enumerate(cells)}
    rows = sorted(rows, key=lambda row: (rank[row["dataset"], row["method"]], row["fraction"], row["repeat"]))
    return pd.DataFrame(rows, columns=columns)


def _sums_table(rows: list[dict[str, Any]], fits: pd.DataFrame, study: Mapping[str, Any]) -> pd.DataFrame:
    """The sums of each draw, with the method's gain in that draw over its clusterer alone."""
    sums = ["same_before", "different_before", "same_after", "different_after"]
    score = dict(zip(fits[_DRAW].itertuples(index=False, name=None), fits[study["score"]], strict=True))
    for row in rows:
        alone = study["method_facts"][row["dataset"]][row["method"]]["clusterer"]
        with_metric, without = (
            tuple((row | {"method": name})[key] for key in _DRAW) for name in (row["method"], alone)
        )
        row["gain"] = score[with_metric] - score.get(without, np.nan)
    return _in_config_order(rows, [*_DRAW, *sums, "gain"], study)


def _entropy_table(rows: list[dict[str, Any]], study: Mapping[str, Any]) -> pd.DataFrame:
    by_power = _in_config_order(rows, [*CELL, "power", "pem", "top_membership"], study).groupby(
        [*CELL, "power"], sort=False
    )
    means = by_power.agg(pem=("pem", "mean"), pem_sd=("pem", "std"), top_membership=("top_membership", "mean"))
    return means.reset_index()


def _describe(study: Mapping[str, Any], dataset: str, data: StudyData) -> dict[str, Any]:
    folds = study["datasets"][dataset]["folds"]
    built_in = None if dataset in study["tables"] else DATASETS[dataset]
    return {
        "dataset": dataset,
        "title": built_in.title if built_in else dataset,
        "rows": len(data.X),
        "features": data.X.shape[1],
        "classes": len(data.classes),
        "folds": folds or "none",
        **{f"guess_{name}": value for name, value in guess_scores(data.truth).items()},
        "credit": built_in.credit if built_in else "",
        "class_names": data.classes,
        "notes": data.notes,
        "warning": small_class_warning(data, dataset, folds) or "",
    }


def _provenance(study: Mapping[str, Any]) -> dict[str, Any]:
    sources = [DATASETS[name].source for name in study["datasets"] if name not in study["tables"]]
    return {
        "format_version": RESULTS_FORMAT_VERSION,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
        "sha256": {source.file: source.sha256 for source in sources if source} | study["checksums"],
        "config": {key: value for key, value in study.items() if key not in ("method_facts", "checksums")},
    }


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True
