"""The sentences that follow the answer on the first screen of an analysis."""

from ssfcm.report.analysis import calls, comparisons, wording
from ssfcm.report.analysis.view import Findings, is_void, present_clusters
from ssfcm.report.common.blocks import Point

_MOST_SENTENCES = 3


def cautions(result: Findings) -> list[str]:
    """What must be said before the answer."""
    return [concern["text"] for concern in result.details["concerns"]] + calls.doubts(result)


def support(result: Findings) -> list[str]:
    """As many sentences as the cautions and the answer leave room for, and at least one."""
    if is_void(result) or len(present_clusters(result)) == 1:
        return []
    checked, changes = [_how_far_checked(result)], _changes(result)
    sentences = comparisons.sentences(result)[1:2]
    sentences += checked + changes if result.summary["n_checked"] else changes + checked
    sentences += _outcome(result)
    return sentences[: max(_MOST_SENTENCES - 1 - len(cautions(result)), 1)]


def points(result: Findings) -> list[Point]:
    """How far to trust the answer. A user who turned the refits off is not told of them."""
    return [point for point in wording.trust_points(result) if "--resamples" not in point.text]


def _how_far_checked(result: Findings) -> str:
    summary, n_called = result.summary, result.details["n_assigned_unlabelled"]
    n = summary["n_rows"] - sum(cluster["labelled"] for cluster in result.details["clusters"])
    if not n:
        return "Every row has a label, so the sizes say little of the method."
    if n_called is None:
        return "The clusters have not been checked."
    rows = f"Of the {n:,} {'unlabelled ' * (n < summary['n_rows'])}rows"
    if not n_called:
        return f"{rows}, none is sure enough to get a call."
    if (error := summary["measured_error"]) is None:
        return f"{rows}, {n_called:,} got a call, and the error of those calls is not yet measured."
    low, high = summary["measured_error_interval"]
    return (
        f"{rows}, {n_called:,} got a call, with a measured error of {error:.0%} "
        f"(95% interval {low:.0%} to {high:.0%}, from {summary['n_checked']:,} checked rows)."
    )


def _changes(result: Findings) -> list[str]:
    if not (moved := result.details["moved"]):
        return []
    sentence = f"Since the previous result, {moved['n_moved']:,} of {moved['n_shared']:,} calls changed"
    if n_likely := moved.get("n_likely"):
        sentence += f", and {n_likely:,} of those rows likely changed their class"
    return [f"{sentence}."]


def _outcome(result: Findings) -> list[str]:
    """Survival, or else what became of the markers, or else the tests, with any reason for care first."""
    if survival := result.summary.get("survival"):
        return [wording.survival_point(survival, result.tables["survival"]).text.partition(". ")[0].rstrip(".") + "."]
    of_calls = calls.points(result)
    tests = [point for point in points(result) if point.tone and point not in of_calls]
    return wording.of_knowledge(result) or [
        f"{point.heading}." for point in sorted(tests, key=lambda point: point.tone != "doubt")
    ]
