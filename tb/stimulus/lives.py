"""The test `long_life`: very many transactions without a reset or a break, as a short block sent again and again."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..scenario import Scenario, Step, chunk_rows, scenario_of
from ..unit import Beats, Unit, rows_of
from ..values import random_beats
from .signals import as_beats, data_of, flags_of
from .stalls import Traffic
from .waveforms import exact, noise

_BLOCK = 1021  # a prime, so that a block does not repeat with the period of a counter or a memory
_ENDING = 16
_TROUBLE = Traffic(0.5, 0.5)
_MOST_MODES = 4


class Life(NamedTuple):
    signal: str  # as `steady` takes it
    flags: Mapping[str, int]
    rows: int
    stalled: bool = False


def modes(unit: Unit) -> list[dict[str, int]]:
    """Return levels to hold the flags at. One of them may be a clear or an enable, and nothing says which."""
    names = [port.name for port in flags_of(unit.inputs[0])]
    one_high = [{name: int(name == high) for name in names} for high in names]
    levels = [dict.fromkeys(names, 0), dict.fromkeys(names, 1), *one_high]
    return list({tuple(mode.values()): mode for mode in levels}.values())[:_MOST_MODES]


def sustained_signals(unit: Unit) -> list[str]:
    return ["high", "low", "alternating", "rest", *["opposed"] * (len(data_of(unit.inputs[0])) > 1)]


def steady(
    unit: Unit, signal: str, rng: np.random.Generator, rows: int, flags: Mapping[str, int] | None = None
) -> Beats:
    """Return "noise", or data held "high", "low", at "rest", "alternating", or "opposed": the first port low and
    the others high. Flags are held at the given levels, or low."""
    channel = unit.inputs[0]
    columns = {port.name: np.full((rows, 1), (flags or {}).get(port.name, 0)) for port in flags_of(channel)}
    for n, port in enumerate(data_of(channel)):
        low, high = port.range
        cycles = {"high": [high], "low": [low], "rest": [port.rest], "alternating": [high, low]}
        cycle = exact(port, cycles.get(signal, [high if n else low]))
        held = cycle[np.arange(rows) % len(cycle), None].repeat(port.count or 1, 1)
        columns[port.name] = noise(port, rng, rows) if signal == "noise" else held
    return as_beats(channel, columns)


def _block_rows(unit: Unit, signal: str, rows: int) -> int:
    return min(_BLOCK + (signal != "noise"), chunk_rows(unit), rows)


def repeated(unit: Unit, signal: str, rng: np.random.Generator, rows: int, flags: Mapping[str, int]) -> Step:
    """Return a step of at least `rows` transactions, which takes the memory of a block."""
    block = unit.legalise(steady(unit, signal, rng, _block_rows(unit, signal, rows), flags))
    return Step(block, repeats=-(-repeated_rows(unit, signal, rows) // rows_of(block)))


def repeated_rows(unit: Unit, signal: str, rows: int) -> int:
    """Round `rows` up to whole blocks."""
    block = _block_rows(unit, signal, rows)
    return -(-rows // block) * block


def long_lives(unit: Unit, rng: np.random.Generator, lives: Sequence[Life]) -> Iterator[Scenario]:
    """End each life with a little noise, which shows what a steady input hides."""
    for life in lives:
        ending = [] if unit.pacing.gapless else [Step(random_beats(unit.inputs[0], rng, _ENDING))]
        step = repeated(unit, life.signal, rng, life.rows, life.flags)
        yield scenario_of(unit, replace(step, stalls=_TROUBLE.pattern(rng)) if life.stalled else step, *ending)


def rows_of_life(unit: Unit, life: Life) -> int:
    return repeated_rows(unit, life.signal, life.rows) + _ENDING * (not unit.pacing.gapless)


def lives_of(signals: Sequence[str], unit: Unit, rows: int) -> list[Life]:
    return [Life(signal, flags, rows) for flags, signal in itertools.product(modes(unit), signals) if rows]
