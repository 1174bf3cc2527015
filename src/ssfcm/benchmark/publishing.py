"""From the cache to `results/NAME/`, where only our own, unchanged files are replaced."""

import csv
import logging
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from ssfcm.persistence.own_files import OwnFiles
from ssfcm.utils.errors import InputError, listing

_FORMS = ("check_next.csv", "checked.csv")  # made to be filled in, so they are kept and never in the way


def _own_files(folder: Path, kind: str) -> OwnFiles:
    return OwnFiles(folder, kind, marks=("findings.npz",))


def check_nothing_is_lost(folder: Path, kind: str, outputs: Iterable[str]) -> None:
    """Before any job starts. A folder of a release without checksums passes, since `publish` keeps all of it."""
    own = _own_files(folder, kind)
    names = [Path(path).relative_to(folder).as_posix() for path in outputs]
    foreign = own.foreign(name for name in dict.fromkeys([*names, *own.recorded()]) if name not in _FORMS)
    if foreign and not own.predates_checksums:
        raise InputError(
            f"{listing(folder / name for name in foreign)} would be replaced, but ssfcm did not write that, or it has "
            "been changed since. Move or delete it, and run again."
        )


def publish(parts: Sequence[str], marker: str, kind: str) -> None:
    """Copy the contents of these cached folders to the folder of `marker`."""
    folder, kept = Path(marker).parent, list[Path]()
    with _own_files(folder, kind).staged(kept) as stage:
        for part in parts:
            shutil.copytree(part, stage, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        (stage / Path(marker).name).touch()
    if kept:
        logging.getLogger(__name__).warning("Earlier files of %s were moved to %s.", folder, folder / "kept")


def mark(marker: str) -> None:
    """Make a marker, and remove those of other settings. See `Target.marker`."""
    stem = Path(marker).name.rpartition("-")[0]
    for other in Path(marker).parent.iterdir():
        if other.name.rpartition("-")[0] == stem:
            other.unlink()
    Path(marker).touch()


def check_each_method_ran(summary: str) -> None:
    with open(summary, encoding="utf-8", newline="") as file:
        cells = list(csv.DictReader(file))
    succeeded = {cell["method"] for cell in cells if int(cell["n"])}
    if broken := sorted({cell["method"] for cell in cells if int(cell["n_failed"])} - succeeded):
        raise InputError(
            f"Every fit of {listing(broken)} failed: {Path(summary).with_name('failures.log')} says why. "
            f"Correct or remove it. The other methods' results are in {Path(summary).with_name('report.html')}."
        )
