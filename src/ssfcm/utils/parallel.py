"""Independent pieces of work, spread over the cores that we are given."""

import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MOST_WORKERS = 8  # each holds a copy of what it fits
_inherited: dict[str, Any] = {}


def in_parallel(work: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[Answer]:
    """`work` of each item, in order, and the same on any number of cores. Only the answers need to be picklable.

    The workers are forks, which share the table and the loaded libraries. joblib's are fresh interpreters, and to
    load and warm up one takes 1.3 CPU seconds, where all ten refits of a table of 180 rows take 0.3. Forking is safe
    only on Linux, so elsewhere the items are taken in turn.
    """
    pools = ThreadpoolController()
    n_cores = min((pool.num_threads or 1 for pool in pools.lib_controllers), default=1)  # as OMP_NUM_THREADS limits
    n_workers = min(n_cores, len(items), MOST_WORKERS)
    with pools.limit(limits=1):
        if n_workers < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
            yield from map(work, items)
            return
        pool = ProcessPoolExecutor(n_workers, multiprocessing.get_context("fork"), _start, (work, items))
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of the idle BLAS threads
                answers = pool.map(_do, range(len(items)))
            yield from answers
        finally:
            pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any], items: Sequence[Any]) -> None:
    _inherited.update(work=work, items=items)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The workers of a process that was killed would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(number: int) -> Any:
    return _inherited["work"](_inherited["items"][number])
