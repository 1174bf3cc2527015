"""The planned jobs, each named by a digest of all that decides its output, and what they ask a cluster for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ssfcm.benchmark.cache import CACHE, Block, Cache
from ssfcm.benchmark.digests import NUMERIC_PACKAGES, code_digest, code_files, digest, file_checksum
from ssfcm.benchmark.tasks import Sources, Task

_START_MB = 1200  # Python with its libraries, room for compiling, and the two Snakemakes that wrap a Slurm job
_START_MINUTES = 10
_MB_PER_FIT = 0.005


@dataclass(frozen=True)
class Job:
    """`task` follows from the name, so it never triggers a rerun."""

    step: str  # datasets, tables, draws, metrics, clusters or analyses: the folder of its output and of its log
    name: str
    task: Task
    files: Sequence[str] = ()  # the downloads or users' files that it reads
    data: str = ""  # the table that step 1 left
    after: Sequence["Job"] = field(default=(), repr=False)  # the jobs whose series it reads
    series: Sequence[str] = ()  # those that it fills, for the repeats and amounts of `block`
    block: Block | None = None
    n_fits: int = 1  # sizes its resources

    @property
    def output(self) -> str:
        """The one file that Snakemake tracks: a table, an analysis's checksums, or the receipt for some series."""
        if self.step == "analyses":
            return f"{CACHE}/analyses/{self.name}/checksums.npz"
        return (
            f"{CACHE}/receipts/{self.step}/{self.name}.done" if self.series else f"{CACHE}/{self.step}/{self.name}.npz"
        )

    def has_work(self, cache: Cache) -> bool:
        return self.block is not None and any(cache.missing(series, self.block) for series in self.series)

    def series_files(self, cache: Cache) -> list[Path]:
        return [path for series in self.series for path in cache.files(series, self.block)] if self.block else []


class Jobs:
    """Names jobs, and finds them again by the step and the name that a rule's wildcard gives."""

    def __init__(self, scripts: Path) -> None:
        self.by_name: dict[tuple[str, str], Job] = {}
        self._scripts = scripts
        self._versions = {name: version(name) for name in NUMERIC_PACKAGES.values()}
        self._checksums: dict[str, str] = {}
        self._code: dict[tuple[str, ...], str] = {}

    def sources(self, script: str, classes: Iterable[str] = (), files: Sequence[str] = ()) -> Sources:
        classes = sorted(set(classes))
        key = (script, *classes)
        if key not in self._code:
            self._code[key] = code_digest(code_files(self._scripts / f"{script}.py", classes))
        return Sources(code=self._code[key], classes=classes, files=self.checksums(files))

    def checksums(self, files: Sequence[str]) -> dict[str, str]:
        self._checksums |= {path: file_checksum(path) for path in files if path not in self._checksums}
        return {path: self._checksums[path] for path in files}

    def named(self, stem: str, *deciding: object) -> str:
        return f"{stem}-{digest(deciding, self._versions)}"

    def add(self, job: Job) -> Job:
        return self.by_name.setdefault((job.step, job.name), job)


def _size_mb(paths: Iterable[str]) -> float:
    # A dry run asks before the inputs exist.
    return sum(Path(path).stat().st_size for path in paths if Path(path).is_file()) / 1e6


def _one_fit(wildcards: Any) -> int:
    return 1


def memory_mb(
    copies: float, ceiling_mb: float = float("inf"), n_fits: Callable[[Any], int] = _one_fit
) -> Callable[..., int]:
    """Start-up, ten copies of the input, working space of `copies` more up to `ceiling_mb`, and a row for each fit."""

    def estimate(wildcards: Any, input: Iterable[str], attempt: int) -> int:
        size = _size_mb(input)
        needed = _START_MB + 10 * size + min(copies * size, ceiling_mb) + _MB_PER_FIT * n_fits(wildcards)
        return int(needed) * 2 ** (attempt - 1)

    return estimate


def minutes(seconds_per_mb: float, n_fits: Callable[[Any], int] = _one_fit) -> Callable[..., int]:
    """Start-up, and for each fit a second and this long per megabyte of the input."""

    def estimate(wildcards: Any, input: Iterable[str], attempt: int) -> int:
        seconds = n_fits(wildcards) * (1 + seconds_per_mb * _size_mb(input))
        return int(_START_MINUTES + seconds / 60) * 2 ** (attempt - 1)

    return estimate
