"""A method, `[learner+]clusterer`, fitted with the side information that it can use."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.errors import InputError, unknown_name
from ssfcm.methods.estimators import build_estimator, fit_with, pair_arguments, requires_labels
from ssfcm.registry import CLUSTERERS, LEARNERS
from ssfcm.side_information import SideInformation

Method = Mapping[str, Any]  # {"learner": spec or None, "clusterer": spec}, each spec a class path and its params


def resolve_method(name: str) -> Method:
    learner, plus, clusterer = (part.strip() for part in name.casefold().rpartition("+"))
    if clusterer in LEARNERS:
        raise InputError(f"'{clusterer}' learns a metric but does not cluster. Add a clusterer: {clusterer}+ssfcm.")
    if clusterer not in CLUSTERERS:
        raise InputError(unknown_name("method", clusterer, CLUSTERERS))
    if plus and learner not in LEARNERS:
        raise InputError(unknown_name("learner", learner, LEARNERS))
    return {"learner": {"class": LEARNERS[learner]} if plus else None, "clusterer": {"class": CLUSTERERS[clusterer]}}


def names_clusters_by_class(clusterer: Any) -> bool:
    return bool(getattr(clusterer, "uses_labels", requires_labels(clusterer)))


def check_side_is_usable(name: str, method: Method, side: SideInformation) -> None:
    """Refuse labels or pairs that the method would ignore, and a learner with nothing to learn from."""
    clusterer = build_estimator(method["clusterer"])
    learner = build_estimator(method["learner"]) if method.get("learner") else None
    has_labels = len(side.classes) > 0
    if has_labels and learner is None and not names_clusters_by_class(clusterer):
        raise InputError(
            f"The method {name} cannot use labels. Choose one that can, such as guided or lmnn+{name}, or leave out "
            "the labels; --annotation-columns carries a column along unused."
        )
    if side.has_pairs and not any(pair_arguments(step) for step in (learner, clusterer) if step is not None):
        raise InputError(f"The method {name} cannot use pairs. Choose one that can, such as guided, or drop --pairs.")
    if not has_labels and learner is not None and requires_labels(learner) and not side.has_pairs:
        raise InputError(f"The method {name} learns from labels, and there are none. Give --label-column or --labels.")


@dataclass(frozen=True)
class FittedMethod:
    learner: Any
    clusterer: Any
    seen: Matrix  # the rows as the clusterer saw them
    memberships: Matrix
    column_classes: Indices  # the class code of each column of memberships, or -1 for a cluster without one

    def learned_coordinates(self, rows: Indices) -> Matrix | None:
        """These rows in the learned metric, if the method has one for all clusters."""
        if hasattr(self.clusterer, "feature_weights_") and hasattr(self.clusterer, "transform"):
            return self.clusterer.transform(self.seen[rows])
        return None if self.learner is None else self.seen[rows]


def fit_method(method: Method, X: Matrix, side: SideInformation, n_clusters: int | str, seed: int) -> FittedMethod:
    codes = side.codes if side.labelled.any() else None
    learner = None
    if method.get("learner"):
        learner = build_estimator(method["learner"], random_state=seed)
        X = np.asarray(fit_with(learner, X, codes, side.must_link, side.cannot_link).transform(X))
    clusterer = build_estimator(method["clusterer"], n_clusters=n_clusters, n_components=n_clusters, random_state=seed)
    by_class = codes is not None and names_clusters_by_class(clusterer)
    fit_with(clusterer, X, codes if by_class else None, side.must_link, side.cannot_link)
    memberships = clusterer.memberships_ if hasattr(clusterer, "memberships_") else memberships_of(clusterer, X)
    classes = np.full(memberships.shape[1], -1)
    if by_class and hasattr(clusterer, "classes_"):
        classes = np.where(np.isin(clusterer.classes_, side.codes), clusterer.classes_, -1).astype(int)
    return FittedMethod(learner, clusterer, X, np.asarray(memberships, dtype=float), classes)


def memberships_of(clusterer: Any, X: Matrix) -> Matrix:
    """Memberships by distance alone. A crisp clusterer gives each row wholly to one cluster."""
    if hasattr(clusterer, "predict_proba"):
        return clusterer.predict_proba(X)
    assigned = clusterer.predict(X) if hasattr(clusterer, "predict") else clusterer.labels_
    if hasattr(clusterer, "classes_"):
        clusters = clusterer.classes_
    elif hasattr(clusterer, "cluster_centers_"):
        clusters = np.arange(len(clusterer.cluster_centers_))
    else:
        clusters = np.unique(assigned)
    return (assigned[:, None] == clusters).astype(float)
