"""Piecewise-polynomial tanh: the table's design, and its float and fixed evaluation.

|x| is clamped to the table's span and split into a segment number and an offset t in [0, 1). Each segment
has a polynomial in t, evaluated by Horner's rule with guard bits. The sign comes back before the rounding.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from .errors import ChaosError
from .formats import Format, bits_for
from .jit import inline, kernel, stack_block
from .precision import Interval, Node, Precision
from .rounding import NOTHING_SEEN, Probe, Quantiser, Tally, settle
from .wide import Limbs, lift, limbs_for, low_word

# C0..C5 of "FPGA-Accelerated ESN with Chaos Training for Financial Time Series Prediction", for 0 <= x < 4.
PUBLISHED = (-0.0291416, 1.2794125, -0.630065, 0.1524903, -0.018083, 0.0008401)
PUBLISHED_SPAN_BITS = 2
MAX_FRAC = 40  # the table is fitted in double precision
_MAX_SEGMENT_BITS = 7
# Shares of the 1 LSB budget. The final rounding takes a half, and the guard bits keep Horner's under a quarter.
_FIT_ERROR, _CLAMP_ERROR = 0.25, 0.125


def float_published(x: np.ndarray) -> np.ndarray:
    magnitude = polynomial.polyval(np.minimum(np.abs(x), 2.0**PUBLISHED_SPAN_BITS), PUBLISHED)
    return np.where(x < 0, -magnitude, magnitude)


class Table(NamedTuple):
    """What a kernel needs to evaluate tanh."""

    coefficients: np.ndarray  # [power, segment], raw
    offset_bits: int
    limit: int  # the largest magnitude that the table covers
    q: Quantiser


@dataclass(frozen=True)
class FixedTanh:
    source: Format
    node: Node
    table: Table
    widths: tuple[int, ...]  # of Horner's accumulator once each coefficient is in, lowest power first
    published: bool

    @property
    def degree(self) -> int:
        return len(self.widths) - 1

    @property
    def segment_bits(self) -> int:
        return int(self.table.coefficients.shape[1]).bit_length() - 1

    @property
    def limbs(self) -> Limbs:
        widest = max(self.widths)
        return max(limbs_for(widest + self.table.offset_bits + 1), self.table.q.limbs(widest + 1))

    def __call__(self, x: np.ndarray, probe: Probe | None = None) -> np.ndarray:
        out = np.empty(x.shape, np.int64)
        tally = _tanh(x.ravel(), self.table, self.widths, self.limbs, out.reshape(-1))
        (probe or Probe()).add(self.node.name, tally)
        return out


@inline
def tanh_of(x: int, table: Table, widths: tuple[int, ...], limbs: Limbs, tally: Tally) -> tuple[int, Tally]:
    """`widths` is here for its length, which is a compile-time constant and so unrolls the loop."""
    magnitude = abs(min(max(x, -table.limit), table.limit))
    segment = np.uint64(magnitude >> table.offset_bits)
    offset = magnitude & ((1 << table.offset_bits) - 1)
    total = table.coefficients[len(widths) - 1, segment]
    for step in range(2, len(widths) + 1):
        product = low_word((lift(total, limbs) * offset) >> table.offset_bits)
        total = table.coefficients[len(widths) - step, segment] + product
    return settle(lift(-total if x < 0 else total, limbs), table.q, tally)


@inline
def tanh_all(
    x: np.ndarray, table: Table, widths: tuple[int, ...], limbs: Limbs, out: np.ndarray, tally: Tally
) -> Tally:
    """By way of the stack: the compiler vectorises reading the table only if no store can change it."""
    block = stack_block()
    for first in range(0, len(x), len(block)):
        count, at = np.uint64(min(len(block), len(x) - first)), np.uint64(first)
        for i in range(count):
            block[i], tally = tanh_of(x[at + i], table, widths, limbs, tally)
        for i in range(count):
            out[at + i] = block[i]
    return tally


@kernel
def _tanh(x: np.ndarray, table: Table, widths: tuple[int, ...], limbs: Limbs, out: np.ndarray) -> Tally:
    return tanh_all(x, table, widths, limbs, out, NOTHING_SEEN)


def fixed_tanh(
    precision: Precision,
    source: Format,
    name: str = "out",
    group: str = "ports",
    published: bool = False,
    default: Format | None = None,
) -> FixedTanh:
    """tanh of values in `source`: within one LSB when rounding to nearest, or else the published polynomial."""
    frac = default.frac if default and name not in precision.forced else precision.frac(name, group)
    if max(frac, source.frac) > MAX_FRAC:
        raise ChaosError(f"tanh takes at most {MAX_FRAC} fractional bits, not {max(frac, source.frac)}")
    if published:
        real = np.array([[c * 2.0 ** (PUBLISHED_SPAN_BITS * k)] for k, c in enumerate(PUBLISHED)])
        offset_bits = PUBLISHED_SPAN_BITS + source.frac
    else:
        real, offset_bits = _design(source, frac)
    guard = 4 if len(real) <= 3 else 6
    coefficients = np.rint(real * 2.0 ** (frac + guard)).astype(np.int64)
    ranges = _horner_ranges(coefficients, offset_bits)
    peak = max(-ranges[0][0], ranges[0][1])
    node, q = precision.result(name, group, (-peak, peak), frac + guard, default=default)
    widths = tuple(bits_for(low, high) for low, high in ranges)
    table = Table(coefficients, offset_bits, (coefficients.shape[1] << offset_bits) - 1, q)
    return FixedTanh(source, node, table, widths, published)


@cache
def _design(source: Format, frac: int) -> tuple[np.ndarray, int]:
    """The lowest degree, and then the fewest segments, that keep the fit within its share of an LSB."""
    lsb, largest = 2.0**-frac, np.tanh(-source.real(source.min_raw))
    span_bits = 1
    while largest - np.tanh(2.0**span_bits - source.lsb) > _CLAMP_ERROR * lsb:
        span_bits += 1
    magnitude_bits = span_bits + source.frac
    for degree in range(1, 9):
        for segment_bits in range(min(_MAX_SEGMENT_BITS, magnitude_bits - 1) + 1):
            offset_bits = magnitude_bits - segment_bits
            few = offset_bits <= 6  # then fit the very offsets that can occur
            t = np.arange(2**offset_bits) / 2**offset_bits if few else (1 - np.cos(np.linspace(0, np.pi, 65))) / 2
            target = np.tanh((np.arange(2**segment_bits) + t[:, None]) * 2.0 ** (span_bits - segment_bits))
            powers = polynomial.polyvander(t, degree)
            fit = np.linalg.lstsq(powers, target)[0]
            if np.abs(powers @ fit - target).max() <= _FIT_ERROR * lsb:
                return fit, offset_bits
    raise ChaosError(f"no table of up to {2**_MAX_SEGMENT_BITS} segments gives tanh to {frac} fractional bits")


def _horner_ranges(coefficients: np.ndarray, offset_bits: int) -> list[Interval]:
    """Sound ranges of the accumulator and the coefficient at each power, by intervals over slices of t."""
    slices = min(max(1024 // coefficients.shape[1], 1), 1 << offset_bits)
    size = (1 << offset_bits) // slices
    first = np.arange(slices).astype(object)[:, None] * size
    low = high = np.zeros((slices, 1), object)
    ranges = []
    for row in coefficients[::-1].astype(object):
        corners = np.array([(end * t) >> offset_bits for end in (low, high) for t in (first, first + size - 1)])
        low, high = corners.min(axis=0) + row, corners.max(axis=0) + row
        ranges.append((int(min(low.min(), row.min())), int(max(high.max(), row.max()))))
    return ranges[::-1]
