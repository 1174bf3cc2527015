"""The jobs of steps 1 to 4 for one data set of a study, and what step 5 is told of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

from ssfcm.benchmark.cache import DOWNLOADS, Block
from ssfcm.benchmark.jobs import Job, Jobs
from ssfcm.benchmark.study import Design, Study
from ssfcm.benchmark.tasks import CachedMethod, Features, FitTask, LoadTask, SampleTask, Sampling
from ssfcm.config.base import Settings
from ssfcm.config.study import SamplerEntry
from ssfcm.config.table import DatasetEntry
from ssfcm.data.catalogue import DATASETS
from ssfcm.methods.method import Method, Step, class_paths
from ssfcm.utils.registry import SAMPLERS

# Starting a job costs as much as a few hundred quick fits, so methods share one up to this many.
FITS_PER_JOB = 600
SMALL_TABLE_BYTES = 200_000  # on a larger table no fit counts as quick

Methods = Mapping[str, Sequence[CachedMethod]]  # by name, at each level of noise


class Layout(Settings):
    """The series of one data set."""

    features: Features
    methods: dict[str, list[CachedMethod]]  # at each level of noise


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
    if table:
        data, is_small = _table_job(jobs, dataset, table), Path(table.table).stat().st_size <= SMALL_TABLE_BYTES
        features = Features(
            is_prepared=True,
            top_features=table.top_features,
            scales_columns=table.scales_columns,
            scaling=design.scaling,
        )
    else:
        data, is_small, built_in = _load_job(jobs, dataset), True, DATASETS[dataset]
        features = Features(
            is_prepared=built_in.is_prepared, top_features=built_in.top_features, scaling=design.scaling
        )
    planner = _Planner(jobs, study.seed, dataset, design, data, features, is_small, samplings={})
    methods = {
        name: [planner.cached(method, noise) for noise in design.noise] for name, method in design.methods.items()
    }
    planned = [job for block in _blocks(design) for job in planner.plan(methods, block)]
    return DatasetPlan(data, Layout(features=features, methods=methods), planned)


def _load_job(jobs: Jobs, dataset: str) -> Job:
    task = LoadTask(dataset=dataset, sources=jobs.sources("load_dataset"))
    files = [f"{DOWNLOADS}/{source.file}" for source in DATASETS[dataset].sources]
    return jobs.add(Job("datasets", jobs.named(dataset, task.plain()), task, files))


def _table_job(jobs: Jobs, dataset: str, table: DatasetEntry) -> Job:
    options = table.model_dump(exclude={"title"})
    task = LoadTask(dataset=dataset, options=options, sources=jobs.sources("read_table", files=table.input_files))
    return jobs.add(Job("tables", jobs.named(dataset, task.plain()), task, table.input_files))


def _blocks(design: Design) -> Iterator[Block]:
    for first in range(0, design.repeats, design.block_size):
        last = min(first + design.block_size, design.repeats) - 1
        yield Block(first=first, last=last, amounts=design.amounts)


@dataclass(frozen=True)
class _Planner:
    jobs: Jobs
    seed: int
    dataset: str
    design: Design
    data: Job
    features: Features
    is_small: bool
    samplings: dict[str, Sampling]  # by series, as `cached` comes to name them

    def cached(self, method: Method, noise: float) -> CachedMethod:
        """Name each series of the method by a digest of all that decides it."""
        jobs, design, sampler = self.jobs, self.design, self.design.sampler
        if isinstance(sampler, str) and sampler in SAMPLERS:
            params = {"method": method.plain()} if sampler == "active" else {}
            sampler = SamplerEntry.parse({"class": SAMPLERS[sampler], "params": params})
        sampling = Sampling(
            seed=self.seed,
            dataset=self.dataset,
            folds=design.folds,
            side_information=design.side_information,
            unit=design.unit,
            noise=noise,
            hide_class=design.hide_class,
            sampler=None if isinstance(sampler, str) else sampler,
            features=None if isinstance(sampler, str) else self.features,
        )
        code = jobs.sources("sample", self._sampler_classes([method])).code
        draws = jobs.named(f"draws/{self.dataset}/draws", self.data.name, sampling.plain(), code)
        self.samplings[draws] = sampling

        def series(folder: str, script: str, steps: list[Step], *deciding: object) -> str:
            code = jobs.sources(script, class_paths(steps)).code
            stem = f"{folder}/{self.dataset}/{steps[0].class_path.rpartition('.')[2]}"
            return jobs.named(stem, *deciding, self.features.plain(), [step.plain() for step in steps], code)

        metrics = None
        if method.metric_depends_on_clusterer:
            metrics = series("metrics", "learn", method.steps, draws, design.n_clusters)
        elif method.learner is not None:
            metrics = series("metrics", "learn", [method.learner], draws)
        clusters = series("clusters", "cluster", [method.clusterer], metrics or draws, design.n_clusters)
        return CachedMethod(
            method=method, n_clusters=design.n_clusters, draws=draws, metrics=metrics, clusters=clusters
        )

    def plan(self, methods: Methods, block: Block) -> list[Job]:
        """One job if the block is quick work. Otherwise the draws and the metrics have jobs of their own."""
        groups = self._sharing(methods, block)
        if len(groups) == 1 and self.is_small:
            return [self._fit_job("clusters", groups[0], block, [])]
        sample = self._sample_job(methods, block)
        learners: dict[str, Sequence[CachedMethod]] = {}
        for name, cached in methods.items() if self.design.keep_metrics else ():
            if cached[0].metrics and cached[0].metrics not in (other[0].metrics for other in learners.values()):
                learners[name if cached[0].method.metric_depends_on_clusterer else name.rpartition("+")[0]] = cached
        learning = [self._fit_job("metrics", shared, block, [sample]) for shared in self._sharing(learners, block)]
        clustering = []
        for shared in groups:
            metrics = {cached[0].metrics for cached in shared.values()}
            after = [job for job in learning if metrics.intersection(job.series)]
            clustering.append(self._fit_job("clusters", shared, block, [sample, *after]))
        return [sample, *learning, *clustering]

    def _n_draws(self, block: Block) -> int:
        return len(block.repeats) * len(block.amounts) * (self.design.folds or 1) * len(self.design.noise)

    def _sharing(self, methods: Methods, block: Block) -> list[Methods]:
        """The methods in groups, a job each. Users' classes come last, so that a crash spares the others' fits."""
        groups: list[dict[str, Sequence[CachedMethod]]] = []
        room = 0
        for name, cached in sorted(methods.items(), key=lambda item: _is_users(item[1][0].method)):
            n_fits = self._n_draws(block) * _fits_for_one(cached[0].method)
            if n_fits > room:
                groups.append({})
                room = FITS_PER_JOB if self.is_small else 0
            groups[-1][name] = cached
            room -= n_fits
        return list(groups)

    def _sampler_classes(self, methods: Sequence[Method]) -> list[str]:
        sampler = self.design.sampler
        if not isinstance(sampler, str):
            return [sampler.class_path]
        suggesting = [step for method in methods for step in method.steps] if sampler == "active" else []
        return [SAMPLERS[sampler], *class_paths(suggesting)] if sampler in SAMPLERS else []

    def _sample_job(self, methods: Methods, block: Block) -> Job:
        sources = self.jobs.sources("sample", self._sampler_classes([cached[0].method for cached in methods.values()]))
        task = SampleTask(samplings=self.samplings, block=block, sources=sources)
        name = self.jobs.named(f"{self.dataset}/repeats{block.first}-{block.last}", task.plain())
        return self.jobs.add(Job("draws", name, task, data=self.data.output, series=list(self.samplings), block=block))

    def _fit_job(self, step: str, methods: Methods, block: Block, after: list[Job]) -> Job:
        cached = [each for levels in methods.values() for each in levels]
        samplings = {each.draws: self.samplings[each.draws] for each in cached}
        # It answers for all that it reads and that no job before it makes.
        read = [*samplings, *(each.metrics for each in cached if each.metrics)]
        series = [name for name in dict.fromkeys(read) if not any(name in job.series for job in after)]
        series += [each.clusters for each in cached] if step == "clusters" else []
        classes = class_paths([one for each in cached for one in each.method.steps]) + self._sampler_classes([])
        task = FitTask(
            samplings=samplings,
            features=self.features,
            methods=cached,
            keep_metrics=self.design.keep_metrics,
            block=block,
            sources=self.jobs.sources("learn" if step == "metrics" else "cluster", classes),
        )
        label = re.sub(r"[^\w+,.=-]", "_", ",".join(methods))[:120]
        name = self.jobs.named(f"{self.dataset}/{label}/repeats{block.first}-{block.last}", task.plain())
        n_fits = len(methods) * self._n_draws(block)
        return self.jobs.add(
            Job(step, name, task, data=self.data.output, after=after, series=series, block=block, n_fits=n_fits)
        )


def _is_users(method: Method) -> bool:
    return not all(step.class_path.startswith(("ssfcm.", "sklearn.")) for step in method.steps)


def _fits_for_one(method: Method) -> int:
    """Tuning fits each candidate in three folds."""
    return 1 + 3 * method.is_tuned * prod(len(values) for step in method.steps for values in step.tune.values())
