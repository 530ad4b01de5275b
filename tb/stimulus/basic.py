"""The tests that need to know only a unit's ports: its workload, corners, every input, and noise."""

from collections.abc import Iterator

import numpy as np

from ..scenario import Scenario, Step, chunk_rows, scenario_of
from ..unit import Beats, Unit, rows_of, select
from ..values import input_count, numbered_beats, random_beats
from .stalls import SLOW_SINK, TRAFFIC, stall_pattern


def data_scenario(unit: Unit, beats: Beats, rng: np.random.Generator) -> Scenario:
    """Send the workload in one piece, so that state carries through it, on the weights in the memory images."""
    size = chunk_rows(unit) if unit.ratio and not unit.pacing.gapless else rows_of(beats)
    parts = [select(beats, slice(at, at + size)) for at in range(0, rows_of(beats), size)]
    return Scenario(tuple(Step(part, stall_pattern(rng, n % 5)) for n, part in enumerate(parts)))


def corners(unit: Unit, rng: np.random.Generator, beats: Beats) -> Iterator[Scenario]:
    """Send the corners without stalls, and then the first half of them to a slow sink, with random weights."""
    yield scenario_of(unit, Step(beats))
    half = select(beats, slice(max(rows_of(beats) // 2, 1)))
    yield scenario_of(unit, Step(half, SLOW_SINK.pattern(rng)), weights=rng)


def exhaustive(unit: Unit, rng: np.random.Generator) -> Iterator[Scenario]:
    numbers, size = rng.permutation(input_count(unit.inputs[0])), chunk_rows(unit)
    for n, at in enumerate(range(0, len(numbers), size)):
        yield scenario_of(unit, Step(numbered_beats(unit.inputs[0], numbers[at : at + size]), stall_pattern(rng, n)))


def random(unit: Unit, rng: np.random.Generator, rows: int) -> Iterator[Scenario]:
    """Send noise under every kind of traffic. Loadable units get random weights too, while results are in flight."""
    # Many sets of weights find more than many inputs.
    parts = max(min(rows // 50, 90) if unit.loads else 0, len(TRAFFIC))
    size = min(chunk_rows(unit), -(-rows // (parts * unit.frame)) * unit.frame)
    for n, at in enumerate(range(0, rows, size)):
        stalls = stall_pattern(rng, n)
        beats = random_beats(unit.inputs[0], rng, min(size, rows - at))
        if unit.loads and n % 3 == 1 and rows_of(beats) > 1:
            half = rows_of(beats) // 2
            before = scenario_of(unit, Step(select(beats, slice(half)), stalls, overlap=True))
            after = Step(select(beats, slice(half, None)), stalls)
            yield Scenario((*before.steps, Step(unit.loads(rng), stalls), after))
        else:
            yield scenario_of(unit, Step(beats, stalls), weights=rng if n % 3 else None)
