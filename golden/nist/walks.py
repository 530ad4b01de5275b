"""Tests of the walk that steps up on a one and down on a zero."""

import math

import numpy as np
from scipy.special import ndtr

from ..jit import kernel
from .statistics import fit, normal

_REACH = 9
_STATES = np.array([state for state in range(-_REACH, _REACH + 1) if state])
_NEAR_STATES = _STATES[np.abs(_STATES) <= 4]


@kernel
def _extremes(bits: np.ndarray) -> tuple[int, int, int]:
    position = low = high = 0
    for bit in bits:
        position += 2 * bit - 1
        low, high = min(low, position), max(high, position)
    return low, high, position


def _strays(distance: int, steps: int) -> float:
    """The chance that a walk gets at least this far from its start."""
    span, scale = steps // distance, distance / math.sqrt(steps)
    last = (span - 1) // 4
    inner = 4 * np.arange(-last, last + 1)
    outer = 4 * np.arange(-last - 1, last + 1)
    inside = (ndtr((inner + 1) * scale) - ndtr((inner - 1) * scale)).sum()
    reflected = (ndtr((outer + 3) * scale) - ndtr((outer + 1) * scale)).sum()
    return float(1 - inside + reflected)


def cumulative_sums(bits: np.ndarray) -> np.ndarray:
    """Forward, then backward."""
    low, high, end = _extremes(bits)
    return np.array([_strays(max(high - start, start - low), bits.size) for start in (0, end)])


@kernel
def _cycles(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each state from -9: all its visits, and the cycles that visit it 0 to 4 times or more."""
    width = 2 * _REACH + 1
    totals, visits = np.zeros(width, np.int64), np.zeros(width, np.int64)
    histogram = np.zeros((width, 6), np.int64)
    position = 0
    for index in range(bits.size):
        position += 2 * bits[index] - 1
        if abs(position) <= _REACH:
            visits[position + _REACH] += 1
        if position == 0 or index == bits.size - 1:
            for state in range(width):
                totals[state] += visits[state]
                histogram[state, min(visits[state], 5)] += 1
                visits[state] = 0
    return totals, histogram


def random_excursions(bits: np.ndarray, fewest_cycles: int = 500) -> np.ndarray:
    """States -4 to 4, without 0."""
    _, histogram = _cycles(bits)
    if histogram[0].sum() < fewest_cycles:
        return np.empty(0)
    leave = 0.5 / np.abs(_NEAR_STATES)
    stay = 1 - leave
    probabilities = np.column_stack([stay, *(leave**2 * stay**again for again in range(4)), leave * stay**4])
    return fit(histogram[_NEAR_STATES + _REACH], probabilities)


def random_excursions_variant(bits: np.ndarray, fewest_cycles: int = 500) -> np.ndarray:
    """States -9 to 9, without 0."""
    totals, histogram = _cycles(bits)
    cycles = histogram[0].sum()
    if cycles < fewest_cycles:
        return np.empty(0)
    return normal((totals[_STATES + _REACH] - cycles) / np.sqrt(cycles * (4 * np.abs(_STATES) - 2)))
