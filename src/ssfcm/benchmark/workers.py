"""Run the function of a job: with a log, on one thread, and in a process that has loaded the libraries already.

A job takes 1.5 s to load scikit-learn and Numba, and most jobs of a study work for less than that. So a run keeps a
worker process for each job that runs at once, and scripts hand their call to it. On a cluster, in a conda environment
or under another workflow there is no such worker, and a script makes the call itself.
"""

import atexit
import gc
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import Client, Connection, Listener, Pipe
from pkgutil import resolve_name
from subprocess import PIPE, Popen
from threading import Thread
from typing import Any

ADDRESS = "SSFCM_WORKERS"  # in the environment: the workers' Python and, after a newline, their socket
# Sums split over threads round differently, and the results must not depend on the cores.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def call(function: str, log: str, **arguments: Any) -> None:
    """Call the function of this import path. If it fails, so does the script."""
    prefix, _, address = os.environ.get(ADDRESS, "").partition("\n")
    if prefix != sys.prefix:
        sys.exit(_perform(function, log, arguments))
    with Client(address) as worker:
        worker.send((function, log, arguments))
        try:
            os._exit(worker.recv())  # there is nothing to tidy up, and that would be a quarter of this script's time
        except EOFError:
            sys.exit("The job's process crashed or was killed, perhaps for want of memory.")


def start_workers() -> None:
    """Serve the calls of the jobs that this process starts, until it ends."""
    try:
        listener = Listener(family="AF_UNIX", backlog=1024)  # in a folder that only this user can enter
    except OSError:  # TMPDIR is too long for a socket's name, so that each script does its own work
        return
    os.environ[ADDRESS] = f"{sys.prefix}\n{listener.address}"
    idle: list[Connection] = []

    def relay(job: Connection) -> None:
        with job, suppress(EOFError, OSError):
            try:
                worker = idle.pop()
            except IndexError:
                worker = _new_worker()
            worker.send_bytes(job.recv_bytes())
            status = worker.recv_bytes()
            idle.append(worker)
            job.send_bytes(status)

    def serve() -> None:
        with suppress(OSError):  # the listener is closed at exit
            while True:
                Thread(target=relay, args=(listener.accept(),), daemon=True).start()

    Thread(target=serve, daemon=True).start()


def _new_worker() -> Connection:
    ours, theirs = Pipe()
    with theirs:
        process = Popen([sys.executable, "-Pm", __name__, str(theirs.fileno())], stdin=PIPE, pass_fds=[theirs.fileno()])
    atexit.register(process.communicate)  # closes its input, and waits for it
    return ours


def _work(jobs: Connection) -> None:
    def end_with_the_run() -> None:
        os.read(0, 1)  # returns when the run's process ends, even by a kill
        os._exit(0)

    Thread(target=end_with_the_run, daemon=True).start()
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            jobs.send(_perform(*jobs.recv()))
            gc.collect()
            gc.freeze()  # what is left belongs to the libraries, and need not be walked again


def _perform(function: str, log: str, arguments: Mapping[str, Any]) -> int:
    """The exit status of the job."""
    try:
        with logged_job(log):
            resolve_name(function)(**arguments)
    except SystemExit:
        return 1
    return 0


@contextmanager
def logged_job(log_file: str) -> Iterator[None]:
    """Notes and tracebacks go to the log. Warnings and the cause of a failure go to the screen too."""
    import logging
    import time

    from threadpoolctl import threadpool_limits

    from ssfcm.utils.errors import InputError

    log, handler = logging.getLogger("ssfcm"), logging.FileHandler(log_file, mode="w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    screen = logging.StreamHandler()
    screen.addFilter(lambda record: record.levelno >= logging.WARNING and not record.exc_info)
    screen.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
    log.handlers, log.propagate, logging.raiseExceptions = [handler, screen], False, False
    log.setLevel(logging.INFO)
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # a user's own methods may lie beside the config
    is_limited = _ONE_THREAD.items() <= os.environ.items()  # to look for thread pools costs more than some jobs
    os.environ.update(_ONE_THREAD)
    gc.set_threshold(50_000)  # at the default, a sixth of the time that libraries take to load goes to collecting
    started = time.process_time()
    try:
        with nullcontext() if is_limited else threadpool_limits(1):
            yield
        log.info("Done in %.2f s of CPU time.", time.process_time() - started)
    except (InputError, OSError) as error:
        log.error("%s", error)
        sys.exit(1)
    except Exception as error:
        log.exception("The job failed")
        log.error("%s: %s (the traceback is in %s)", type(error).__name__, error, log_file)
        sys.exit(1)
    finally:
        sys.stdout.flush()
        with suppress(OSError):  # the disk may be full
            handler.close()


if __name__ == "__main__":
    _work(Connection(int(sys.argv[1])))
