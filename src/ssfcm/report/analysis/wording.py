"""The findings in sentences, for the page and the terminal."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.analysis.verdict import LEAST_GAIN, Comparison, gain, leading
from ssfcm.io.dataset import counted
from ssfcm.methods.model import Model
from ssfcm.report.analysis import calls, comparisons
from ssfcm.report.analysis.view import Findings, is_void, present_clusters
from ssfcm.report.common.blocks import Point, in_words
from ssfcm.utils.errors import listing

_SIGNIFICANT = 0.05
_STABLE, _DISSOLVED = 0.75, 0.6  # Hennig's (2008) bars for the mean Jaccard index
_STRONG_ASSOCIATION = 0.3
_MANY_GROUPS = 100  # enough that a difference near 0 is known to be small
_OUTCOMES = {"helped": "helped", "no_clear_difference": "made no clear difference", "worse": "made the clusters worse"}


def headline(result: Findings) -> list[str]:
    """The answer. It opens with what is wrong, if anything is."""
    sentences = [concern["text"] for concern in result.details["concerns"]] + comparisons.sentences(result)
    sentences += calls.doubts(result)
    clusters, n = present_clusters(result), result.summary["n_rows"]
    if len(clusters) == 1 and not _is_one_class(result):
        return (sentences or [f"The {n:,} rows show no clear sign of more than one cluster."]) + of_knowledge(result)
    sizes = listing((f"{cluster['name']} ({cluster['size']:,})" for cluster in clusters), 12)
    verb = "were divided" if is_void(result) else "fall"
    sentences.append(f"The {n:,} rows {verb} into {counted(len(clusters), 'cluster')}: {sizes}.")
    if not is_void(result):
        sentences += of_knowledge(result) + calls.sentences(result) + _description(result)
    verdicts = [verdict(comparison) for comparison in result.summary["comparisons"]]
    if survival := result.summary.get("survival"):
        sentences.append(survival_point(survival, result.tables["survival"]).text)
    sentences += _movement(result) + verdicts + _cost_of_new_clusters(result.tables["confusion"]) + _expectation(result)
    return sentences + calls.next_step(result)


def prediction_answer(
    tables: Mapping[str, pd.DataFrame], summary: Mapping[str, Any], model: Model, scores: list[str]
) -> list[str]:
    """The answer for new rows. `scores` are sentences on any labels that they have."""
    memberships, is_unassigned = tables["memberships"], ~tables["memberships"]["call"].isin(model.cluster_names)
    sizes = listing((f"{cluster['name']}: {cluster['size']:,}" for cluster in summary["clusters"]), 50)
    sentences = [*calls.doubts_of_new_rows(summary, model), f"Rows in each cluster: {sizes}."]
    sentences += calls.of_new_rows(memberships, summary, model)
    if model.cohort and not model.is_void:
        unassigned = "Unassigned, or called only a parent" if model.parents else "Unassigned"
        before = tables["cohorts"]["share_first"].iloc[-1]
        sentences.append(f"{unassigned}: {is_unassigned.mean():.0%} here, and {before:.0%} in {model.cohort['table']}.")
    if memberships["outlier"].any():
        sentences.append(f"Outliers, far from every cluster: {listing(memberships['id'][memberships['outlier']])}.")
    if "survival" not in summary:
        return sentences + scores
    outlook = survival_point(summary["survival"], tables["survival"]).text
    return [summary["survival_verdict"], *_ratios_in_both(tables["survival"], summary), *sentences, *scores, outlook]


def _ratios_in_both(table: pd.DataFrame, summary: Mapping[str, Any]) -> list[str]:
    if "first_hazard_ratio" not in table:
        return []
    reference = summary["survival"]["reference"]
    known = table[table["cluster"] != reference].dropna(subset=["first_hazard_ratio", "hazard_ratio"])
    ratios = [
        f"{line.first_hazard_ratio:.2f} and {line.hazard_ratio:.2f} for cluster {line.cluster}"
        for line in known.itertuples()
    ]
    return [f"Hazard ratios against cluster {reference}, in the first cohort and here: {listing(ratios)}."] * bool(
        ratios
    )


def opening(result: Findings) -> str:
    """The answer in one sentence."""
    n, n_clusters = result.summary["n_rows"], len(present_clusters(result))
    if _is_one_class(result):
        return f"The {n:,} rows fall into one cluster, {present_clusters(result)[0]['name']}."
    if n_clusters == 1:
        return f"The {n:,} rows show no clear sign of more than one cluster."
    if is_void(result):
        division = f"the {n:,} rows were divided into {n_clusters}"
        return f"Do not rely on these clusters: {division}, which tested no better than noise."
    if _may_be_one_group(result):
        return f"The {n:,} rows were divided into {n_clusters} clusters, but may be one group."
    if compared := comparisons.sentences(result):
        return compared[0]
    sentence, n_classes = (
        f"The {n:,} rows fall into {n_clusters} clusters",
        sum(each["is_class"] for each in present_clusters(result)),
    )
    if n_classes == n_clusters and result.summary.get("absent_classes"):
        return f"{sentence}, one for each of your classes that seems present."
    if n_classes == n_clusters:
        return f"{sentence}, one for each of your classes."
    if not n_classes:
        return f"{sentence}."
    n_uncalled = sum(not each["is_class"] and each["n_assigned"] == 0 for each in present_clusters(result))
    counts = {
        "for your classes": n_classes,
        "new": n_clusters - n_classes - n_uncalled,
        "with no calls": n_uncalled,
    }
    return f"{sentence}: {in_words([f'{count} {kind}' for kind, count in counts.items() if count])}."


def _is_one_class(result: Findings) -> bool:
    return len(present_clusters(result)) == 1 and not _may_be_one_group(result)


def of_knowledge(result: Findings) -> list[str]:
    """What the data say of the user's markers, and of the classes that they or a reference name."""
    sentences, signs = [], result.tables["marker_signs"]
    if absent := result.summary.get("absent_classes"):
        sentences.append(f"Classes that seem absent, and take no rows: {listing(absent)}.")
    if signs.empty:
        return sentences
    judged = signs[signs["finding"].isin(["agrees", "disagrees"])]
    if len(judged):
        wrong = judged[judged["finding"] == "disagrees"]
        named = listing((f"{marker} {sign} in {name}" for name, marker, sign in wrong.iloc[:, :3].to_numpy()), 5)
        rest = f", and disagree with {named}" if len(wrong) else ""
        sentences.append(f"The clusters bear out {len(judged) - len(wrong):,} of {len(judged):,} markers' signs{rest}.")
    if len(missing := signs["marker"][signs["finding"] == "not found"].unique()):
        sentences.append(f"Markers that are not among the features: {listing(missing, 5)}.")
    return sentences


def _may_be_one_group(result: Findings) -> bool:
    return any(concern["kind"] == "no_structure" for concern in result.details["concerns"])


def trust_points(result: Findings) -> list[Point]:
    """How far to trust the answer, for the first screen."""
    if is_void(result) or len(present_clusters(result)) == 1:
        return []
    points = [*comparisons.points(result), *calls.points(result), _label_point(result), _stability_point(result)]
    if known := of_knowledge(result):
        points.append(Point("Your markers" if len(result.tables["marker_signs"]) else "Your classes", " ".join(known)))
    if survival := result.summary.get("survival"):
        points.append(survival_point(survival, result.tables["survival"]))
    if moved := result.details["moved"]:
        changed = f"{moved['n_moved']:,} of {moved['n_shared']:,} rows changed their call or class."
        points.append(Point("Since the previous result", " ".join([*_likely_moves(result), changed])))
    return [point for point in points if point]


def _label_point(result: Findings) -> Point | None:
    n_doubtful = len(result.tables["doubtful_labels"])
    doubts = f" Doubtful labels: {n_doubtful:,}." * bool(n_doubtful)
    if not (test := leading(result.summary["comparisons"])):
        has_labels = any(cluster["labelled"] for cluster in present_clusters(result))
        return (
            Point("Your labels were not tested", result.details["why_not_compared"] + doubts, "doubt")
            if has_labels
            else None
        )
    text = (
        f"Of {test['n']:,} held-out {test['kind']}, {test['with']:.0%} came out right, against {test['without']:.0%} "
        f"with none given ({p_in_words(test['p'])})."
    ) + " Your labelled rows are easier than the rest." * result.summary["labels_are_easier"]
    heading = f"Your {test['kind']} {_OUTCOMES[test['verdict']]}"
    return Point(
        heading, text + doubts, "good" if test["verdict"] == "helped" else "doubt" if test["verdict"] == "worse" else ""
    )


def _stability_point(result: Findings) -> Point:
    clusters = present_clusters(result)
    if clusters[0]["stability"] is None:
        return Point("Stability was not measured", "--resamples N refits the clusters on parts of the data.", "doubt")
    if not (unstable := [each["name"] for each in clusters if (each["stability"] or 0) < _STABLE]):
        if _may_be_one_group(result):
            return Point("The cut is repeatable", "It survives leaving out a fifth of the data, as a continuum's can.")
        return Point("The clusters are stable", "Each comes back when a fifth of the data is left out.", "good")
    heading = f"{len(unstable)} of {len(clusters)} clusters {'are' if unstable[1:] else 'is'} unstable"
    return Point(heading, f"Changed by leaving out a fifth of the data: {listing(unstable, 3)}.", "doubt")


def cluster_trust(cluster: Mapping[str, Any]) -> Point:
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


def survival_point(survival: Mapping[str, Any], table: pd.DataFrame) -> Point:
    """`table` is survival.csv."""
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


def _movement(result: Findings) -> list[str]:
    if (moved := result.details["moved"]) is None:
        return []
    renamed = listing(f"{old} is now {new}" for old, new in moved["renamed"].items())
    caveat = f" A cluster's new number is no change: {renamed}." * bool(renamed)
    if not moved["n_moved"]:
        return [f"Since the previous result, none of the {moved['n_shared']:,} calls has changed.{caveat}"]
    n_switched = moved["n_moved"] - moved["n_gained"] - moved["n_lost"]
    return [
        f"Changes of call or class since the previous result: {moved['n_moved']:,} of {moved['n_shared']:,} "
        f"({moved['n_gained']:,} newly assigned, {moved['n_lost']:,} no longer assigned, {n_switched:,} in another "
        f"cluster). moved.csv lists them.{caveat}",
        *_likely_moves(result),
    ]


def _likely_moves(result: Findings) -> list[str]:
    moved = result.details["moved"]
    if "n_likely" not in moved or not moved["n_moved"]:
        return []
    if not moved["n_likely"]:
        return ["No row is likely to have changed its class."]
    leading_rows = listing(result.frames["moved"]["id"][: min(moved["n_likely"], 3)])
    return [
        f"Rows that likely changed their class: {moved['n_likely']:,} ({moved['n_sure']:,} with a probability above "
        f"0.9), led by {leading_rows}."
    ]


def _cost_of_new_clusters(confusion: pd.DataFrame) -> list[str]:
    counts = confusion.iloc[:, 1:].to_numpy(int)
    if not counts.size or not counts[:, -1].any():
        return []
    return [
        f"That test takes each row's nearest class. Clusters that stand for no class took {counts[:, -1].sum():,} of "
        f"the {counts.sum():,} held-out labelled rows."
    ]


def _description(result: Findings) -> list[str]:
    clusters, sentences = present_clusters(result), []
    new = [cluster["name"] for cluster in clusters if not cluster["is_class"]]
    if len(new) < len(clusters):
        unsure = [each["name"] for each in clusters if each["name"] in new and each["size"] and each["n_assigned"] == 0]
        if unsure:
            sentences.append(f"New clusters too diffuse or too doubtful to assign any row to: {listing(unsure)}.")
    if empty := [cluster["name"] for cluster in clusters if not cluster["size"]]:
        sentences.append(f"No row has its highest membership in {listing(empty)}.")
    sentences.append(f"Outliers, far from every cluster: {result.tables['memberships']['outlier'].sum():,}.")
    if unstable := [each["name"] for each in clusters if each["stability"] is not None and each["stability"] < _STABLE]:
        sentences.append(f"Clusters that change when a fifth of the data is left out: {listing(unstable)}.")
    if result.summary["n_features"] > 3:
        names = listing(result.details["weights"].nlargest(3, "weight")["feature"])
        sentences.append(f"The features that best tell the clusters apart are {names}.")
    if associated := _associated(result.tables["associations"]):
        sentences.append(f"The clusters go with {listing(associated, 5)}.")
    if len(doubtful := result.tables["doubtful_labels"]):
        worst = listing(doubtful["id"][:3])
        sentences.append(f"Labels that disagree with the measurements: {len(doubtful):,}, above all {worst}.")
    return sentences


def _associated(associations: pd.DataFrame) -> list[str]:
    return [
        f"{line.annotation} (strength {line.strength:.2f})"
        for line in associations.itertuples()
        if line.strength >= _STRONG_ASSOCIATION and line.p_adjusted < _SIGNIFICANT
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


def _expectation(result: Findings) -> list[str]:
    """Once the error is measured, an estimate from the labels alone would only compete with it."""
    if (expected := result.details["expected"]) is None or result.summary["n_checked"]:
        return []
    if result.summary["labels_are_easier"]:
        return [f"Only of rows like the labelled ones, expect {expected['accuracy']:.0%} in the right class."]
    return [
        f"Of other rows that are like your labelled ones, and of the same classes, expect {expected['accuracy']:.0%} "
        f"in the right class (95% interval {expected['low']:.0%} to {expected['high']:.0%})."
    ]
