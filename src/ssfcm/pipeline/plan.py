"""From a config to all that the rules need: targets, their files, and the cached jobs beneath them."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssfcm.config.analysis import FIGURE_NAMES, RESULT_FILES
from ssfcm.config.checking import check_config, config_error
from ssfcm.config.table import input_files
from ssfcm.errors import unknown_name
from ssfcm.methods.resolving import check_entry, check_side_information, describe_method, resolve_method
from ssfcm.pipeline.cache import CACHE, Cache, Job
from ssfcm.pipeline.digests import digest, file_checksum
from ssfcm.pipeline.study.resolving import built_in_config, inherit, resolve_study
from ssfcm.report.study.contents import figure_names, showing, table_names

RESERVED_NAMES = ("all", "figures", "test")
_PACKAGE = Path(__file__).parents[1]
_BASE_PAGE = _PACKAGE / "report/common/base.html"
_STUDY_FILES = ("scores.csv", "comparison.csv", "summary.csv", "details.csv", "provenance.yaml", "findings.npz")
_SECTIONS_THAT_READ_METRICS = ("sums_of_squares", "projections", "projections_3d")


@dataclass(frozen=True)
class Target:
    """A study or analysis: `results` gathers the cached files, then a last job draws them. See `job.stamped`."""

    name: str
    results: Job
    results_stamp: str
    tables: list[str]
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
        return [self.report, *self.figures, *self.tables, self.results_stamp, self.report_stamp]


class Plan:
    """Checks the config and plans every study and analysis. `root` holds the Snakefile."""

    def __init__(self, config: Mapping[str, Any], root: str | Path, check_classes: bool = True) -> None:
        self.root = Path(root)
        self.config = check_config(config, self.root / "workflow/schemas/config.schema.yaml")
        self.style = {"formats": ["png", "pdf"]} | self.config["figures"]
        self.own_targets = [*self.config["studies"], *self.config["analyses"]]
        sys.path.append(os.getcwd())  # a user's own methods may lie beside the config
        self._check_classes = check_classes
        self._check_entries()

        built_in = built_in_config()
        self._entries = {section: built_in[section] | self.config[section] for section in ("learners", "clusterers")}
        self._entries["datasets"] = self.config["datasets"]
        self.cache = Cache(self.root / "scripts", self.config["seed"], self.config["datasets"])
        self.analyses = {name: self._analysis(name, options) for name, options in self.config["analyses"].items()}
        self.studies = {
            name: self._study(name, inherit(name, self.config["studies"], built_in["studies"]))
            for name in self.config["studies"] | built_in["studies"]
            if name not in self.analyses
        }
        self.targets = self.studies | self.analyses

    def _check_entries(self) -> None:
        for name in self.own_targets:
            if name in RESERVED_NAMES or self.own_targets.count(name) > 1:
                reason = "is reserved" if name in RESERVED_NAMES else "names both a study and an analysis"
                raise config_error("", f"'{name}' {reason}. Choose another name.")
        for section in ("datasets", "analyses"):
            for name, options in self.config[section].items():
                for path in input_files(options):
                    if not Path(path).is_file():
                        fix = f"Correct the path, which starts from {Path.cwd()}."
                        raise config_error(f"{section}.{name}", f"There is no file '{path}'. {fix}")
        for name, options in self.config["datasets"].items():
            if "label_column" not in options and "labels" not in options:
                raise config_error(f"datasets.{name}", "A study needs known classes. Add `label_column` or `labels`.")
        if self._check_classes:
            for role in ("learner", "clusterer"):
                for name, entry in self.config[f"{role}s"].items():
                    check_entry(role, name, entry)
            _check_style(self.style.get("style", "default"))

    def _study(self, name: str, entry: Mapping[str, Any]) -> Target:
        study = resolve_study(name, entry, self._entries)
        if name in self.config["studies"]:
            self._check_own_study(name, study)
        layout, files, facts = {}, [], {}
        for dataset, settings in study["datasets"].items():
            size, repeats = settings["block_size"], settings["repeats"]
            spans = [(first, min(first + size, repeats) - 1) for first in range(0, repeats, size)]
            blocks = [self.cache.block(dataset, settings, *span) for span in spans]
            if not any(dataset in showing(study, section) for section in _SECTIONS_THAT_READ_METRICS):
                blocks = [block | {"metrics": {}} for block in blocks]
            layout[dataset] = {"data": self.cache.dataset(dataset), "blocks": blocks}
            files.append(layout[dataset]["data"])
            for block in blocks:
                files += [block["draws"], *block["metrics"].values(), *block["clusters"].values()]
            facts[dataset] = {key: describe_method(key, method) for key, method in settings["methods"].items()}
        tables = {key: options for key, options in self.config["datasets"].items() if key in layout}
        sources = self.cache.sources(
            "evaluate", files=[path for table in tables.values() for path in input_files(table)]
        )
        study |= {"seed": self.config["seed"], "tables": tables, "method_facts": facts, "checksums": sources["files"]}
        job = Job({"cached": list(dict.fromkeys(files))}, {"study": study, "layout": layout, "code": sources["code"]})
        results = [*_STUDY_FILES, *(f"{table}.csv" for table in table_names(study))]
        assets = [_PACKAGE / "report/study/study.html", _BASE_PAGE, *self.root.glob("data/published/*.csv")]
        return self._target(name, job, results, figure_names(study), "report_study", assets)

    def _check_own_study(self, name: str, study: Mapping[str, Any]) -> None:
        for dataset in self.config["studies"][name].get("overrides", {}):
            if dataset not in [*study["datasets"], *study["absent_datasets"]]:
                raise config_error(f"studies.{name}.overrides", unknown_name("data set", dataset, study["datasets"]))
        for settings in study["datasets"].values() if self._check_classes else ():
            for key, method in settings["methods"].items():
                check_side_information(key, method, settings["side_information"], f"studies.{name}.methods")

    def _analysis(self, name: str, entry: Mapping[str, Any]) -> Target:
        options = {"seed": self.config["seed"], **entry}
        method = resolve_method(options.get("method", "guided"), self._entries, f"analyses.{name}.method")
        classes, files = [spec["class"] for spec in method.values() if spec], input_files(options)
        params = {"options": options, "method": method, "sources": self.cache.sources("analyse", classes, files)}
        folder = f"{CACHE}/analyses/{self.cache.add('analyses', name, Job({'files': files}, params))}"
        assets = [_PACKAGE / "report/analysis/analysis.html", _BASE_PAGE]
        return self._target(
            name, Job({"folder": folder}, {}), list(RESULT_FILES), list(FIGURE_NAMES), "report_analysis", assets
        )

    def _target(
        self, name: str, results: Job, tables: list[str], figures: list[str], script: str, assets: list[Path]
    ) -> Target:
        settings = digest(results.inputs, results.params)
        drawing = digest(settings, self.style, self.cache.sources(script), sorted(map(file_checksum, assets)))
        folder = f"results/{name}"
        files = [f"{folder}/figures/{figure}.{extension}" for figure in figures for extension in self.style["formats"]]
        tables = [f"{folder}/{table}" for table in tables]
        return Target(name, results, f"{folder}/.results-{settings}", tables, files, f"{folder}/.report-{drawing}")


def _check_style(name: str) -> None:
    if name != "default":
        from matplotlib.style import available

        if name not in available:
            raise config_error("figures.style", unknown_name("Matplotlib style", name, ["default", *available]))
