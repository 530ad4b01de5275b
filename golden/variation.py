"""Run a model with another rounding, overflow or binary point than it was written with, to see if RTL then agrees.

`requantise` takes part, and so do the shifts and clips of a user's numpy code.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

ROUNDINGS = ("floor", "toward_zero", "half_up", "half_even", "half_away", "half_down", "half_toward_zero", "ceiling")
OVERFLOWS = ("saturate", "wrap", "symmetric")


@dataclass(frozen=True)
class Variation:
    """What is None stays as the model has it. A site is one place in the model that rounds or saturates."""

    rounding: str | None = None
    overflow: str | None = None
    shift: int = 0  # further bits to drop
    same_bias: bool = False  # and yet add what the model adds for its own rounding
    only_at: Hashable | None = None
    sites: dict[Hashable, None] = field(default_factory=dict, init=False)  # those that the model has come to

    def _at(self, site: Hashable) -> "Variation":
        self.sites[site] = None
        return self if self.only_at in (None, site) else Variation()

    def rounded(self, site: Hashable, exact: Any, bits: int, rounding: str) -> np.ndarray:
        """Drop `bits` low bits, which the model does with `rounding`."""
        change, values = self._at(site), np.asarray(exact).astype(object)
        dropped = bits + change.shift
        values = values + _bias(values, bits if change.same_bias else dropped, change.rounding or rounding)
        return np.asarray(values >> dropped if dropped >= 0 else values << -dropped, object)

    def fitted(self, site: Hashable, values: Any, low: int, high: int, overflow: str) -> np.ndarray:
        """Bring values within low to high, which the model does with `overflow`."""
        return fitted(np.asarray(values).astype(object), low, high, self._at(site).overflow or overflow)


def fitted(values: np.ndarray, low: Any, high: Any, overflow: str) -> np.ndarray:
    if overflow == "wrap":
        return np.asarray((values - low) % (high - low + 1) + low, object)
    lowest = np.maximum(np.asarray(low, object), -np.asarray(high, object)) if overflow == "symmetric" else low
    return np.asarray(np.clip(values, lowest, high), object)


def _bias(values: np.ndarray, bits: int, rounding: str) -> Any:
    """Return what to add before dropping `bits`, so that the floor of the sum is rounded in this way."""
    if bits <= 0:
        return 0
    half, negative = 1 << (bits - 1), np.asarray(values < 0).astype(int).astype(object)
    biases = {
        "floor": lambda: 0,
        "ceiling": lambda: 2 * half - 1,
        "toward_zero": lambda: negative * (2 * half - 1),
        "half_up": lambda: half,
        "half_down": lambda: half - 1,
        "half_even": lambda: half - 1 + (values >> bits & 1),
        "half_away": lambda: half - negative,
        "half_toward_zero": lambda: half - 1 + negative,
    }
    return biases[rounding]()


current: ContextVar[Variation | None] = ContextVar("variation", default=None)


@contextmanager
def varied(variation: Variation) -> Iterator[None]:
    token = current.set(variation)
    try:
        yield
    finally:
        current.reset(token)
