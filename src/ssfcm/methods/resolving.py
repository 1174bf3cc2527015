"""Method names such as `lmnn+ssfcm`, resolved to classes and parameters."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ssfcm.config.checking import config_error
from ssfcm.errors import unknown_name
from ssfcm.registry import CLUSTERERS, LEARNERS, defining_path

_BUILT_IN = {"learner": LEARNERS, "clusterer": CLUSTERERS}


def resolve_method(name: str, entries: Mapping[str, Any], place: str) -> dict[str, Any]:
    """The `learner` (or None) and `clusterer` of a method. `entries` has the `learners` and `clusterers` sections."""
    *learners, clusterer = (part.strip() for part in name.split("+"))
    if len(learners) > 1:
        raise config_error(place, f"The method '{name}' has several learners. Write it as learner+clusterer.")
    is_learner = clusterer in LEARNERS | entries["learners"] and clusterer not in CLUSTERERS | entries["clusterers"]
    if is_learner:
        raise config_error(place, f"'{clusterer}' is a learner, and needs a clusterer after it: '{clusterer}+ssfcm'.")
    return {
        "learner": _resolve("learner", learners[0], entries, place) if learners else None,
        "clusterer": _resolve("clusterer", clusterer, entries, place),
    }


def _resolve(role: str, name: str, entries: Mapping[str, Any], place: str) -> dict[str, Any]:
    known = {key: {"class": path} for key, path in _BUILT_IN[role].items()} | entries[f"{role}s"]
    if name not in known:
        raise config_error(place, unknown_name(role, name, known) + f" Your own go under `{role}s:`.")
    spec = {"params": {}, "side_information": "both", "scaling": "none"} | known[name]
    return spec | {"class": defining_path(spec["class"])}


def describe_method(name: str, method: Mapping[str, Any]) -> dict[str, Any]:
    """What a report needs to know of a method: its parts by name and by built-in kind, and the clusterer's settings."""
    kinds = {path: kind for table in _BUILT_IN.values() for kind, path in table.items()}
    learner, _, clusterer = (part.strip() for part in name.rpartition("+"))
    kind, params = kinds.get(method["clusterer"]["class"], clusterer), method["clusterer"]["params"]
    return {
        "clusterer": clusterer,
        "learner_kind": kinds.get(method["learner"]["class"], learner) if learner else "",
        "clusterer_kind": kind,
        "distance": params.get("distance", "euclidean") if kind == "ssfcm" else "",
        "random_start": params.get("init") == "random",
        "learns_metric": bool(learner) or kind in ("ssfc", "guided"),
    }


def check_entry(role: str, name: str, entry: Mapping[str, Any]) -> None:
    """Import and build a user's entry now, so that a slip in it stops the run before any job."""
    from ssfcm.methods.estimators import build_estimator

    place = f"{role}s.{name}"
    module_name, _, class_name = entry["class"].rpartition(".")
    try:
        module = import_module(module_name)
    except Exception as error:
        raise config_error(
            place,
            f"Cannot import '{module_name}' ({type(error).__name__}: {error}). "
            "Correct it, install it, or put the file beside the config.",
        ) from error
    if not hasattr(module, class_name):
        raise config_error(place, unknown_name("class", class_name, [key for key in dir(module) if key[0].isupper()]))
    try:
        accepted = inspect.signature(getattr(module, class_name)).parameters
        unknown = [key for key in entry.get("params", {}) if key not in accepted]
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
        estimator = None if unknown and not takes_any else build_estimator(entry)
    except Exception as error:
        raise config_error(place, f"Cannot build {entry['class']}: {error}. Check `class` and `params`.") from error
    if estimator is None:
        raise config_error(f"{place}.params", unknown_name("parameter", unknown[0], accepted))
    ways_to_apply = ("transform",) if role == "learner" else ("predict", "fit_predict")
    if not (hasattr(estimator, "fit") and any(hasattr(estimator, way) for way in ways_to_apply)):
        raise config_error(place, f"{entry['class']} cannot be a {role}: it needs `fit` and `{ways_to_apply[0]}`.")


def check_side_information(name: str, method: Mapping[str, Any], sampled: str, place: str) -> None:
    """Refuse a method that needs labels where it would get none."""
    for spec in filter(None, method.values()):
        if "pairs" in (sampled, spec["side_information"]):
            from ssfcm.methods.estimators import build_estimator, pair_arguments, requires_labels

            estimator = build_estimator(spec)
            if (requires_labels(estimator) or getattr(estimator, "uses_labels", False)) and not pair_arguments(
                estimator
            ):
                raise config_error(
                    place,
                    f"The method '{name}' needs labels and would get pairs alone. "
                    "Remove it, or set `side_information: both`.",
                )
