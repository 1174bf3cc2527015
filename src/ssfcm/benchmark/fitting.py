"""Steps 3 and 4: for each draw, learn a metric, cluster the training rows in it, and place the other rows."""

import logging
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ssfcm.analysis.embedding import principal_components
from ssfcm.benchmark.datasets import StudyData, read_dataset
from ssfcm.benchmark.geometry import drawn_rows, pair_sums
from ssfcm.benchmark.outcomes import Outcome, StoredClusters, StoredMetric, read_metrics
from ssfcm.benchmark.sampling import prepare, read_draws
from ssfcm.benchmark.tasks import FitTask, SampleTask
from ssfcm.methods.cluster_number import fit_with_count
from ssfcm.methods.estimators import first_candidate, given_to, keeps_form, needs_side_information
from ssfcm.methods.fitting import FittedMethod, fit_method, learn_metric
from ssfcm.methods.method import Method, class_paths
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.problem import Problem, part
from ssfcm.methods.tuning import candidates
from ssfcm.model_selection.sampling import Draw, count_wrong
from ssfcm.persistence.records import write_records
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.side_information import UNLABELLED

_log = logging.getLogger(__name__)
T = TypeVar("T", bound=Outcome)


def learn_block(protocol: object, learner: object, data: str, draws: str, out: str) -> None:
    """Step 3."""
    task, table = FitTask.parse(learner), read_dataset(data)
    metrics = [learn_draw(task.method, draw, X) for draw, X in _prepared_draws(protocol, task, table, draws)]
    task.check_sources()
    write_records(out, "metrics", (metric.record() for metric in metrics))


def cluster_block(protocol: object, method: object, data: str, draws: str, metrics: str | None, out: str) -> None:
    """Step 4. Where a study keeps no metrics, they are learned here."""
    task, table, records = FitTask.parse(method), read_dataset(data), []
    stored = iter(read_metrics(metrics) if metrics else ())
    for draw, X in _prepared_draws(protocol, task, table, draws):
        metric = next(stored) if metrics else learn_draw(task.method, draw, X) if task.method.learner else None
        found = cluster_draw(task.method, draw, X, metric)
        if found.status == "ok":
            found = _with_counts(found, task.method, draw, table.truth)
            found = _with_geometry(found, draw, X, metric, table.truth)
            found = _with_check(found, task, draw, X, table.truth) if task.check_rows else found
        records.append(found.record())
    task.check_sources()
    write_records(out, "clusters", records)


def _prepared_draws(protocol: object, task: FitTask, data: StudyData, draws: str) -> Iterator[tuple[Draw, Matrix]]:
    """Each draw, with the rows as its methods see them."""
    for path in class_paths(task.method.steps):  # a broken installation fails the job, and is not cached as failed fits
        import_module(path.rpartition(".")[0])
    features = SampleTask.parse(protocol).features
    for draw in read_draws(draws, data):
        told: dict[str, Any] = {"n_clusters": task.n_clusters} if task.n_clusters else {}
        if draw.amount == 0 and needs_side_information(task.method):
            told["skip_reason"] = "it cannot be fitted without side information"
        yield replace(draw, **told), prepare(data.X, draw, features, keeps_form(task.method))


def problem_of(draw: Draw, X: Matrix) -> Problem:
    """The training rows and side information of a draw. No other row or label reaches a method."""
    groups, batch = part(draw.groups, draw.train), part(draw.batch, draw.train)
    # Only the labelled classes are named, or their number would give a hidden one away.
    side = replace(draw.side, classes=np.unique(draw.labels[draw.side.labelled]))
    return Problem(X[draw.train], side, draw.n_clusters, draw.random_state, bool(draw.hidden_classes), groups, batch)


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


def cluster_draw(method: Method, draw: Draw, X: Matrix, metric: StoredMetric | None) -> StoredClusters:
    """Finish the fit that step 3 began. No true class is in reach here."""
    if metric is None or draw.skip_reason:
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


def _with_check(found: StoredClusters, task: FitTask, draw: Draw, X: Matrix, truth: Indices) -> StoredClusters:
    from ssfcm.benchmark.checking import simulate_round  # loads all that an analysis needs

    checked = attempt(StoredClusters, draw, lambda: StoredClusters(check=simulate_round(task, draw, X, truth)))
    return replace(found, check=checked.check) if checked.status == "ok" else checked


def _with_geometry(
    found: StoredClusters, draw: Draw, X: Matrix, metric: StoredMetric | None, truth: Indices
) -> StoredClusters:
    """Measure the finished metric for the report, so that step 5 needs no metric."""
    mapped = metric.apply(X) if metric else X
    if metric:
        rows = draw.train & (truth != UNLABELLED)
        found = replace(found, sums=[*pair_sums(X[rows], truth[rows]), *pair_sums(mapped[rows], truth[rows])])
    if draw.is_shown:
        coordinates, shares = principal_components(mapped[drawn_rows(len(X))])
        found = replace(found, coordinates=coordinates, variance_shares=shares)
    return found


def _with_counts(found: StoredClusters, method: Method, draw: Draw, truth: Indices) -> StoredClusters:
    """Count the labels and pairs that reached any step of the finished fit, and those of them that are wrong."""
    given = [given_to(first_candidate(step), draw.side, step.side_information) for step in method.steps]
    pairs = max(given, key=lambda side: len(side.must_link) + len(side.cannot_link))
    side = replace(pairs, codes=np.max([side.codes for side in given], axis=0))
    n_pairs = len(side.must_link) + len(side.cannot_link)
    return replace(
        found, n_labels=int(side.labelled.sum()), n_pairs=n_pairs, n_wrong=count_wrong(side, truth[draw.train])
    )
