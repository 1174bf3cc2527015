"""Any fitted clusterer behind one interface: a column of memberships for each cluster."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ssfcm.methods.estimators import import_class, taken_by
from ssfcm.methods.problem import Batch, part
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.registry import CLUSTERERS


class OwnAnswers(NamedTuple):
    """What a clusterer may answer for itself, by these names. What it leaves at None is worked out from distances."""

    predict_assigned: Callable[..., Any] | None = None
    predict_mixture: Callable[..., Any] | None = None
    place: Callable[..., Any] | None = None
    suggest_labels: Callable[..., Any] | None = None
    transform: Callable[..., Any] | None = None
    doubts_: Vector | None = None  # with the next two, of the fitted rows
    placement_: Any = None
    fdr_curve_: Any = None
    doubtful_labels_: Indices | None = None
    doubtful_memberships_: Matrix | None = None
    feature_weights_: Vector | None = None
    selection_: dict[str, Vector] | None = None
    gives_probabilities: bool = False
    is_calibrated_: bool = False
    preparation_sentences_: Sequence[str] = ()
    m_: float = 2


@dataclass(frozen=True)
class Clusters:
    estimator: Any
    ids: NDArray[Any]  # what the estimator calls each cluster
    means: Matrix | None = None  # of each cluster, for an estimator that cannot place new rows

    @classmethod
    def of(cls, estimator: Any, X: Matrix) -> "Clusters":
        """The clusters of an estimator that was fitted to X."""
        if not hasattr(estimator, "predict"):  # hierarchical and spectral clusterers label only their own rows
            ids = np.unique(estimator.labels_)
            return cls(estimator, ids, np.array([X[estimator.labels_ == name].mean(axis=0) for name in ids]))
        if hasattr(estimator, "classes_"):
            return cls(estimator, np.asarray(estimator.classes_))
        if hasattr(estimator, "predict_proba"):
            return cls(estimator, np.arange(np.shape(estimator.predict_proba(X[:1]))[1]))
        if hasattr(estimator, "cluster_centers_"):
            return cls(estimator, np.arange(len(estimator.cluster_centers_)))
        return cls(estimator, np.unique(estimator.predict(X)))

    @property
    def is_fuzzy(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    @cached_property
    def own(self) -> OwnAnswers:
        defaults: dict[str, Any] = OwnAnswers._field_defaults
        return OwnAnswers(**{name: getattr(self.estimator, name, default) for name, default in defaults.items()})

    def with_centres(self, centres: Matrix, replaced: NDArray[np.bool_]) -> "Clusters":
        """A copy with these centres for the `replaced` clusters, whose own would give their few rows away."""
        if not replaced.any() or np.shape(getattr(self.estimator, "cluster_centers_", ())) != centres.shape:
            return self
        estimator = copy(self.estimator)
        vars(estimator)["cluster_centers_"] = np.where(replaced[:, None], centres, estimator.cluster_centers_)
        return replace(self, estimator=estimator)

    def ask(self, method_name: str, X: Matrix, batch: Batch = None) -> Any:
        """Call one of the estimator's methods on these rows, with their batches if it takes them."""
        method = getattr(self.estimator, method_name)
        return method(X, **taken_by(method, batch=batch))

    def assign(self, X: Matrix, batch: Batch = None) -> Indices:
        """The cluster number of each row, by distance alone. It is -1 for a cluster that held no fitted row."""
        if self.means is not None:
            return cdist(X, self.means).argmin(axis=1)
        found = np.asarray(self.ask("predict", X, batch))
        if found.shape != (X.shape[0],) or (found != found).any():
            raise ValueError("predict did not return one cluster for each row")
        return self._numbers(found)

    def assign_fitted(self, X: Matrix, rows: NDArray[np.bool_], batch: Batch = None) -> Indices:
        """The same for some rows of the fitted X. An estimator that cannot place new rows has placed these itself."""
        if self.means is None:
            return self.assign(X[rows], part(batch, rows))
        return self._numbers(self.estimator.labels_[rows])

    def memberships(self, X: Matrix, batch: Batch = None) -> Matrix:
        """(n, c), by distance alone. A crisp clusterer gives each row wholly to one cluster."""
        if self.is_fuzzy:
            return finite(self.ask("predict_proba", X, batch), "memberships")
        return self._crisp(self.assign(X, batch))

    def fitted_memberships(self, X: Matrix) -> Matrix:
        """(n, c) for the fitted X, with each row's own label and pairs where the estimator counts those."""
        if hasattr(self.estimator, "memberships_"):
            return np.asarray(self.estimator.memberships_, dtype=float)
        return self.memberships(X) if self.means is None else self._crisp(self._numbers(self.estimator.labels_))

    def _numbers(self, found: NDArray[Any]) -> Indices:
        numbers = np.full(len(found), -1)
        for number, name in enumerate(self.ids):
            numbers[found == name] = number
        return numbers

    def _crisp(self, numbers: Indices) -> Matrix:
        return (numbers[:, None] == np.arange(len(self.ids))).astype(float)


def restored_clusterer(name: str, attributes: dict[str, Any]) -> Any:
    """A built-in clusterer with the attributes that a fit gave it."""
    if np.isnan(attributes.get("cluster_centers_", 0)).any():
        raise ValueError("its centres hold NaN")
    estimator = import_class(CLUSTERERS[name])()
    vars(estimator).update(attributes)
    return estimator


def finite(values: Any, what: str) -> Matrix:
    array = np.asarray(values.toarray() if hasattr(values, "toarray") else values, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"the {what} hold NaN or infinity")
    return array
