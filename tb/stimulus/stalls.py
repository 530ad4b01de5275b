"""Patterns of gaps at the source and stalls at the sink, a byte for each clock."""

from typing import NamedTuple

import numpy as np

from ..scenario import NO_STALLS
from ..sequencer import GAP, STALL, WAIT_FOR_VALID

_PERIOD = 1021  # a prime, so that a pattern does not fall into step with a design's rhythm


class Traffic(NamedTuple):
    """The shares of clocks on which each side stops, in runs of up to `burst` clocks."""

    gaps: float
    stalls: float
    burst: int = 1
    waits_for_valid: bool = False

    def pattern(self, rng: np.random.Generator) -> np.ndarray:
        if not (self.gaps or self.stalls):
            return NO_STALLS

        def side(share: float) -> np.ndarray:
            return np.repeat(rng.random(_PERIOD) < share, rng.integers(1, self.burst + 1, _PERIOD))[:_PERIOD]

        pattern = side(self.gaps) * GAP + side(self.stalls) * STALL + self.waits_for_valid * WAIT_FOR_VALID
        pattern[-1] &= WAIT_FOR_VALID  # both sides get their turn
        return pattern.astype(np.uint8)


LIGHT = Traffic(0.2, 0.2)
SLOW_SINK = Traffic(0.05, 0.6)
TRAFFIC = (
    LIGHT,
    SLOW_SINK,
    Traffic(0.2, 0.4, burst=70),
    Traffic(0.6, 0.1),
    Traffic(0.2, 0.2, burst=2, waits_for_valid=True),
    Traffic(0, 0),
    Traffic(0.4, 0),  # with a sink that never stalls, a promised latency is exact
    Traffic(0.3, 0, burst=20),
)


def stall_pattern(rng: np.random.Generator, turn: int) -> np.ndarray:
    """Return a pattern of each kind of traffic by turns."""
    return TRAFFIC[turn % len(TRAFFIC)].pattern(rng)
