"""Reduce a fit to what the figures and the page show, at a size that does not grow with the table."""

from typing import TypedDict

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.data.table import UserTable
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.summaries import ambiguous_rows, learned_coordinates, weighted_centres
from ssfcm.report.analysis.findings import ClusterSummary

_MOST_FEATURES = 40
_MOST_ROWS = 4000
_FEWEST_PER_CLUSTER = 30
_NOTABLE = 0.5  # standard deviations


class Shown(TypedDict):
    """The fields of `Findings` that hold features and rows."""

    feature_names: list[str]
    feature_weights: Vector
    standard_centres: Matrix
    profile_unit: str
    profile_centres: Matrix
    profiles: Matrix
    row_clusters: Indices
    row_memberships: Vector
    row_is_labelled: Indices
    map_before: Matrix
    map_after: Matrix


def shown_arrays(
    table: UserTable, names: list[str], X: Matrix, fit: FittedMethod, weights: Vector, options: AnalysisSettings
) -> Shown:
    clusters, labelled = fit.memberships.argmax(axis=1), np.array([label is not None for label in table.labels])
    rows = _sample(clusters, np.random.default_rng(options.seed))
    columns = np.sort(np.argsort(-weights, kind="stable")[:_MOST_FEATURES])
    shown = X[:, columns]
    standard = _standardised(shown)
    if options.scales_columns or (options.scale == "none" and not _share_a_scale(shown)):
        shown, unit = standard, "standard deviations from the feature's mean"
    elif options.scale == "rows":
        unit = "standard deviations from the row's mean"
    else:
        unit = "value" if options.log is None else f"log{options.log} value".replace("loge", "ln")
    learned = learned_coordinates(fit, rows)
    return {
        "feature_names": [names[column] for column in columns],
        "feature_weights": weights[columns],
        "standard_centres": weighted_centres(standard, fit),
        "profile_unit": unit,
        "profile_centres": weighted_centres(shown, fit),
        "profiles": shown[rows].astype(np.float32) if np.abs(shown).max() < 1e30 else shown[rows],
        "row_clusters": clusters[rows],
        "row_memberships": fit.memberships[rows].max(axis=1),
        "row_is_labelled": labelled[rows],
        "map_before": _principal_plane(X[rows]),
        "map_after": np.empty((len(rows), 0)) if learned is None else _principal_plane(learned),
    }


def _sample(clusters: Indices, rng: np.random.Generator) -> Indices:
    order = rng.permutation(len(clusters))
    of_each = [order[clusters[order] == k][:_FEWEST_PER_CLUSTER] for k in np.unique(clusters)]
    return rng.permutation(np.unique(np.concatenate([order[:_MOST_ROWS], *of_each])))


def _standardised(X: Matrix) -> Matrix:
    return np.divide(X - X.mean(axis=0), X.std(axis=0), out=np.zeros_like(X), where=np.ptp(X, axis=0) > 0)


def _share_a_scale(X: Matrix) -> bool:
    spreads = X.std(axis=0)
    return bool(spreads.max() <= 4 * np.median(spreads) and np.ptp(X.mean(axis=0)) <= 3 * np.median(spreads))


def _principal_plane(X: Matrix) -> Matrix:
    centred = X - X.mean(axis=0)
    left, lengths, _ = randomized_svd(centred / (np.abs(centred).max() or 1), min(2, *X.shape), random_state=0)
    return np.pad(left * lengths, ((0, 0), (0, 2 - len(lengths))))


def cluster_summaries(
    table: UserTable, names: list[str], fit: FittedMethod, by_distance: Matrix, centres: Matrix, shown: Shown
) -> list[ClusterSummary]:
    assigned, clear = fit.memberships.argmax(axis=1), ~ambiguous_rows(fit.memberships)
    features = shown["feature_names"]
    summaries: list[ClusterSummary] = []
    for k, (name, centre) in enumerate(zip(names, shown["standard_centres"], strict=True)):
        rows = np.flatnonzero(assigned == k)
        offsets = np.linalg.norm(fit.seen[rows] - centres[k], axis=1)
        typical = rows[np.lexsort((offsets, -by_distance[rows, k].round(2)))[:3]]
        summaries.append(
            {
                "name": name,
                "is_class": fit.grown_from_classes and bool(fit.cluster_classes[k] >= 0),
                "size": len(rows),
                "labelled": sum(label is not None for label in table.labels[rows]),
                "n_clear": int(clear[rows].sum()),
                "high": [features[j] for j in np.argsort(-centre)[:3] if centre[j] > _NOTABLE],
                "low": [features[j] for j in np.argsort(centre)[:3] if centre[j] < -_NOTABLE],
                "typical": [table.ids[row] for row in typical],
            }
        )
    return summaries
