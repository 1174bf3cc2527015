"""Steps 3 and 4: for each draw, learn a metric, cluster the training rows in it, and place the other rows."""

import logging
import traceback
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ssfcm.benchmark.cache import Cache
from ssfcm.benchmark.datasets import StudyData
from ssfcm.benchmark.geometry import pair_sums
from ssfcm.benchmark.outcomes import Outcome, StoredClusters, StoredMetric
from ssfcm.benchmark.sampling import prepare, read_draws, sample_block
from ssfcm.benchmark.tasks import CachedMethod, FitTask
from ssfcm.methods.cluster_number import fit_with_count
from ssfcm.methods.estimators import first_candidate, given_to, keeps_form, needs_side_information
from ssfcm.methods.fitting import FittedMethod, fit_method, learn_metric
from ssfcm.methods.method import Method
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.problem import Problem, part
from ssfcm.methods.tuning import candidates
from ssfcm.model_selection.sampling import Draw, count_wrong
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.side_information import UNLABELLED

_log = logging.getLogger(__name__)
T = TypeVar("T", bound=Outcome)
Metrics = dict[float, list[StoredMetric]]  # for each amount of side information, a metric for each fold


def prepared_draws(
    task: FitTask, cache: Cache, data: StudyData, cached: CachedMethod, repeat: int, amounts: Sequence[float]
) -> Iterator[tuple[Draw, Matrix]]:
    """The draws of a repeat, fold by fold, each with its prepared rows."""
    by_amount = [read_draws(cache, cached.draws, repeat, amount) for amount in amounts]
    for of_fold in zip(*by_amount, strict=True):
        prepared = prepare(data.X, of_fold[0], task.features, keeps_form(cached.method))
        for draw in of_fold:
            told: dict[str, Any] = {"n_clusters": cached.n_clusters} if cached.n_clusters else {}
            if draw.amount == 0 and needs_side_information(cached.method):
                told["skip_reason"] = "it cannot be fitted without side information"
            yield replace(draw, groups=data.groups, batch=data.batch, **told), prepared


def problem_of(draw: Draw, X: Matrix) -> Problem:
    """The training rows and side information of a draw. No other row or label reaches a method."""
    groups, batch = part(draw.groups, draw.train), part(draw.batch, draw.train)
    # Only the labelled classes are named, or their number would give a hidden one away.
    side = replace(draw.side, classes=np.unique(draw.labels[draw.side.labelled]))
    return Problem(
        X[draw.train], side, draw.n_clusters, draw.random_state, draw.hidden_class is not None, groups, batch
    )


def attempt(kind: type[T], draw: Draw, fit: Callable[[], T]) -> T:
    """The outcome of a fit, with its time and whether it converged, or else why there is none."""
    if draw.skip_reason:
        return kind(status="skipped", message=draw.skip_reason)
    place = f"repeat {draw.repeat}, fold {draw.fold}, amount {draw.amount:g}"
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
    sample_block(task, cache, data)
    for cached in task.methods:
        if cached.metrics:
            for repeat, amounts in cache.missing(cached.metrics, task.block).items():
                _learn_repeat(task, cache, data, cached, repeat, amounts)


def metrics_of_repeat(
    task: FitTask, cache: Cache, data: StudyData, cached: CachedMethod, repeat: int, amounts: Sequence[float]
) -> Metrics:
    """The method's metrics, from the cache or, where that did not keep them, learned again."""
    metrics = {}
    for amount in amounts:
        if cache.file(str(cached.metrics), repeat, amount).exists():
            stored = [StoredMetric(**record) for record in cache.read(str(cached.metrics), repeat, amount)]
            if all(metric.is_usable for metric in stored):
                metrics[amount] = stored
    absent = [amount for amount in amounts if amount not in metrics]
    return metrics | _learn_repeat(task, cache, data, cached, repeat, absent)


def _learn_repeat(
    task: FitTask, cache: Cache, data: StudyData, cached: CachedMethod, repeat: int, amounts: Sequence[float]
) -> Metrics:
    metrics: Metrics = defaultdict(list)
    records = defaultdict(list)
    for draw, X in prepared_draws(task, cache, data, cached, repeat, amounts):
        metric = _with_sums(learn_draw(cached.method, draw, X), draw, X, data.truth)
        metrics[draw.amount].append(metric)
        is_kept = task.keep_metrics or draw.is_shown
        records[draw.amount].append((metric if is_kept else metric.without_arrays()).record())
    for amount, folds in records.items():
        cache.write(str(cached.metrics), repeat, amount, folds)
    return metrics


def learn_draw(method: Method, draw: Draw, X: Matrix) -> StoredMetric:
    """No true class is in reach here."""
    return attempt(StoredMetric, draw, partial(_learn, method, draw, X))


def _learn(method: Method, draw: Draw, X: Matrix) -> StoredMetric:
    problem = problem_of(draw, X)
    if problem.n_clusters == "auto":  # shrinking and tuning judge a metric before the number is chosen
        problem = replace(problem, n_clusters=max(len(problem.side.classes), 2))
    metric = learn_metric(method, problem)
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
    rows = draw.train & (truth != UNLABELLED)
    before, after = pair_sums(X[rows], truth[rows]), pair_sums(metric.apply(X)[rows], truth[rows])
    return replace(metric, sums=[*before, *after])


def cluster_block(task: FitTask, cache: Cache, data: StudyData) -> None:
    sample_block(task, cache, data)
    for cached in task.methods:
        for repeat, amounts in cache.missing(cached.clusters, task.block).items():
            metrics = metrics_of_repeat(task, cache, data, cached, repeat, amounts) if cached.metrics else None
            records = defaultdict(list)
            for draw, X in prepared_draws(task, cache, data, cached, repeat, amounts):
                metric = metrics[draw.amount][draw.fold] if metrics else None
                found = cluster_draw(cached.method, draw, X, metric)
                records[draw.amount].append(_with_counts(found, cached.method, draw, data.truth).record())
            for amount, folds in records.items():
                cache.write(cached.clusters, repeat, amount, folds)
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
    problem = problem_of(draw, X)
    fit = fit_with_count(method, problem).fit if problem.n_clusters == "auto" else fit_method(method, problem)
    estimator, seen = fit.clusters.estimator, fit.see(X[draw.predicted])
    batch, has_folds = part(draw.batch, draw.predicted), not draw.train.all()
    fitted = _fitted_clusters(fit, problem)
    clusters = fit.clusters.assign(seen, batch) if has_folds else fitted
    assigned = None
    if has_folds and hasattr(estimator, "predict_assigned"):
        # The scored rows alone, since a rule that holds an error rate may weigh the rows that it is given together.
        scored = draw.scored[draw.predicted]
        assigned = np.asarray(fit.clusters.ask("predict_assigned", seen[scored], part(batch, scored)), dtype=bool)
    elif not has_folds and np.shape(getattr(estimator, "assigned_", ())) == fitted.shape:
        assigned = np.asarray(estimator.assigned_, dtype=bool)[draw.scored]
    classes = fit.cluster_classes
    if min(clusters.min(), fitted.min()) < 0:  # a cluster that the estimator does not list, such as its noise
        clusters, fitted = (np.where(found < 0, len(classes), found) for found in (clusters, fitted))
        classes = np.append(classes, UNLABELLED)
    if not has_folds and not fit.grown_from_classes:  # named by the answer that is scored, not by `predict`
        labelled = problem.side.labelled
        classes = match_clusters(fitted[labelled], draw.labels[labelled], len(classes), problem.expects_new_class)
    compact, weights = np.min_scalar_type(len(classes)), getattr(estimator, "feature_weights_", None)
    return StoredClusters(
        clusters=clusters.astype(compact),
        fitted_clusters=fitted.astype(compact) if has_folds else None,
        assigned=assigned,
        memberships=fit.clusters.memberships(seen, batch).astype(np.float32) if fit.clusters.is_fuzzy else None,
        cluster_classes=classes.astype(np.int32),
        feature_weights=None if weights is None else np.asarray(weights, dtype=np.float64),
        objective=solver_fact(estimator, "objective_"),
        n_iter=solver_fact(estimator, "n_iter_"),
        choice=fit.choice,
    )


def _fitted_clusters(fit: FittedMethod, problem: Problem) -> Indices:
    """The estimator's own answer for the rows that it was fitted to. Only without one does `predict` place them."""
    own = np.asarray(getattr(fit.clusters.estimator, "labels_", ()))
    if own.shape != (len(fit.seen),):
        return fit.clusters.assign(fit.seen, problem.batch)
    matches = own[:, None] == fit.clusters.ids
    return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)


def _with_counts(found: StoredClusters, method: Method, draw: Draw, truth: Indices) -> StoredClusters:
    """Count the labels and pairs that reached any step of the finished fit, and those of them that are wrong."""
    if found.status != "ok":
        return found
    given = [given_to(first_candidate(step), draw.side, step.side_information) for step in method.steps]
    pairs = max(given, key=lambda side: len(side.must_link) + len(side.cannot_link))
    side = replace(pairs, codes=np.max([side.codes for side in given], axis=0))
    n_pairs = len(side.must_link) + len(side.cannot_link)
    return replace(
        found, n_labels=int(side.labelled.sum()), n_pairs=n_pairs, n_wrong=count_wrong(side, truth[draw.train])
    )
