"""Output that replaces an earlier run's only once it is complete, and never replaces an input."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ssfcm.utils.errors import InputError, listing

_LOCK = ".running"
# A column after these is a fit's, or one that the user added.
_PREDICTION_HEADER = re.compile(
    rb"id,cluster,membership,((?!.*,typicality).*|.*,typicality( \(\d\))?(,group_cluster)?(,call( \(\d\))?)?)"
)


def check_inputs_are_safe(outputs: Iterable[Path], inputs: Iterable[str]) -> None:
    present = [path for path in inputs if Path(path).exists()]
    for output in outputs:
        if output.is_dir():
            raise InputError(f"{output} is a folder, where a file is to be written. Move it, or choose another --out.")
        if output.exists() and any(map(output.samefile, present)):
            raise InputError(f"Writing {output} would replace one of the input files. Choose another --out.")


def check_nothing_is_lost(folder: Path, outputs: Iterable[Path], kind: str) -> None:
    """For a folder that is no earlier result of this kind."""
    present = [output.relative_to(folder) for output in outputs if output.exists()]
    if present:
        raise InputError(
            f"{folder} is no earlier {kind}, and its {listing(present)} would be replaced. Choose another folder, or "
            "give --force."
        )


def check_is_prediction(path: Path) -> None:
    """Of files, only an earlier prediction may be replaced unasked."""
    if not path.is_file() or not path.stat().st_size:
        return
    with path.open("rb") as file:
        header = file.readline(1_000_000)
    if not _PREDICTION_HEADER.fullmatch(header.rstrip()):
        raise InputError(
            f"{path} is no earlier prediction, and would be replaced. Choose another --out, or give --force."
        )


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    """SQLite's file lock works on every system, and ends with the process that holds it."""
    lock = folder / _LOCK
    lock.touch()
    with closing(sqlite3.connect(lock, timeout=0.5)) as connection:
        try:
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:  # any other fault is a file system without locks
                raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
        try:
            yield
        finally:
            connection.close()
            with suppress(OSError):
                lock.unlink()


@contextmanager
def staged(folder: Path, outdated: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder. If the block ends without an error, its files move into `folder`, and `outdated` go."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _sole_writer(folder), tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
            stage = Path(name)
            for stale in set(folder.glob(".partial-*")) - {folder / stage.name}:  # of a run that was killed
                shutil.rmtree(stale, ignore_errors=True)
            yield stage
            moves = {path: folder / path.relative_to(stage) for path in sorted(stage.rglob("*")) if path.is_file()}
            for destination in moves.values():
                destination.parent.mkdir(exist_ok=True)
            for path, destination in moves.items():
                path.replace(destination)
            for path in set(outdated).difference(moves.values()):
                path.unlink(missing_ok=True)
    except OSError as error:
        if error.filename:  # the stage is gone by the time that the message is read
            error.filename = re.sub(r"\.partial-[^/\\]+[/\\]", "", str(error.filename))
        raise
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
