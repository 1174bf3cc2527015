"""What the wildcards of steps 1 to 4 stand for. A rule passes these settings to its script through `params`."""

from typing import Any, Literal

from ssfcm.benchmark.digests import checksums, named
from ssfcm.config.base import Kinds, Scaling, Settings
from ssfcm.config.study import SamplerEntry
from ssfcm.methods.method import Method
from ssfcm.utils.errors import InputError

CACHE = "results/_cache"
DOWNLOADS = "data/downloads"
LOGS = "results/_logs"

DATA = CACHE + "/{dataset}/data.npz"
DRAWS = CACHE + "/{dataset}/{protocol}/draws-{block}.npz"
METRICS = CACHE + "/{dataset}/{protocol}/metrics/{learner}-{block}.npz"
CLUSTERS = CACHE + "/{dataset}/{protocol}/clusters/{method}-{block}.npz"


def blocks(repeats: int, size: int) -> list[str]:
    """The values of `{block}`, such as repeats0-4."""
    return [f"repeats{first}-{min(first + size, repeats) - 1}" for first in range(0, repeats, size)]


def repeats_of(block: str) -> range:
    first, last = block.removeprefix("repeats").split("-")
    return range(int(first), int(last) + 1)


class Task(Settings):
    sources: dict[str, str] = {}  # the SHA-256 of each table or source file of the user's that the job reads

    def wildcard(self, name: str, *more: object) -> str:
        # Without the files' places, so that a project's folder can move.
        return named(name, self.model_dump(exclude={"sources"}), list(self.sources.values()), *more)

    def check_sources(self) -> None:
        """After the work, which must not be cached under the digest of other bytes."""
        for path, checksum in checksums(self.sources).items():
            if checksum != self.sources[path]:
                raise InputError(f"{path} changed during the run. Run the command again.")


class LoadTask(Task):
    """`{dataset}`"""

    name: str
    options: dict[str, Any] | None = None  # for a user's table: its `TableSettings`


class Features(Settings):
    """What is fitted to each training fold before any method."""

    is_prepared: bool = False  # whether its gaps are filled, and the next two apply
    top_features: int | None = None
    scales_columns: bool = False
    scaling: Scaling = "none"


class SampleTask(Task):
    """`{protocol}`: which rows are held out, what the methods are told, and how they see the features."""

    seed: int
    folds: int | None
    side_information: Kinds
    unit: str
    amount: float
    noise: float
    hide_class: str | None
    sampler: SamplerEntry | None  # by default the labelled rows are drawn at random
    features: Features


class FitTask(Task):
    """`{learner}` and `{method}`"""

    method: Method
    n_clusters: int | Literal["auto"] | None
    check_rows: int = 0
    learner: str | None = None  # the wildcard of the metrics that a method reads from step 3
