"""Exact products of a sparse integer matrix and a vector, inside kernels.

Rows serve every width. Tiles are about three times as fast where the numbers are narrow and the processor has
AVX-512: a step takes a weight from each of 16 rows, and their operands from one window of 32 that fits in two
registers, so that a permute does the work of 16 loads.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from .jit import inline
from .wide import Limbs, lift

LANES, WINDOW, _PLACE_BITS = 16, 32, 5


class Rows(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


class Tiles(NamedTuple):
    starts: np.ndarray  # the first step of each 16 rows
    windows: np.ndarray  # the first column of each step
    words: np.ndarray  # [step, lane]: a weight, above its place in the window


def rows_of(matrix: np.ndarray) -> Rows:
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return Rows(starts.astype(np.uint32), columns.astype(np.uint32), matrix[rows, columns])


@inline
def row_product(rows: Rows, i: int, x: np.ndarray, limbs: Limbs) -> Any:
    total = lift(0, limbs)
    for k in range(rows.starts[i], rows.starts[i + 1]):
        total += lift(rows.values[k], limbs) * x[rows.columns[k]]
    return total


@cache
def _has_wide_permutes() -> bool:
    return "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]


def tiles_suit(weight_bits: int, operand_bits: int, columns: int) -> bool:
    exact = weight_bits + operand_bits + columns.bit_length() <= 64
    return exact and weight_bits + _PLACE_BITS <= 32 and operand_bits <= 32 and _has_wide_permutes()


def tiles_of(rows: Rows) -> Tiles:
    """Each step's window starts at the lowest column that its rows still need."""
    starts = np.pad(rows.starts.astype(np.int64), (0, -(len(rows.starts) - 1) % LANES), "edge")
    at, ends = starts[:-1].reshape(-1, LANES).copy(), starts[1:].reshape(-1, LANES)
    columns, values, none = np.append(rows.columns, 0), np.append(rows.values, 0), 2**30
    steps: list[tuple[np.ndarray, ...]] = []
    while not steps or (at < ends).any():
        wanted = np.where(at < ends, columns[at], none)
        window = wanted.min(axis=1) // LANES * LANES  # on a cache line
        taken = (at < ends) & (wanted < window[:, None] + WINDOW)
        steps.append(
            (window, np.where(taken, values[at] << _PLACE_BITS | wanted - window[:, None], 0).astype(np.int32))
        )
        at += taken
    windows, words = (np.stack(part, axis=1) for part in zip(*steps, strict=True))
    used = windows < none
    return Tiles(np.r_[0, np.cumsum(used.sum(axis=1))], windows[used].astype(np.int32), aligned_copy(words[used]))


def aligned_copy(values: np.ndarray) -> np.ndarray:
    """Starting on a cache line, since a vector that straddles two takes twice as long to load."""
    spare = np.empty(values.nbytes + 64, np.uint8)
    copy = spare[-spare.ctypes.data % 64 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@inline
def tile_product(tiles: Tiles, x: np.ndarray, out: np.ndarray) -> None:
    """x is int32 with a window to spare, and `out` is int64 with room for whole tiles."""
    for n in range(len(tiles.starts) - 1):
        first = tiles.starts[n]
        steps = tiles.windows.ctypes.data + 4 * first, tiles.words.ctypes.data + 4 * LANES * first
        _sum_steps(*steps, tiles.starts[n + 1] - first, x.ctypes.data, out.ctypes.data + 8 * LANES * n)


@intrinsic
def _sum_steps(_context: Any, windows: Any, words: Any, count: Any, x: Any, out: Any) -> Any:
    word, long = ir.IntType(32), ir.IntType(64)
    lanes, pairs = ir.VectorType(word, LANES), ir.VectorType(long, LANES // 2)

    def generate(_c: Any, b: Any, _s: Any, args: Any) -> None:
        def load(address: Any, offset: Any, stride: int, kind: Any) -> Any:
            place = b.inttoptr(b.add(address, b.mul(offset, long(stride))), kind.as_pointer())
            return b.load(place, align=4, typ=kind)

        def halves(vector: Any) -> tuple[Any, Any]:
            """The even and the odd lanes, sign-extended in place."""
            wide, by = b.bitcast(vector, pairs), pairs([32] * (LANES // 2))
            return b.ashr(b.shl(wide, by), by), b.ashr(wide, by)

        signature = ir.FunctionType(lanes, [lanes] * 3)
        permute = cgutils.get_or_insert_function(b.module, signature, "llvm.x86.avx512.vpermi2var.d.512")
        sums = [cgutils.alloca_once_value(b, pairs(None)) for _ in range(2)]
        with cgutils.for_range(b, args[2]) as step:
            window = b.add(args[3], b.mul(b.sext(load(args[0], step.index, 4, word), long), long(4)))
            low, high = (load(window, long(half), 4 * LANES, lanes) for half in range(2))
            packed = load(args[1], step.index, 4 * LANES, lanes)
            operands = b.call(permute, [low, packed, high])  # it reads only the low five bits of each index
            weights = b.ashr(packed, lanes([_PLACE_BITS] * LANES))
            for total, weight, operand in zip(sums, halves(weights), halves(operands), strict=True):
                b.store(b.add(b.load(total), b.mul(weight, operand)), total)
        result = b.shuffle_vector(*map(b.load, sums), lanes([n // 2 + n % 2 * LANES // 2 for n in range(LANES)]))
        b.store(result, b.inttoptr(args[4], result.type.as_pointer()), align=8)

    return types.void(*[types.int64] * 5), generate
