"""The findings in sentences, for the page and the terminal."""

from ssfcm.errors import listing
from ssfcm.evaluation.outcome import Comparison
from ssfcm.report.analysis.findings import Findings

_SIGNIFICANT = 0.05


def headline(findings: Findings) -> list[str]:
    clusters, n = findings.clusters, findings.n_rows
    sizes = listing((f"{cluster['name']} ({cluster['size']:,})" for cluster in clusters), 12)
    if len(clusters) == 1:
        return [f"The {n:,} rows show no clear sign of more than one cluster. --clusters N splits them regardless."]
    sentences = [f"The {n:,} rows fall into {len(clusters)} clusters: {sizes}."]
    new = [cluster["name"] for cluster in clusters if not cluster["is_class"]]
    if 0 < len(new) < len(clusters):
        sentences.append(f"Clusters that match none of your labelled classes: {listing(new)}.")
    if empty := [cluster["name"] for cluster in clusters if not cluster["size"]]:
        sentences.append(f"No row has its highest membership in {listing(empty)}.")
    sentences.append(f"{_clarity(findings)} Outliers, far from every cluster: {findings.n_outliers:,}.")
    heaviest = (-findings.feature_weights).argsort(kind="stable")[:3]
    if findings.n_features > 3:
        names = listing(findings.feature_names[column] for column in heaviest)
        sentences.append(f"The features that best tell the clusters apart are {names}.")
    if findings.n_doubtful:
        worst = listing((row[0] for row in findings.doubtful[:3]), 3)
        sentences.append(f"Labels that disagree with the measurements: {findings.n_doubtful:,}, above all {worst}.")
    return sentences + [verdict(comparison) for comparison in findings.comparisons]


def _clarity(findings: Findings) -> str:
    if sum(cluster["labelled"] for cluster in findings.clusters) == findings.n_rows and not findings.n_ambiguous:
        return "Every row has a label, which counts towards its cluster, so this says little of how well they separate."
    return (
        f"{1 - findings.n_ambiguous / findings.n_rows:.0%} of the rows belong clearly to one cluster. "
        f"Ambiguous, between two clusters: {findings.n_ambiguous:,}."
    )


def verdict(comparison: Comparison) -> str:
    if comparison["p"] >= _SIGNIFICANT:
        outcome = "made no clear difference"
    else:
        outcome = "helped" if comparison["gained"] > comparison["lost"] else "made the clusters worse"
    p = "p < 0.001" if comparison["p"] < 0.001 else f"p = {comparison['p']:.2g}"
    return (
        f"The side information {outcome}: of {comparison['n']:,} held-out {comparison['kind']}, "
        f"{comparison['with']:.0%} came out right with it and {comparison['without']:.0%} without ({p})."
    )
