"""Memory and time to ask a cluster for. Both follow the size of a job's input and double with each retry."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

_START_MB = 1200  # Python with its libraries, room for compiling, and the two Snakemakes that wrap a Slurm job
_START_MINUTES = 10


def _size_mb(paths: Iterable[str]) -> float:
    # A dry run asks before the inputs exist.
    return sum(Path(path).stat().st_size for path in paths if Path(path).is_file()) / 1e6


def memory_mb(copies: float, ceiling_mb: float = float("inf"), held: float = 10) -> Callable[..., int]:
    """Start-up, `held` copies of the input, and working space of `copies` more, up to `ceiling_mb`."""

    def estimate(wildcards: Any, input: Iterable[str], attempt: int) -> int:
        size = _size_mb(input)
        return int(_START_MB + held * size + min(copies * size, ceiling_mb)) * 2 ** (attempt - 1)

    return estimate


def minutes(seconds_per_mb: float, n_fits: Callable[[Any], int] = lambda wildcards: 1) -> Callable[..., int]:
    """Start-up, and for each fit a second and this long per megabyte of the table (or of all the input)."""

    def estimate(wildcards: Any, input: Any, attempt: int) -> int:
        size = _size_mb([input["data"]] if "data" in input.keys() else input)  # noqa: SIM118 (a list with names)
        return int(_START_MINUTES + n_fits(wildcards) * (1 + seconds_per_mb * size) / 60) * 2 ** (attempt - 1)

    return estimate
