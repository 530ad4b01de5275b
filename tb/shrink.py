"""Reduce a failing scenario: fewer steps, fewer transactions, no stalls, and values as near zero as still fail."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .driver import NO_STALLS, Scenario, Step
from .unit import Port, Unit, rows_of, select

_SECONDS = 20
_MOST_VALUES = 2000  # beyond which values are left as they are


class _Shrinker:
    def __init__(self, unit: Unit, scenario: Scenario, fails: Callable[[Scenario], bool]) -> None:
        self.unit, self.best, self.fails = unit, scenario, fails
        self.deadline = time.monotonic() + _SECONDS

    def attempt(self, index: int, *steps: Step) -> bool:
        """Keep `steps` in place of step `index` if the scenario still fails."""
        candidate = (*self.best[:index], *steps, *self.best[index + 1 :])
        if not candidate or candidate[-1].overlap or time.monotonic() > self.deadline or not self.fails(candidate):
            return False
        self.best = candidate
        return True

    def change(self, index: int, **changes: object) -> bool:
        step = replace(self.best[index], **changes)  # type: ignore[arg-type]
        return self.attempt(index, replace(step, beats=self.unit.legalise(step.beats)))

    def data_steps(self) -> list[int]:
        """Last first, so that removing one leaves the other numbers good. Loads stay whole."""
        data = self.unit.inputs[0]
        return [n for n, step in enumerate(self.best) if self.unit.channel_of(step.beats) is data][::-1]

    def drop_rows(self, index: int) -> None:
        frame = (self.unit.ratio or (1, 1))[0]
        size = rows_of(self.best[index].beats) // frame // 2
        while size and time.monotonic() < self.deadline:
            end, tries = rows_of(self.best[index].beats), 0
            while end > 0 and tries < 32:
                rows = rows_of(self.best[index].beats)
                keep = np.r_[: max(end - size * frame, 0), end:rows]
                tries += not (len(keep) and self.change(index, beats=select(self.best[index].beats, keep)))
                end -= size * frame
            size = min(size // 2, rows_of(self.best[index].beats) // frame // 2 or size // 2)

    def simplify_stalls(self, index: int) -> None:
        if not self.best[index].stalls.any() or self.attempt(index, replace(self.best[index], stalls=NO_STALLS)):
            return
        for bit in (1, 4, 2):
            self.attempt(index, replace(self.best[index], stalls=self.best[index].stalls & np.uint8(7 ^ bit)))
        # A steady rhythm of stalls survives the removal of transactions, which a random pattern does not.
        for length in (1, 2, 4, 8, 16, 32, 64, 128):
            if self.attempt(index, replace(self.best[index], stalls=np.array([2] * length + [0], np.uint8))):
                return

    def set_values(self, index: int, port: Port, where: object, value: int) -> bool:
        beats = self.best[index].beats
        values = beats[port.name].copy()
        values.flat[where] = value  # type: ignore[index]
        return not np.array_equal(values, beats[port.name]) and self.change(index, beats=beats | {port.name: values})

    def simplify_values(self, index: int, port: Port) -> None:
        simplest, count = min(max(0, port.range[0]), port.range[1]), self.best[index].beats[port.name].size
        size = count
        while size and count <= _MOST_VALUES:
            for first in range(0, count, size):
                self.set_values(index, port, slice(first, first + size), simplest)
            size //= 2
        for at in np.flatnonzero(self.best[index].beats[port.name] != simplest)[:16]:
            passing, failing = simplest, int(self.best[index].beats[port.name].flat[at])
            while abs(failing - passing) > 1:
                middle = (failing + passing) // 2
                passing, failing = (passing, middle) if self.set_values(index, port, at, middle) else (middle, failing)


def shrink(unit: Unit, scenario: Scenario, fails: Callable[[Scenario], bool]) -> Scenario:
    shrinker = _Shrinker(unit, scenario, fails)
    for _ in range(2):
        for index in shrinker.data_steps():
            shrinker.attempt(index)
        for index in range(len(shrinker.best)):
            shrinker.simplify_stalls(index)
        for index in shrinker.data_steps():
            if shrinker.best[index].cut is not None:
                shrinker.change(index, cut=None)
            shrinker.drop_rows(index)
    for index in shrinker.data_steps():
        for port in unit.inputs[0].ports:
            shrinker.simplify_values(index, port)
    return shrinker.best
