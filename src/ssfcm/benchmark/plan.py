"""From a config to what the rules need: the targets, and the settings that each wildcard stands for."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from ssfcm.analysis.contents import RESULT_FILES, figures_of
from ssfcm.benchmark.digests import checksums, library_digest, named, plugin_files
from ssfcm.benchmark.resolving import located, resolve_study
from ssfcm.benchmark.study import Design, Study
from ssfcm.benchmark.targets import (
    AnalysisTarget,
    AnalysisTask,
    Cell,
    StudyTarget,
    Target,
    check_files,
    check_output_path,
    predictions_of,
)
from ssfcm.benchmark.tasks import CACHE, CLUSTERS, DATA, DRAWS, METRICS, Features, FitTask, LoadTask, SampleTask, blocks
from ssfcm.config.analysis import AnalysisEntry, AnalysisSettings
from ssfcm.config.base import config_error
from ssfcm.config.root import Config, built_in_config
from ssfcm.config.study import SamplerEntry
from ssfcm.data.catalogue import DATASETS
from ssfcm.methods.method import Method, Step, class_paths
from ssfcm.methods.resolving import MethodNames
from ssfcm.report.study.contents import figure_names, table_names
from ssfcm.utils.errors import unknown_name
from ssfcm.utils.registry import CLUSTERERS, SAMPLERS

RESERVED_NAMES = ("all", "figures", "test")
# A metric that several methods share must not depend on which of them asks for it.
_ANY_CLUSTERER = Step.parse({"class": CLUSTERERS["kmeans"]})


class Plan:
    """Checks the config, and plans its studies and analyses and the built-in studies. It writes nothing."""

    def __init__(self, values: object) -> None:
        self.config = config = Config.parse(values)
        self.own_targets = [*config.studies, *config.analyses]
        sys.path.append(os.getcwd())  # a user's own methods may lie beside the config
        self._check_entries()
        self._names, self._plugin_checksums = MethodNames(config), cache(_plugin_checksums)
        self.style = named("report", config.figures.plain(), library_digest("cli"))

        # By wildcard:
        self.datasets: dict[str, LoadTask] = {}
        self.protocols: dict[str, SampleTask] = {}
        self.learners: dict[str, FitTask] = {}
        self.methods: dict[str, FitTask] = {}

        self.analyses = {name: self._analysis(name, entry) for name, entry in config.analyses.items()}
        studies = [name for name in config.studies | built_in_config().studies if name not in self.analyses]
        self.studies = {name: self._study(name) for name in studies}
        self.targets: dict[str, Target] = {**self.studies, **self.analyses}
        for name in self.own_targets:
            _check_inputs_are_kept(self.targets[name])

    def _check_entries(self) -> None:
        config = self.config
        for name in self.own_targets:
            if name in RESERVED_NAMES or self.own_targets.count(name) > 1:
                reason = "is reserved" if name in RESERVED_NAMES else "names both a study and an analysis"
                raise config_error("", f"'{name}' {reason}. Choose another name.")
        for name, table in config.datasets.items():
            check_files(table, f"datasets.{name}")
            if not (table.label_column or table.labels):
                raise config_error(f"datasets.{name}", "A study needs known classes. Add `label_column` or `labels`.")
        for name, options in config.analyses.items():
            check_files(options, f"analyses.{name}")
            check_output_path(options.write_h5ad, f"analyses.{name}.write_h5ad")
        if config.learners or config.clusterers:
            from ssfcm.methods.checking import check_entry  # loads scikit-learn, which most runs can plan without

            for name, learner in config.learners.items():
                check_entry("learner", name, learner)
            for name, clusterer in config.clusterers.items():
                check_entry("clusterer", name, clusterer)
        _check_style(config.figures.style)

    def _study(self, name: str) -> StudyTarget:
        study = resolve_study(name, self.config, self._names)
        if name in self.config.studies:
            _check_sampling(study)
        inputs = [path for table in study.tables.values() for path in table.input_files]
        study = study.model_copy(update={"checksums": checksums(inputs)})
        cells = [cell for dataset in study.datasets for cell in self._cells(study, dataset)]
        tables = [f"{table}.csv" for table in table_names(study)]
        report = [*self._report_files(figure_names(study)), "tables/scores.tex"]
        return StudyTarget(
            name=name,
            kind="study",
            wildcard=named(name, study.model_dump_json(), [cell.wildcards for cell in cells]),
            style=self.style,
            file_names=[*report, *tables, "provenance.yaml", "findings.npz"],
            input_files=inputs,
            study=study,
            cells=cells,
        )

    def _cells(self, study: Study, dataset: str) -> Iterator[Cell]:
        design = study.datasets[dataset]
        data, features = self._dataset(study, dataset)
        of_repeats = blocks(design.repeats, design.block_size)

        @cache
        def protocol(noise: float, amount: float, asker: str | None) -> str:
            sampler = _sampler(design, asker)
            classes = [sampler.class_path] if sampler else []
            task = SampleTask(
                **design.model_dump(include={"folds", "side_information", "hide_class"}),
                seed=study.seed,
                unit=design.unit,
                amount=amount,
                noise=noise,
                sampler=sampler,
                features=features,
                sources=self._sources([*classes, *class_paths(design.methods[asker].steps if asker else [])]),
            )
            name = task.wildcard(f"{design.unit}{amount:g}" + f"-noise{noise:g}" * bool(noise))
            self.protocols[name] = task
            return name

        for name in design.methods:
            method = self._method(name, study.method_facts[dataset][name].clusterer, design)
            shared = {"dataset": data, "method": method, "learner": self.methods[method].learner}
            for noise, amount in product(design.noise, design.amounts):
                drawn = protocol(noise, amount, name if design.sampler == "active" else None)
                yield Cell(dataset, name, noise, amount, shared | {"protocol": drawn}, of_repeats)

    def _dataset(self, study: Study, name: str) -> tuple[str, Features]:
        scaling = study.datasets[name].scaling
        if table := study.tables.get(name):
            sources = {path: study.checksums[path] for path in table.input_files}
            task = LoadTask(name=name, options=table.model_dump(exclude={"title"}), sources=sources)
            features = Features(
                is_prepared=True, top_features=table.top_features, scales_columns=table.scales_columns, scaling=scaling
            )
        else:
            task, built_in = LoadTask(name=name), DATASETS[name]
            features = Features(is_prepared=built_in.is_prepared, top_features=built_in.top_features, scaling=scaling)
        # Every later file lies beneath the data set's folder, so the code need enter no other wildcard.
        wildcard = task.wildcard(name, library_digest("cli", "report"))
        self.datasets[wildcard] = task
        return wildcard, features

    def _method(self, name: str, clusterer: str, design: Design) -> str:
        def registered(tasks: dict[str, FitTask], name: str, method: Method, **more: Any) -> str:
            sources = self._sources(class_paths(method.steps))
            task = FitTask(method=method, n_clusters=design.n_clusters, sources=sources, **more)
            tasks[wildcard := task.wildcard(name)] = task
            return wildcard

        method, learner = design.methods[name], None
        if design.keep_metrics and method.metric_depends_on_clusterer:
            learner = registered(self.learners, name, method)
        elif design.keep_metrics and method.learner:
            alone = Method(learner=method.learner, clusterer=_ANY_CLUSTERER)
            learner = registered(self.learners, name.removesuffix(f"+{clusterer}"), alone)
        return registered(self.methods, name, method, learner=learner, check_rows=design.check_rows)

    def _sources(self, classes: Iterable[str]) -> dict[str, str]:
        return {path: checksum for name in classes for path, checksum in self._plugin_checksums(name).items()}

    def _analysis(self, name: str, entry: AnalysisEntry) -> AnalysisTarget:
        options = AnalysisSettings.parse(entry.model_dump(exclude_unset=True, exclude={"predict"}))
        if "seed" not in options.model_fields_set:
            options = options.model_copy(update={"seed": self.config.seed})
        with located(f"analyses.{name}.method"):
            method = self._names.one(options.method)
        sources = checksums(options.input_files) | self._sources(class_paths(method.steps))
        task = AnalysisTask(options=options, method=method, sources=sources)
        wildcard = task.wildcard(name, library_digest("cli", "report"))
        predictions = predictions_of(name, entry, wildcard, self.style)
        return AnalysisTarget(
            name=name,
            kind="result",
            wildcard=wildcard,
            style=self.style,
            file_names=[*self._report_files(figures_of(has_survival=bool(options.survival_time))), *RESULT_FILES],
            input_files=[*options.input_files, *(path for each in predictions for path in each.input_files)],
            task=task,
            predictions=predictions,
        )

    def _report_files(self, figures: Sequence[str]) -> list[str]:
        formats = [*self.config.figures.formats, "csv"]
        return ["report.html", "answer.txt", *(f"figures/{name}.{kind}" for name in figures for kind in formats)]

    def metrics(self, study: str, dataset: str, method: str) -> list[str]:
        """For users' rules: the files of a method's learned metrics, by noise, then amount, then block."""
        cells = [cell for cell in self.studies[study].cells if (cell.dataset, cell.method) == (dataset, method)]
        if not cells or not cells[0].wildcards["learner"]:
            raise config_error(f"studies.{study}", f"It keeps no metric of '{method}' on '{dataset}'.")
        return [path for cell in cells for path in cell.files(METRICS)]

    def unneeded_files(self) -> list[Path]:
        """Those in the cache. The built-in studies count as needed, so that a long run is never lost to a tidy-up."""
        patterns = (DATA, DRAWS, METRICS, CLUSTERS)
        needed = {Path(path) for study in self.studies.values() for each in patterns for path in study.cached(each)}
        for target in self.targets.values():
            needed |= {Path(CACHE, f"_{target.kind}", target.wildcard, part) for part in ("tables", target.style)}
        files = (path for path in sorted(Path(CACHE).rglob("*")) if not path.is_dir())
        return [path for path in files if needed.isdisjoint([path, *path.parents])]


def _plugin_checksums(class_path: str) -> dict[str, str]:
    return checksums(plugin_files(class_path).values())


def _sampler(design: Design, asker: str | None) -> SamplerEntry | None:
    """With the active sampler, each method asks for its own labels."""
    if not isinstance(design.sampler, str):
        return design.sampler
    params = {"method": design.methods[asker].plain()} if asker else {}
    return (
        SamplerEntry.parse({"class": SAMPLERS[design.sampler], "params": params})
        if design.sampler in SAMPLERS
        else None
    )


def _check_inputs_are_kept(target: Target) -> None:
    written = {Path(path).resolve() for path in (*target.files, *target.further_files)}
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
