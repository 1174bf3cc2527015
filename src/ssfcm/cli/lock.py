"""One run at a time in a folder, and no lock that outlives its owner."""

import errno
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ssfcm.utils.errors import InputError

_LOCKS = ".snakemake/locks"
_NOTE = ".snakemake/ssfcm-owner"  # the host and process of the run that takes Snakemake's lock
_NOTE_SECONDS = 60  # a run writes its note just before and just after it takes the lock


def hold_folder(folder: Path) -> None:
    """Hold the folder until this process ends, however it ends. The holder may ask again, also after an exec."""
    try:
        import fcntl
    except ImportError:
        raise InputError(
            "The workflow needs a POSIX system. Use WSL on Windows; `ssfcm cluster` and `predict` work without it."
        ) from None
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    claim = os.open(folder / ".snakemake/ssfcm-run", os.O_RDWR | os.O_CREAT, 0o666)
    os.set_inheritable(claim, True)  # closing it would let go
    try:
        fcntl.lockf(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other error means a file system without locks, where Snakemake's own still holds
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise _busy(folder) from None


def note_owner(folder: Path) -> None:
    """Record who takes Snakemake's lock: only on that host can we see whether its owner lives."""
    (folder / _NOTE).write_text(_signature(), encoding="utf-8")


def drop_note(folder: Path) -> None:
    """Remove this process's note, so that it cannot vouch for a later lock of another's."""
    with suppress(OSError):
        if (folder / _NOTE).read_text(encoding="utf-8") == _signature() and not _locks(folder):
            (folder / _NOTE).unlink()


def claim_folder(folder: Path, ended_elsewhere: bool = False) -> None:
    """Hold the folder, and clear what a killed run left if it is known to have ended, or the user vouches for that."""
    folder = folder.resolve()
    hold_folder(folder)
    if not _locks(folder):
        return
    if any(_is_snakemake(words) for _, words in _processes_in(folder)):
        raise _busy(folder)
    host = _locking_host(folder)
    if host != socket.gethostname() and not ended_elsewhere:
        owner = f"A run on the machine '{host}'" if host else "Another workflow, on this or another machine,"
        raise InputError(
            f"{owner} has locked {folder}, and may still be working. "
            "Wait for it or, if you know that it has ended, run `ssfcm run --unlock` once."
        )
    _end_orphans(folder)
    for partial in [*folder.glob("results/**/.partial-*"), *folder.glob("data/downloads/.partial-*")]:
        if partial.is_file():
            partial.unlink(missing_ok=True)
    shutil.rmtree(folder / _LOCKS)
    (folder / _NOTE).unlink(missing_ok=True)


def _signature() -> str:
    return f"{socket.gethostname()}\n{os.getpid()}"


def _locks(folder: Path) -> list[Path]:
    return list((folder / _LOCKS).glob("*"))


def _locking_host(folder: Path) -> str | None:
    """Where the lock was taken, if a note of the same time says so. A workflow that includes ours writes none."""
    note = folder / _NOTE
    if note.exists() and all(
        abs(lock.stat().st_mtime - note.stat().st_mtime) < _NOTE_SECONDS for lock in _locks(folder)
    ):
        return note.read_text(encoding="utf-8").partition("\n")[0]
    return None


def _busy(folder: Path) -> InputError:
    return InputError(
        f"Another run is working in {folder}. Wait for it to end, or stop it, and run this command again."
    )


def _processes_in(folder: Path) -> Iterator[tuple[psutil.Process, list[str]]]:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and Path(process.cwd()) == folder:
                yield process, process.cmdline()


def _is_snakemake(words: list[str]) -> bool:
    """One that has no hold on the folder, such as a workflow that uses ours as a module. Cluster jobs do not count."""
    return any(Path(word).name == "snakemake" for word in words[:4]) and "--target-jobs" not in words


def _end_orphans(folder: Path) -> None:
    """Jobs outlive a Snakemake that was killed alone. Their work no longer counts, and could overwrite ours."""
    scripts = folder / ".snakemake/scripts"
    for process, words in _processes_in(folder):
        if len(words) == 2 and Path(words[0]).name.lower().startswith("python") and Path(words[1]).parent == scripts:
            with suppress(psutil.Error):
                process.kill()
