"""One run at a time in a folder, and no lock that outlives its owner."""

import errno
import fcntl
import os
import shutil
import socket
from contextlib import suppress
from pathlib import Path

import psutil

from ssfcm.errors import InputError

_HOST_FILE = ".snakemake/ssfcm-host"


def note_host() -> None:
    """Record where Snakemake's lock was taken: only there can we see whether its owner lives."""
    Path(_HOST_FILE).write_text(socket.gethostname(), encoding="utf-8")


def claim_folder(folder: Path) -> None:
    """Hold the folder for the life of this process, and clear what a killed run left behind."""
    folder = folder.resolve()
    busy = f"Another run is working in {folder}. Wait for it to end, or stop it, and run this command again."
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    claim = os.open(folder / ".snakemake/ssfcm-run", os.O_RDWR | os.O_CREAT, 0o666)
    os.set_inheritable(claim, True)
    try:
        fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other error means a file system without locks, where the checks below still hold
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise InputError(busy) from None

    locks = folder / ".snakemake/locks"
    if not any(locks.glob("*")):
        return
    if _snakemake_runs_in(folder):
        raise InputError(busy)
    host = (folder / _HOST_FILE).read_text(encoding="utf-8") if (folder / _HOST_FILE).exists() else ""
    if host not in ("", socket.gethostname()):
        raise InputError(
            f"A run on the machine '{host}' has locked {folder}, and may still be working. "
            "Run this command there or, if you know that it has ended, run it here once with --unlock."
        )
    shutil.rmtree(locks)
    for partial in folder.glob("results/**/.partial-*"):
        if partial.is_file():
            partial.unlink(missing_ok=True)


def _snakemake_runs_in(folder: Path) -> bool:
    """Whether a Snakemake that was started without us is at work here. Its cluster jobs do not count."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            words = process.cmdline()
            is_snakemake = any(Path(word).name == "snakemake" for word in words[:3]) and "--target-jobs" not in words
            if is_snakemake and Path(process.cwd()) == folder:
                return True
    return False
