"""The tests `resets` and `power_up`: what a reset leaves behind, and what it never reaches."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..scenario import NO_STALLS, Pause, Scenario, Step, scenario_of
from ..unit import Unit
from ..values import random_beats
from .lives import steady
from .stalls import stall_pattern

ROWS_AFTER_A_CUT = 2
ROWS_AFTER_POWER_UP = 4
# What the design gets before a reset and after it. Quiet inputs show a sticky flag that noise would set again.
HISTORIES = (("noise", "noise"), ("noise", "rest"), ("high", "rest"), ("low", "rest"), ("high", "noise"))


def span(unit: Unit, latency: int) -> int:
    """Return the clocks on which a reset can catch a transaction, with some to spare."""
    return 2 * (latency + unit.frame) + 4


def in_flight(unit: Unit, latency: int) -> int:
    """Return the rows that keep the design busy for that long."""
    return min(max(int(span(unit, latency) / (unit.interval or 1)) + 1, 2), 64)


def _eager(unit: Unit, turn: int) -> bool:
    """Only a design with a ready can say whether it takes an input on the first clock after reset."""
    return bool(unit.inputs[0].ready) and turn % 2 == 0


def resets_in_flight(unit: Unit, rng: np.random.Generator, count: int, latency: int) -> Iterator[Scenario]:
    """Reset on `count` different clocks of a transaction's life, and send new transactions after each."""
    channel, cuts = unit.inputs[0], rng.permutation(span(unit, latency))[:count] + 1
    batch = 1 if unit.pacing.gapless else 16  # the clocks between two steps would be samples too
    for first in range(0, count, batch):
        steps = []
        for n, cut in enumerate(cuts[first : first + batch]):
            busy = random_beats(channel, rng, in_flight(unit, latency))
            steps.append(Step(busy, stall_pattern(rng, n % 2), cut=int(cut)))
            steps.append(Step(random_beats(channel, rng, ROWS_AFTER_A_CUT), eager=_eager(unit, n // 2)))
        yield scenario_of(unit, *steps)


def resets_after_history(unit: Unit, rng: np.random.Generator, rows: int, interval: float) -> Iterator[Scenario]:
    """Reset once `rows` inputs have filled every delay line, and send as many again to bring out what was left."""
    for n, (before, after) in enumerate(HISTORIES):
        cut = int(rows * interval) + int(rng.integers(8))
        history = Step(steady(unit, before, rng, rows), cut=cut)
        yield scenario_of(unit, history, Step(steady(unit, after, rng, rows), eager=_eager(unit, n)))


def power_ups(unit: Unit, rng: np.random.Generator, count: int) -> Iterator[Scenario]:
    """Start from all zeros, all ones and random states, with traffic at once or after a wait."""
    for n in range(count):
        beats = random_beats(unit.inputs[0], rng, ROWS_AFTER_POWER_UP)
        stalls = stall_pattern(rng, n // 8) if n % 8 == 7 else NO_STALLS
        idle = Pause(0, int(rng.integers(1, 64))) if n % 4 == 3 else None
        scenario = scenario_of(unit, Step(beats, stalls, idle=idle, eager=_eager(unit, n // 2)))
        yield replace(scenario, power_up="ones" if n % 2 else "zeros") if n < 4 else scenario
