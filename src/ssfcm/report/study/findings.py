"""A study's stored findings, with the look-ups that the sections of its report share."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ssfcm.report.study.blocks import fixed
from ssfcm.storage.records import read_records

SCORE_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f_measure": "pairwise F-measure",
    "ari": "adjusted Rand index",
}


class Findings:
    def __init__(self, path: str | Path, published: Path) -> None:
        header, *self.views = read_records(path, "findings of a study")
        self.study: dict[str, Any] = header["study"]
        self.versions: dict[str, str] = header["versions"]
        self.tables = {name: pd.DataFrame(columns) for name, columns in header["tables"].items()}
        self.score: str = self.study["score"]
        self.summary = self.tables["summary"].set_index(["dataset", "method", "fraction"]).sort_index()
        self.about = self.tables["datasets"].set_index("dataset")
        self._published = published

    @property
    def datasets(self) -> list[str]:
        return list(self.study["datasets"])

    def settings(self, dataset: str) -> Mapping[str, Any]:
        return self.study["datasets"][dataset]

    def title(self, dataset: str) -> str:
        return self.about.loc[dataset, "title"]

    def methods(self, dataset: str, **facts: Any) -> list[str]:
        """The data set's methods in config order, or only those with these facts (see `describe_method`)."""
        described = self.study["method_facts"][dataset]
        return [name for name, found in described.items() if all(found[key] == facts[key] for key in facts)]

    def facts(self, dataset: str, method: str) -> Mapping[str, Any]:
        return self.study["method_facts"][dataset][method]

    def means(self, dataset: str, method: str, column: str | None = None) -> pd.Series:
        """The study's score, or another column of the summary, by fraction."""
        return self.summary.loc[(dataset, method), column or self.score]

    def baseline(self, dataset: str, method: str) -> str | None:
        """What a method is marked against: its clusterer alone, else the first baseline with its kind of start."""
        baselines = self.settings(dataset)["compare_to"]
        if method in baselines:
            return None
        facts = self.facts(dataset, method)
        alike = [name for name in baselines if self.facts(dataset, name)["random_start"] == facts["random_start"]]
        return facts["clusterer"] if facts["clusterer"] in baselines else (alike or baselines)[0]

    @cached_property
    def _tests(self) -> dict[Any, pd.DataFrame]:
        grouped = self.tables["comparison"].groupby(["dataset", "method", "baseline"])
        return {key: rows.set_index("fraction") for key, rows in grouped}

    def tests(self, dataset: str, method: str) -> pd.DataFrame | None:
        """A method's tests against its own baseline, by fraction; None for a baseline."""
        return self._tests.get((dataset, method, self.baseline(dataset, method)))

    def published(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self._published / f"{name}.csv")


def shown(value: float, score: str, sign: str = "") -> str:
    """Accuracies in percent, as Lai et al. give them; the pairwise scores as proportions."""
    return fixed(100 * value, f"{sign}.1f") if "accuracy" in score else fixed(value, f"{sign}.3f")


def score_label(score: str) -> str:
    name = SCORE_NAMES[score]
    return name[0].upper() + name[1:] + (" (%)" if "accuracy" in score else "")
