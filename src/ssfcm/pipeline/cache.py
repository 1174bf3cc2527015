"""The jobs of steps 1 to 4. Each output is named by a digest of all that decides it, so studies share them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ssfcm.config.table import input_files
from ssfcm.data.catalogue import DATASETS
from ssfcm.pipeline.digests import NUMERIC_PACKAGES, code_digest, digest, file_checksum

CACHE = "results/_cache"
DOWNLOADS = "data/downloads"


@dataclass(frozen=True)
class Job:
    """`params` follow from the output's name, so they never trigger a rerun. `n_fits` sizes the job's resources."""

    inputs: dict[str, Any]
    params: dict[str, Any]
    n_fits: int = 1


class Cache:
    """Plans cached jobs and remembers them by rule and by name, which is the output's path below the rule's folder."""

    def __init__(self, scripts: Path, seed: int, tables: Mapping[str, Any]) -> None:
        self.jobs: dict[tuple[str, str], Job] = {}
        self._scripts, self._seed, self._tables = scripts, seed, tables
        self._versions = {name: version(name) for name in NUMERIC_PACKAGES.values()}
        self._checksums: dict[str, str] = {}
        self._code: dict[tuple[str, ...], str] = {}

    def sources(self, script: str, classes: Iterable[str] = (), files: Iterable[str] = ()) -> dict[str, Any]:
        """The state of the code and of the users' files that a job reads."""
        key = (script, *classes)
        if key not in self._code:
            self._code[key] = code_digest(self._scripts / f"{script}.py", key[1:])
        files = list(files)
        self._checksums |= {path: file_checksum(path) for path in files if path not in self._checksums}
        return {"code": self._code[key], "classes": key[1:], "files": {path: self._checksums[path] for path in files}}

    def add(self, folder: str, stem: str, job: Job) -> str:
        """Remember a job and return its name."""
        name = f"{stem}-{digest(job.inputs, job.params, self._versions)}"
        self.jobs[folder, name] = job
        return name

    def _archive(self, folder: str, stem: str, job: Job) -> str:
        return f"{CACHE}/{folder}/{self.add(folder, stem, job)}.npz"

    def dataset(self, name: str) -> str:
        if name in self._tables:
            files = input_files(self._tables[name])
            params = {"name": name, "options": self._tables[name], "sources": self.sources("read_table", files=files)}
            return self._archive("tables", name, Job({"files": files}, params))
        source = DATASETS[name].source
        inputs = {"files": [f"{DOWNLOADS}/{source.file}"] if source else []}
        return self._archive("datasets", name, Job(inputs, {"name": name, "sources": self.sources("load_dataset")}))

    def block(self, dataset: str, settings: Mapping[str, Any], first: int, last: int) -> dict[str, Any]:
        """The files for repeats `first` to `last`: their `draws`, and `metrics` and `clusters` by method."""
        span = f"repeats{first}-{last}"
        n_fits = (last - first + 1) * (settings["folds"] or 1) * len(settings["fractions"])
        sampled = ("fractions", "folds", "side_information", "noise", "hide_class")
        protocol = {"seed": self._seed, "dataset": dataset} | {key: settings[key] for key in sampled}
        inputs = {"data": self.dataset(dataset)}
        params = {"protocol": protocol, "repeats": [first, last + 1], "sources": self.sources("sample")}
        inputs = inputs | {"draws": self._archive("draws", f"{dataset}/{span}", Job(inputs, params))}

        features = {"preparation": self._tables.get(dataset), "scaling": settings["scaling"]}

        def fit(folder: str, script: str, name: str, spec: Mapping[str, Any], **more_inputs: str) -> str:
            params = {"features": features, "spec": spec, "sources": self.sources(script, [spec["class"]])}
            return self._archive(folder, f"{dataset}/{name}/{span}", Job(inputs | more_inputs, params, n_fits))

        metrics, clusters = {}, {}
        for name, method in settings["methods"].items():
            parts = [part.strip() for part in name.split("+")]
            if method["learner"] is not None:
                metrics[name] = fit("metrics", "learn", parts[0], method["learner"])
            learned = {"metrics": metrics[name]} if name in metrics else {}
            clusters[name] = fit("clusters", "cluster", "+".join(parts), method["clusterer"], **learned)
        return {"draws": inputs["draws"], "metrics": metrics, "clusters": clusters}
