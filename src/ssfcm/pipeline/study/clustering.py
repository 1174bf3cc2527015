"""Step 4: cluster the training rows of each draw, then place the other rows. No true class is in reach here."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ssfcm.arrays import Matrix
from ssfcm.methods.naming import match_clusters
from ssfcm.pipeline.study.fits import attempt, finite, fit_draw, fold_features, scaled, solver_facts
from ssfcm.pipeline.study.learning import apply_metric
from ssfcm.sampling.draws import UNKNOWN, Draw
from ssfcm.storage.records import Record


def assign_rows(
    X: Matrix,
    draws: Sequence[Draw],
    features: Mapping[str, Any],
    clusterer: Mapping[str, Any],
    metrics: Sequence[Record] | None,
) -> Iterator[Record]:
    """A record per draw: `clusters` and `memberships` of its predicted rows, and the class of each cluster."""
    for index, (draw, prepared) in enumerate(fold_features(X, draws, features)):
        metric = None if metrics is None else metrics[index]
        if metric is not None and metric["status"] != "ok":
            yield {"status": metric["status"], "message": metric["message"]}
            continue
        record = attempt(draw, _assign, clusterer, prepared, draw, metric)
        if metric is not None and record["status"] == "ok":
            record["converged"] &= metric["converged"]
        yield record


def _assign(clusterer: Mapping[str, Any], X: Matrix, draw: Draw, metric: Record | None) -> Record:
    X = scaled(X if metric is None else apply_metric(metric, X), draw, clusterer["scaling"])
    fitted = fit_draw(clusterer, X, draw, n_clusters=draw.n_clusters)
    is_told = clusterer["side_information"] != "pairs" and (draw.labels != UNKNOWN).any()
    is_tied = is_told and hasattr(fitted, "classes_") and getattr(fitted, "uses_labels", True)
    is_tied = is_tied and clusterer["params"].get("init") != "random"  # such a centre may settle on any class

    labelled = np.zeros_like(draw.train)
    labelled[draw.train] = draw.labels != UNKNOWN
    needed = draw.predicted if is_tied else draw.predicted | labelled
    found = np.asarray(_predict(fitted, X[draw.train], X[needed]))
    if found.shape != (needed.sum(),) or (found != found).any():
        raise ValueError("predict did not return one cluster for each row")

    record = solver_facts(fitted)
    names = np.unique(found)
    if hasattr(fitted, "predict_proba"):
        memberships = finite(fitted.predict_proba(X[draw.predicted]), "memberships")
        names = np.asarray(getattr(fitted, "classes_", np.arange(memberships.shape[1])))
        record["memberships"] = memberships.astype(np.float32)
    column_of = {name: column for column, name in enumerate(names.tolist())}
    clusters = np.array([column_of[name] for name in found.tolist()], dtype=np.min_scalar_type(len(names)))

    given = draw.labels[draw.labels != UNKNOWN]
    if is_tied:
        classes = np.where(np.isin(names, given), names, UNKNOWN)
    else:
        classes = match_clusters(clusters[labelled[needed]], given, len(names), draw.hidden_class is not None)
    record |= {"clusters": clusters[draw.predicted[needed]], "cluster_classes": classes.astype(np.int32)}
    if hasattr(fitted, "feature_weights_"):
        record["feature_weights"] = np.asarray(fitted.feature_weights_, dtype=np.float64)
    return record


def _predict(fitted: Any, train: Matrix, rows: Matrix) -> Any:
    if hasattr(fitted, "predict"):
        return fitted.predict(rows)
    # Hierarchical and spectral clusterers label only the rows that they fitted: go by the nearest cluster mean.
    names = np.unique(fitted.labels_)
    means = np.array([train[fitted.labels_ == name].mean(axis=0) for name in names])
    return names[cdist(rows, means).argmin(axis=1)]
