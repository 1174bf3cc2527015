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
        sentences += _calls(findings) + _description(findings)
    verdicts = [verdict(comparison) for comparison in findings.comparisons]
    return sentences + _movement(findings) + verdicts + _cost_of_new_clusters(findings) + _expectation(findings)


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
    rest = f" The other {n - n_called:,} are unassigned: unlike their cluster, or not sure enough." * (n_called < n)
    return [f"{sentence}.{rest}"]


def small_share(share: float) -> str:
    return "under 1%" if share < 0.01 else f"about {share:.0%}"


def _movement(findings: Findings) -> list[str]:
    if (moved := findings.moved) is None:
        return []
    if not moved["n_moved"]:
        return [f"Since the previous result, none of the {moved['n_shared']:,} calls has changed."]
    n_switched = moved["n_moved"] - moved["n_gained"] - moved["n_lost"]
    return [
        f"Calls that changed since the previous result: {moved['n_moved']:,} of {moved['n_shared']:,} "
        f"({moved['n_gained']:,} newly assigned, {moved['n_lost']:,} no longer assigned, {n_switched:,} in another "
        "cluster). moved.csv lists them."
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
        diffuse = [
            each["name"] for each in clusters if each["name"] in new and each["size"] and each["n_assigned"] == 0
        ]
        if distinct := [name for name in new if name not in diffuse]:
            sentences.append(f"Clusters that match none of your labelled classes: {listing(distinct)}.")
        if diffuse:
            sentences.append(f"Diffuse background, in which no row is assigned: {listing(diffuse)}.")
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
