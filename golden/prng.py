"""Random bytes from a chaotic oscillator: the hardware generator bit for bit, and the published recipe in doubles.

Neither is a cryptographic generator.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .errors import ChaosError
from .fixed import quantise
from .jit import kernel
from .mlp import Mlp, loop_inputs
from .mlp_fixed import PERTURBED, FixedMlp
from .oscillators import Ode
from .rounding import Probe
from .systems import integrate

# Both as in rtl/crtl_prng_loop.v: x^64 + x^63 + x^61 + x^60 + 1 in Galois form, and what stands in for a zero seed.
_TAPS, _ZERO_SEED = 0xD800000000000000, 0x9E3779B97F4A7C15
_CHUNK_STEPS = 1 << 15


class PrngState(NamedTuple):
    loop: np.ndarray
    lfsr: int
    unstarted: int  # orbits still to start since the last seed


@dataclass(frozen=True)
class Prng:
    """Each step gives the low byte of every state word, and an LFSR flips the lowest bits that are fed back."""

    fixed: FixedMlp
    start: np.ndarray  # a real point on the attractor
    orbits: int = 1
    perturb: bool = True

    def __post_init__(self) -> None:
        if not self.fixed.sizes[0] == self.fixed.sizes[-1] <= 32:
            raise ChaosError("a generator needs an oscillator with a window of 1 and at most 32 coordinates")

    @property
    def raw_start(self) -> np.ndarray:
        return quantise(self.start, self.fixed.formats[0])

    @property
    def seed_bits(self) -> int:
        """Low bits of each start word that the seed changes: few enough to stay within 1/256 of the attractor."""
        return min(max(self.fixed.formats[0].frac - 8, 1), 64 // len(self.start))

    @property
    def byte_bits(self) -> int:
        return min(self.fixed.formats[0].width, 8)

    def rest(self) -> PrngState:
        return PrngState(self.fixed.rest(self.orbits), 0, self.orbits)

    def run(
        self, state: PrngState, seeds: np.ndarray, reseed: np.ndarray, probe: Probe | None = None
    ) -> tuple[PrngState, np.ndarray]:
        """A step for each row, and its whole state words. `seeds` are int64."""
        x, feedback = np.empty((len(seeds), len(self.start)), np.int64), np.empty(len(seeds), np.int64)
        constants = self.orbits, self.seed_bits, int(self.perturb)
        lfsr, unstarted = _inputs(
            np.uint64(state.lfsr), state.unstarted, constants, self.raw_start, seeds, reseed, x, feedback
        )
        loop, words = self.fixed.run(state.loop, x, feedback, probe)
        return PrngState(loop, lfsr, unstarted), words

    def stream(self, seed: int) -> Iterator[bytes]:
        """Endless."""
        if not 0 <= seed < 2**64:
            raise ChaosError(f"the seed must fit 64 bits, and is {seed}")
        if self.byte_bits < 8:
            raise ChaosError("state words of under 8 bits give no whole bytes")
        seeds, reseed = np.full(_CHUNK_STEPS, seed, np.uint64).view(np.int64), np.zeros(_CHUNK_STEPS, np.int64)
        state, reseed[0] = self.rest(), 1
        while True:
            (state, words), reseed[0] = self.run(state, seeds, reseed), 0
            yield words.astype(np.uint8).tobytes()


@kernel
def _inputs(
    lfsr: np.uint64,
    unstarted: int,
    constants: tuple[int, int, int],
    start: np.ndarray,
    seeds: np.ndarray,
    reseed: np.ndarray,
    x: np.ndarray,
    feedback: np.ndarray,
) -> tuple[int, int]:
    (orbits, seed_bits, perturb), one = constants, np.uint64(1)
    for n in range(len(seeds)):
        if reseed[n]:
            lfsr, unstarted = np.uint64(seeds[n]), orbits
        if lfsr == 0:
            lfsr = np.uint64(_ZERO_SEED)
        for i in range(len(start)):
            noise = np.int64(lfsr >> np.uint64(i * (64 // len(start))))
            x[n, i] = start[i] ^ (noise & ((1 << seed_bits) - 1)) if unstarted else noise & perturb
        feedback[n], unstarted = 0 if unstarted else PERTURBED, max(unstarted - 1, 0)
        lfsr = (lfsr >> one) ^ (np.uint64(_TAPS) * (lfsr & one))
    return lfsr, unstarted  # type: ignore[return-value]


def published_stream(source: Ode | Mlp, start: np.ndarray, seed: int) -> Iterator[bytes]:
    """The low byte of each coordinate's mantissa times 2**40, at every step. The seed moves the start a little."""
    state = start + 1e-3 * np.random.default_rng(seed).uniform(-1, 1, len(start))
    while True:
        if isinstance(source, Ode):
            states = integrate(source.flow, state, source.step, _CHUNK_STEPS + 1)[1:]
            state = states[-1]
        else:
            states = source.orbit(state, _CHUNK_STEPS)
            state = np.r_[loop_inputs(state, states)[-1], states[-1]][-len(start) :]
        yield (np.abs(np.frexp(states)[0]) * 2.0**40).astype(np.int64).astype(np.uint8).tobytes()
