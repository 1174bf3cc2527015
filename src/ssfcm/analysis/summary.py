"""An analysis in brief: the summary for programs, and the further facts that the report states."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.analysis.assessment import expected_error
from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.concerns import Concern
from ssfcm.analysis.contents import SUMMARY_VERSION, UNASSIGNED
from ssfcm.analysis.verdict import Judgement, leading
from ssfcm.utils.arrays import Vector

_SUMMARISED = ("name", "size", "n_assigned", "n_core", "stability")


def cluster_facts(
    fitted: Clustered, memberships: pd.DataFrame, markers: pd.DataFrame, stabilities: Vector
) -> list[dict[str, Any]]:
    """For each cluster, from the result's tables. Without refits, `n_core` and `stability` are None."""
    placed = fitted.placement
    centrality = placed.memberships[np.arange(len(memberships)), fitted.clusters] * placed.typicality
    leading_markers = markers.groupby(["cluster", "direction"])["name"].agg(lambda names: names.tolist()[:3])
    facts = []
    for k, name in enumerate(fitted.names):
        rows, is_measured = np.flatnonzero(fitted.clusters == k), not np.isnan(stabilities[k])
        is_measured &= name not in fitted.absent_classes
        facts.append(
            {
                "name": name,
                "is_class": fitted.fit.grown_from_classes and bool(fitted.fit.cluster_classes[k] >= 0),
                "size": len(rows),
                "labelled": int(fitted.is_answered[rows].sum()),
                "n_assigned": int(fitted.assigned[rows].sum()),
                "n_core": int(memberships["core"][rows].sum()) if is_measured else None,
                "stability": float(stabilities[k]) if is_measured else None,
                "high": leading_markers.get((name, "up"), []),
                "low": leading_markers.get((name, "down"), []),
                "typical": [fitted.table.ids[row] for row in rows[np.argsort(-centrality[rows], kind="stable")[:3]]],
            }
        )
    return facts


def summarise(
    fitted: Clustered, judgement: Judgement, concerns: list[Concern], clusters: list[dict[str, Any]]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The entries of summary.json, and the further facts. `clusters` are those of `cluster_facts`."""
    options = fitted.options
    decisive, expected = leading(judgement.comparisons), None if judgement.labels_are_easier else judgement.expected
    is_called_parent = (fitted.calls != UNASSIGNED) & ~fitted.assigned
    summary = {
        "format_version": SUMMARY_VERSION,
        "n_rows": len(fitted.clusters),
        "n_features": len(fitted.features),
        "n_clusters": len(clusters),
        "verdict": decisive["verdict"] if decisive else "not_tested",
        "expected_accuracy": expected and expected["accuracy"],
        "expected_accuracy_interval": expected and [expected["low"], expected["high"]],
        "labels_are_easier": judgement.labels_are_easier,
        "error_rate": options.error_rate,
        "n_assigned": int(fitted.assigned.sum()),
        "n_called_parent": int(is_called_parent.sum()),
        "absent_classes": fitted.absent_classes,
        "expected_error_assigned": expected_error(fitted, judgement),
        "warnings": [*(concern["text"] for concern in concerns), *fitted.warnings],
        "concerns": [concern["kind"] for concern in concerns],
        "comparisons": judgement.comparisons,
        "clusters": [{key: cluster[key] for key in _SUMMARISED} for cluster in clusters],
    }
    facts = {
        "table_name": Path(options.table).name,
        "method_name": options.method,
        "options": {"table": options.table} | options.model_dump(exclude_defaults=True),
        "notes": fitted.notes,
        "warnings": fitted.warnings,
        "concerns": concerns,
        "clusters": clusters,
        "count_reason": fitted.counted.reason,
        "count_indices": {name: np.asarray(row, dtype=float).tolist() for name, row in fitted.counted.indices.items()},
        "why_not_compared": judgement.why_not_compared,
        "expected": judgement.expected,
        "n_assigned_unlabelled": int((fitted.assigned & ~fitted.is_answered).sum()),
        "n_called_parent_unlabelled": int((is_called_parent & ~fitted.is_answered).sum()),
        "has_chances": fitted.fit.clusters.own.predict_assigned is not None,
    }
    return summary, facts
