"""Any scikit-learn estimator as a method: built from its import path, and fitted with what it can use."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

from numpy.typing import NDArray
from sklearn.utils import get_tags

from ssfcm.arrays import Matrix
from ssfcm.methods.method import Method, Step, combinations
from ssfcm.registry import CLUSTERERS
from ssfcm.side_information import SideInformation

PAIR_ARGUMENTS = ("must_link", "cannot_link")


def import_class(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def build_estimator(step: Step, **defaults: object) -> Any:
    """The step's estimator, unfitted. Each of `defaults` applies if the class takes it and the step's params do not."""
    estimator_class = import_class(step.class_path)
    accepted = _arguments(estimator_class)
    params = {name: value for name, value in defaults.items() if name in accepted} | step.params
    return estimator_class(**params)


def count_parameter(step: Step) -> str | None:
    """The parameter for the number of clusters. A mixture calls it n_components, which in LDA is another thing."""
    accepted = _arguments(import_class(step.class_path))
    if "n_clusters" in accepted:
        return "n_clusters"
    if "n_components" in accepted:
        first_candidate = step.with_params(next(combinations(step.tune)))
        return None if requires_labels(build_estimator(first_candidate)) else "n_components"
    return None


@cache
def _arguments(function: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def pair_arguments(estimator: Any) -> list[str]:
    """Which of `must_link` and `cannot_link` the estimator's `fit` takes."""
    accepted = inspect.signature(estimator.fit).parameters
    return [name for name in PAIR_ARGUMENTS if name in accepted]


def requires_labels(estimator: Any) -> bool:
    """Whether the estimator's tags, or a `y` without a default, say that it cannot fit without labels."""
    if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).target_tags.required:
        return True
    y = _label_argument(estimator)
    if y is not None and y.default is inspect.Parameter.empty:
        return True
    # These have y=None and no tag, since what they wrap may do without labels: SelectKBest, SelectFromModel.
    wrapped = getattr(estimator, "estimator", None)
    return hasattr(estimator, "score_func") or (hasattr(wrapped, "fit") and requires_labels(wrapped))


def reads_labels(estimator: Any) -> bool:
    """Whether labels are known to change the fit."""
    return bool(estimator.uses_labels) if hasattr(estimator, "uses_labels") else requires_labels(estimator)


def _label_argument(estimator: Any) -> inspect.Parameter | None:
    parameters = list(inspect.signature(estimator.fit).parameters.values())[1:2]
    return next((p for p in parameters if p.name not in PAIR_ARGUMENTS and p.kind is p.POSITIONAL_OR_KEYWORD), None)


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
    step = method.clusterer
    return method.learner is None and step.class_path == CLUSTERERS["guided"] and step.scaling == "none"


def fit_with(estimator: Any, X: Matrix, side: SideInformation, **of_rows: NDArray[Any] | None) -> Any:
    """Fit with the labels, pairs, `groups` and `batch` that the estimator takes.

    One that requires labels sees the labelled rows alone, so that it cannot take -1 for a class.
    """
    design, labelled = taken_by(estimator.fit, **of_rows), side.labelled
    if labelled.any() and not _understands_unlabelled_rows(estimator):
        X, side = X[labelled], side.take(labelled)
        design = {name: values[labelled] for name, values in design.items()}
    # Copies, because a user's estimator may write to its arguments, and the next fit needs them as they were.
    pairs = {name: rows.copy() for name in pair_arguments(estimator) if len(rows := getattr(side, name))}
    labels = (side.codes.copy(),) if labelled.any() and _label_argument(estimator) else ()
    estimator.fit(X, *labels, **pairs, **design)
    return estimator
