"""Enough of a study's circumstances to repeat it: versions, checksums, every parameter, and the plug-ins' source."""

import inspect
import platform
from importlib import import_module
from importlib.metadata import packages_distributions, version
from pathlib import Path

import yaml

from ssfcm.benchmark.digests import checksums, plugin_files
from ssfcm.benchmark.study import Study
from ssfcm.data.catalogue import DATASETS
from ssfcm.methods.method import class_paths
from ssfcm.persistence.files import write_text, written_whole

RESULTS_FORMAT_VERSION = 1
_PACKAGES = ("ssfcm", "numpy", "scipy", "scikit-learn", "numba", "pandas")


def package_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def write_provenance(study: Study, folder: Path) -> None:
    """Write `provenance.yaml`, and a copy of each plug-in's source under `plugins/`."""
    steps = [step for design in study.datasets.values() for method in design.methods.values() for step in method.steps]
    samplers = [design.sampler.class_path for design in study.datasets.values() if not isinstance(design.sampler, str)]
    classes = sorted({*class_paths(steps), *samplers})
    plugins = {path: _copy_plugin(path, folder) for path in classes if not path.startswith(("ssfcm.", "sklearn."))}
    sources = [source for name in study.datasets if name not in study.tables for source in DATASETS[name].sources]
    provenance = {
        "format_version": RESULTS_FORMAT_VERSION,
        "versions": package_versions() | _plugin_versions(list(plugins)),
        "sha256": {source.file: source.sha256 for source in sources} | study.checksums,
        "config": study.model_dump(by_alias=True, exclude={"method_facts", "checksums"}),
        "defaults": {path: _defaults(path) for path in classes},
        "plugins": plugins,
    }
    write_text(folder / "provenance.yaml", yaml.dump(provenance, Dumper=_PlainDumper, sort_keys=False))


def _defaults(class_path: str) -> dict[str, object]:
    """The values of the parameters that a method's `params` leave out."""
    module, _, name = class_path.rpartition(".")
    parameters = inspect.signature(getattr(import_module(module), name)).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    return {name: _plain(value) for name, value in defaults.items()}


def _plain(value: object) -> object:
    if value is None or type(value) in (bool, int, float, str):
        return value
    return getattr(value, "__qualname__", None) or repr(value)  # a function's repr holds its address


def _copy_plugin(class_path: str, folder: Path) -> dict[str, str]:
    """Copy the Python files that the class's digest covers. Returns each copy's path and SHA-256."""
    copies = {}
    for name, file in plugin_files(class_path).items():
        if file.suffix == ".py":
            with written_whole(folder / "plugins" / name) as partial:
                partial.write_bytes(file.read_bytes())
            copies[f"plugins/{name}"] = checksums([file])[str(file)]
    return copies


def _plugin_versions(plugins: list[str]) -> dict[str, str]:
    providers = packages_distributions() if plugins else {}
    return {name: version(name) for path in plugins for name in providers.get(path.partition(".")[0], [])}


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True
