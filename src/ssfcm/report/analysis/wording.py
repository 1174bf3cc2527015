"""The findings in sentences, for the page and the terminal."""

from ssfcm.errors import listing
from ssfcm.evaluation.conclusions import LEAST_GAIN, Comparison, gain
from ssfcm.report.analysis.findings import Findings

_SIGNIFICANT = 0.05
_STABLE = 0.75  # Hennig's (2008) bar for the mean Jaccard index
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
        sentences += _description(findings)
    return sentences + [verdict(comparison) for comparison in findings.comparisons] + _expectation(findings)


def _description(findings: Findings) -> list[str]:
    clusters, sentences = findings.clusters, []
    new = [cluster["name"] for cluster in clusters if not cluster["is_class"]]
    if 0 < len(new) < len(clusters):
        sentences.append(f"Clusters that match none of your labelled classes: {listing(new)}.")
    if empty := [cluster["name"] for cluster in clusters if not cluster["size"]]:
        sentences.append(f"No row has its highest membership in {listing(empty)}.")
    sentences.append(f"{_clarity(findings)} Outliers, far from every cluster: {findings.n_outliers:,}.")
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
            outcome += ", as it did no better than chance"
    groups = f" in {comparison['n_groups']:,} groups" if comparison["n_groups"] < comparison["n"] else ""
    groups = groups if comparison["kind"] == "labels" else ""
    p = "p < 0.001" if comparison["p"] < 0.001 else f"p = {comparison['p']:.2g}"
    return (
        f"The side information {outcome}: of {comparison['n']:,} held-out {comparison['kind']}{groups}, "
        f"{comparison['with']:.0%} came out right with it and {comparison['without']:.0%} without ({p})."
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
    has_new = any(cluster["is_class"] for cluster in findings.clusters) and not all(
        cluster["is_class"] for cluster in findings.clusters
    )
    rows = "unlabelled rows that belong to one of your classes" if has_new else "rows that you did not label"
    if sum(cluster["labelled"] for cluster in findings.clusters) == findings.n_rows:
        rows = "new rows that are like these"
    return [f"Of the {rows}, expect {accuracy:.0%} in the right class (95% interval {low:.0%} to {high:.0%})."]
