"""What is known of the calls' error, in sentences: an estimate with its condition, or else a measurement."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ssfcm.analysis.checking import error_interval
from ssfcm.analysis.contents import UNASSIGNED
from ssfcm.io.names import folded
from ssfcm.knowledge.hierarchy import Hierarchy
from ssfcm.methods.model import Model
from ssfcm.report.analysis.view import Findings, is_void
from ssfcm.report.common.blocks import Point
from ssfcm.utils.errors import listing

_UNMEASURED = "Their error is not measured."


def doubts(result: Findings) -> list[str]:
    """Signs that the labels are hand-picked or that classes are missing, which are said before the calls."""
    summary, clusters, found = result.summary, result.details["clusters"], []
    if is_void(result):
        return []
    if summary["labels_are_easier"] and not summary["n_checked"]:
        found.append("Your labelled rows are easier than the rest, as hand-picked ones are, so they flatter the calls.")
    new = [each["name"] for each in clusters if not each["is_class"] and each["size"] and each["n_assigned"] != 0]
    if new and any(each["is_class"] for each in clusters):
        found.append(f"A class may be missing. Clusters that match none of your classes: {listing(new)}.")
    if summary["n_checked"] and (n_other := summary["check"]["n_other"]):
        found.append(f"You put {n_other} of the {summary['n_checked']} checked rows in none of your classes.")
    return found


def sentences(result: Findings) -> list[str]:
    if not _n_unlabelled(result):
        return ["Every row has a label, which counts towards its cluster, so the sizes say little of the method."]
    return [*_counts(result), *_error(result)]


def points(result: Findings) -> list[Point]:
    if not (counts := _counts(result)):
        return []
    share = result.details["n_assigned_unlabelled"] / _n_unlabelled(result)
    some = "Most" if share > 0.5 else "Only some" if share else "No"
    found = [Point("Every row gets a call" if share == 1 else f"{some} rows get a call", counts[0])]
    summary = result.summary
    if (error := summary["measured_error"]) is not None:
        text = f"From {summary['n_checked']:,} checked rows ({_interval(summary['measured_error_interval'])})."
        text += f" Skipped: {summary['n_skipped']:,}." * bool(summary["n_skipped"])
        found.append(Point(f"Measured error: {error:.0%}", text, "good" if error <= summary["error_rate"] else "doubt"))
    elif share:
        text = _error(result)[0].removeprefix(_UNMEASURED) + " Next, see 'Check the calls'." * bool(next_step(result))
        found.append(Point("The error is not measured", text.strip(), "doubt"))
    return found


def _n_unlabelled(result: Findings) -> int:
    return result.summary["n_rows"] - sum(cluster["labelled"] for cluster in result.details["clusters"])


def _counts(result: Findings) -> list[str]:
    n, n_called = _n_unlabelled(result), result.details["n_assigned_unlabelled"]
    if n_called is None or not n:
        return []
    text = f"Assigned: {n_called:,} of the {n:,} {'unlabelled ' * (n < result.summary['n_rows'])}rows."
    n_coarse = result.details.get("n_called_parent_unlabelled", 0)
    text += f" Sure only of a parent class, and called that: {n_coarse:,}." * bool(n_coarse)
    n_left = n - n_called - n_coarse
    text += f" Unassigned, as unlike their cluster or not sure enough: {n_left:,}." * bool(n_left)
    if 2 * n_called < n and not result.details["has_chances"]:
        text += (
            f" A call needs a high membership, and those of {result.details['method_name']} are no calibrated "
            "probabilities: they can be low even where the clusters are clear. The method guided is made to give calls."
        )
    return [text]


def _error(result: Findings) -> list[str]:
    summary = result.summary
    if not result.details["n_assigned_unlabelled"]:
        return []
    if summary["n_checked"]:
        return _measurement(summary)
    if (expected := summary["expected_error_assigned"]) is None:
        return [f"{_UNMEASURED} These memberships are no probabilities, so it is unknown."]
    has_labels = _n_unlabelled(result) < summary["n_rows"]
    condition = "every class has labels, and those are typical" if has_labels else "the clusters are the classes"
    if sources := [name for name in ("markers", "reference") if name in result.details["options"]]:
        condition = f"the classes of your {' and '.join(sources)} are right, and none is missing"
    return [f"{_UNMEASURED} {_estimate(expected, condition)}"]


def _measurement(summary: Mapping[str, Any]) -> list[str]:
    check, n = summary["check"], summary["n_checked"]
    found = [f"None of the {n:,} checked rows would have been called a known class, so the error is still unknown."]
    if check["n_called"]:
        found = [
            f"Measured error of the calls to known classes: {summary['measured_error']:.0%} "
            f"({_interval(summary['measured_error_interval'])}). With their labels hidden, {check['n_called']:,} of "
            f"the {n:,} checked rows got such a call, and {check['n_wrong']:,} of those a wrong one."
        ]
    if n_skipped := summary["n_skipped"]:
        found.append(f"You skipped {n_skipped:,} of the {n + n_skipped:,} drawn rows.")
    if n_unknown := check["n_called_but_skipped"]:
        found.append(f"Hard rows get skipped, so the upper limit takes their calls as wrong ({n_unknown:,}).")
    return found


def next_step(result: Findings) -> list[str]:
    summary, n = result.summary, len(result.tables["check_next"])
    if not n or is_void(result):
        return []
    if summary["measured_error"] is None:
        return [
            f"Next, to measure the error: label the {n:,} rows of check_next, which were drawn at random, and run "
            "again. Name a new class if you see one, or write 'other' for a row in none of yours."
        ]
    (low, high), (next_low, next_high) = summary["measured_error_interval"], summary["check"]["next_interval"]
    if (high - low) - (next_high - next_low) < 0.01:
        return [f"So few calls are left that checking the next {n:,} rows would hardly narrow the interval."]
    return [
        f"Checking the next {n:,} rows of check_next would narrow the interval from {100 * (high - low):.0f} to about "
        f"{100 * (next_high - next_low):.0f} points, if the error stays the same."
    ]


def doubts_of_new_rows(summary: Mapping[str, Any], model: Model) -> list[str]:
    found = []
    if (model.cohort or {}).get("labels_are_easier") and not model.is_void:
        found.append("The model's labelled rows were easier than the rest, so they flatter these calls.")
    clusters = zip(summary["clusters"], model.cluster_classes, strict=True)
    if model.named_by_class and (new := [each["name"] for each, name in clusters if each["n_assigned"] and not name]):
        found.append(f"A class may be missing. Some rows fall into clusters that have no class: {listing(new)}.")
    return found


def of_new_rows(memberships: pd.DataFrame, summary: Mapping[str, Any], model: Model) -> list[str]:
    counts = f"Assigned: {summary['n_assigned']:,} of the {summary['n_rows']:,} rows"
    counts += f", and {summary['n_called_parent']:,} more are called a parent class" * bool(summary["n_called_parent"])
    if model.is_void:
        return [f"{counts}, since the model's clusters tested no better than noise."]
    if not summary["n_assigned"]:
        return [f"{counts}."]
    classes = memberships["call"].replace(dict(zip(model.cluster_names, model.cluster_classes, strict=True)))
    hierarchy = Hierarchy({folded(child): folded(parent) for child, parent in model.parents.items()})
    labels = memberships.get("given_label", pd.Series(None, memberships.index, dtype=object))
    is_scored = labels.notna() & (memberships["call"] != UNASSIGNED) & (classes != "")
    is_right = list(map(hierarchy.agree, labels[is_scored].map(folded), classes[is_scored].map(folded)))
    if any(is_right):
        n, n_wrong = len(is_right), is_right.count(False)
        return [
            f"{counts}. Of the {n:,} labelled rows that are called a known class, {n_wrong:,} got a wrong one. If "
            f"they are a random sample, the error is {n_wrong / n:.0%} ({_interval(error_interval(n_wrong, n))})."
        ]
    estimate = ""
    if (expected := summary["expected_error_assigned"]) is not None:
        estimate = " " + _estimate(expected, "the model knows all their classes, and they are like its own rows")
    step = " To measure it, label some rows drawn at random, and predict again with them." * any(model.cluster_classes)
    return [f"{counts}. {_UNMEASURED}{estimate}{step}"]


def _interval(limits: list[float]) -> str:
    return f"95% interval {limits[0]:.0%} to {limits[1]:.0%}"


def _estimate(error: float, condition: str) -> str:
    share = "under 1%" if error < 0.01 else f"about {error:.0%}"
    return f"If {condition}, {share} should be wrong; if not, far more can be."
