"""What a rule tells the script of a cached job. It travels through `params` as plain values."""

from ssfcm.config.base import Kinds, Scaling, Settings
from ssfcm.methods.method import Method
from ssfcm.pipeline.cache import Block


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


class Sampling(Settings):
    """With the table, all that decides a draw of a given repeat and fraction."""

    seed: int
    dataset: str
    folds: int | None
    side_information: Kinds
    noise: float
    hide_class: str | None


class SampleTask(Task):
    sampling: Sampling
    draws: str  # the series to fill
    block: Block


class Features(Settings):
    """What is fitted to each training fold before any method."""

    is_users_table: bool = False  # its gaps are filled, and the next two apply
    top_features: int | None = None
    scales_columns: bool = False
    scaling: Scaling = "none"


class CachedMethod(Settings):
    """A method, and the series that hold its fits."""

    method: Method
    metrics: str | None
    clusters: str


class FitTask(Task):
    draws: str
    features: Features
    methods: list[CachedMethod]
    keep_metrics: bool
    block: Block
