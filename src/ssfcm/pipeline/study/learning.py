"""Step 3: a metric for each draw."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ssfcm.arrays import Indices, Matrix
from ssfcm.evaluation.geometry import pair_sums
from ssfcm.methods.fitting import learn_metric
from ssfcm.methods.method import Method
from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.study.datasets import StudyData
from ssfcm.pipeline.study.folds import attempt, prepared_draws, problem_of, solver_fact
from ssfcm.pipeline.study.outcomes import StoredMetric
from ssfcm.pipeline.tasks import CachedMethod, FitTask
from ssfcm.sampling.draws import UNKNOWN, Draw

Metrics = dict[float, list[StoredMetric]]  # for each fraction, a metric for each fold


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
