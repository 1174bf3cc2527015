"""From the cache to `results/NAME/`, where only our own, unchanged files are replaced."""

import csv
import logging
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from ssfcm.analysis.contents import FORMS, PREDICTION_FILES, PREDICTION_MARKS
from ssfcm.persistence.own_files import OwnFiles, own_file
from ssfcm.utils.errors import InputError, listing


def _own_files(folder: Path, kind: str) -> OwnFiles:
    return OwnFiles(folder, kind, marks=("findings.npz",))


def check_nothing_is_lost(folder: Path, kind: str, outputs: Iterable[str]) -> None:
    """Before any job starts. A folder of a release without checksums passes, since `publish` keeps all of it."""
    own = _own_files(folder, kind)
    names = [Path(path).relative_to(folder).as_posix() for path in outputs]
    # A form is there to be filled in, so it never stands in the way.
    _refuse_foreign(own, [name for name in dict.fromkeys([*names, *own.recorded()]) if name not in FORMS])


def check_file_is_ours(path: str, folder: Path) -> None:
    """The same for a prediction or an annotated copy of the analysis in `folder`."""
    if not _predates_checksums(path, folder):
        _refuse_foreign(own_file(path), [Path(path).name])


def check_report_is_ours(page: str) -> None:
    own = OwnFiles(Path(page).parent, "prediction", PREDICTION_MARKS)
    _refuse_foreign(own, dict.fromkeys(["report.html", *PREDICTION_FILES, *own.recorded()]))


def keep_earlier_file(path: str, folder: Path) -> None:
    """Move the file to `kept/`, if a release without checksums may have written it."""
    if _predates_checksums(path, folder):
        own_file(path).keep([Path(path).name])


def _predates_checksums(path: str, folder: Path) -> bool:
    return any(folder.glob(".results-*")) and not own_file(path).checksum_file.exists()


def _refuse_foreign(own: OwnFiles, names: Iterable[str]) -> None:
    if not own.predates_checksums and (foreign := own.foreign(names)):
        raise InputError(
            f"{listing(own.folder / name for name in foreign)} would be replaced, but ssfcm did not write that, or it "
            "has been changed since. Move or delete it, and run again."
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
