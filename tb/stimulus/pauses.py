"""The test `pauses`: a source that idles, a sink that blocks, and bursts that fill whatever can hold them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ..scenario import Pause, Scenario, Step, scenario_of
from ..unit import Unit, join, rows_of
from ..values import random_beats
from .lives import repeated, steady
from .stalls import LIGHT, Traffic

Place = Literal["in a frame", "between frames", "after reset", "under pressure", "alone", "in a result"]
IDLE_PLACES: tuple[Place, ...] = ("in a frame", "between frames", "after reset")
BLOCKED_PLACES: tuple[Place, ...] = ("under pressure", "alone", "in a result")
ROWS_AFTER_A_GROUP, ROWS_BESIDE_A_BURST = 2, 37
_SPELLS_IN_A_SCENARIO = 16
_KEEPS_FULL = Traffic(0.1, 0.5, burst=3)


class Spell(NamedTuple):
    place: Place
    clocks: int


def places(unit: Unit) -> list[tuple[Place, ...]]:
    """Return where each side can pause, the most telling place first. Only a ready can hold a source back."""
    idle = [IDLE_PLACES] if not unit.pacing.gapless else []
    blocked = [BLOCKED_PLACES if unit.inputs[0].ready else BLOCKED_PLACES[1:2]] if unit.output.ready else []
    return idle + blocked


def rows_in(unit: Unit, place: Place, in_flight: int) -> int:
    """Return the least inputs that a spell at this place comes with."""
    return {"alone": 1, "under pressure": max(in_flight, 2 * unit.frame)}.get(place, 2 * unit.frame + 2)


def grouped(spells: Sequence[Spell]) -> list[list[Spell]]:
    """Share the spells out among scenarios. One that comes after reset has to be the first of its own."""
    groups: list[list[Spell]] = []
    for spell in spells:
        if not groups or spell.place == "after reset" or len(groups[-1]) == _SPELLS_IN_A_SCENARIO:
            groups.append([])
        groups[-1].append(spell)
    return groups


def pauses(unit: Unit, rng: np.random.Generator, spells: Sequence[Spell], in_flight: int) -> Iterator[Scenario]:
    """Follow each group of spells with plain traffic, which has to be right and on time again."""
    for group in grouped(spells):
        steps = [_step(unit, rng, spell, rows_in(unit, spell.place, in_flight)) for spell in group]
        yield scenario_of(unit, *steps, Step(random_beats(unit.inputs[0], rng, ROWS_AFTER_A_GROUP)))


def _step(unit: Unit, rng: np.random.Generator, spell: Spell, rows: int) -> Step:
    channel = unit.inputs[0]
    if spell.place == "in a frame":  # with its flags low, a frame is as long as it may be
        return Step(steady(unit, "noise", rng, rows), idle=Pause(unit.frame + 1, spell.clocks))
    if spell.place == "between frames":
        before = unit.legalise(random_beats(channel, rng, rows // 2))
        beats = join([before, random_beats(channel, rng, rows - rows // 2)])
        return Step(beats, idle=Pause(rows_of(before), spell.clocks))
    beats = random_beats(channel, rng, rows)
    if spell.place == "after reset":
        return Step(beats, idle=Pause(0, spell.clocks))
    return Step(beats, blocked=Pause(int(spell.place == "in a result"), spell.clocks))


def bursts(unit: Unit, rng: np.random.Generator, rows: int, interval: float) -> Iterator[Scenario]:
    """Offer `rows` inputs to a blocked sink: then drain at once, or so slowly that it stays full, or reset."""
    burst = replace(repeated(unit, "noise", rng, rows, {}), blocked=Pause(0, int(rows * interval) + 64))
    after = Step(random_beats(unit.inputs[0], rng, ROWS_BESIDE_A_BURST), LIGHT.pattern(rng))
    yield scenario_of(unit, burst, after)
    # The first step leaves the pointers of a FIFO away from zero, so that it fills across their wrap.
    yield scenario_of(unit, after, replace(burst, stalls=_KEEPS_FULL.pattern(rng)))
    if unit.reset:
        yield scenario_of(unit, replace(burst, cut=int(rows * interval)), after)
