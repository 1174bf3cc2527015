"""The findings of an analysis by ssfcm 0.1 (format 1) or 0.2 (format 2), with what today's report needs beside them."""

from typing import Any

import numpy as np


def migrated_analysis(version: int, found: dict[str, Any]) -> dict[str, Any]:
    """The fields of an analysis's `Findings`."""
    found = _as_format_2(found) if version < 2 else found
    return _as_format_3(found) if version < 3 else found


def _as_format_3(found: dict[str, Any]) -> dict[str, Any]:
    """0.2 made no calls, so every row keeps its cluster's colour."""
    unknown = ("confusion", "error_rate", "n_assigned", "n_assigned_unlabelled", "expected_error", "moved")
    no_columns = np.empty((len(found["row_clusters"]), 0))
    return found | {
        **dict.fromkeys(unknown),
        **dict.fromkeys(("row_refits", "own_map", "neighbour_space"), no_columns),
        "own_map_axes": [],
        "survival": None,
        "patient_tables": {},
        "listings": found["listings"] | _shortlists(found),
        "labels_are_easier": False,
        "row_is_assigned": np.ones(len(found["row_clusters"]), dtype=bool),
        "clusters": [{"n_assigned": None} | cluster for cluster in found["clusters"]],
    }


def _shortlists(found: dict[str, Any]) -> dict[str, Any]:
    """The listings that 0.2 held in other forms."""
    rows = found["listings"].get("rows", {"headings": [], "columns": []})
    columns = dict(reversed(list(zip(rows["headings"], rows["columns"], strict=True))))
    labels = [line for line in zip(columns.get("id", ()), columns.get("your label", ()), strict=False) if line[1]]
    tables = {
        "labels": (["id", "label"], labels),
        "doubtful_labels": (["id", "given_label", "other_cluster", "other_membership"], found["doubtful"]),
        "label_next": (
            ["id", "nearest_cluster", "membership", "second_cluster", "second_membership"],
            found["label_next"],
        ),
    }
    return {
        name: {"headings": headings, "columns": [[line[k] for line in lines] for k in range(len(headings))]}
        for name, (headings, lines) in tables.items()
    }


def _as_format_2(found: dict[str, Any]) -> dict[str, Any]:
    lists: dict[str, Any] = {name: [] for name in ("map_shares", "row_ids", "marker_names", "time_course", "concerns")}
    return found | {
        **lists,
        "row_stabilities": np.empty(0),
        "row_annotations": {},
        "marker_values": np.empty((0, 0)),
        "expected": None,
        "listings": {},
        "methods_paragraph": "",
        "clusters": [{"n_core": None, "stability": None} | cluster for cluster in found["clusters"]],
        "comparisons": [_completed(comparison) for comparison in found["comparisons"]],
    }


def _completed(comparison: dict[str, Any]) -> dict[str, Any]:
    """0.1 held out single rows, and knew nothing of chance."""
    verdict = "helped" if comparison["gained"] > comparison["lost"] else "worse"
    verdict = verdict if comparison["p"] < 0.05 else "no_clear_difference"
    chance = {"chance_with": 0.0, "chance_without": 0.0, "p_chance": 0.0}
    return {"n_groups": comparison["n"], "scale": "as measured", "verdict": verdict} | chance | comparison
