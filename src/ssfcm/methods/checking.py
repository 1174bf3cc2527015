"""Checks of a method before any fit, so that a slip stops a run at once."""

import inspect
import re
import warnings
from importlib import import_module
from numbers import Real

import numpy as np

from ssfcm.config.base import config_error
from ssfcm.config.method import EstimatorEntry
from ssfcm.config.study import SamplerEntry
from ssfcm.methods.estimators import (
    build_estimator,
    first_candidate,
    fit_arguments,
    fit_with,
    label_argument,
    pair_arguments,
    reads_labels,
    requires_labels,
)
from ssfcm.methods.method import Method, Step, combinations
from ssfcm.methods.resolving import step_of
from ssfcm.utils.errors import InputError, unknown_name
from ssfcm.utils.registry import defining_path
from ssfcm.utils.side_information import SideInformation, check_side_information

_LIKE_PAIRS = re.compile("pair|link|constraint|chunk", re.IGNORECASE)


def check_entry(role: str, name: str, entry: EstimatorEntry) -> None:
    """Import and build a user's learner or clusterer."""
    place = f"{role}s.{name}"
    estimator_class = _imported(entry.class_path, place)
    try:
        accepted = inspect.signature(estimator_class).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
        for section in ("params", "grid", "tune"):
            for key in getattr(entry, section):
                if key.partition("__")[0] not in accepted and not takes_any:
                    raise _Slip(f"{place}.{section}", unknown_name("parameter", key, accepted))
        step = step_of(entry).with_params(next(combinations(entry.grid | entry.tune)))
        for key in entry.params.keys() & accepted.keys():
            if _is_misplaced_list(step, accepted[key]):
                advice = f"To compare several, write `grid: {{{key}: {step.params[key]}}}`; `tune:` chooses among them."
                raise _Slip(f"{place}.params.{key}", f"One value belongs here, not a list. {advice}")
        estimator = build_estimator(step)
    except _Slip as slip:
        raise config_error(*slip.args) from None
    except Exception as error:
        raise config_error(place, f"Cannot build {entry.class_path}: {error}. Check `class` and `params`.") from error
    ways_to_apply = ("transform",) if role == "learner" else ("predict", "fit_predict")
    if not (hasattr(estimator, "fit") and any(hasattr(estimator, way) for way in ways_to_apply)):
        advice = " Give the one that it wraps as `estimator: {class: ..., params: ...}`." * ("estimator" in accepted)
        raise config_error(
            place, f"{entry.class_path} cannot be a {role}: it needs `fit` and `{ways_to_apply[0]}`.{advice}"
        )
    _check_fit_arguments(estimator, place)


def _check_fit_arguments(estimator: object, place: str) -> None:
    """Refuse a `fit` that waits for side information under a name that it would never be given."""
    for argument in fit_arguments(estimator):
        if argument in pair_arguments(estimator) or argument.name in ("groups", "batch"):
            continue
        is_required = argument.default is argument.empty and argument != label_argument(estimator)
        if is_required or _LIKE_PAIRS.search(argument.name):
            raise config_error(
                place,
                f"Its `fit` takes `{argument.name}`, which would never be given. Labels come second, and pairs as "
                "`must_link` and `cannot_link` (or `ml` and `cl`). Rename the argument, or wrap the class.",
            )


def check_sampler(entry: SamplerEntry, place: str) -> None:
    sampler_class = _imported(entry.class_path, place)
    try:
        inspect.signature(sampler_class(**entry.params).sample).bind("X", "y", "counts", "rng")
    except Exception as error:
        raise config_error(
            place, f"{entry.class_path} cannot be a sampler ({error}). It needs `sample(X, y, counts, rng)`."
        ) from error


class _Slip(Exception):
    """The place and the message of a fault in the config, as opposed to an error in the user's class."""


def _imported(class_path: str, place: str) -> type:
    module_name, _, class_name = defining_path(class_path).rpartition(".")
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
    return getattr(module, class_name)


def _is_misplaced_list(step: Step, parameter: inspect.Parameter) -> bool:
    values = step.params[parameter.name]
    if not (isinstance(values, list) and values and all(np.isscalar(value) for value in values)):
        return False
    if isinstance(parameter.default, list | tuple):
        return False
    if any(word in str(parameter.annotation).lower() for word in ("list", "sequence", "tuple", "array")):
        return False
    if isinstance(parameter.default, Real):
        return True
    # The signature does not tell, so try: a list is misplaced if it fails where its first value works.
    return not _fits_a_toy_table(step) and _fits_a_toy_table(step.with_params({parameter.name: values[0]}))


def _fits_a_toy_table(step: Step) -> bool:
    codes = np.arange(60) % 3
    X = np.random.default_rng(0).random((60, 30)) + codes[:, None]
    try:
        with warnings.catch_warnings(action="ignore"):
            fit_with(build_estimator(step), X, check_side_information(60, codes))
    except Exception:
        return False
    return True


def check_sampling_suits(name: str, method: Method, sampled: str) -> None:
    """Refuse a method of a study that needs labels where it would get none."""
    for step in method.steps:
        if "pairs" in (sampled, step.side_information):
            estimator = first_candidate(step)
            if reads_labels(estimator) and not pair_arguments(estimator):
                raise InputError(
                    f"The method '{name}' needs labels and would get pairs alone. "
                    "Remove it, or set `side_information: both`."
                )


def check_side_is_usable(name: str, method: Method, side: SideInformation) -> None:
    """Refuse labels or pairs that an analysis would ignore, and a learner with nothing to learn from."""
    estimators = [first_candidate(step) for step in method.steps]
    has_labels = len(side.classes) > 0
    if has_labels and method.learner is None and not (_learns(estimators[0]) or method.is_tuned):
        raise InputError(
            f"The method {name} cannot use labels. Choose one that can, such as guided or lmnn+{name}, or leave out "
            "the labels; --annotation-columns carries a column along unused."
        )
    if side.has_pairs and not any(map(pair_arguments, estimators)):
        raise InputError(f"The method {name} cannot use pairs. Choose one that can, such as guided, or drop --pairs.")
    needs_knowledge = method.learner is not None and (requires_labels(estimators[0]) or method.learner.is_shrunk)
    if needs_knowledge and not (has_labels or side.has_pairs):
        raise InputError(f"The method {name} learns from labels, and there are none. Give --label-column or --labels.")


def _learns(estimator: object) -> bool:
    return reads_labels(estimator) or bool(pair_arguments(estimator))
