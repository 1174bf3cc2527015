"""The one way to fit a method. Studies, analyses, tuning and the verdict all come through here."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ssfcm.methods.clusters import Clusters, finite
from ssfcm.methods.estimators import build_estimator, count_parameter, fit_with, grows_from_classes, import_class
from ssfcm.methods.method import Method, Step
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.problem import Problem
from ssfcm.methods.tuning import Candidate, best_candidate
from ssfcm.preprocessing.columns import ColumnScale, fit_scale
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.registry import SHRUNK_METRIC
from ssfcm.utils.side_information import UNLABELLED


@dataclass(frozen=True)
class LearnedMetric:
    learner: Any
    candidate: Candidate  # the values that tuning chose, also for the clusterer

    @property
    def choice(self) -> str:
        """What tuning and shrinking chose, in words."""
        return " ".join(filter(None, [self.candidate.choice, getattr(self.learner, "choice_", "")]))

    def transform(self, X: Matrix) -> Matrix:
        return finite(self.learner.transform(X.copy()), "transformed rows")

    def linear_map(self, X: Matrix, transformed: Matrix) -> Any:
        """The matrix L, dense or sparse, for which `transformed` is X @ L.T. None if the learner has no such matrix."""
        components: Any = getattr(self.learner, "components_", None)
        if np.shape(components) != (transformed.shape[1], X.shape[1]):
            return None
        components = sparse.csr_array(components) if sparse.issparse(components) else np.asarray(components, float)
        is_same = np.abs(X @ components.T - transformed).max() <= 1e-12 * np.abs(transformed).max()
        return components if is_same else None


@dataclass(frozen=True)
class FittedMethod:
    metric: LearnedMetric | None
    scale: ColumnScale | None  # the clusterer's own, after the metric
    clusters: Clusters
    seen: Matrix  # the fitted rows as the clusterer saw them
    cluster_classes: Indices  # the class code of each cluster, or -1 for one that stands for no class
    grown_from_classes: bool  # whether the clusterer itself gave each class a cluster; otherwise they were matched
    choice: str  # what tuning and shrinking chose, in words

    @cached_property
    def memberships(self) -> Matrix:
        """(n, c) for the fitted rows, side information included."""
        return self.clusters.fitted_memberships(self.seen)

    def see(self, X: Matrix) -> Matrix:
        """New rows as the clusterer sees them."""
        X = X if self.metric is None else self.metric.transform(X)
        return X if self.scale is None else self.scale.transform(X)


def fit_method(method: Method, problem: Problem) -> FittedMethod:
    """Tune if asked, learn the metric, cluster in it, and name the clusters after the labelled classes."""
    if method.learner is None:
        metric = None
        candidate = best_candidate(method, problem, _clusters_and_classes)
        choice, seen = candidate.choice, problem.X
    else:
        metric = learn_metric(method, problem)
        candidate, choice, seen = metric.candidate, metric.choice, metric.transform(problem.X)
    step = candidate.method.clusterer
    scale = fit_scale(seen, step.scaling)
    if scale is not None:
        seen = scale.transform(seen)
    clusterer = _fit_step(_build_clusterer(step, problem), step, replace(problem, X=seen))
    choice = " ".join(filter(None, [choice, getattr(clusterer, "choice_", "")]))
    clusters = Clusters.of(clusterer, seen)
    knows_classes = bool(problem.side.labelled.any()) or problem.side.evidence is not None
    grown_from_classes = knows_classes and step.side_information != "pairs" and grows_from_classes(clusterer)
    classes = _name_clusters(clusters, seen, problem, grown_from_classes)
    return FittedMethod(metric, scale, clusters, seen, classes, grown_from_classes, choice)


def learn_metric(method: Method, problem: Problem) -> LearnedMetric:
    """The first half of `fit_method`. A study caches it, since several clusterers can share one metric."""
    candidate = best_candidate(method, problem, _clusters_and_classes)
    step = candidate.method.learner
    assert step is not None
    defaults: dict[str, object] = {"random_state": problem.seed}
    if step.is_shrunk:
        defaults["clusterer"] = _build_clusterer(candidate.method.clusterer, problem)
        defaults["scaling"] = candidate.method.clusterer.scaling
    if step.shrink and step.class_path != SHRUNK_METRIC:
        learner = import_class(SHRUNK_METRIC)(build_estimator(step, random_state=problem.seed), **defaults)
    else:
        learner = build_estimator(step, **defaults)
    return LearnedMetric(_fit_step(learner, step, problem), candidate)


def _build_clusterer(step: Step, problem: Problem) -> Any:
    count = count_parameter(step)
    return build_estimator(step, random_state=problem.seed, **({count: problem.n_clusters} if count else {}))


def _fit_step(estimator: Any, step: Step, problem: Problem) -> Any:
    X = problem.X if step.class_path.startswith("ssfcm.") else problem.X.copy()
    # An estimator that draws from NumPy's global state is then reproducible too.
    np.random.seed(problem.seed)  # noqa: NPY002
    return fit_with(estimator, X, problem.side, step.side_information, groups=problem.groups, batch=problem.batch)


def _name_clusters(clusters: Clusters, seen: Matrix, problem: Problem, grown_from_classes: bool) -> Indices:
    labelled = problem.side.labelled
    labels = problem.side.codes[labelled]
    if grown_from_classes:
        told = labels if problem.side.prior is None else np.arange(len(problem.side.classes))
        return np.where(np.isin(clusters.ids, told), clusters.ids, UNLABELLED).astype(np.intp)
    assigned = clusters.assign_fitted(seen, labelled, problem.batch) if len(labels) else labels
    return match_clusters(assigned, labels, len(clusters.ids), problem.expects_new_class)


def _clusters_and_classes(method: Method, problem: Problem) -> tuple[Indices, Indices]:
    fit = fit_method(method, problem)
    clusters = fit.memberships.argmax(axis=1)
    return clusters, fit.cluster_classes[clusters]
