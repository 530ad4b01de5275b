"""The directed and random tests of a regression, each a stream of scenarios."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .driver import NO_STALLS, Scenario, Step
from .sequencer import GAP, STALL, WAIT_FOR_VALID
from .unit import Beats, Unit, rows_of, select
from .values import corner_beats, input_count, numbered_beats, random_beats

_PERIOD = 1021  # a prime, so that a pattern does not fall into step with a design's rhythm
_CHUNK_VALUES = 1 << 18


def stall_pattern(rng: np.random.Generator, kind: int) -> np.ndarray:
    """By turns: light, heavy on the sink, in long bursts, heavy on the source, and a sink that waits for valid."""
    gap, stall, burst = [(0.2, 0.2, 1), (0.05, 0.6, 1), (0.2, 0.4, 70), (0.6, 0.1, 1), (0.2, 0.2, 2)][kind % 5]

    def side(share: float) -> np.ndarray:
        return np.repeat(rng.random(_PERIOD) < share, rng.integers(1, burst + 1, _PERIOD))[:_PERIOD]

    pattern = side(gap) * GAP + side(stall) * STALL + (kind % 5 == 4) * WAIT_FOR_VALID
    pattern[-1] &= WAIT_FOR_VALID  # both sides get their turn
    return pattern.astype(np.uint8)


def chunk_rows(unit: Unit) -> int:
    """Rows in a step, so that its arrays stay in the processor's cache and a step takes little time."""
    values = sum(port.count or 1 for port in (*unit.inputs[0].ports, *unit.output.ports))
    frame = (unit.ratio or (1, 1))[0]
    by_time = 2**27 // int((unit.interval or 64) * unit.multipliers)
    return max(min(_CHUNK_VALUES // values, 1 << 16, by_time) // frame, 1) * frame


def scenario_of(unit: Unit, *steps: Step, weights: np.random.Generator | None = None) -> Scenario:
    """Whole frames only, and where weights can be loaded, a load first: an earlier scenario may have changed them."""
    legal = [replace(step, beats=unit.legalise(step.beats)) for step in steps]
    return (*([Step(unit.loads(weights), steps[0].stalls)] if unit.loads else []), *legal)


def data_scenario(unit: Unit, beats: Beats, rng: np.random.Generator) -> Scenario:
    """The workload in one piece, so that state carries through it, on the weights in the memory images."""
    size = chunk_rows(unit) if unit.ratio and not unit.pacing.gapless else rows_of(beats)
    starts = range(0, rows_of(beats), size)
    return tuple(Step(select(beats, slice(at, at + size)), stall_pattern(rng, n)) for n, at in enumerate(starts))


def corners(unit: Unit, rng: np.random.Generator, rows: int) -> Iterator[Scenario]:
    beats = select(corner_beats(unit.inputs[0], rng), slice(rows))
    yield scenario_of(unit, Step(beats))
    yield scenario_of(unit, Step(select(beats, slice(max(rows // 2, 1))), stall_pattern(rng, 1)), weights=rng)


def exhaustive(unit: Unit, rng: np.random.Generator) -> Iterator[Scenario]:
    numbers, size = rng.permutation(input_count(unit.inputs[0])), chunk_rows(unit)
    for n, at in enumerate(range(0, len(numbers), size)):
        yield scenario_of(unit, Step(numbered_beats(unit.inputs[0], numbers[at : at + size]), stall_pattern(rng, n)))


def random(unit: Unit, rng: np.random.Generator, rows: int) -> Iterator[Scenario]:
    """Every kind of stall, and none. Loadable units get random weights too, offered while results are in flight."""
    size, frame = chunk_rows(unit), (unit.ratio or (1, 1))[0]
    parts = min(max(rows // 50, 6), 90) if unit.loads else 6  # many sets of weights find more than many inputs
    size = min(size, -(-rows // (parts * frame)) * frame)
    for n, at in enumerate(range(0, rows, size)):
        stalls = stall_pattern(rng, n % 6) if n % 6 < 5 else NO_STALLS
        beats = random_beats(unit.inputs[0], rng, min(size, rows - at))
        if unit.loads and n % 3 == 1 and rows_of(beats) > 1:
            half = rows_of(beats) // 2
            before, after = (Step(select(beats, slice(half)), stalls, overlap=True), select(beats, slice(half, None)))
            yield *scenario_of(unit, before), Step(unit.loads(rng), stalls), Step(after, stalls)
        else:
            yield scenario_of(unit, Step(beats, stalls), weights=rng if n % 3 else None)


def resets(unit: Unit, rng: np.random.Generator, rows: int, latency: int) -> Iterator[Scenario]:
    """A reset on each clock of a transaction's life, as far as `rows` allows, and new transactions after it."""
    frame = (unit.ratio or (1, 1))[0]
    span = 2 * (latency + frame) + 4
    flight = min(max(int(span / (unit.interval or 1)) + 1, 2), 64)
    cuts = rng.permutation(np.arange(1, span + 1))[: max(rows // (flight + 2), 2)]
    batch = 1 if unit.pacing.gapless else 16  # the clocks between two steps would be samples too
    for first in range(0, len(cuts), batch):
        steps = []
        for n, cut in enumerate(cuts[first : first + batch]):
            steps.append(Step(random_beats(unit.inputs[0], rng, flight), stall_pattern(rng, n % 2), cut=int(cut)))
            steps.append(Step(random_beats(unit.inputs[0], rng, 2)))
        yield scenario_of(unit, *steps)
