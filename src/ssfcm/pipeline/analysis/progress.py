"""What a long run tells the person who is waiting."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def say(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        print(sentence, flush=True)


def announce(stage: str) -> None:
    print(f"{stage} ...", file=sys.stderr, flush=True)


def progress_bar(total: int, unit: str) -> tqdm:
    """A bar on a terminal, and nothing in a log."""
    return tqdm(total=total, unit=unit, leave=False, disable=None)


def aligned(rows: list[list[str]]) -> list[str]:
    """The lines of a small table for the terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
