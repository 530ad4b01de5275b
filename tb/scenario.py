"""Scenarios: what a test asks of a driver, from power-up on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from . import sequencer
from .unit import Beats, Unit, rows_of, select

NO_STALLS = np.zeros(1, np.uint8)
_CHUNK_VALUES = 1 << 18

# What a register without an initial value holds at first. A number seeds random values.
PowerUp = int | Literal["zeros", "ones"]


class Pause(NamedTuple):
    """One side stops for `clocks` once it has made `after` transfers."""

    after: int
    clocks: int


@dataclass(frozen=True)
class Step:
    """Transactions on one input channel. Unless cut or overlapped, it lasts until every result is out."""

    beats: Beats
    stalls: np.ndarray = field(default_factory=lambda: NO_STALLS)
    cut: int | None = None  # reset after this many clocks, whatever is in flight
    overlap: bool = False  # start the next step as soon as the last input is accepted
    repeats: int = 1  # the beats are sent this often, without a break
    idle: Pause | None = None  # of the source
    blocked: Pause | None = None  # of the sink, counted while an output waits
    eager: bool = False  # after a reset, leave out the idle clocks that follow it

    @property
    def rows(self) -> int:
        return rows_of(self.beats) * self.repeats


@dataclass(frozen=True)
class Scenario:
    """Steps that start from power-up and reset, so that they alone reproduce whatever they find."""

    steps: tuple[Step, ...]
    power_up: PowerUp | None = None  # the bench draws one where it is left open


def scenario_of(unit: Unit, *steps: Step, weights: np.random.Generator | None = None) -> Scenario:
    """Make whole frames of the steps. Where weights can be loaded, a load goes first: they outlast a reset."""
    load = [Step(unit.loads(weights), steps[0].stalls)] if unit.loads else []
    return Scenario((*load, *(replace(step, beats=unit.legalise(step.beats)) for step in steps)))


def possible_stalls(unit: Unit, stalls: np.ndarray) -> np.ndarray:
    """Remove from a pattern what the unit's handshake cannot do."""
    sink = sequencer.STALL | sequencer.WAIT_FOR_VALID * (not unit.pacing.needs_ready) if unit.output.ready else 0
    return stalls & np.uint8(sink | (0 if unit.pacing.gapless else sequencer.GAP))


def chunk_rows(unit: Unit) -> int:
    """Return how many rows to handle at once, so that they stay in the processor's cache and take little time."""
    values = sum(port.count or 1 for port in (*unit.inputs[0].ports, *unit.output.ports))
    by_time = 2**27 // int((unit.interval or 64) * unit.multipliers)
    return max(min(_CHUNK_VALUES // values, 1 << 16, by_time) // unit.frame, 1) * unit.frame


def chunks(unit: Unit, step: Step) -> Iterator[Beats]:
    """Yield the rows of a step, a chunk at a time. Equal chunks are the same object, so work on one can be kept."""
    if step.repeats == 1:
        yield step.beats
        return
    block = rows_of(step.beats)
    # A model that is given its whole history would pay for it again with each chunk.
    at_once = step.repeats if unit.needs_history else min(max(chunk_rows(unit) // block, 1), step.repeats)
    chunk = select(step.beats, np.arange(at_once * block) % block)
    whole, rest = divmod(step.repeats, at_once)
    for _ in range(whole):
        yield chunk
    if rest:
        yield select(chunk, slice(rest * block))
