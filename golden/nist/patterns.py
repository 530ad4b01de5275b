"""Tests that count words of a few bits."""

import math

import numpy as np
from scipy.special import xlogy

from ..jit import kernel
from .statistics import blocks, chi_square, classes, fit, normal

_TEMPLATE_BITS = 9
_OVERLAPPING_BLOCK = 1032

# The mean and variance of Maurer's statistic, by word length.
_UNIVERSAL = {
    6: (5.2177052, 2.954),
    7: (6.1962507, 3.125),
    8: (7.1836656, 3.238),
    9: (8.1764248, 3.311),
    10: (9.1723243, 3.356),
    11: (10.170032, 3.384),
    12: (11.168765, 3.401),
    13: (12.168070, 3.410),
    14: (13.167693, 3.416),
    15: (14.167488, 3.419),
    16: (15.167379, 3.421),
}


def _aperiodic(length: int) -> np.ndarray:
    """The words that cannot overlap a shifted copy of themselves, in rising order."""
    words = np.arange(1 << length)
    return words[np.all([words >> (length - size) != words % (1 << size) for size in range(1, length)], axis=0)]


TEMPLATES = _aperiodic(_TEMPLATE_BITS)


@kernel
def _word_counts(rows: np.ndarray, length: int) -> np.ndarray:
    """For each row, how often each word occurs at any offset."""
    counts, mask = np.zeros((len(rows), 1 << length), np.int32), (1 << length) - 1
    for index in range(len(rows)):
        word = 0
        for bit in rows[index, : length - 1]:
            word = 2 * word + bit
        for bit in rows[index, length - 1 :]:
            word = (2 * word + bit) & mask
            counts[index, np.uint64(word)] += 1
    return counts


def _cyclic_counts(bits: np.ndarray, length: int) -> np.ndarray:
    return _word_counts(np.concatenate([bits, bits[: length - 1]])[None], length)[0].astype(float)


def non_overlapping_template(bits: np.ndarray) -> np.ndarray:
    length, chance = bits.size // 8, 0.5**_TEMPLATE_BITS
    # Matches of an aperiodic template never overlap, so one histogram serves all 148.
    counts = _word_counts(blocks(bits, length)[:8], _TEMPLATE_BITS)[:, TEMPLATES]
    mean = (length - _TEMPLATE_BITS + 1) * chance
    variance = length * (chance - (2 * _TEMPLATE_BITS - 1) * chance**2)
    return chi_square(((counts - mean) ** 2).sum(axis=0) / variance, 8)


def overlapping_template(bits: np.ndarray) -> np.ndarray:
    matches = _word_counts(blocks(bits, _OVERLAPPING_BLOCK), _TEMPLATE_BITS)[:, -1]
    # The reference p-values come from this compound Poisson law, not from the specification's corrected table.
    law = [1.0] + [sum(math.comb(u - 1, k) / math.factorial(k + 1) for k in range(u)) / 2**u for u in range(1, 5)]
    probabilities = np.array(law) / math.e
    return fit(classes(matches, 0, 6), [*probabilities, 1 - probabilities.sum()])


@kernel
def _gaps(words: np.ndarray) -> np.ndarray:
    """For each row of bits, the distance back to the last equal row, or to the start."""
    seen, gaps = np.zeros(1 << words.shape[1], np.int64), np.empty(len(words))
    for index in range(len(words)):
        word = 0
        for bit in words[index]:
            word = 2 * word + bit
        gaps[index] = index + 1 - seen[word]
        seen[word] = index + 1
    return gaps


def universal(bits: np.ndarray) -> np.ndarray:
    length = max(size for size in _UNIVERSAL if bits.size >= 1010 * size * 2**size)
    mean, variance = _UNIVERSAL[length]
    gaps = _gaps(blocks(bits, length))[10 << length :]
    correction = 0.7 - 0.8 / length + (4 + 32 / length) * gaps.size ** (-3 / length) / 15
    return normal((np.log2(gaps).mean() - mean) / (correction * math.sqrt(variance / gaps.size)))


def approximate_entropy(bits: np.ndarray, length: int = 10) -> np.ndarray:
    longer = _cyclic_counts(bits, length + 1)
    shorter = longer[::2] + longer[1::2]
    entropy = xlogy(shorter, shorter).sum() - xlogy(longer, longer).sum()
    return chi_square(2 * (bits.size * math.log(2) - entropy), 1 << length)


def serial(bits: np.ndarray, length: int = 16) -> np.ndarray:
    counts, psi = _cyclic_counts(bits, length), []
    for _ in range(3):
        psi.append((counts**2).sum() * counts.size / bits.size - bits.size)
        counts = counts[::2] + counts[1::2]
    first, second = psi[0] - psi[1], psi[0] - 2 * psi[1] + psi[2]
    return np.array([chi_square(first, 1 << (length - 1)), chi_square(second, 1 << (length - 2))])
