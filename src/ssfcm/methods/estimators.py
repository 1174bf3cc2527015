"""Any scikit-learn estimator as a method: built from its import path, and fitted with what it can use."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import get_tags

from ssfcm.config.base import Kinds
from ssfcm.methods.method import Method, Step, combinations, nested_entry
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.registry import defining_path
from ssfcm.utils.side_information import UNLABELLED, ClassCodes, SideInformation, with_implied_pairs

_UNSUPERVISED = ("sklearn.cluster.", "sklearn.decomposition.", "sklearn.manifold.", "sklearn.mixture.")
# What a `fit` may call each kind of pair.
PAIR_ARGUMENTS = dict.fromkeys(("must_link", "must_links", "ml"), "must_link")
PAIR_ARGUMENTS |= dict.fromkeys(("cannot_link", "cannot_links", "cl"), "cannot_link")


def import_class(path: str) -> Any:
    module, _, name = defining_path(path).rpartition(".")
    return getattr(import_module(module), name)


def build_estimator(step: Step, **defaults: object) -> Any:
    """The step's estimator, unfitted. Each of `defaults` applies if the class takes it and the step's params do not."""
    return _built(step.class_path, step.params, defaults)


def _built(class_path: str, params: Mapping[str, Any], defaults: Mapping[str, object]) -> Any:
    def value_of(name: str, value: Any) -> Any:
        if entry := nested_entry(name, value):
            return _built(entry["class"], entry.get("params", {}), defaults)
        return [value_of(name, item) for item in value] if isinstance(value, list) else value

    estimator_class = import_class(class_path)
    values = {name: value for name, value in defaults.items() if name in _arguments(estimator_class)}
    values |= {name: value_of(name, value) for name, value in params.items()}
    inner = {name: values.pop(name) for name in params if "__" in name}  # as in estimator__C
    return estimator_class(**values).set_params(**inner) if inner else estimator_class(**values)


def first_candidate(step: Step) -> Any:
    """An unfitted estimator of the step, to ask what it takes."""
    return build_estimator(step.with_params(next(combinations(step.tune))))


def count_parameter(step: Step) -> str | None:
    """The parameter for the number of clusters. A mixture calls it n_components, which in LDA is another thing."""
    accepted = _arguments(import_class(step.class_path))
    if "n_clusters" in accepted:
        return "n_clusters"
    if "n_components" in accepted:
        return None if requires_labels(first_candidate(step)) else "n_components"
    return None


@cache
def _arguments(function: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def fit_arguments(estimator: Any) -> list[inspect.Parameter]:
    """The named arguments of the estimator's `fit` that follow the table."""
    after_table = list(inspect.signature(estimator.fit).parameters.values())[1:]
    return [each for each in after_table if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]


def pair_arguments(estimator: Any) -> list[inspect.Parameter]:
    return [each for each in fit_arguments(estimator) if each.name in PAIR_ARGUMENTS]


def requires_labels(estimator: Any) -> bool:
    """Whether the estimator's tags, or a `y` without a default, say that it cannot fit without labels."""
    if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).target_tags.required:
        return True
    y = label_argument(estimator)
    if y is not None and y.default is inspect.Parameter.empty:
        return True
    # These have y=None and no tag, since what they wrap may do without labels: SelectKBest, SelectFromModel.
    wrapped = getattr(estimator, "estimator", None)
    return hasattr(estimator, "score_func") or (hasattr(wrapped, "fit") and requires_labels(wrapped))


def reads_labels(estimator: Any) -> bool:
    """Whether labels are known to change the fit."""
    return bool(estimator.uses_labels) if hasattr(estimator, "uses_labels") else requires_labels(estimator)


def needs_side_information(method: Method) -> bool:
    """Whether it has a learner that learns from labels or pairs, or a clusterer that cannot do without them."""
    *learners, clusterer = map(first_candidate, method.steps)
    is_shrunk = method.learner is not None and method.learner.is_shrunk
    return is_shrunk or requires_labels(clusterer) or any(reads_labels(one) or pair_arguments(one) for one in learners)


def grows_from_classes(clusterer: Any) -> bool:
    """Whether a clusterer fitted with labels names its own clusters. A random start may settle on any class."""
    init = getattr(clusterer, "init", None)
    starts_at_random = isinstance(init, str) and init == "random"
    return hasattr(clusterer, "classes_") and getattr(clusterer, "uses_labels", True) and not starts_at_random


def chooses_n_clusters(step: Step) -> bool:
    """Whether the clusterer takes n_clusters="auto"."""
    return getattr(import_class(step.class_path), "chooses_n_clusters", False)


def label_argument(estimator: Any) -> inspect.Parameter | None:
    return next(
        (p for p in fit_arguments(estimator)[:1] if p.name not in PAIR_ARGUMENTS and p.kind is p.POSITIONAL_OR_KEYWORD),
        None,
    )


def _ignores_labels(estimator: Any) -> bool:
    """Whether labels are known not to change the fit. Of a user's `fit(X, y=None)`, nothing is known."""
    is_unsupervised = type(estimator).__module__.startswith(_UNSUPERVISED)
    is_described = is_unsupervised or hasattr(estimator, "uses_labels")
    return label_argument(estimator) is None or (is_described and not reads_labels(estimator))


def _understands_unlabelled_rows(estimator: Any) -> bool:
    # No scikit-learn tag says that -1 is not a class. Its own such estimators live in one package; ours say so.
    in_package = any(base.__module__.startswith("sklearn.semi_supervised") for base in type(estimator).__mro__)
    return in_package or hasattr(estimator, "uses_labels") or not requires_labels(estimator)


def taken_by(function: Callable[..., object], **of_rows: NDArray[Any] | None) -> dict[str, NDArray[Any]]:
    """Those of `groups` and `batch` that are given, and that the function takes."""
    given = {name: values for name, values in of_rows.items() if values is not None}
    return {name: values for name, values in given.items() if name in inspect.signature(function).parameters}


def keeps_form(method: Method) -> bool:
    """Whether the method takes gaps and sparse tables as they are. All others get a dense, filled table."""
    if method.learner is not None or method.clusterer.scaling != "none":
        return False
    clusterer = first_candidate(method.clusterer)
    # Not scikit-learn's trees, which have these tags too: the rest of an analysis needs a table without gaps.
    tags = get_tags(clusterer).input_tags if type(clusterer).__module__.startswith("ssfcm.") else None
    return tags is not None and tags.allow_nan and tags.sparse


def given_to(estimator: Any, side: SideInformation, allowed: Kinds = "both") -> SideInformation:
    """What the estimator gets. One that may take pairs alone gets those of the labels, if there are no others."""
    kinds = {PAIR_ARGUMENTS[each.name] for each in pair_arguments(estimator)}
    if allowed == "labels":
        side = replace(side, must_link=side.must_link[:0], cannot_link=side.cannot_link[:0])
    needs_pairs = any(each.default is each.empty for each in pair_arguments(estimator))
    if kinds and not side.has_pairs and (needs_pairs or allowed == "pairs" or not reads_labels(estimator)):
        side = with_implied_pairs(side)
    if allowed == "pairs" or _ignores_labels(estimator):
        side = replace(side, codes=np.full_like(side.codes, UNLABELLED))
    return replace(side, **{kind: getattr(side, kind)[:0] for kind in {"must_link", "cannot_link"} - kinds})


def fit_with(
    estimator: Any, X: Matrix, side: SideInformation, allowed: Kinds = "both", **of_rows: NDArray[Any] | None
) -> Any:
    """Fit with the labels, pairs, `groups` and `batch` that the estimator takes.

    One that requires labels sees the labelled rows alone, so that it cannot take -1 for a class.
    """
    side, design = given_to(estimator, side, allowed), taken_by(estimator.fit, prior=side.prior, **of_rows)
    labelled = side.labelled
    if labelled.any() and not _understands_unlabelled_rows(estimator):
        X, side = X[labelled], side.take(labelled)
        design = {name: values[labelled] for name, values in design.items()}
    # Copies, because a user's estimator may write to its arguments, and the next fit needs them as they were.
    labels = (side.codes.copy().view(ClassCodes),) if labelled.any() else ()
    for argument in pair_arguments(estimator):
        pairs = getattr(side, PAIR_ARGUMENTS[argument.name])
        if len(pairs) or argument.default is argument.empty:
            design[argument.name] = pairs.copy()
    estimator.fit(X, *labels, **design)
    return estimator
