"""The jobs of steps 1 to 4 for one data set of a study, and what step 5 is told of them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ssfcm.config.base import Settings
from ssfcm.config.table import DatasetEntry
from ssfcm.data.catalogue import DATASETS
from ssfcm.evaluation.study import Design, Study
from ssfcm.methods.method import Method, Step, class_paths
from ssfcm.pipeline.cache import DOWNLOADS, Block
from ssfcm.pipeline.jobs import Job, Jobs
from ssfcm.pipeline.tasks import CachedMethod, Features, FitTask, LoadTask, SampleTask, Sampling

# Starting a job costs as much as a few hundred quick fits, so methods share one up to this many.
FITS_PER_JOB = 300
SMALL_TABLE_BYTES = 200_000  # on a larger table no fit counts as quick


class Layout(Settings):
    """The series of one data set."""

    draws: str
    features: Features
    methods: dict[str, CachedMethod]


class EvaluateTask(Settings):
    study: Study
    layouts: dict[str, Layout]


@dataclass(frozen=True)
class DatasetPlan:
    data: Job
    layout: Layout
    jobs: list[Job]  # of steps 2 to 4


def plan_dataset(jobs: Jobs, study: Study, dataset: str) -> DatasetPlan:
    design, table = study.datasets[dataset], study.tables.get(dataset)
    data = _table_job(jobs, dataset, table) if table else _load_job(jobs, dataset)
    sampling = Sampling(
        seed=study.seed,
        dataset=dataset,
        folds=design.folds,
        side_information=design.side_information,
        noise=design.noise,
        hide_class=design.hide_class,
    )
    draws = jobs.named(f"draws/{dataset}/draws", data.name, sampling.plain(), jobs.sources("sample").code)
    features = Features(scaling=design.scaling)
    if table:
        features = Features(
            is_users_table=True,
            top_features=table.top_features,
            scales_columns=table.scales_columns,
            scaling=design.scaling,
        )
    methods = {name: _cached(jobs, dataset, draws, features, method) for name, method in design.methods.items()}
    layout = Layout(draws=draws, features=features, methods=methods)
    is_small = table is None or Path(table.table).stat().st_size <= SMALL_TABLE_BYTES
    planner = _BlockPlanner(jobs, dataset, design, data, layout, is_small)
    return DatasetPlan(data, layout, [job for block in _blocks(design) for job in planner.plan(sampling, block)])


def _load_job(jobs: Jobs, dataset: str) -> Job:
    source = DATASETS[dataset].source
    task = LoadTask(dataset=dataset, sources=jobs.sources("load_dataset"))
    files = [f"{DOWNLOADS}/{source.file}"] if source else []
    return jobs.add(Job("datasets", jobs.named(dataset, task.plain()), task, files))


def _table_job(jobs: Jobs, dataset: str, table: DatasetEntry) -> Job:
    options = table.model_dump(exclude={"title"})
    task = LoadTask(dataset=dataset, options=options, sources=jobs.sources("read_table", files=table.input_files))
    return jobs.add(Job("tables", jobs.named(dataset, task.plain()), task, table.input_files))


def _cached(jobs: Jobs, dataset: str, draws: str, features: Features, method: Method) -> CachedMethod:
    def series(folder: str, script: str, steps: list[Step], upstream: str) -> str:
        code = jobs.sources(script, class_paths(steps)).code
        stem = f"{folder}/{dataset}/{steps[0].class_path.rpartition('.')[2]}"
        return jobs.named(stem, upstream, features.plain(), [step.plain() for step in steps], code)

    metrics = None
    if method.learner is not None:
        steps = method.steps if method.metric_depends_on_clusterer else [method.learner]
        metrics = series("metrics", "learn", steps, draws)
    clusters = series("clusters", "cluster", [method.clusterer], metrics or draws)
    return CachedMethod(method=method, metrics=metrics, clusters=clusters)


def _blocks(design: Design) -> Iterator[Block]:
    for first in range(0, design.repeats, design.block_size):
        last = min(first + design.block_size, design.repeats) - 1
        yield Block(first=first, last=last, fractions=design.fractions)


@dataclass(frozen=True)
class _BlockPlanner:
    jobs: Jobs
    dataset: str
    design: Design
    data: Job
    layout: Layout
    is_small: bool

    def plan(self, sampling: Sampling, block: Block) -> list[Job]:
        task = SampleTask(sampling=sampling, draws=self.layout.draws, block=block, sources=self.jobs.sources("sample"))
        name = self.jobs.named(f"{self.dataset}/repeats{block.first}-{block.last}", task.plain())
        sample = self.jobs.add(Job("draws", name, task, data=self.data.output, series=[task.draws], block=block))

        learners: dict[str, CachedMethod] = {}
        for name, cached in self.layout.methods.items() if self.design.keep_metrics else ():
            if cached.metrics and cached.metrics not in (other.metrics for other in learners.values()):
                learners[name if cached.method.metric_depends_on_clusterer else name.rpartition("+")[0]] = cached
        learning = [self._fit_job("metrics", shared, block, [sample]) for shared in self._sharing(learners, block)]
        clustering = []
        for shared in self._sharing(self.layout.methods, block):
            metrics = {cached.metrics for cached in shared.values()}
            after = [job for job in learning if metrics.intersection(job.series)]
            clustering.append(self._fit_job("clusters", shared, block, [sample, *after]))
        return [sample, *learning, *clustering]

    def _n_draws(self, block: Block) -> int:
        return len(block.repeats) * len(block.fractions) * (self.design.folds or 1)

    def _sharing(self, methods: Mapping[str, CachedMethod], block: Block) -> list[dict[str, CachedMethod]]:
        """The methods in groups, a job each. A user's own class runs alone, since it may be slow or may crash."""
        is_quick = {name: self.is_small and _is_known(cached.method) for name, cached in methods.items()}
        quick = [name for name in methods if is_quick[name]]
        size = max(FITS_PER_JOB // self._n_draws(block), 1)
        groups = [quick[first : first + size] for first in range(0, len(quick), size)]
        groups += [[name] for name in methods if not is_quick[name]]
        return [{name: methods[name] for name in group} for group in groups]

    def _fit_job(self, step: str, methods: Mapping[str, CachedMethod], block: Block, after: list[Job]) -> Job:
        cached = list(methods.values())
        steps = [each for method in cached for each in method.method.steps]
        series = [
            method.metrics
            for method in cached
            if method.metrics and (step == "metrics" or not self.design.keep_metrics)
        ]
        if step == "clusters":
            series += [method.clusters for method in cached]
        task = FitTask(
            draws=self.layout.draws,
            features=self.layout.features,
            methods=cached,
            keep_metrics=self.design.keep_metrics,
            block=block,
            sources=self.jobs.sources("learn" if step == "metrics" else "cluster", class_paths(steps)),
        )
        label = re.sub(r"[^\w+,.=-]", "_", ",".join(methods))[:120]
        name = self.jobs.named(f"{self.dataset}/{label}/repeats{block.first}-{block.last}", task.plain())
        n_fits = len(cached) * self._n_draws(block)
        return self.jobs.add(
            Job(step, name, task, data=self.data.output, after=after, series=series, block=block, n_fits=n_fits)
        )


def _is_known(method: Method) -> bool:
    return not method.is_tuned and all(step.class_path.startswith(("ssfcm.", "sklearn.")) for step in method.steps)
