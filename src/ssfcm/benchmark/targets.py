"""What a user asks for by name: a study or an analysis, and its files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ssfcm.benchmark.digests import checksums, digest
from ssfcm.benchmark.study import Study
from ssfcm.benchmark.tasks import CLUSTERS, DRAWS, METRICS, Task
from ssfcm.config.analysis import AnalysisEntry, AnalysisSettings, PredictionSettings
from ssfcm.config.base import config_error
from ssfcm.config.table import TableSettings
from ssfcm.methods.method import Method


@dataclass(frozen=True, kw_only=True)
class Target:
    """Its tables and its report are made in the cache, and a last job copies both to `folder`."""

    name: str
    kind: str  # study, or result
    wildcard: str  # names its tables in the cache
    style: str  # and, with that, its report
    file_names: list[str]  # report.html first
    input_files: list[str]  # the user's

    @property
    def folder(self) -> str:
        return f"results/{self.name}"

    @property
    def files(self) -> list[str]:
        return [f"{self.folder}/{name}" for name in self.file_names]

    @property
    def further_files(self) -> list[str]:
        """Those that jobs of their own write."""
        return []

    @property
    def marker(self) -> str:
        """Final files have fixed names. This one's absence tells Snakemake that they are of other settings."""
        return f"{self.folder}/.settings-{digest(self.wildcard, self.style)}"


class Cell(NamedTuple):
    """A method on a data set, at one noise and amount of side information."""

    dataset: str
    method: str
    noise: float
    amount: float
    wildcards: dict[str, Any]
    blocks: list[str]

    def files(self, pattern: str, prefix: str = "") -> list[str]:
        return [prefix + pattern.format(**self.wildcards, block=block) for block in self.blocks]


@dataclass(frozen=True, kw_only=True)
class StudyTarget(Target):
    study: Study
    cells: list[Cell]

    def cached(self, pattern: str) -> list[str]:
        """The files of one step."""
        cells = [cell for cell in self.cells if pattern != METRICS or cell.wildcards["learner"]]
        return list(dict.fromkeys(path for cell in cells for path in cell.files(pattern)))

    @property
    def n_fits(self) -> int:
        designs = [self.study.datasets[cell.dataset] for cell in self.cells]
        return sum(design.repeats * (design.folds or 1) for design in designs)

    def fits(self, prefix: str = "") -> list[dict[str, Any]]:
        """What step 5 is told of each cell."""
        return [
            {key: getattr(cell, key) for key in ("dataset", "method", "noise", "amount")}
            | {"draws": cell.files(DRAWS, prefix), "clusters": cell.files(CLUSTERS, prefix)}
            for cell in self.cells
        ]


class AnalysisTask(Task):
    """`{analysis}`"""

    options: AnalysisSettings
    method: Method


class Prediction(NamedTuple):
    options: dict[str, Any]  # those of `PredictionSettings` that were given
    input_files: list[str]
    out: str
    report: str | None  # its folder
    force: bool
    marker: str


@dataclass(frozen=True, kw_only=True)
class AnalysisTarget(Target):
    task: AnalysisTask
    predictions: list[Prediction]

    @property
    def further_files(self) -> list[str]:
        copy = self.task.options.write_h5ad
        pages = [f"{each.report}/report.html" for each in self.predictions if each.report]
        predicted = [path for each in self.predictions for path in (each.out, each.marker)]
        return [*predicted, *pages, *([copy, self.h5ad_marker] if copy else [])]

    @property
    def h5ad_marker(self) -> str:
        return f"{self.folder}/.annotated-{digest(self.wildcard)}"


def predictions_of(name: str, entry: AnalysisEntry, wildcard: str, style: str) -> list[Prediction]:
    """Each table to predict goes to a file that is named after it."""
    place, shared = f"analyses.{name}.predict", entry.model_dump(include={"absent_features"})
    found: list[Prediction] = []
    for number, query in enumerate(entry.predict, 1):
        options = PredictionSettings.parse(shared | query.model_dump(exclude_unset=True, exclude={"report", "force"}))
        check_files(options, place)
        stem = re.sub(r"(\.[a-zA-Z]\w{1,6})?(\.(gz|bz2|xz|zst))?$", "", Path(query.table).name, count=1)
        stem = f"results/{name}/predictions/" + re.sub(r"[^\w.-]", "_", stem)
        stem += f"-{number}" * any(each.out == f"{stem}.csv" for each in found)
        wanted = bool(query.survival_time) if query.report is None else query.report
        report = stem if wanted is True else wanted or None
        check_output_path(report, place)
        if report and Path(report) in (Path(each.report) for each in found if each.report):
            raise config_error(place, f"Two reports would go to {report}. Give each its own.")
        given = options.model_dump(exclude_unset=True)
        settings = digest(wildcard, given, checksums(options.input_files), report and [report, style])
        marker = f"results/{name}/predictions/.{Path(stem).name}-{settings}"
        found.append(Prediction(given, options.input_files, f"{stem}.csv", report, query.force, marker))
    return found


def check_files(options: TableSettings, place: str) -> None:
    for path in options.input_files:
        if not Path(path).is_file():
            raise config_error(place, f"There is no file '{path}'. Correct the path, which starts from {Path.cwd()}.")


def check_output_path(path: str | None, place: str) -> None:
    if path and "{" in path:
        raise config_error(place, f"Snakemake would read the braces in '{path}' as a wildcard. Choose another name.")
