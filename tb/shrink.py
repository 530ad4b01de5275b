"""Reduce a failing scenario: fewer steps and transactions, shorter pauses, no stalls, and values nearer zero."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .scenario import NO_STALLS, Pause, Scenario, Step
from .scoreboard import Outcome
from .sequencer import GAP, STALL, WAIT_FOR_VALID
from .unit import Port, Unit, rows_of, select

_SECONDS = 20
_MOST_VALUES = 2000  # beyond which values are left as they are
_MOST_UNROLLED = 256  # rows of a repeated block that are written out, and then shrunk as any others
_SHORT_CYCLES = 100_000  # of a scenario that is quick enough to search for its smallest values
_BLOCKS = (1, 2, 3, 7, 31)  # frames to try in place of a repeated block

# Runs a scenario, and gives the outcome if it still fails in the same way.
Fails = Callable[[Scenario], Outcome | None]


def shrink(unit: Unit, scenario: Scenario, outcome: Outcome, fails: Fails) -> tuple[Scenario, Outcome]:
    """Return the smallest scenario found within a time limit, and how it fails."""
    shrinker = _Shrinker(unit, scenario, outcome, fails)
    shrinker.stop_at_the_fault()
    shrinker.keep_if_failing(replace(shrinker.best, power_up="zeros"))
    for _ in range(2):
        for index in shrinker.data_steps():
            shrinker.attempt(index)
        for index in range(len(shrinker.steps)):
            shrinker.simplify_stalls(index)
        for index in shrinker.data_steps():
            shrinker.drop_options(index)
            shrinker.shorten_life(index)
            shrinker.drop_rows(index)
            shrinker.shorten_pauses(index)
    for index in shrinker.data_steps():
        for port in unit.inputs[0].ports:
            shrinker.simplify_values(index, port)
    return shrinker.best, shrinker.outcome


def _bisect(passing: int, failing: int, fails_at: Callable[[int], bool]) -> None:
    """Close in on the value next to the last that passes."""
    while abs(failing - passing) > 1:
        middle = (failing + passing) // 2
        passing, failing = (passing, middle) if fails_at(middle) else (middle, failing)


def _lower(failing: int, fails_at: Callable[[int], bool]) -> None:
    """Find the least count that fails. It is often the one at hand, which a single try shows."""
    if failing > 1 and fails_at(failing - 1):
        _bisect(0, failing - 1, fails_at)


class _Shrinker:
    def __init__(self, unit: Unit, scenario: Scenario, outcome: Outcome, fails: Fails) -> None:
        self.unit, self.best, self.outcome, self.fails = unit, scenario, outcome, fails
        self.deadline = time.monotonic() + _SECONDS

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.best.steps

    def keep_if_failing(self, candidate: Scenario) -> bool:
        if not candidate.steps or candidate.steps[-1].overlap or time.monotonic() > self.deadline:
            return False
        if outcome := self.fails(candidate):
            self.best, self.outcome = candidate, outcome
        return bool(outcome)

    def attempt(self, index: int, *steps: Step) -> bool:
        """Keep `steps` in place of step `index` if the scenario still fails."""
        return self.keep_if_failing(replace(self.best, steps=(*self.steps[:index], *steps, *self.steps[index + 1 :])))

    def change(self, index: int, **changes: Any) -> bool:
        step = replace(self.steps[index], **changes)
        return self.attempt(index, replace(step, beats=self.unit.legalise(step.beats)))

    def data_steps(self) -> list[int]:
        """Last first, so that removing one leaves the other numbers good. Loads stay whole."""
        data = self.unit.inputs[0]
        return [n for n, step in enumerate(self.steps) if self.unit.channel_of(step.beats) is data][::-1]

    def stop_at_the_fault(self) -> None:
        """Try without the inputs after the one whose result was wrong."""
        index, fault, ratio = self.outcome.index, self.outcome.fault, self.unit.ratio
        if not (fault and ratio and index in self.data_steps()) or fault.transaction is None:
            return
        step, rows = self.steps[index], (fault.transaction // ratio[1] + 1) * ratio[0]
        block = rows_of(step.beats)
        if rows < block:
            self.change(index, beats=select(step.beats, slice(rows)), repeats=1)
        elif rows <= step.rows - block:
            self.change(index, repeats=-(-rows // block))

    def drop_options(self, index: int) -> None:
        for option, plain in (("cut", None), ("idle", None), ("blocked", None), ("eager", False)):
            if getattr(self.steps[index], option) != plain:
                self.change(index, **{option: plain})
        for side in ("idle", "blocked"):
            pause = getattr(self.steps[index], side)
            for after in range(min(pause.after, 2) if pause else 0):
                if self.change(index, **{side: Pause(after, pause.clocks)}):
                    break

    def shorten_life(self, index: int) -> None:
        """Make a long step a repeated block that is as short as it can be, and send that as few times as still fail."""
        step = self.steps[index]
        if step.rows <= _MOST_UNROLLED and step.repeats == 1:
            return
        if step.repeats > 1 and self.change(index, repeats=1) and rows_of(step.beats) <= _MOST_UNROLLED:
            return
        step = self.steps[index]
        for frames in _BLOCKS:
            block = self.unit.legalise(select(step.beats, slice(frames * self.unit.frame)))
            shorter = rows_of(block) < rows_of(step.beats)
            if shorter and self.change(index, beats=block, repeats=-(-step.rows // rows_of(block))):
                break
        self.stop_at_the_fault()
        _lower(self.steps[index].repeats, lambda repeats: self.change(index, repeats=repeats))
        step = self.steps[index]
        if step.repeats > 1 and step.rows <= _MOST_UNROLLED:
            self.change(index, beats=select(step.beats, np.arange(step.rows) % rows_of(step.beats)), repeats=1)

    def shorten_pauses(self, index: int) -> None:
        for side in ("idle", "blocked"):
            if pause := getattr(self.steps[index], side):

                def fails_at(clocks: int, side: str = side, after: int = pause.after) -> bool:
                    return self.change(index, **{side: Pause(after, clocks)})

                _lower(pause.clocks, fails_at)

    def drop_rows(self, index: int) -> None:
        frame = self.unit.frame
        size = rows_of(self.steps[index].beats) // frame // 2 if self.steps[index].repeats == 1 else 0
        while size and time.monotonic() < self.deadline:
            end, tries = rows_of(self.steps[index].beats), 0
            while end > 0 and tries < 32:
                rows = rows_of(self.steps[index].beats)
                keep = np.r_[: max(end - size * frame, 0), end:rows]
                tries += not (len(keep) and self.change(index, beats=select(self.steps[index].beats, keep)))
                end -= size * frame
            size = min(size // 2, rows_of(self.steps[index].beats) // frame // 2 or size // 2)

    def simplify_stalls(self, index: int) -> None:
        def with_stalls(stalls: np.ndarray) -> bool:
            return self.attempt(index, replace(self.steps[index], stalls=stalls))

        if not self.steps[index].stalls.any() or with_stalls(NO_STALLS):
            return
        step = self.steps[index]
        late = self.outcome.fault and (self.outcome.fault.transaction or 0) > _MOST_UNROLLED
        if late and self.unit.output.ready and (step.stalls > GAP).any():  # the stalls may only have filled a FIFO
            one_stall = replace(step, stalls=NO_STALLS, blocked=step.blocked or Pause(0, self.outcome.trace.cycle))
            if self.attempt(index, one_stall):
                return
        for flag in (GAP, WAIT_FOR_VALID, STALL):
            with_stalls(self.steps[index].stalls & np.uint8(7 ^ flag))
        # A steady rhythm survives the removal of transactions, which a random pattern does not.
        for flag in (flag for flag in (STALL, GAP) if (self.steps[index].stalls & flag).any()):
            for length in (1, 2, 4, 8, 16, 32, 64, 128):
                if with_stalls(np.array([flag] * length + [0], np.uint8)):
                    return

    def set_values(self, index: int, port: Port, where: Any, value: int) -> bool:
        beats = self.steps[index].beats
        values = beats[port.name].copy()
        values.flat[where] = value
        return not np.array_equal(values, beats[port.name]) and self.change(index, beats=beats | {port.name: values})

    def simplify_values(self, index: int, port: Port) -> None:
        size = count = self.steps[index].beats[port.name].size
        short = self.outcome.trace.cycle <= _SHORT_CYCLES
        while size and count <= _MOST_VALUES:
            for first in range(0, count, size):
                self.set_values(index, port, slice(first, first + size), port.rest)
            size = size // 2 if short else 0
        for at in np.flatnonzero(self.steps[index].beats[port.name] != port.rest)[: 16 * short]:
            value = int(self.steps[index].beats[port.name].flat[at])
            _bisect(port.rest, value, lambda value, at=at: self.set_values(index, port, at, value))  # type: ignore[misc]
