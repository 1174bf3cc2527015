"""Studies as the config describes them, with every default filled in and every name checked."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from ssfcm.config.checking import config_error
from ssfcm.data.catalogue import DATASETS
from ssfcm.errors import unknown_name
from ssfcm.methods.resolving import resolve_method
from ssfcm.report.study.contents import SECTION_FIGURES

_BUILT_IN_FILE = Path(__file__).parents[2] / "config/builtin.yaml"
_DEFAULTS: dict[str, Any] = {
    "methods": None,
    "compare_to": None,
    "fractions": [0.1, 0.3, 0.6],
    "repeats": 5,
    "folds": 3,
    "side_information": "labels",
    "scaling": "none",
    "hide_class": None,
    "noise": 0.0,
    "block_size": 5,
    "show": [],
}


def built_in_config() -> dict[str, Any]:
    """The built-in studies, and the variants of methods that they use."""
    return yaml.safe_load(_BUILT_IN_FILE.read_text(encoding="utf-8"))


def inherit(name: str, own: Mapping[str, Any], built_in: Mapping[str, Any]) -> dict[str, Any]:
    """A study with the keys of the one that it extends. One with no `datasets` or `methods` extends its namesake."""
    study: dict[str, Any] = {}
    chain: list[str] = []
    tables = [own, built_in]
    while True:
        table = next((table for table in tables if name in table), None)
        if table is None:
            raise config_error(f"studies.{chain[-1]}.extends", unknown_name("study", name, {**own, **built_in}))
        entry = dict(table[name])
        is_complete = "datasets" in entry and "methods" in entry
        parent = entry.pop("extends", name if table is own and name in built_in and not is_complete else None)
        study = _extended(entry, study)
        chain.append(name)
        if parent is None:
            return study
        if parent in chain[:-1] or (parent == name and name not in built_in):
            raise config_error(f"studies.{name}.extends", f"'{parent}' extends itself. Remove one `extends`.")
        name, tables = parent, [built_in] if table is built_in or parent == name else tables


def _extended(parent: Mapping[str, Any], child: Mapping[str, Any]) -> dict[str, Any]:
    # What the child sets holds for every data set, so it outranks the parent's overrides. Baselines go with methods.
    replaced = {*child, *(["compare_to"] if "methods" in child else [])}
    overrides = {
        dataset: {key: value for key, value in keys.items() if key not in replaced}
        for dataset, keys in parent.get("overrides", {}).items()
    }
    for dataset, keys in child.get("overrides", {}).items():
        overrides[dataset] = overrides.get(dataset, {}) | keys
    if "datasets" in child:
        replaced.add("optional_datasets")
    return {key: value for key, value in parent.items() if key not in replaced} | {**child, "overrides": overrides}


def resolve_study(name: str, study: Mapping[str, Any], entries: Mapping[str, Any]) -> dict[str, Any]:
    """The study with its settings spelt out for each data set. `entries` has users' data sets and the variants."""
    place = f"studies.{name}"
    if "datasets" not in study:
        raise config_error(place, "Add the key 'datasets'.")
    known = [*entries["datasets"], *DATASETS]
    optional = study.get("optional_datasets", [])
    for dataset in study["datasets"]:
        if dataset not in known:
            hint = " Your own go under `datasets:`."
            raise config_error(f"{place}.datasets", unknown_name("data set", dataset, known) + hint)
    datasets = {}
    for dataset in dict.fromkeys([*(extra for extra in optional if extra in known), *study["datasets"]]):
        chosen = {**study, **study["overrides"].get(dataset, {})}
        datasets[dataset] = _resolve_settings(
            {key: chosen.get(key, _DEFAULTS[key]) for key in _DEFAULTS}, entries, place
        )

    pairs_alone = any(settings["side_information"] == "pairs" for settings in datasets.values())
    score = study.get("score", "f_measure" if pairs_alone else "accuracy")
    if pairs_alone and "accuracy" in score:
        raise config_error(f"{place}.score", f"Pairs name no class, so {score} is undefined. Use f_measure or ari.")
    return {
        "name": name,
        "title": study.get("title", name),
        "score": score,
        "absent_datasets": [extra for extra in optional if extra not in known],
        "datasets": datasets,
    }


def _resolve_settings(settings: dict[str, Any], entries: Mapping[str, Any], place: str) -> dict[str, Any]:
    if settings["methods"] is None:
        raise config_error(place, "Add the key 'methods'.")
    methods = {name: resolve_method(name, entries, f"{place}.methods") for name in settings["methods"]}
    baselines = settings["compare_to"] or settings["methods"][:1]
    baselines = [baselines] if isinstance(baselines, str) else baselines
    for baseline in baselines:
        if baseline not in methods:
            hint = " A baseline must be among the study's `methods`."
            raise config_error(f"{place}.compare_to", unknown_name("method", baseline, methods) + hint)
    for section in settings["show"]:
        if section not in SECTION_FIGURES:
            raise config_error(f"{place}.show", unknown_name("table or figure", section, SECTION_FIGURES))
    return settings | {
        "methods": methods,
        "compare_to": baselines,
        "fractions": sorted(map(float, settings["fractions"])),
        "folds": None if settings["folds"] in ("none", None) else settings["folds"],
        "hide_class": None if settings["hide_class"] is None else str(settings["hide_class"]),
        "noise": float(settings["noise"]),
    }
