"""Where steps 2 to 4 keep their work.

A series is a folder, named by a digest of all that decides its contents. It holds a file for each repeat and fraction,
with a record for each fold. A job makes only the files that are absent, so no change to the repeats, the fractions or
the size of the jobs computes anything twice. What Snakemake tracks is the job's receipt, which says that all are there.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ssfcm.config.base import Settings
from ssfcm.storage.records import Record, read_records, write_records

CACHE = "results/_cache"
DOWNLOADS = "data/downloads"
LOGS = "results/_logs"


class Block(Settings):
    """The repeats from `first` to `last`, at each of the fractions."""

    first: int
    last: int
    fractions: list[float]

    @property
    def repeats(self) -> range:
        return range(self.first, self.last + 1)


class Cache:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.written: list[Path] = []

    def file(self, series: str, repeat: int, fraction: float) -> Path:
        return self.folder / series / _file_name(repeat, fraction)

    def files(self, series: str, block: Block) -> Iterator[Path]:
        return (self.file(series, repeat, fraction) for repeat in block.repeats for fraction in block.fractions)

    def missing(self, series: str, block: Block) -> dict[int, list[float]]:
        """The repeats of the block that lack a file, each with the fractions that it lacks."""
        folder = self.folder / series
        present = set(os.listdir(folder)) if folder.is_dir() else set()
        lacking = {
            repeat: [fraction for fraction in block.fractions if _file_name(repeat, fraction) not in present]
            for repeat in block.repeats
        }
        return {repeat: fractions for repeat, fractions in lacking.items() if fractions}

    def read(self, series: str, repeat: int, fraction: float) -> list[Record]:
        return read_records(self.file(series, repeat, fraction), _kind(series))

    def write(self, series: str, repeat: int, fraction: float, folds: Iterable[Mapping[str, object]]) -> None:
        path = self.file(series, repeat, fraction)
        write_records(path, _kind(series), folds)
        self.written.append(path)


def _file_name(repeat: int, fraction: float) -> str:
    return f"repeat{repeat}-fraction{fraction!r}.npz"


def _kind(series: str) -> str:
    """draws, metrics or clusters."""
    return series.partition("/")[0]
