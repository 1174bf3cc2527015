"""One run at a time in a folder, and no lock that outlives its owner."""

import errno
import fcntl
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ssfcm.errors import InputError

_HOST_FILE = ".snakemake/ssfcm-host"


def hold_folder(folder: Path) -> None:
    """Hold the folder until this process ends, however it ends. The holder may ask again, also after an exec."""
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    claim = os.open(folder / ".snakemake/ssfcm-run", os.O_RDWR | os.O_CREAT, 0o666)
    os.set_inheritable(claim, True)  # closing it would let go
    try:
        fcntl.lockf(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other error means a file system without locks, where Snakemake's own still holds
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise _busy(folder) from None


def note_host(folder: Path) -> None:
    """Record where Snakemake's lock was taken: only there can we see whether its owner lives."""
    (folder / _HOST_FILE).write_text(socket.gethostname(), encoding="utf-8")


def claim_folder(folder: Path, ended_elsewhere: bool = False) -> None:
    """Hold the folder and clear what a killed run left. The user may vouch that a run on another machine has ended."""
    folder = folder.resolve()
    hold_folder(folder)
    locks = folder / ".snakemake/locks"
    if any(locks.glob("*")):
        if any(_is_snakemake(words) for _, words in _processes_in(folder)):
            raise _busy(folder)
        host = (folder / _HOST_FILE).read_text(encoding="utf-8") if (folder / _HOST_FILE).exists() else ""
        if host not in ("", socket.gethostname()) and not ended_elsewhere:
            raise InputError(
                f"A run on the machine '{host}' has locked {folder}, and may still be working. "
                "Run this command there or, if you know that it has ended, run it here once with --unlock."
            )
        _end_orphans(folder)
        for partial in [*folder.glob("results/**/.partial-*"), *folder.glob("data/downloads/.partial-*")]:
            if partial.is_file():
                partial.unlink(missing_ok=True)
        shutil.rmtree(locks)
    note_host(folder)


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
