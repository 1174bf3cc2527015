"""The compiled loops of c-means.

Arrays here have a column per row of the data: a block is (d, n) and memberships are (c, n), all C-contiguous float64.
The innermost loops then run over the rows, which the compiler turns into vector instructions whatever c and d are.
Numba's cache watches only a function's own file, so compiled functions that call each other must stay in this one.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.compiling import compiled

_TILE = 256  # rows worked on at a time, which keeps their distances in the first-level cache
_FARTHEST = 1e300
_LN2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_LOG_SERIES = tuple(2 / k for k in range(21, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, 0, -1))

_elementwise = compiled(nogil=True, error_model="numpy", fastmath={"contract"})
_summing = compiled(nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
_inlined = njit(inline="always", error_model="numpy", fastmath={"contract"})


@_elementwise
def sq_distances(block: Matrix, centres: Matrix, feature_weights: Matrix | None) -> Matrix:
    """sum_k w[j, k] (x[k] - v[j, k])**2, from differences: expanding the square would lose near rows to rounding.

    Without weights, Numba compiles a version that leaves out the products with 1.
    """
    d, n = block.shape
    result = np.zeros((len(centres), n))
    for a in range(0, n, _TILE):
        b = min(a + _TILE, n)
        for k in range(0, d - 3, 4):
            x0, x1, x2, x3 = block[k, a:b], block[k + 1, a:b], block[k + 2, a:b], block[k + 3, a:b]
            for j in range(len(centres)):
                # The next four features, or the first four of the next tile, arrive while we work on these.
                for ahead in range(j, 4, len(centres)):
                    _prefetch(block, (k + 4 + ahead) * n + a if k + 4 + ahead < d else (k + 4 + ahead - d) * n + b)
                out, v = result[j, a:b], centres[j]
                v0, v1, v2, v3 = v[k], v[k + 1], v[k + 2], v[k + 3]
                w0 = w1 = w2 = w3 = 1.0
                if feature_weights is not None:
                    w = feature_weights[j]
                    w0, w1, w2, w3 = w[k], w[k + 1], w[k + 2], w[k + 3]
                for i in range(b - a):
                    t0, t1, t2, t3 = x0[i] - v0, x1[i] - v1, x2[i] - v2, x3[i] - v3
                    out[i] = out[i] + w0 * t0 * t0 + w1 * t1 * t1 + w2 * t2 * t2 + w3 * t3 * t3
        for k in range(d - d % 4, d):
            x0 = block[k, a:b]
            for j in range(len(centres)):
                out, v0 = result[j, a:b], centres[j, k]
                w0 = 1.0 if feature_weights is None else feature_weights[j, k]
                for i in range(b - a):
                    out[i] += w0 * (x0[i] - v0) * (x0[i] - v0)
    return result


@_summing
def weighted_sums(block: Matrix, weights: Matrix) -> Matrix:
    """Per cluster, the weighted sum of the rows and then the sum of the weights: (c, d + 1)."""
    d, n = block.shape
    sums = np.zeros((len(weights), d + 1))
    for a in range(0, n, 2 * _TILE):
        b = min(a + 2 * _TILE, n)
        for k in range(0, d - 3, 4):
            x0, x1, x2, x3 = block[k, a:b], block[k + 1, a:b], block[k + 2, a:b], block[k + 3, a:b]
            for j in range(len(weights)):
                w = weights[j, a:b]
                s0 = s1 = s2 = s3 = 0.0
                for i in range(b - a):
                    s0 += w[i] * x0[i]
                    s1 += w[i] * x1[i]
                    s2 += w[i] * x2[i]
                    s3 += w[i] * x3[i]
                sums[j, k] += s0
                sums[j, k + 1] += s1
                sums[j, k + 2] += s2
                sums[j, k + 3] += s3
        for j in range(len(weights)):
            w = weights[j, a:b]
            for k in range(d - d % 4, d):
                x0, s0 = block[k, a:b], 0.0
                for i in range(b - a):
                    s0 += w[i] * x0[i]
                sums[j, k] += s0
            s0 = 0.0
            for i in range(b - a):
                s0 += w[i]
            sums[j, d] += s0
    return sums


@_elementwise
def update_memberships(sq: Matrix, m: float, memberships: Matrix) -> tuple[Matrix, float, float]:
    """Overwrite `memberships` with the u that minimises sum(u**m * sq) (Bezdek 1981).

    Returns u**m, that minimum, and the largest change in a membership.
    """
    c, n = sq.shape
    weights, powers = np.empty((c, n)), np.empty((c, _TILE))
    nearest, share, factor = np.empty(_TILE), np.empty(_TILE), np.empty(_TILE)
    objective, change = np.zeros(_TILE), np.zeros(_TILE)
    for a in range(0, n, _TILE):
        b = min(a + _TILE, n)
        nearest[:] = _FARTHEST
        share[:] = 0.0
        for j in range(c):
            distance = sq[j, a:b]
            for i in range(b - a):
                nearest[i] = min(nearest[i], distance[i])
        for j in range(c):
            # Ratios to the nearest centre lie in [0, 1], so the power cannot overflow as m nears 1.
            _prefetch(memberships, j * n + a)
            distance, ratio, power = sq[j, a:b], weights[j, a:b], powers[j]
            for i in range(b - a):
                capped = min(distance[i], _FARTHEST)
                ratio[i] = 1.0 if capped == nearest[i] else nearest[i] / capped
            _raise(ratio, 1 / (m - 1), power)
            for i in range(b - a):
                share[i] += power[i]
        for i in range(b - a):
            share[i] = 1 / share[i]
        _raise(share[: b - a], m - 1, factor)  # u**m = u * ratio * share**(m - 1), which saves a power per entry
        for i in range(b - a):
            objective[i] += nearest[i] * factor[i]
        for j in range(c):
            u, weight, power = memberships[j, a:b], weights[j, a:b], powers[j]
            for i in range(b - a):
                new = power[i] * share[i]
                change[i] = max(change[i], abs(new - u[i]))
                u[i] = new
                weight[i] *= new * factor[i]
    largest = total = 0.0
    for i in range(_TILE):
        largest = max(largest, change[i])
        total += objective[i]
    return weights, total, largest


@_elementwise
def kernel_distances(sq: Matrix, sq_width: float) -> Matrix:
    """2 (1 - exp(-sq / sq_width)): squared distances in the feature space of a Gaussian kernel."""
    result = np.empty_like(sq)
    for j in range(len(sq)):
        for i in range(sq.shape[1]):
            scale, rest = _exp_parts(-sq[j, i] / sq_width)
            result[j, i] = 2 * ((1 - scale) - scale * rest)
    return result


@_elementwise
def _raise(values: Vector, exponent: float, out: Vector) -> None:
    """Powers of values in [0, 1]. The C library's pow takes one value at a time, and would be most of an iteration."""
    if exponent == 1:
        for i in range(len(values)):
            out[i] = values[i]
    elif exponent == 2:
        for i in range(len(values)):
            out[i] = values[i] * values[i]
    else:
        for i in range(len(values)):
            power = exponent * _log(values[i])
            scale, rest = _exp_parts(power)
            out[i] = scale + scale * rest if (power > -600) & (values[i] > 0) else 0.0


@_inlined
def _prefetch(array: Matrix, first: int) -> None:
    """Ask for a tile's worth of values from memory, from a flat position. An address past the end is harmless."""
    for position in range(first, first + _TILE, 8):
        _prefetch_line(array.ctypes.data + np.uintp(8 * position))  # type: ignore[call-arg]


@intrinsic
def _prefetch_line(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), word(0), word(2), word(1)])  # read, L2, data
        return context.get_dummy_value()

    return types.void(types.uintp), emit


@_inlined
def _log(x: float) -> float:
    """Split x into 2**e * f with f near 1, then sum log f = 2 artanh((f - 1) / (f + 1))."""
    bits = np.float64(x).view(np.int64)
    e = (bits - _SQRT_HALF_BITS) >> 52
    f = np.int64(bits - (e << 52)).view(np.float64)
    s = (f - 1) / (f + 1)
    series = 0.0
    for coefficient in _LOG_SERIES:
        series = series * (s * s) + coefficient
    return np.int32(e) * _LN2 + s * series


@_inlined
def _exp_parts(x: float) -> tuple[float, float]:
    """A power of two and a small rest, with exp(x) = power * (1 + rest), for x <= 0."""
    x = max(x, -600.0)
    e = np.int32(x * (1 / _LN2) - 0.5)
    t = x - e * _LN2
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * t + coefficient
    return np.int64((np.int64(e) + 1023) << 52).view(np.float64), t * series
