"""What a job asks a cluster for. Each further attempt asks for twice as much."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

_START_MB = 1200  # Python with its libraries, room for compiling, and the two Snakemakes that wrap a Slurm job
_START_MINUTES = 10
_MB_PER_FIT = 0.005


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
