"""Tests of the balance of ones, of runs, and of the spectrum."""

import math

import numpy as np
from scipy.fft import rfft

from ..jit import kernel
from .statistics import blocks, chi_square, classes, fit, normal

# From this many bits: the block length, the longest run of the first class, and each class's probability.
_LONGEST_RUNS = (
    (750_000, 10_000, 10, (0.0882, 0.2092, 0.2483, 0.1933, 0.1208, 0.0675, 0.0727)),
    (6272, 128, 4, (0.1174035788, 0.242955959, 0.249363483, 0.17517706, 0.102701071, 0.112398847)),
    (0, 8, 1, (0.21484375, 0.3671875, 0.23046875, 0.1875)),
)


def frequency(bits: np.ndarray) -> np.ndarray:
    return normal((2 * np.count_nonzero(bits) - bits.size) / math.sqrt(bits.size))


def block_frequency(bits: np.ndarray, length: int = 128) -> np.ndarray:
    excess = 2.0 * blocks(bits, length).sum(axis=1, dtype=np.uint32) - length
    return chi_square((excess**2).sum() / length, excess.size)


def runs(bits: np.ndarray) -> np.ndarray:
    share = np.count_nonzero(bits) / bits.size
    if abs(share - 0.5) > 2 / math.sqrt(bits.size):
        return np.zeros(1)
    changes = 2 * share * (1 - share)
    count = 1 + np.count_nonzero(bits[1:] != bits[:-1])
    return normal((count - bits.size * changes) / (math.sqrt(bits.size) * changes))


@kernel
def _longest_runs(rows: np.ndarray) -> np.ndarray:
    longest = np.zeros(len(rows), np.int64)
    for index in range(len(rows)):
        run = best = 0
        for bit in rows[index]:
            run = (run + 1) * bit
            best = max(best, run)
        longest[index] = best
    return longest


def longest_run(bits: np.ndarray) -> np.ndarray:
    _, length, lowest, probabilities = next(row for row in _LONGEST_RUNS if bits.size >= row[0])
    return fit(classes(_longest_runs(blocks(bits, length)), lowest, len(probabilities)), probabilities)


def dft(bits: np.ndarray) -> np.ndarray:
    spectrum = rfft(2.0 * bits - 1, overwrite_x=True)[: bits.size // 2]
    low = np.count_nonzero(np.abs(spectrum) < math.sqrt(math.log(20) * bits.size))
    return normal((low - 0.95 * bits.size / 2) / math.sqrt(0.95 * 0.05 * bits.size / 4))
