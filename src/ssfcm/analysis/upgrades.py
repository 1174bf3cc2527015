"""Pure upgrades of a stored result. Each takes the findings of one format to the next."""

from typing import Any

import numpy as np
import pandas as pd

from ssfcm.analysis.contents import SUMMARY_VERSION, UNASSIGNED
from ssfcm.analysis.verdict import leading

Findings = dict[str, Any]


def _from_1(found: Findings) -> Findings:
    n = len(found["row_clusters"])
    return found | {
        **{name: [] for name in ("map_shares", "marker_names", "time_course", "concerns")},
        "row_ids": [""] * n,
        "row_stabilities": np.full(n, np.nan),
        "marker_values": np.empty((0, 0)),
        "expected": None,
        "listings": {},
        "methods_paragraph": "",
        "clusters": [{"n_core": None, "stability": None} | cluster for cluster in found["clusters"]],
        "comparisons": [_with_chance(comparison) for comparison in found["comparisons"]],
    }


def _with_chance(comparison: dict[str, Any]) -> dict[str, Any]:
    """Format 1 held out single rows, and knew nothing of chance."""
    verdict = "helped" if comparison["gained"] > comparison["lost"] else "worse"
    verdict = verdict if comparison["p"] < 0.05 else "no_clear_difference"
    chance = {"chance_with": 0.0, "chance_without": 0.0, "p_chance": 0.0}
    return {"n_groups": comparison["n"], "scale": "as measured", "verdict": verdict} | chance | comparison


def _from_2(found: Findings) -> Findings:
    """Format 2 made no calls, so every row keeps its cluster's colour."""
    n = len(found["row_clusters"])
    return found | {
        **dict.fromkeys(("error_rate", "n_assigned", "n_assigned_unlabelled", "expected_error", "moved", "survival")),
        **dict.fromkeys(("row_refits", "own_map", "neighbour_space"), np.empty((n, 0))),
        "own_map_axes": [],
        "labels_are_easier": False,
        "row_is_assigned": np.ones(n, dtype=bool),
        "clusters": [{"n_assigned": None} | cluster for cluster in found["clusters"]],
    }


def _from_3(found: Findings) -> Findings:
    """Format 3 had one flat record, with copies of the CSV files. Format 4 has a summary and details."""
    decisive, expected = leading(found["comparisons"]), None if found["labels_are_easier"] else found["expected"]
    of_cluster = ("name", "size", "n_assigned", "n_core", "stability")
    copied = ("n_rows", "n_features", "labels_are_easier", "error_rate", "n_assigned", "comparisons")
    summary = {name: found[name] for name in copied} | {
        "format_version": SUMMARY_VERSION,
        "n_clusters": len(found["clusters"]),
        "verdict": decisive["verdict"] if decisive else "not_tested",
        "expected_accuracy": expected and expected["accuracy"],
        "expected_accuracy_interval": expected and [expected["low"], expected["high"]],
        "expected_error_assigned": found["expected_error"],
        "n_moved": found["moved"] and found["moved"]["n_moved"],
        "warnings": [*(concern["text"] for concern in found["concerns"]), *found["warnings"]],
        "concerns": [concern["kind"] for concern in found["concerns"]],
        "clusters": [{key: cluster[key] for key in of_cluster} for cluster in found["clusters"]],
        "n_checked": 0,
        "n_skipped": 0,
        "measured_error": None,
        "measured_error_interval": None,
    }
    if survival := found["survival"]:
        summary |= {"p_logrank": survival["p_logrank"], "survival": survival}

    copied_details = (
        *("table_name", "method_name", "options", "notes", "warnings", "concerns", "clusters", "count_reason"),
        *("count_indices", "why_not_compared", "expected", "n_assigned_unlabelled", "moved", "methods_paragraph"),
        *("profile_unit", "time_course", "map_shares", "own_map_axes"),
    )
    of_sample = {"id": "ids", "cluster": "clusters", "membership": "memberships", "stability": "stabilities"}
    of_sample |= {"labelled": "is_labelled", "assigned": "is_assigned"}
    planes = {"measured_pc": found["map_before"], "learned_pc": found["map_after"], "own_": found["own_map"]}
    names, features = found["feature_names"], found["listings"].get("features", {"headings": [], "columns": []})
    details: Findings = {name: found[name] for name in copied_details} | {
        "has_chances": found.get("has_chances", True),
        "draws": [],
        "shown_columns": [],
        "sample": pd.DataFrame({column: found[f"row_{name}"] for column, name in of_sample.items()}),
        "annotations": pd.DataFrame(),
        "maps": pd.DataFrame(
            {f"{name}{k}": axis for name, plane in planes.items() for k, axis in enumerate(plane.T, 1)}
        ),
        "neighbour_space": pd.DataFrame(found["neighbour_space"]),
        "refits": pd.DataFrame(found["row_refits"]),
        "marker_values": pd.DataFrame(found["marker_values"], columns=found["marker_names"]),
        "weights": pd.DataFrame({"feature": names, "weight": found["feature_weights"]}),
        "features": pd.DataFrame(dict(zip(features["headings"], features["columns"], strict=True))),
        **{name: pd.DataFrame(found[name], columns=names) for name in ("profiles", "profile_centres")},
        "standard_centres": pd.DataFrame(found["standard_centres"], columns=names),
    }
    return {"summary": summary, "details": details}


UPGRADES = (_from_1, _from_2, _from_3)


def upgraded_memberships(table: pd.DataFrame) -> pd.DataFrame:
    """With the calls under `call`. Before there were any, every row was given to its cluster.

    A user's own column `call` once kept that name, and ours was numbered.
    """
    named = [name for name in table if name.partition(" (")[0] == "call"]
    ours = [name for name in named if ((table[name] == table["cluster"]) | (table[name] == UNASSIGNED)).all()]
    if ours:
        return table if "call" in ours else table.rename(columns={"call": ours[-1], ours[-1]: "call"})
    return table.rename(columns={"call": f"call ({len(named) + 1})"}).assign(call=table["cluster"])
