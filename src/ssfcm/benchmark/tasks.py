"""What a rule tells the script of a cached job. It travels through `params` as plain values."""

from typing import Literal

from ssfcm.benchmark.cache import Block
from ssfcm.config.base import Kinds, Scaling, Settings
from ssfcm.config.study import SamplerEntry
from ssfcm.methods.method import Method


class Sources(Settings):
    """The code and the users' files that a job reads, as they were when it was planned."""

    code: str
    classes: list[str] = []
    files: dict[str, str] = {}  # path and SHA-256


class Task(Settings):
    sources: Sources


class LoadTask(Task):
    dataset: str
    options: dict[str, object] = {}  # for a user's table: its `TableSettings`


class Features(Settings):
    """What is fitted to each training fold before any method."""

    is_prepared: bool = False  # whether its gaps are filled, and the next two apply
    top_features: int | None = None
    scales_columns: bool = False
    scaling: Scaling = "none"


class Sampling(Settings):
    """With the table, all that decides a draw of a given repeat and amount."""

    seed: int
    dataset: str
    folds: int | None
    side_information: Kinds
    unit: str
    noise: float
    hide_class: str | None
    sampler: SamplerEntry | None = None  # by default the labelled rows are drawn at random
    features: Features | None = None  # as a sampler sees them


class SampleTask(Task):
    samplings: dict[str, Sampling]  # each series of draws, and how to fill it
    block: Block


class CachedMethod(Settings):
    """A method at one level of noise, and the series that hold its draws and fits."""

    method: Method
    n_clusters: int | Literal["auto"] | None
    draws: str
    metrics: str | None
    clusters: str


class FitTask(SampleTask):
    """A job first makes any draws and metrics that it lacks, so small work needs no jobs for those."""

    features: Features
    methods: list[CachedMethod]
    keep_metrics: bool
