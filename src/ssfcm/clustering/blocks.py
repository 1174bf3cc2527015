"""A table cut into cache-sized blocks, and work on those blocks spread over the cores that we are given."""

import copy
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ssfcm.utils.arrays import Matrix, Vector

Result = TypeVar("Result")

_VALUES_PER_BLOCK = 200_000
_ROWS_PER_BLOCK = (256, 4000)
_KEPT_VALUES = 2**25  # 256 MiB


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def allowed_threads() -> int:
    """The tightest limit on the numeric libraries, as OMP_NUM_THREADS, threadpoolctl or joblib set it."""
    return min((pool.num_threads or 1 for pool in _thread_pools().lib_controllers), default=1)


def serial_blas() -> AbstractContextManager[Any]:
    """BLAS rounds differently on different numbers of threads, so the blocks take the threads and it gets one."""
    return _thread_pools().limit(limits=1, user_api="blas")


def power_of_two(size: float) -> float:
    """A unit near `size`. Dividing by it rounds nothing."""
    return math.ldexp(1.0, max(math.frexp(size)[1] - 1, -1000)) if size > 0 else 1.0


def aligned_zeros(size: int) -> Vector:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    padded = np.zeros(size + 7)
    return padded[-padded.ctypes.data % 64 // 8 :][:size]


class RowBlocks:
    """Runs of rows. The cuts depend on the shape alone, so sums over them are the same on any number of threads."""

    def __init__(self, n_rows: int, n_features: int) -> None:
        fewest, most = _ROWS_PER_BLOCK
        step = min(max(_VALUES_PER_BLOCK // max(n_features, 1) // 8 * 8, fewest), most)
        self.n_rows = n_rows
        self.slices = [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
        self.n_threads = min(allowed_threads(), len(self.slices)) if len(self.slices) > 1 else 1

    def map(self, work: Callable[[int], Result]) -> list[Result]:
        """`work(k)` for each block number k, in order."""
        numbers = range(len(self.slices))
        if self.n_threads == 1:
            return [work(k) for k in numbers]
        results: list[Any] = [None] * len(numbers)
        waiting = iter(numbers)

        def drain() -> None:
            for k in waiting:
                results[k] = work(k)

        with ThreadPoolExecutor(self.n_threads - 1) as pool:
            helpers = [pool.submit(drain) for _ in range(self.n_threads - 1)]
            drain()
            for helper in helpers:
                helper.result()
        return results


def as_block(rows: Matrix, origin: Vector, storage: Vector | None = None) -> Matrix:
    """Rows (n, d) less `origin`, in the (d, n) layout of the compiled loops."""
    block = (np.empty(rows.size) if storage is None else storage).reshape(rows.shape[::-1])
    block[:] = rows.T
    block -= origin[:, None]
    return block


class Blocks(RowBlocks):
    """X as (d, rows) blocks of (x - origin) / unit, whose squares neither overflow nor vanish.

    Blocks are kept up to a limit on memory. The rest of a longer table is cut from X each time that it is needed.
    """

    def __init__(self, X: Matrix) -> None:
        super().__init__(*X.shape)
        self._X, self.n_features = X, X.shape[1]
        self._transforms: list[Callable[[Matrix], Matrix]] = []
        # A value that each column really holds, so that a constant column becomes exactly 0; and no outlier.
        sample = np.sort(X[:: max(1, len(X) // 15)], axis=0)
        self.origin = sample[len(sample) // 2].astype(np.float64)
        self._kept: dict[int, Matrix] = {}
        storage = aligned_zeros(min(X.size, _KEPT_VALUES))  # one allocation, which the system gives huge pages

        def survey(k: int) -> Vector:
            rows, d = self.slices[k], self.n_features
            if rows.stop * d <= len(storage):
                self._kept[k] = as_block(X[rows], self.origin, storage[rows.start * d : rows.stop * d])
            block = self.block(k)
            return np.maximum(block.max(axis=1), -block.min(axis=1))

        self.reach = np.max(self.map(survey), axis=0)  # per column, the farthest from the origin, in the caller's units
        self.unit = unit = power_of_two(self.reach.max())
        self.transform(lambda block: np.multiply(block, 1 / unit, out=block), self.n_features)

    def block(self, k: int) -> Matrix:
        if k in self._kept:
            return self._kept[k]
        block = as_block(self._X[self.slices[k]], self.origin)
        for transform in self._transforms:
            block = transform(block)
        return block

    def transform(self, function: Callable[[Matrix], Matrix], n_features: int) -> None:
        """From now on each block is `function(block)`, which has `n_features` and may overwrite its argument."""

        def update(k: int) -> None:
            if k in self._kept:
                self._kept[k] = function(self._kept[k])

        self.map(update)
        self._transforms, self.n_features = [*self._transforms, function], n_features

    def sample(self, size: int, rng: np.random.RandomState) -> "Blocks":
        """`size` of the rows, or all that there are, in the same units."""
        if self.n_rows <= size:
            return self
        sample = copy.copy(self)
        sample._X, sample._kept = self._X[np.sort(rng.permutation(self.n_rows)[:size])], {}
        RowBlocks.__init__(sample, *sample._X.shape)
        sample._kept = dict(enumerate(sample.map(sample.block)))
        return sample

    def inward(self, points: Matrix) -> Matrix:
        """From the caller's units to those of the blocks."""
        return np.ascontiguousarray((points - self.origin) / self.unit)

    def outward(self, points: Matrix) -> Matrix:
        return points * self.unit + self.origin
