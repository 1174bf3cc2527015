"""Step 4: cluster the training rows of each draw, then place the other rows."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from ssfcm.arrays import Matrix
from ssfcm.methods.fitting import fit_method
from ssfcm.methods.method import Method
from ssfcm.methods.problem import part
from ssfcm.methods.tuning import candidates
from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.study.datasets import StudyData
from ssfcm.pipeline.study.folds import attempt, prepared_draws, problem_of, solver_fact
from ssfcm.pipeline.study.learning import learn_block, metrics_of_repeat
from ssfcm.pipeline.study.outcomes import StoredClusters, StoredMetric
from ssfcm.pipeline.tasks import FitTask
from ssfcm.sampling.draws import UNKNOWN, Draw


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
