"""What surrounds every script: a log that holds its errors, one thread, and stamps for its final files."""

import gc
import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from ssfcm.benchmark.digests import ENVIRONMENT, code_digest, code_files, file_checksum, listed_files
from ssfcm.benchmark.tasks import Sources
from ssfcm.persistence.files import write_text
from ssfcm.utils.errors import InputError

_log = logging.getLogger("ssfcm")


gc.set_threshold(
    50_000
)  # a script loads its libraries next, and at the default a sixth of that time goes to collecting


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
    gc.freeze()  # the libraries' objects live to the end, and walking them is a fifth of a short job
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
    gc.freeze()


@contextmanager
def cached_job(log_file: str, script: str, sources: Sources, written: Sequence[Path] = ()) -> Iterator[None]:
    """A logged job whose files are named by a digest. If what that covers is edited, it fails and removes them.

    `written` is the list to which the job adds each file that Snakemake does not know of.
    """
    with logged_job(log_file):
        for class_path in sources.classes:  # a broken installation fails the job, and is not cached as failed fits
            import_module(class_path.rpartition(".")[0])
        files = code_files(Path(script), sources.classes)
        edited = "The code" if code_digest(files) != sources.code else None
        if not edited:
            yield
            checksums = {str(file.path): file.checksum for file in files.values()} | sources.files
            edited = next((path for path, checksum in checksums.items() if file_checksum(path) != checksum), None)
        if edited:
            for path in written:
                path.unlink(missing_ok=True)
            raise InputError(f"{edited} changed during the run. Run the command again.")


@contextmanager
def stamped(stamp: str, files: Iterable[str | Path] = ()) -> Iterator[list[str | Path]]:
    """Replace the stamp that says which settings some final files were made with.

    Final files have fixed names, so only a missing stamp shows that they are stale after settings are changed back.
    A stamp lists the optional `files`, so that those which the new settings do not make are not left behind. The job
    adds to the yielded list those whose names it alone knows. Each has its checksum, for `is_intact`.
    """
    path = Path(stamp)
    for old in path.parent.glob(path.name.rpartition("-")[0] + "-*"):
        listed = listed_files(old)
        for file in [file for file in path.parent.rglob("*") if str(file.relative_to(path.parent)) in listed]:
            file.unlink()
        old.unlink()
    made = list(files)
    yield made
    lines = [f"{Path(file).relative_to(path.parent)}\t{file_checksum(file)}\n" for file in made]
    write_text(path, "".join([f"{ENVIRONMENT}\n", *lines]))
