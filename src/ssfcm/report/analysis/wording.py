"""The findings in sentences, for the page and the terminal."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ssfcm.analysis.conclusions import LEAST_GAIN, Comparison, gain, leading
from ssfcm.report.analysis.findings import ClusterSummary, Findings, Survival
from ssfcm.report.common.blocks import Point, in_words
from ssfcm.utils.errors import listing

_SIGNIFICANT = 0.05
_STABLE, _DISSOLVED = 0.75, 0.6  # Hennig's (2008) bars for the mean Jaccard index
_STRONG_ASSOCIATION = 0.3
_MANY_GROUPS = 100  # enough that a difference near 0 is known to be small
_OUTCOMES = {"helped": "helped", "no_clear_difference": "made no clear difference", "worse": "made the clusters worse"}


def headline(findings: Findings) -> list[str]:
    """The answer. It opens with what is wrong, if anything is."""
    sentences = [concern["text"] for concern in findings.concerns]
    clusters, n = findings.clusters, findings.n_rows
    if len(clusters) == 1:
        return sentences or [f"The {n:,} rows show no clear sign of more than one cluster."]
    sizes = listing((f"{cluster['name']} ({cluster['size']:,})" for cluster in clusters), 12)
    verb = "were divided" if findings.is_void else "fall"
    sentences.append(f"The {n:,} rows {verb} into {len(clusters)} clusters: {sizes}.")
    if not findings.is_void:
        sentences += _calls(findings) + _description(findings)
    verdicts = [verdict(comparison) for comparison in findings.comparisons]
    if findings.survival:
        sentences.append(survival_point(findings.survival, findings.table("survival")).text)
    return sentences + _movement(findings) + verdicts + _cost_of_new_clusters(findings) + _expectation(findings)


def opening(findings: Findings) -> str:
    """The answer in one sentence."""
    n, n_clusters = findings.n_rows, len(findings.clusters)
    if n_clusters == 1:
        return f"The {n:,} rows show no clear sign of more than one cluster."
    if findings.is_void:
        division = f"the {n:,} rows were divided into {n_clusters}"
        return f"Do not rely on these clusters: {division}, which tested no better than noise."
    if _may_be_one_group(findings):
        return f"The {n:,} rows were divided into {n_clusters} clusters, but may be one group."
    sentence, n_classes = (
        f"The {n:,} rows fall into {n_clusters} clusters",
        sum(each["is_class"] for each in findings.clusters),
    )
    if n_classes == n_clusters:
        return f"{sentence}, one for each of your classes."
    if not n_classes:
        return f"{sentence}."
    n_uncalled = sum(not each["is_class"] and each["n_assigned"] == 0 for each in findings.clusters)
    counts = {
        "for your classes": n_classes,
        "new": n_clusters - n_classes - n_uncalled,
        "with no calls": n_uncalled,
    }
    return f"{sentence}: {in_words([f'{count} {kind}' for kind, count in counts.items() if count])}."


def _may_be_one_group(findings: Findings) -> bool:
    return any(concern["kind"] == "no_structure" for concern in findings.concerns)


def trust_points(findings: Findings) -> list[Point]:
    """How far to trust the answer, for the first screen."""
    if findings.is_void or len(findings.clusters) == 1:
        return []
    points = [_call_point(findings), _label_point(findings), _stability_point(findings)]
    if findings.survival:
        points.append(survival_point(findings.survival, findings.table("survival")))
    if moved := findings.moved:
        points.append(
            Point("Since the previous result", f"{moved['n_moved']:,} of {moved['n_shared']:,} calls changed.")
        )
    return [point for point in points if point]


def _call_point(findings: Findings) -> Point | None:
    if not (sentences := _calls(findings)):
        return None
    share = (findings.n_assigned_unlabelled or 0) / (
        findings.n_rows - sum(each["labelled"] for each in findings.clusters)
    )
    heading = (
        f"{'Most' if share > 0.5 else 'Only some' if share else 'No'} rows get a call"
        if share < 1
        else "Every row gets a call"
    )
    is_good = share > 0.5 and findings.expected_error is not None
    return Point(heading, sentences[0], "good" if is_good else "doubt")


def _label_point(findings: Findings) -> Point | None:
    doubts = f" Labels to check: {findings.n_doubtful:,}." * bool(findings.n_doubtful)
    if not (test := leading(findings.comparisons)):
        has_labels = any(cluster["labelled"] for cluster in findings.clusters)
        return Point("Your labels were not tested", findings.why_not_compared + doubts, "doubt") if has_labels else None
    text = (
        f"Of {test['n']:,} held-out {test['kind']}, {test['with']:.0%} came out right, against {test['without']:.0%} "
        f"with none given ({p_in_words(test['p'])})."
    ) + " Your labelled rows are easier than the rest." * findings.labels_are_easier
    heading = f"Your {test['kind']} {_OUTCOMES[test['verdict']]}"
    return Point(
        heading, text + doubts, "good" if test["verdict"] == "helped" else "doubt" if test["verdict"] == "worse" else ""
    )


def _stability_point(findings: Findings) -> Point:
    clusters = findings.clusters
    if clusters[0]["stability"] is None:
        return Point("Stability was not measured", "--resamples N refits the clusters on parts of the data.", "doubt")
    if not (unstable := [each["name"] for each in clusters if (each["stability"] or 0) < _STABLE]):
        if _may_be_one_group(findings):
            return Point("The cut is repeatable", "It survives leaving out a fifth of the data, as a continuum's can.")
        return Point("The clusters are stable", "Each comes back when a fifth of the data is left out.", "good")
    heading = f"{len(unstable)} of {len(clusters)} clusters {'are' if unstable[1:] else 'is'} unstable"
    return Point(heading, f"Changed by leaving out a fifth of the data: {listing(unstable, 3)}.", "doubt")


def cluster_trust(cluster: ClusterSummary) -> Point:
    """For a cluster's card."""
    if not cluster["size"]:
        return Point("Empty.", "No row has its highest membership here.", "doubt")
    if cluster["n_assigned"] == 0:
        return Point("No calls.", "None of its rows is assigned.", "doubt")
    if (stability := cluster["stability"]) is None:
        return Point("Untested.", "Its stability was not measured.")
    text = f"Its overlap with its counterparts in refits is {stability:.2f}."
    if stability >= _STABLE:
        return Point("Stable.", text, "good")
    return Point("Not to be trusted." if stability < _DISSOLVED else "Unstable.", text, "doubt")


def survival_point(survival: Survival, table: Mapping[str, Any]) -> Point:
    """`table` holds the columns of survival.csv."""
    counts = f"{sum(table['n']):,} patients, {sum(table['events']):,} events"
    if (p := survival["p_logrank"]) is None:
        return Point("Survival was not tested", f"Survival needs events and two clusters to compare ({counts}).")
    text = f"Survival {'differs' if p < _SIGNIFICANT else 'does not clearly differ'} between the clusters"
    text += f" (log-rank {p_in_words(p)}; {counts})."
    if p >= _SIGNIFICANT:
        return Point("No clear difference in survival", text)
    ratios = np.array(table["hazard_ratio"], dtype=float)
    if np.isfinite(ratios).sum() > 1:
        text += f" The hazard is highest in cluster {list(table['cluster'])[np.nanargmax(ratios)]}."
    return Point("Survival differs", text)


def p_in_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def _calls(findings: Findings) -> list[str]:
    """How many rows are assigned, and the error to expect among them."""
    if findings.n_assigned is None or findings.n_assigned_unlabelled is None:
        return []
    n_labelled = sum(cluster["labelled"] for cluster in findings.clusters)
    n, n_called = findings.n_rows - n_labelled, findings.n_assigned_unlabelled
    if not n:
        return []
    sentence = f"Assigned: {n_called:,} of the {n:,} {'unlabelled ' if n_labelled else ''}rows"
    if findings.expected_error is not None:
        sentence += f", of which {small_share(findings.expected_error)} are expected to be wrong"
    elif n_called:
        sentence += ", by memberships that are no chances, so their error is unknown"
    rest = f" Unassigned, as unlike their cluster or not sure enough: {n - n_called:,}." * (n_called < n)
    if 2 * n_called < n and not findings.has_chances:
        rest += (
            f" A call needs a high membership, and those of {findings.method_name} are no calibrated chances: they can "
            "be low even where the clusters are clear. The method guided is made to give calls."
        )
    return [f"{sentence}.{rest}"]


def small_share(share: float) -> str:
    return "under 1%" if share < 0.01 else f"about {share:.0%}"


def _movement(findings: Findings) -> list[str]:
    if (moved := findings.moved) is None:
        return []
    renamed = listing(f"{old} is now {new}" for old, new in moved["renamed"].items())
    caveat = f" A cluster's new number is no change: {renamed}." * bool(renamed)
    if not moved["n_moved"]:
        return [f"Since the previous result, none of the {moved['n_shared']:,} calls has changed.{caveat}"]
    n_switched = moved["n_moved"] - moved["n_gained"] - moved["n_lost"]
    return [
        f"Calls that changed since the previous result: {moved['n_moved']:,} of {moved['n_shared']:,} "
        f"({moved['n_gained']:,} newly assigned, {moved['n_lost']:,} no longer assigned, {n_switched:,} in another "
        f"cluster). moved.csv lists them.{caveat}"
    ]


def _cost_of_new_clusters(findings: Findings) -> list[str]:
    counts = findings.confusion["counts"] if findings.confusion else []
    if not (n_lost := sum(line[-1] for line in counts)):
        return []
    return [
        f"That test takes each row's nearest class. Clusters that stand for no class took {n_lost:,} of the "
        f"{sum(map(sum, counts)):,} held-out labelled rows."
    ]


def _description(findings: Findings) -> list[str]:
    clusters, sentences = findings.clusters, []
    new = [cluster["name"] for cluster in clusters if not cluster["is_class"]]
    if len(new) < len(clusters):
        unsure = [each["name"] for each in clusters if each["name"] in new and each["size"] and each["n_assigned"] == 0]
        if distinct := [name for name in new if name not in unsure]:
            sentences.append(f"Clusters that match none of your labelled classes: {listing(distinct)}.")
        if unsure:
            sentences.append(f"New clusters too diffuse or too doubtful to assign any row to: {listing(unsure)}.")
    if empty := [cluster["name"] for cluster in clusters if not cluster["size"]]:
        sentences.append(f"No row has its highest membership in {listing(empty)}.")
    clarity = "" if _calls(findings) else f"{_clarity(findings)} "
    sentences.append(f"{clarity}Outliers, far from every cluster: {findings.n_outliers:,}.")
    if unstable := [each["name"] for each in clusters if each["stability"] is not None and each["stability"] < _STABLE]:
        sentences.append(f"Clusters that change when a fifth of the data is left out: {listing(unstable)}.")
    if findings.n_features > 3:
        heaviest = (-findings.feature_weights).argsort(kind="stable")[:3]
        names = listing(findings.feature_names[column] for column in heaviest)
        sentences.append(f"The features that best tell the clusters apart are {names}.")
    if associated := _associated(findings):
        sentences.append(f"The clusters go with {listing(associated, 5)}.")
    if findings.n_doubtful:
        worst = listing((row[0] for row in findings.doubtful[:3]), 3)
        sentences.append(f"Labels that disagree with the measurements: {findings.n_doubtful:,}, above all {worst}.")
    return sentences


def _clarity(findings: Findings) -> str:
    if sum(cluster["labelled"] for cluster in findings.clusters) == findings.n_rows and not findings.n_ambiguous:
        return "Every row has a label, which counts towards its cluster, so this says little of how well they separate."
    return (
        f"{1 - findings.n_ambiguous / findings.n_rows:.0%} of the rows belong clearly to one cluster. "
        f"Ambiguous, between two clusters: {findings.n_ambiguous:,}."
    )


def _associated(findings: Findings) -> list[str]:
    if "associations" not in findings.listings:
        return []
    return [
        f"{name} (strength {strength:.2f})"
        for name, strength, p in zip(*findings.listings["associations"]["columns"][:3], strict=True)
        if strength >= _STRONG_ASSOCIATION and p < _SIGNIFICANT
    ]


def verdict(comparison: Comparison) -> str:
    outcome = _OUTCOMES[comparison["verdict"]]
    if comparison["verdict"] == "no_clear_difference":
        is_sure = comparison["p"] < _SIGNIFICANT
        if abs(gain(comparison)) < LEAST_GAIN and (is_sure or comparison["n_groups"] >= _MANY_GROUPS):
            outcome += ", and any gain is too small to matter"
        elif is_sure:
            outcome += ", as they did no better than chance"
    groups = f" in {comparison['n_groups']:,} groups" if comparison["n_groups"] < comparison["n"] else ""
    groups = groups if comparison["kind"] == "labels" else ""
    p = p_in_words(comparison["p"])
    return (
        f"Your {comparison['kind']} {outcome}: of {comparison['n']:,} held-out {comparison['kind']}{groups}, "
        f"{comparison['with']:.0%} came out right with them and {comparison['without']:.0%} without ({p})."
        + _chance(comparison)
    )


def _chance(comparison: Comparison) -> str:
    if not comparison["chance_with"]:
        return ""
    if comparison["kind"] == "labels":
        return f" Guessing the largest class gives {comparison['chance_with']:.0%}."
    return (
        f" Clusters of those sizes meet {comparison['chance_with']:.0%} and {comparison['chance_without']:.0%} by "
        "chance, which the test allows for."
    )


def _expectation(findings: Findings) -> list[str]:
    if findings.expected is None:
        return []
    accuracy, low, high = (findings.expected["accuracy"], findings.expected["low"], findings.expected["high"])
    if findings.labels_are_easier:
        return [
            "Your labelled rows are easier than the rest, so no accuracy is promised for all rows: rely on the "
            f"assigned ones. Of rows like the labelled ones, expect {accuracy:.0%} in the right class."
        ]
    has_new = any(cluster["is_class"] for cluster in findings.clusters) and not all(
        cluster["is_class"] for cluster in findings.clusters
    )
    rows = "unlabelled rows that belong to one of your classes" if has_new else "rows that you did not label"
    if sum(cluster["labelled"] for cluster in findings.clusters) == findings.n_rows:
        rows = "new rows that are like these"
    return [f"Of the {rows}, expect {accuracy:.0%} in the right class (95% interval {low:.0%} to {high:.0%})."]
