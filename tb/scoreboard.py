"""Run a scenario on the model and on a driver, and check one against the other."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..golden.rounding import Probe
from .checks import Transfers, check_outputs
from .driver import Driver, Fault, Trace
from .scenario import Scenario, Step, chunks
from .sequencer import FULL
from .timing import Timing, TimingCheck
from .unit import Beats, Unit, join, rows_of, select


def _nothing() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Outcome:
    """What was found in one trace of a step, or in the reset before it."""

    index: int
    step: Step
    fault: Fault | None
    trace: Trace = field(default_factory=lambda: Trace(_nothing(), _nothing(), _nothing()))
    got: Transfers = field(default_factory=lambda: Transfers({}, _nothing(), 0))
    timing: Timing = field(default_factory=Timing)

    @property
    def pushed_back(self) -> bool:
        """Whether inputs waited in vain throughout a trace that was all stalled outputs."""
        trace = self.trace
        return bool(self.step.blocked) and trace.end == FULL and not len(trace.accepted) and trace.sent < self.step.rows


class _Ledger:
    """The outputs that the design still owes, and the one that it was holding when the last trace ended."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.owed: Beats = {}
        self.taken = 0
        self.held: Trace | None = None

    def check(self, trace: Trace, complete: bool) -> tuple[Transfers, Fault | None]:
        if self.held:
            offered, words = np.r_[self.held.offered, trace.offered], np.vstack([self.held.words, trace.words])
            trace = replace(trace, offered=offered, words=words)
        got, fault = check_outputs(self.unit, trace, self.owed, complete, self.taken)
        count = len(got.cycles)
        self.owed = select(self.owed, slice(count, None)) if count < rows_of(self.owed) else {}
        self.taken += count
        stalled = len(trace.offered) and not trace.offered[-1] & 1
        self.held = replace(trace, offered=trace.offered[-1:], words=trace.words[-1:]) if stalled else None
        return got, fault


def predict(unit: Unit, scenario: Scenario, probe: Probe) -> Iterator[Beats]:
    """Yield the model's outputs for each chunk of each step."""
    state: Any = None
    for step in scenario.steps:
        if step.repeats > 1 and not unit.stateful:
            yield from _tiled(unit.model(state, step.beats, probe)[1], step, chunks(unit, step))
        else:
            for beats in chunks(unit, step):
                state, outputs = unit.model(state, beats, probe)
                yield outputs
        if step.cut is not None:
            state = unit.after_reset(state)


def _tiled(outputs: Beats, step: Step, chunks: Iterator[Beats]) -> Iterator[Beats]:
    """Without state, each repeat of a block gives the same outputs."""
    count, previous, tiled = rows_of(outputs), None, outputs
    for beats in chunks:
        if beats is not previous:
            tiled = select(outputs, np.tile(np.arange(count), rows_of(beats) // rows_of(step.beats)))
        previous = beats
        yield tiled


def play(driver: Driver, scenario: Scenario, predictions: Iterator[Beats]) -> Iterator[Outcome]:
    """Yield outcomes in order, up to the first with a fault."""
    driver.power_up(scenario.power_up or 0)
    ledger, before = _Ledger(driver.unit), None
    for index, step in enumerate(scenario.steps):
        if (not before or before.cut is not None) and (fault := driver.reset(step.eager)):
            yield Outcome(index, step, fault)
            return
        overlapped = bool(before and before.overlap)
        ledger = ledger if overlapped else _Ledger(driver.unit)
        timing = None if overlapped else TimingCheck(driver.unit, step)
        for outcome in _play_step(driver, index, step, ledger, timing, predictions):
            yield outcome
            if outcome.fault:
                return
        before = step


def _play_step(
    driver: Driver, index: int, step: Step, ledger: _Ledger, timing: TimingCheck | None, predictions: Iterator[Beats]
) -> Iterator[Outcome]:
    driver.begin(step)
    ended = False
    for beats in chunks(driver.unit, step):
        expected = next(predictions)
        if ended:  # by a cut
            continue
        ledger.owed = join([ledger.owed, expected])
        for trace in driver.send(step, beats, rows_of(ledger.owed)):
            ended = not trace.goes_on
            got, fault = ledger.check(trace, complete=ended and step.cut is None and not step.overlap)
            measured = Timing()
            if timing and not fault:
                measured, fault = timing.check(trace.accepted, got.cycles)
            yield Outcome(index, step, fault, trace, got, measured)


def first_fault(driver: Driver, scenario: Scenario) -> Outcome | None:
    return next((o for o in play(driver, scenario, predict(driver.unit, scenario, Probe())) if o.fault), None)
