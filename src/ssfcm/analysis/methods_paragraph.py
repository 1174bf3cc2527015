"""The methods paragraph of an analysis: the steps, settings and versions of this run."""

from collections.abc import Mapping
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from ssfcm import __version__
from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.markers import LEAST_EFFECT
from ssfcm.methods.method import Step, spelt_out
from ssfcm.model_selection import stability
from ssfcm.preprocessing.step import Chain

_METHODS = {
    "GuidedFCM": "GuidedFCM, a fuzzy c-means in a metric learned from the data and any labels or pairs",
    "FuzzyCMeans": "fuzzy c-means (Bezdek 1981)",
    "KMeans": "k-means",
    "SemiSupervisedFCM": "semi-supervised fuzzy c-means (Pedrycz and Waletzky 1997)",
    "ClusterMetricFCM": "fuzzy c-means with a metric for each cluster (Ceccarelli and Maratea 2008)",
    "ShrunkMetric": "ShrunkMetric, which blends learned and plain metrics by held-out labels or pairs",
}
_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "scikit-learn": "scikit-learn"}


def methods_paragraph(fitted: Clustered, tables: Mapping[str, pd.DataFrame], summary: Mapping[str, Any]) -> str:
    is_adjusted = np.isfinite(tables["survival"].get("adjusted_hazard_ratio", pd.Series()).astype(float)).any()
    libraries = ", ".join(f"{title} {version(name)}" for name, title in _LIBRARIES.items())
    sentences = [
        f"We clustered {len(fitted.table.ids):,} rows on {len(fitted.features):,} features with ssfcm {__version__} "
        f"(Python {python_version()}, {libraries}; seed {fitted.options.seed}).",
        *fitted.table.sentences,
        *fitted.model.preparation.sentences,
        *_clustering(fitted),
        *_verdict(fitted, summary["comparisons"]),
        *_check(summary),
        *_interpretation(fitted, len(tables["associations"])),
        *_survival(fitted, is_adjusted),
        *_comparison(summary.get("compared")),
    ]
    return " ".join(sentences)


def _described(step: Step) -> str:
    name = step.class_path.rpartition(".")[2]
    text = _METHODS.get(name, name) if step.class_path.startswith("ssfcm.") else step.class_path
    text += f" ({spelt_out(step.params)})" if step.params else ""
    return text + (", blended with the plain metric" if step.shrink else "")


def _clustering(fitted: Clustered) -> list[str]:
    method, side = fitted.recipe.method, fitted.problem.side
    n_classes, n_coarse = len(np.unique(side.codes[side.labelled])), fitted.has_parent_label.sum()
    known = [f"{side.labelled.sum():,} labels in {n_classes} classes"] if n_classes else []
    known += [f"{n_coarse:,} labels that named a parent"] if n_coarse else []
    known += (
        [f"{len(side.must_link):,} must-links and {len(side.cannot_link):,} cannot-links"] if side.has_pairs else []
    )
    sentences = [f"The metric was learned by {_described(method.learner)}."] if method.learner else []
    sentences += [fitted.fit.scale.sentence] if fitted.fit.scale else []
    sentences.append(f"The clusterer was {_described(method.clusterer)}.")
    sentences.append(f"It was given {', and '.join(known) or 'no labels or pairs'}.")
    sentences += fitted.knowledge.sentences
    if fitted.problem.batch is not None:
        sentences.append(f"It was also given each row's batch ({fitted.options.batch_column}).")
    sentences += fitted.fit.clusters.own.preparation_sentences_
    sentences += filter(None, [fitted.fit.choice, fitted.counted.reason])
    if absent := fitted.absent_classes:
        sentences.append(f"The data did not bear out {_in_words(absent)}, which took no rows.")
    n_clusters = len(fitted.names) - len(absent)
    return [*sentences, f"The result has {n_clusters} cluster{'s' * (n_clusters > 1)}."]


def _verdict(fitted: Clustered, comparisons: list[dict[str, Any]]) -> list[str]:
    if not comparisons:
        return []
    unit = "rows" if fitted.problem.groups is None else "whole groups of rows"
    refitted = _in_words(["the method's whole fit", *_topics(fitted.model.preparation)])
    once = _in_words(_topics(fitted.table.encoding.values))
    told = " and ".join(comparison["kind"] for comparison in comparisons)
    return [
        f"The {told} were assessed by {fitted.options.folds}-fold cross-validation, in which {unit} were "
        f"left out of {refitted}.",
        *([f"All rows, but no labels, went into {once}."] if once else []),
        "The baseline was the same clusterer without them, on the better of the measured and the "
        "standardised scale, and the test was a one-sided sign-flip test at the 5% level.",
    ]


def _check(summary: Mapping[str, Any]) -> list[str]:
    if not summary["n_checked"]:
        return []
    return [
        f"The error of the calls was measured on {summary['n_checked']:,} rows that were drawn at random and then "
        "labelled. Each was called by a fit without its label or its group's, and the interval is the "
        "beta-binomial prediction for the other calls, under Jeffreys' prior."
    ]


def _survival(fitted: Clustered, is_adjusted: bool) -> list[str]:
    if not fitted.options.survival_time:
        return []
    covariates = _in_words(",".join(fitted.options.adjust_for).split(","))
    return [
        "The outcome took no part in the clustering. Survival was estimated by the Kaplan-Meier method, for all "
        "patients by their nearest cluster, and compared by the log-rank test. Hazard ratios are from Cox models with "
        f"Efron's handling of ties (statsmodels {version('statsmodels')})"
        + (f", plain and adjusted for {covariates}." if is_adjusted else ".")
    ]


def _comparison(compared: Mapping[str, Any] | None) -> list[str]:
    if compared is None or compared["why_not_tested"]:
        return []
    terms = ["the group of paired samples"] * compared["is_paired"] + compared["covariates"]
    return [
        f"The clusters' shares of {compared['n_samples']:,} samples were compared by {compared['column']}, which took "
        "no part in the clustering, in weighted linear models of their log odds"
        + f", adjusted for {_in_words(terms)}"
        * bool(terms)
        + ". With more than two clusters, variances were moderated by empirical Bayes. P-values were adjusted by the "
        "Benjamini-Hochberg method."
    ]


def _in_words(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _topics(steps: Chain) -> list[str]:
    """The steps that estimated something across rows, and used it."""
    return [step.topic for step in steps.steps if step.topic and step.sentence]


def _interpretation(fitted: Clustered, n_associations: int) -> list[str]:
    if fitted.model.is_void:
        return []
    options = fitted.options
    steps = [
        (
            True,
            "A row was assigned if it lay within its cluster's distribution, and the mean posterior error probability "
            f"of the assigned rows stayed within {100 * options.error_rate:g}%.",
        ),
        (
            options.resamples,
            f"Stability was measured over {options.resamples} refits, each without a fifth of the data. A cluster's "
            f"core is its assigned, unambiguous rows, outliers aside, that stayed in "
            f"{stability.CORE_STABILITY:.0%} of them.",
        ),
        (
            True,
            f"Markers differ from the other rows by at least {LEAST_EFFECT} within-cluster standard deviations, and by "
            "more than a Bonferroni screen allows for noise; they are descriptive, since the clusters came from the "
            "same data.",
        ),
        (
            options.gene_sets,
            "Gene sets were tested by the hypergeometric test against the measured genes, with Benjamini-Hochberg "
            "adjustment.",
        ),
        (
            n_associations,
            "Annotations were tested against the clusters by chi-squared or Kruskal-Wallis tests or, for samples "
            "of many rows, by linear models with the sample as the unit, with Benjamini-Hochberg adjustment.",
        ),
    ]
    return [sentence for applies, sentence in steps if applies]
