"""Round and saturate: the one function that every fixed model uses, twin of rtl/crtl_round.v."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .formats import Format, Overflow, Rounding
from .jit import inline
from .wide import INT64_MAX, INT64_MIN, Limbs, clip_word, limbs_for, low_word

_TOWARD_ZERO, _HALF_UP, _HALF_EVEN = Rounding.TOWARD_ZERO.code, Rounding.HALF_UP.code, Rounding.HALF_EVEN.code

# Lowest and highest value before saturation, and the number of overflows.
Tally = tuple[int, int, int]
NOTHING_SEEN = (INT64_MAX, INT64_MIN, 0)


class Quantiser(NamedTuple):
    """Shift left by `up`, drop `down` bits with rounding, and fit into low..high."""

    up: int
    down: int
    rounding: int
    low: int
    high: int
    wrap: int

    @classmethod
    def of(cls, frac: int, out: Format, rounding: Rounding, overflow: Overflow) -> "Quantiser":
        """From an exact value with `frac` fractional bits to the format `out`."""
        shift = frac - out.frac
        wrap = int(overflow == Overflow.WRAP)
        return cls(max(-shift, 0), max(shift, 0), rounding.code, out.min_raw, out.max_raw, wrap)

    @property
    def shift(self) -> int:
        return self.down - self.up

    def limbs(self, bits: int) -> Limbs:
        """Limbs in which an exact value of `bits` bits can be rounded without loss."""
        return limbs_for(max(bits + self.up, self.down + 1) + 1)

    def rounded(self, exact: int) -> int:
        """The value before saturation, for integers of any size."""
        return int(_round.py_func(exact, self))

    def apply(self, exact: int) -> int:
        return int(_fit.py_func(self.rounded(exact), self))


@inline
def _round(exact: Any, q: Quantiser) -> Any:
    """The biases depend on q alone, so a loop computes them once."""
    value = exact << q.up
    zero = value & 0
    dropped = ((zero + 1) << q.down) - 1
    odd = dropped & int(q.rounding == _HALF_EVEN)
    bias = ((dropped + 1) >> 1) - odd if q.rounding >= _HALF_UP else zero
    negative_bias = dropped if q.rounding == _TOWARD_ZERO else bias
    return (value + (negative_bias if value < 0 else bias) + ((value >> q.down) & odd)) >> q.down


@inline
def _fit(value: Any, q: Quantiser) -> Any:
    zero = value & 0
    if q.wrap:
        return ((value - q.low) & (q.high - q.low)) + q.low
    return zero + q.low if value < q.low else zero + q.high if value > q.high else value


@inline
def settle(exact: Any, q: Quantiser, tally: Tally) -> tuple[int, Tally]:
    """Round and fit one exact value, and count it."""
    value = _round(exact, q)
    seen = clip_word(value)
    overflowed = (value < q.low) | (value > q.high)
    return low_word(_fit(value, q)), (min(tally[0], seen), max(tally[1], seen), tally[2] + overflowed)


@dataclass
class Probe:
    """What each node of a fixed model has seen so far, in raw units of the node's format."""

    tallies: dict[str, Tally] = field(default_factory=dict)

    def add(self, node: str, tally: Any) -> None:
        low, high, count = self.tallies.get(node, NOTHING_SEEN)
        if tally[0] <= tally[1]:
            self.tallies[node] = min(low, int(tally[0])), max(high, int(tally[1])), count + int(tally[2])

    def watch(self, node: str, unfitted: np.ndarray, fmt: Format) -> None:
        if unfitted.size:
            outside = np.count_nonzero((unfitted < fmt.min_raw) | (unfitted > fmt.max_raw))
            self.add(node, (unfitted.min(), unfitted.max(), outside))

    @property
    def overflows(self) -> dict[str, int]:
        return {node: tally[2] for node, tally in self.tallies.items()}
