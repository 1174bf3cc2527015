"""What a long run tells the person who is waiting."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_is_quiet = ContextVar("is_quiet", default=False)


@contextmanager
def quietly() -> Iterator[None]:
    """For callers in Python, who get all this in the result. Progress bars still show."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def say(sentences: Iterable[str]) -> None:
    for sentence in () if _is_quiet.get() else sentences:
        print(sentence, flush=True)


def announce(stage: str) -> None:
    if not _is_quiet.get():
        print(f"{stage} ...", file=sys.stderr, flush=True)


class _Bar(tqdm):
    monitor_interval = 0  # no thread, since the work that it counts forks


def progress_bar(total: int, unit: str, items: Iterable[Any] | None = None) -> tqdm:
    """A bar on a terminal or in a notebook, once the work has taken a second, and nothing in a log.

    It counts the `items` as they are taken from it, or else its updates.
    """
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return _Bar(items, total=total, desc=f"{unit}s", unit=unit, leave=False, delay=1, disable=not is_watched)


def aligned(rows: list[list[str]]) -> list[str]:
    """The lines of a small table for the terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
