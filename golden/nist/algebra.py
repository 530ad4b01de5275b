"""Tests of linear dependence over GF(2)."""

import math

import numpy as np

from ..jit import kernel
from .statistics import blocks, classes, fit

_SIDE = 32

# The first should be 1/96 = 0.010417, but the reference code has 0.01047 and its p-values depend on it.
_COMPLEXITY_CLASSES = (0.01047, 0.03125, 0.125, 0.5, 0.25, 0.0625, 0.020833)


@kernel
def _eliminate(rows: np.ndarray) -> None:
    """Gaussian elimination in place. A column of words is a matrix, so the inner loop vectorises."""
    for top in range(_SIDE):
        pivots = rows[top]
        for below in range(top + 1, _SIDE):
            row = rows[below]
            for matrix in range(row.size):
                pivot = pivots[matrix]
                row[matrix] ^= pivot if row[matrix] & pivot & -pivot else 0


def ranks(bits: np.ndarray) -> np.ndarray:
    """The rank of each 32 x 32 matrix."""
    rows = np.packbits(blocks(bits, _SIDE**2), axis=1).view(np.int32).T.copy()
    _eliminate(rows)
    return np.count_nonzero(rows, axis=0)


def _rank_probability(rank: int) -> float:
    product = math.prod((1 - 2.0 ** (i - _SIDE)) ** 2 / (1 - 2.0 ** (i - rank)) for i in range(rank))
    return product / 2 ** ((_SIDE - rank) ** 2)


def rank(bits: np.ndarray) -> np.ndarray:
    full, nearly = _rank_probability(_SIDE), _rank_probability(_SIDE - 1)
    return fit(classes(ranks(bits), _SIDE - 2, 3), (1 - full - nearly, nearly, full))


@kernel
def complexities(rows: np.ndarray) -> np.ndarray:
    """Berlekamp-Massey on each row of bits, 64 rows at a time: one in each bit of a word."""
    count, size = rows.shape
    lengths = np.zeros(count, np.int64)
    for first in range(0, count, 64):
        lanes = min(64, count - first)
        backwards = np.zeros(size, np.int64)
        for lane in range(lanes):
            for step in range(size):
                backwards[size - 1 - step] |= np.int64(rows[first + lane, step]) << lane
        current, earlier = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
        current[0] = earlier[size] = -1
        for step in range(size):
            # Starting one word sooner on each step multiplies the earlier polynomial by x for free.
            history, shifted = backwards[size - 1 - step :], earlier[size - 1 - step :]
            wrong = grows = 0
            for tap in range(step + 1):
                wrong ^= current[tap] & history[tap]
            for lane in range(lanes):
                length = lengths[first + lane]
                grow = (wrong >> lane) & (2 * length <= step)
                lengths[first + lane] = length + grow * (step + 1 - 2 * length)
                grows |= grow << lane
            for tap in range(step + 2):
                new, old = current[tap], shifted[tap]
                current[tap] = new ^ (old & wrong)
                shifted[tap] = (new & grows) | (old & ~grows)
    return lengths


def linear_complexity(bits: np.ndarray, length: int = 500) -> np.ndarray:
    """`length` is even, so NIST's classes are the complexities from three below its half to three above."""
    return fit(classes(complexities(blocks(bits, length)), length // 2 - 3, 7), _COMPLEXITY_CLASSES)
