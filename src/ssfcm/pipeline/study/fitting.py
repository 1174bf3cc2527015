"""Steps 3 and 4: for each draw, learn a metric, cluster the training rows in it, and place the other rows."""

import logging
import traceback
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ssfcm.arrays import Indices, Matrix
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.evaluation.geometry import pair_sums
from ssfcm.methods.clusters import fit_scale
from ssfcm.methods.estimators import keeps_form
from ssfcm.methods.fitting import fit_method, learn_metric
from ssfcm.methods.method import Method
from ssfcm.methods.problem import Problem, part
from ssfcm.methods.tuning import candidates
from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.study.datasets import StudyData
from ssfcm.pipeline.study.outcomes import Outcome, StoredClusters, StoredMetric
from ssfcm.pipeline.study.sampling import read_draws
from ssfcm.pipeline.tasks import CachedMethod, Features, FitTask
from ssfcm.sampling import UNKNOWN, Draw
from ssfcm.side_information import SideInformation

_log = logging.getLogger(__name__)
T = TypeVar("T", bound=Outcome)
Metrics = dict[float, list[StoredMetric]]  # for each fraction, a metric for each fold


def prepare(X: Matrix, draw: Draw, features: Features, keeps_gaps: bool = False) -> Matrix:
    """All rows as the draw's methods see them: filled, chosen and scaled from its training fold alone."""
    if features.is_users_table:
        preparation = ColumnPreparation(features.top_features, features.scales_columns, keeps_gaps)
        X = preparation.fit(X[draw.train]).transform(X)
    scale = fit_scale(X[draw.train], features.scaling)
    return X if scale is None else scale.apply(X)


def prepared_draws(
    task: FitTask, cache: Cache, data: StudyData, method: Method, repeat: int, fractions: Sequence[float]
) -> Iterator[tuple[Draw, Matrix]]:
    """The draws of a repeat, fold by fold, each with its prepared rows."""
    by_fraction = [read_draws(cache, task.draws, repeat, fraction) for fraction in fractions]
    for of_fold in zip(*by_fraction, strict=True):
        prepared = prepare(data.X, of_fold[0], task.features, keeps_form(method))
        for draw in of_fold:
            yield replace(draw, groups=data.groups, batch=data.batch), prepared


def problem_of(draw: Draw, X: Matrix) -> Problem:
    """The training rows and side information of a draw. No other row or label reaches a method."""
    side = SideInformation(np.arange(draw.labels.max() + 1), draw.labels, draw.must_link, draw.cannot_link)
    groups, batch = part(draw.groups, draw.train), part(draw.batch, draw.train)
    return Problem(
        X[draw.train], side, draw.n_clusters, draw.random_state, draw.hidden_class is not None, groups, batch
    )


def attempt(kind: type[T], draw: Draw, fit: Callable[[], T]) -> T:
    """The outcome of a fit, with its time and whether it converged, or else why there is none."""
    if draw.skip_reason:
        return kind(status="skipped", message=draw.skip_reason)
    place = f"repeat {draw.repeat}, fold {draw.fold}, fraction {draw.fraction:g}"
    started = perf_counter()
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            outcome = fit()
    except MemoryError:
        raise  # the machine's fault, not the method's: the job must fail, so that it is retried and not cached
    except Exception as error:
        _log.exception("Failed at %s", place)
        return kind(status="failed", message=f"{type(error).__name__}: {error}", traceback=traceback.format_exc())
    seconds = perf_counter() - started
    for text in dict.fromkeys(str(warning.message) for warning in caught):
        _log.info("At %s: %s", place, text)
    converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
    return replace(outcome, converged=converged, fit_seconds=seconds)


def solver_fact(estimator: object, name: str) -> float | None:
    """An attribute such as `n_iter_`, where the estimator has it as a single number."""
    value = getattr(estimator, name, None)
    return float(value) if isinstance(value, int | float | np.number) else None


def learn_block(task: FitTask, cache: Cache, data: StudyData) -> None:
    for cached in task.methods:
        if cached.metrics:
            for repeat, fractions in cache.missing(cached.metrics, task.block).items():
                _learn_repeat(task, cache, data, cached, repeat, fractions)


def metrics_of_repeat(
    task: FitTask, cache: Cache, data: StudyData, cached: CachedMethod, repeat: int, fractions: Sequence[float]
) -> Metrics:
    """The method's metrics, from the cache or, where that did not keep them, learned again."""
    metrics = {}
    for fraction in fractions:
        if cache.file(str(cached.metrics), repeat, fraction).exists():
            stored = [StoredMetric(**record) for record in cache.read(str(cached.metrics), repeat, fraction)]
            if all(metric.is_usable for metric in stored):
                metrics[fraction] = stored
    absent = [fraction for fraction in fractions if fraction not in metrics]
    return metrics | _learn_repeat(task, cache, data, cached, repeat, absent)


def _learn_repeat(
    task: FitTask, cache: Cache, data: StudyData, cached: CachedMethod, repeat: int, fractions: Sequence[float]
) -> Metrics:
    metrics: Metrics = defaultdict(list)
    records = defaultdict(list)
    for draw, X in prepared_draws(task, cache, data, cached.method, repeat, fractions):
        metric = _with_sums(learn_draw(cached.method, draw, X), draw, X, data.truth)
        metrics[draw.fraction].append(metric)
        is_kept = task.keep_metrics or draw.is_shown
        records[draw.fraction].append((metric if is_kept else metric.without_arrays()).record())
    for fraction, folds in records.items():
        cache.write(str(cached.metrics), repeat, fraction, folds)
    return metrics


def learn_draw(method: Method, draw: Draw, X: Matrix) -> StoredMetric:
    """No true class is in reach here."""
    return attempt(StoredMetric, draw, partial(_learn, method, draw, X))


def _learn(method: Method, draw: Draw, X: Matrix) -> StoredMetric:
    metric = learn_metric(method, problem_of(draw, X))
    stored = StoredMetric(
        candidate=metric.candidate.number,
        choice=metric.choice,
        objective=solver_fact(metric.learner, "objective_"),
        n_iter=solver_fact(metric.learner, "n_iter_"),
    )
    embedding = metric.transform(X)
    components = metric.linear_map(X, embedding)
    return replace(stored, embedding=embedding) if components is None else stored.with_map(components)


def _with_sums(metric: StoredMetric, draw: Draw, X: Matrix, truth: Indices) -> StoredMetric:
    """Measure the finished metric for Table III of Lai et al., now, since the cache may not keep it."""
    if metric.status != "ok":
        return metric
    rows = draw.train & (truth != UNKNOWN)
    before, after = pair_sums(X[rows], truth[rows]), pair_sums(metric.apply(X)[rows], truth[rows])
    return replace(metric, sums=[*before, *after])


def cluster_block(task: FitTask, cache: Cache, data: StudyData) -> None:
    for cached in task.methods:
        for repeat, fractions in cache.missing(cached.clusters, task.block).items():
            metrics = metrics_of_repeat(task, cache, data, cached, repeat, fractions) if cached.metrics else None
            records = defaultdict(list)
            for draw, X in prepared_draws(task, cache, data, cached.method, repeat, fractions):
                metric = metrics[draw.fraction][draw.fold] if metrics else None
                records[draw.fraction].append(cluster_draw(cached.method, draw, X, metric).record())
            for fraction, folds in records.items():
                cache.write(cached.clusters, repeat, fraction, folds)
    learn_block(task, cache, data)  # where this job learns its own metrics, one may have been removed as damaged


def cluster_draw(method: Method, draw: Draw, X: Matrix, metric: StoredMetric | None) -> StoredClusters:
    """Finish the fit that step 3 began. No true class is in reach here."""
    if metric is None:
        return attempt(StoredClusters, draw, partial(_cluster, method, draw, X))
    if metric.status != "ok":
        return StoredClusters(status=metric.status, message=metric.message, traceback=metric.traceback)
    clusterer = candidates(method)[metric.candidate].method.without_learner()
    found = attempt(StoredClusters, draw, partial(_cluster, clusterer, draw, metric.apply(X)))
    if found.status != "ok":
        return found
    seconds = (found.fit_seconds or 0) + (metric.fit_seconds or 0)
    return replace(found, converged=found.converged and metric.converged, fit_seconds=seconds, choice=metric.choice)


def _cluster(method: Method, draw: Draw, X: Matrix) -> StoredClusters:
    fit = fit_method(method, problem_of(draw, X))
    estimator, seen = fit.clusters.estimator, fit.see(X[draw.predicted])
    batch = part(draw.batch, draw.predicted)
    if draw.train.all():
        clusters = fit.clusters.assign_fitted(fit.seen, draw.train, batch)
    else:
        clusters = fit.clusters.assign(seen, batch)
    classes = fit.cluster_classes
    if (clusters < 0).any():  # a cluster that held no training row
        clusters, classes = np.where(clusters < 0, len(classes), clusters), np.append(classes, UNKNOWN)
    weights = getattr(estimator, "feature_weights_", None)
    return StoredClusters(
        clusters=clusters.astype(np.min_scalar_type(len(classes))),
        memberships=fit.clusters.memberships(seen, batch).astype(np.float32) if fit.clusters.is_fuzzy else None,
        cluster_classes=classes.astype(np.int32),
        feature_weights=None if weights is None else np.asarray(weights, dtype=np.float64),
        objective=solver_fact(estimator, "objective_"),
        n_iter=solver_fact(estimator, "n_iter_"),
        choice=fit.choice,
    )
