"""One run at a time in a folder."""

import atexit
from pathlib import Path

from filelock import FileLock, Timeout

from ssfcm.utils.errors import InputError


def hold_folder(folder: Path) -> None:
    """Hold the folder until this process ends, however it ends."""
    (folder / ".snakemake").mkdir(exist_ok=True)
    lock = FileLock(folder / ".snakemake/ssfcm.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is working in {folder}. Wait for it to end, or stop it, and run this command again."
        ) from None
    atexit.register(lock.release)
