"""What surrounds every script: a log that holds its errors, one thread, and messages without tracebacks."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ssfcm.errors import InputError
from ssfcm.pipeline.digests import code_digest, file_checksum

_log = logging.getLogger("ssfcm")


@contextmanager
def logged_job(log_file: str) -> Iterator[None]:
    """Notes and tracebacks go to the log. Warnings and the cause of a failure go to the screen too."""
    handler = logging.FileHandler(log_file, mode="w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    screen = logging.StreamHandler()
    screen.addFilter(lambda record: record.levelno >= logging.WARNING and not record.exc_info)
    screen.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
    _log.handlers, _log.propagate, logging.raiseExceptions = [handler, screen], False, False
    _log.setLevel(logging.INFO)
    sys.path.append(os.getcwd())  # a user's own methods may lie beside the config
    # Sums split over threads round differently, and the results must not depend on the cores.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", NUMBA_NUM_THREADS="1")
    started, start_up = time.perf_counter(), time.process_time()
    try:
        with threadpool_limits(1):
            yield
    except (InputError, OSError) as error:
        _log.error("%s", error)
        sys.exit(1)
    except Exception as error:
        _log.exception("The job failed")
        _log.error("%s: %s (the traceback is in %s)", type(error).__name__, error, log_file)
        sys.exit(1)
    work, elapsed = time.process_time() - start_up, time.perf_counter() - started
    _log.info("Done in %.2f s. CPU seconds: %.2f to start, %.2f to work.", elapsed, start_up, work)


@contextmanager
def cached_job(log_file: str, script: str, sources: Mapping[str, Any]) -> Iterator[None]:
    """A logged job whose output is named by a digest. It fails if what the digest covers was edited meanwhile."""
    with logged_job(log_file):
        yield
        edited = [path for path, checksum in sources["files"].items() if file_checksum(path) != checksum]
        if edited or code_digest(Path(script), sources["classes"]) != sources["code"]:
            raise InputError(f"{edited[0] if edited else 'The code'} changed during the run. Run the command again.")


@contextmanager
def stamped(stamp: str, files: Iterable[str] = ()) -> Iterator[None]:
    """Replace the stamp that says which settings some final files were made with.

    Final files have fixed names, so only a missing stamp shows that they are stale after settings are changed back.
    A stamp lists the optional `files`, so that those which the new settings do not make are not left behind.
    """
    path = Path(stamp)
    for old in path.parent.glob(path.name.rpartition("-")[0] + "-*"):
        listed = set(old.read_text(encoding="utf-8", errors="replace").splitlines())
        for file in [file for file in path.parent.rglob("*") if str(file.relative_to(path.parent)) in listed]:
            file.unlink()
        old.unlink()
    yield
    path.write_text("".join(f"{Path(file).relative_to(path.parent)}\n" for file in files), encoding="utf-8")
