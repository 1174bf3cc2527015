"""Where steps 2 to 4 keep their work.

A series is a folder, named by a digest of all that decides its contents. It holds a file for each repeat and amount
of side information, with a record for each fold. A job makes only the files that are absent, so no change to the
repeats, the amounts or the size of the jobs computes anything twice. Snakemake tracks the job's receipt, which says
that all are there.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ssfcm.config.base import Settings
from ssfcm.persistence.records import Record, read_records, write_records

CACHE = "results/_cache"
DOWNLOADS = "data/downloads"
LOGS = "results/_logs"


class Block(Settings):
    """The repeats from `first` to `last`, at each of the amounts."""

    first: int
    last: int
    amounts: list[float]

    @property
    def repeats(self) -> range:
        return range(self.first, self.last + 1)


class Cache:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.written: list[Path] = []

    def file(self, series: str, repeat: int, amount: float) -> Path:
        return self.folder / series / _file_name(repeat, amount)

    def files(self, series: str, block: Block) -> Iterator[Path]:
        return (self.file(series, repeat, amount) for repeat in block.repeats for amount in block.amounts)

    def missing(self, series: str, block: Block) -> dict[int, list[float]]:
        """The repeats of the block that lack a file, each with the amounts that it lacks."""
        folder = self.folder / series
        present = set(os.listdir(folder)) if folder.is_dir() else set()
        lacking = {
            repeat: [amount for amount in block.amounts if _file_name(repeat, amount) not in present]
            for repeat in block.repeats
        }
        return {repeat: amounts for repeat, amounts in lacking.items() if amounts}

    def read(self, series: str, repeat: int, amount: float) -> list[Record]:
        return read_records(self.file(series, repeat, amount), _kind(series))

    def write(self, series: str, repeat: int, amount: float, folds: Iterable[Mapping[str, object]]) -> None:
        path = self.file(series, repeat, amount)
        write_records(path, _kind(series), folds)
        self.written.append(path)


def _file_name(repeat: int, amount: float) -> str:
    return f"repeat{repeat}-amount{float(amount)!r}.npz"


def _kind(series: str) -> str:
    """draws, metrics or clusters."""
    return series.partition("/")[0]
