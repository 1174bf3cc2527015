"""The number of clusters, for methods that do not choose it themselves."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssfcm.clustering.validity import fuzzy_silhouette, partition_entropy
from ssfcm.methods.estimators import build_estimator, chooses_n_clusters, count_parameter, reads_labels
from ssfcm.methods.fitting import FittedMethod, fit_method
from ssfcm.methods.method import Method
from ssfcm.methods.problem import Problem
from ssfcm.methods.tuning import candidates
from ssfcm.utils.arrays import Vector
from ssfcm.utils.errors import InputError

MOST_TRIED = 12


class CountedFit(NamedTuple):
    fit: FittedMethod
    indices: dict[str, Vector]  # `n_clusters` holds the numbers that were tried, and the rest a value for each
    reason: str  # a sentence on how the number was chosen


def fit_with_count(method: Method, problem: Problem) -> CountedFit:
    """Fit with the problem's number of clusters or, for "auto", with the best that can be found."""
    step, n_classes = candidates(method)[0].method.clusterer, len(problem.side.classes)
    is_in_params = count_parameter(step) in step.params
    if problem.n_clusters != "auto":
        if is_in_params:
            raise InputError(
                f"The method's params set {count_parameter(step)}, and so does `clusters`. Keep one of the two."
            )
        if problem.n_clusters < n_classes and reads_labels(build_estimator(step)):
            raise InputError(
                f"--clusters {problem.n_clusters} is fewer than the {n_classes} labelled classes, and each class needs "
                "a cluster. Ask for more, or merge some labels."
            )
    if problem.n_clusters != "auto" or is_in_params or chooses_n_clusters(step):
        return _as_asked(method, problem)
    if n_classes > 1:
        fit = fit_method(method, replace(problem, n_clusters=n_classes))
        return CountedFit(fit, {}, "There is one cluster for each labelled class.")
    return _by_silhouette(method, problem)


def _as_asked(method: Method, problem: Problem) -> CountedFit:
    fit = fit_method(method, problem)
    indices, side = dict(fit.clusters.own.selection_ or {}), problem.side
    if not indices:
        return CountedFit(fit, {}, "The number of clusters was given.")
    n_classes, n_unlabelled = len(side.classes), int((~side.labelled).sum())
    if not n_unlabelled:
        reason = "Every row has a label, so there is one cluster for each class."
    elif len(fit.cluster_classes) == n_classes:
        reason = f"No group of the {n_unlabelled:,} unlabelled rows stood apart from the classes, so none was added."
    else:
        reason = "The method chose the number of clusters."
    return CountedFit(fit, indices if len(indices["n_clusters"]) > 1 else {}, reason)


def _by_silhouette(method: Method, problem: Problem) -> CountedFit:
    n_distinct = len(np.unique(problem.X[:1000], axis=0))
    counts = np.arange(2, np.clip(n_distinct // 2, 2, MOST_TRIED) + 1)
    silhouettes, entropies = np.empty((2, len(counts)))
    with warnings.catch_warnings(action="ignore"):  # only the chosen fit's warnings concern the user
        for place, count in enumerate(counts):
            fit = fit_method(method, replace(problem, n_clusters=int(count)))
            silhouettes[place] = fuzzy_silhouette(fit.seen, fit.memberships)
            entropies[place] = partition_entropy(fit.memberships)
    best = int(counts[np.argmax(np.nan_to_num(silhouettes, nan=-1))])
    indices = {"n_clusters": counts, "fuzzy_silhouette": silhouettes, "partition_entropy": entropies}
    reason = f"Of 2 to {counts[-1]} clusters, {best} had the highest fuzzy silhouette."
    return CountedFit(fit_method(method, replace(problem, n_clusters=best)), indices, reason)
