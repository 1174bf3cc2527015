"""From a config to all that the rules need: targets, their files, and the cached jobs beneath them."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ssfcm.benchmark.analysis_task import AnalysisTask
from ssfcm.benchmark.cache import CACHE, Cache
from ssfcm.benchmark.digests import ENVIRONMENT, digest, file_checksum, is_intact
from ssfcm.benchmark.jobs import Job, Jobs
from ssfcm.benchmark.planning import EvaluateTask, plan_dataset
from ssfcm.benchmark.resolving import located, resolve_study
from ssfcm.benchmark.study import Study
from ssfcm.config.analysis import AnalysisEntry, AnalysisSettings, PredictionSettings
from ssfcm.config.base import config_error
from ssfcm.config.root import Config, built_in_config
from ssfcm.config.table import TableSettings
from ssfcm.methods.method import class_paths
from ssfcm.methods.resolving import MethodNames
from ssfcm.report.analysis.contents import PREDICTION_FILES, RESULT_FILES, figures_of
from ssfcm.report.study.contents import figure_names, table_names
from ssfcm.utils.errors import unknown_name

RESERVED_NAMES = ("all", "figures", "test")
_REPORT = Path(__file__).parents[1] / "report"


@dataclass(frozen=True, kw_only=True)
class Target:
    """A study or analysis: one job gathers its results from the cache, and a last one draws them.

    Each stamp is named by a digest of what its job was told. See `running.stamped`.
    """

    name: str
    jobs: Sequence[Job]
    input_files: list[str]  # the user's
    tables: list[str]
    results_stamp: str
    figures: list[str]
    report_stamp: str

    @property
    def folder(self) -> str:
        return f"results/{self.name}"

    @property
    def report(self) -> str:
        return f"{self.folder}/report.html"

    @property
    def files(self) -> list[str]:
        return [
            self.report,
            f"{self.folder}/answer.txt",
            *self.figures,
            *self.tables,
            self.results_stamp,
            self.report_stamp,
        ]

    @property
    def guarded(self) -> dict[str, list[str]]:
        """Files at places that a user may choose, under the stamp that is void without them.

        They are no rule's output, since Snakemake would delete what is there before the job could refuse to replace it.
        """
        return {}


@dataclass(frozen=True, kw_only=True)
class StudyTarget(Target):
    task: EvaluateTask
    data: list[str]  # the table of each data set, in the study's order

    @property
    def n_fits(self) -> int:
        return sum(job.n_fits for job in self.jobs if job.step == "clusters")

    @property
    def check_stamp(self) -> str:
        return self.results_stamp.replace("/.results-", "/.checked-")

    @property
    def files(self) -> list[str]:
        return [*super().files, f"{self.folder}/tables/scores.tex", self.check_stamp]


class Prediction(NamedTuple):
    options: dict[str, Any]  # those of `PredictionSettings` that were given
    input_files: list[str]
    report: str | None  # its folder
    force: bool


@dataclass(frozen=True, kw_only=True)
class AnalysisTarget(Target):
    predictions: dict[str, Prediction]  # each file to write, and the table that it is about
    prediction_stamp: str
    h5ad: str | None  # the annotated copy
    h5ad_stamp: str

    @property
    def guarded(self) -> dict[str, list[str]]:
        folders = [each.report for each in self.predictions.values() if each.report]
        reports = [f"{folder}/{file}" for folder in folders for file in ("report.html", *PREDICTION_FILES)]
        stamps = {self.prediction_stamp: reports} if self.predictions else {}
        return stamps | ({self.h5ad_stamp: [self.h5ad]} if self.h5ad else {})

    @property
    def query_files(self) -> list[str]:
        return [path for query in self.predictions.values() for path in query.input_files]

    @property
    def files(self) -> list[str]:
        return [*super().files, *self.predictions, *self.guarded]


class Plan:
    """Checks the config and plans every study and analysis. `root` holds the Snakefile.

    `asked_for` is the text of a command's arguments. Built-in studies that it does not mention are then left out.
    Without `imports`, no method's class is loaded, and the plan serves only to name files.
    """

    def __init__(
        self,
        values: object,
        root: str | Path,
        check_classes: bool = True,
        asked_for: str | None = None,
        imports: bool = True,
    ) -> None:
        self.root, self.config = Path(root), Config.parse(values)
        self.own_targets = [*self.config.studies, *self.config.analyses]
        sys.path.append(os.getcwd())  # a user's own methods may lie beside the config
        self._check_classes = check_classes and imports
        self._check_entries()

        self._names = MethodNames(self.config, imports)
        self.jobs = Jobs(self.root / "scripts")
        self.analyses = {name: self._analysis(name, options) for name, options in self.config.analyses.items()}
        built_in = built_in_config().studies
        if asked_for is not None and "figures" not in asked_for:
            built_in = {name: entry for name, entry in built_in.items() if name in f"quickstart {asked_for}"}
        studies = [name for name in self.config.studies | built_in if name not in self.analyses]
        self.studies = {name: self._study(name) for name in studies}
        self.targets: dict[str, Target] = {**self.studies, **self.analyses}
        for name in self.own_targets:
            _check_inputs_are_kept(self.targets[name])

    def is_done(self, names: Sequence[str]) -> bool:
        """Whether Snakemake would surely have nothing to do: stamps are named by all that decides their files."""
        if "all" in names:
            names = [*(name for name in names if name != "all"), *(self.own_targets or ["quickstart"])]
        if not set(names) <= set(self.targets):
            return False
        files = [Path(path) for name in names for path in self.targets[name].files]
        stamps = [path for path in files if path.name.startswith(".")]
        files += [Path(path) for name in names for paths in self.targets[name].guarded.values() for path in paths]
        return all(path.is_file() for path in files) and all(
            is_intact(stamp) and stamp.read_text(encoding="utf-8").startswith(ENVIRONMENT) for stamp in stamps
        )

    def _check_entries(self) -> None:
        config = self.config
        for name in self.own_targets:
            if name in RESERVED_NAMES or self.own_targets.count(name) > 1:
                reason = "is reserved" if name in RESERVED_NAMES else "names both a study and an analysis"
                raise config_error("", f"'{name}' {reason}. Choose another name.")
        for name, table in config.datasets.items():
            _check_files(table, f"datasets.{name}")
            if not (table.label_column or table.labels):
                raise config_error(f"datasets.{name}", "A study needs known classes. Add `label_column` or `labels`.")
        for name, options in config.analyses.items():
            _check_files(options, f"analyses.{name}")
        if self._check_classes and (config.learners or config.clusterers):
            from ssfcm.methods.checking import check_entry  # loads scikit-learn, which most runs can plan without

            for name, learner in config.learners.items():
                check_entry("learner", name, learner)
            for name, clusterer in config.clusterers.items():
                check_entry("clusterer", name, clusterer)
        if self._check_classes:
            _check_style(config.figures.style)

    def _study(self, name: str) -> StudyTarget:
        study = resolve_study(name, self.config, self._names)
        if self._check_classes and name in self.config.studies:
            _check_sampling(study)
        inputs = [path for table in study.tables.values() for path in table.input_files]
        study = study.model_copy(update={"checksums": self.jobs.checksums(inputs)})
        plans = {dataset: plan_dataset(self.jobs, study, dataset) for dataset in study.datasets}
        task = EvaluateTask(study=study, layouts={dataset: plan.layout for dataset, plan in plans.items()})
        # Which variant is ranked follows from the config and the code, which both count already.
        ranks: Any = {"study": {"method_facts": {"__all__": {"__all__": {"is_ranked"}}}}}
        results = digest(task.model_dump(by_alias=True, exclude=ranks), self.jobs.sources("evaluate").code)
        assets = list(self.root.glob("data/published/*.csv"))
        files = [*(f"{table}.csv" for table in table_names(study)), "provenance.yaml", "findings.npz"]
        return StudyTarget(
            name=name,
            task=task,
            input_files=inputs,
            data=[plan.data.output for plan in plans.values()],
            jobs=[job for plan in plans.values() for job in (plan.data, *plan.jobs)],
            tables=[f"results/{name}/{file}" for file in files],
            results_stamp=f"results/{name}/.results-{results}",
            figures=self._figures(name, figure_names(study)),
            report_stamp=self._report_stamp(name, results, "study", assets),
        )

    def _analysis(self, name: str, entry: AnalysisEntry) -> AnalysisTarget:
        options = AnalysisSettings.parse(entry.model_dump(exclude_unset=True, exclude={"predict"}))
        if "seed" not in options.model_fields_set:
            options = options.model_copy(update={"seed": self.config.seed})
        with located(f"analyses.{name}.method"):
            method = self._names.one(options.method)
        sources = self.jobs.sources("analyse", class_paths(method.steps), options.input_files)
        task = AnalysisTask(options=options, method=method, sources=sources)
        job = self.jobs.add(Job("analyses", self.jobs.named(name, task.plain()), task, options.input_files))
        results = digest(job.name)
        predictions = _predictions(name, entry)
        report_stamp = self._report_stamp(name, results, "analysis", [])
        queries = [[*each, each.report and report_stamp] for each in predictions.values()]  # it covers the pages' look
        files = [path for query in predictions.values() for path in query.input_files]
        predicting = digest(results, queries, self.jobs.sources("predict", files=files).plain()) if queries else ""
        copying = digest(results, self.jobs.sources("write_h5ad").code) if options.write_h5ad else ""
        return AnalysisTarget(
            name=name,
            predictions=predictions,
            prediction_stamp=f"results/{name}/predictions/.predicted-{predicting}",
            h5ad=options.write_h5ad,
            h5ad_stamp=f"results/{name}/.annotated-{copying}",
            jobs=[job],
            input_files=[*options.input_files, *files],
            tables=[f"results/{name}/{file}" for file in RESULT_FILES],
            results_stamp=f"results/{name}/.results-{results}",
            figures=self._figures(name, figures_of(has_survival=bool(options.survival_time))),
            report_stamp=report_stamp,
        )

    def _figures(self, name: str, figures: Sequence[str]) -> list[str]:
        formats = [*self.config.figures.formats, "csv"]
        return [f"results/{name}/figures/{figure}.{extension}" for figure in figures for extension in formats]

    def _report_stamp(self, name: str, results: str, kind: str, assets: list[Path]) -> str:
        files = [*_REPORT.glob("common/*"), *_REPORT.glob(f"{kind}/*")]
        pages = [path for path in files if path.suffix in (".html", ".css", ".js")]
        checksums = sorted(map(file_checksum, [*pages, *assets]))
        drawing = digest(results, self.config.figures.plain(), self.jobs.sources(f"report_{kind}").code, checksums)
        return f"results/{name}/.report-{drawing}"


def _predictions(name: str, entry: AnalysisEntry) -> dict[str, Prediction]:
    """Each table to predict, under a file that is named after it."""
    shared = entry.model_dump(include={"absent_features"})
    found: dict[str, Prediction] = {}
    for number, query in enumerate(entry.predict, 1):
        options = PredictionSettings.parse(shared | query.model_dump(exclude_unset=True, exclude={"report", "force"}))
        _check_files(options, f"analyses.{name}.predict")
        stem = re.sub(r"(\.[a-zA-Z]\w{1,6})?(\.(gz|bz2|xz|zst))?$", "", Path(query.table).name, count=1)
        stem = f"results/{name}/predictions/" + re.sub(r"[^\w.-]", "_", stem)
        stem += f"-{number}" * (f"{stem}.csv" in found)
        wanted = bool(query.survival_time) if query.report is None else query.report
        report = stem if wanted is True else wanted or None
        if report and Path(report) in (Path(each.report) for each in found.values() if each.report):
            raise config_error(f"analyses.{name}.predict", f"Two reports would go to {report}. Give each its own.")
        given = options.model_dump(exclude_unset=True)
        found[f"{stem}.csv"] = Prediction(given, options.input_files, report, query.force)
    return found


def _check_files(options: TableSettings, place: str) -> None:
    for path in options.input_files:
        if not Path(path).is_file():
            raise config_error(place, f"There is no file '{path}'. Correct the path, which starts from {Path.cwd()}.")


def _check_inputs_are_kept(target: Target) -> None:
    written = {Path(path).resolve() for path in target.files}
    if lost := [path for path in target.input_files if Path(path).resolve() in written]:
        raise config_error("", f"'{target.name}' reads {lost[0]}, which its results would replace. Move that file.")


def _check_sampling(study: Study) -> None:
    for design in study.datasets.values():
        if not isinstance(design.sampler, str):
            from ssfcm.methods.checking import check_sampler

            check_sampler(design.sampler, f"studies.{study.name}.sampler")
        for name, method in design.methods.items():
            if "pairs" in (design.side_information, *(step.side_information for step in method.steps)):
                from ssfcm.methods.checking import check_sampling_suits

                with located(f"studies.{study.name}.methods"):
                    check_sampling_suits(name, method, design.side_information)


def _check_style(name: str) -> None:
    if name != "default":
        from matplotlib.style import available

        if name not in available:
            raise config_error("figures.style", unknown_name("Matplotlib style", name, ["default", *available]))


def unneeded_files(plan: Plan) -> list[Path]:
    """The built-in studies count as needed, so that a long run of one is never lost to a tidy-up."""
    cache, needed, analyses = Cache(CACHE), set(), set()
    for job in plan.jobs.by_name.values():
        needed |= {Path(job.output), *job.series_files(cache)}
        if job.step == "analyses":
            analyses.add(Path(job.output).parent)
    files = (path for path in sorted(cache.folder.rglob("*")) if not path.is_dir())
    return [path for path in files if path not in needed and path.parent not in analyses]


def remove_cached(files: list[Path]) -> None:
    """Remove cached files, and the folders that this empties."""
    for path in files:
        path.unlink(missing_ok=True)
    folders = {folder for path in files for folder in path.parents if Path(CACHE) in folder.parents}
    for folder in sorted(folders, reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()
