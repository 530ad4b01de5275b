"""Run a scenario on the model and on a driver, and check one against the other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..golden.rounding import Probe
from .checks import Fault, Timing, Transfers, check_outputs, check_timing
from .driver import Driver, Scenario, Step, Trace, possible_stalls
from .unit import Beats, Unit, join, rows_of


@dataclass(frozen=True)
class Outcome:
    """A step that ran to its end, together with any that overlapped it."""

    index: int
    step: Step
    expected: Beats
    trace: Trace
    got: Transfers
    timing: Timing
    fault: Fault | None


def predict(unit: Unit, scenario: Scenario, probe: Probe) -> Iterator[Beats]:
    """The model's outputs for each step."""
    state: Any = None
    for step in scenario:
        state, outputs = unit.model(state, step.beats, probe)
        if step.cut is not None:
            state = unit.after_reset(state)
        yield outputs


def play(driver: Driver, scenario: Scenario, predictions: Iterator[Beats]) -> Iterator[Outcome]:
    """Outcomes in order, up to the first with a fault."""
    unit = driver.unit
    driver.power_up()
    driver.reset()
    earlier: Trace | None = None
    expected: Beats = {}
    for index, (step, outputs) in enumerate(zip(scenario, predictions, strict=True)):
        expected = join([expected, outputs])
        trace = driver.run(step, rows_of(expected) - (int((earlier.offered & 1).sum()) if earlier else 0))
        overlapped, trace = earlier is not None, earlier.then(trace) if earlier else trace
        if step.overlap and len(trace.accepted) >= rows_of(step.beats) and not trace.unknown:
            earlier = trace
            continue
        got, fault = check_outputs(unit, trace, expected, complete=step.cut is None)
        timing = Timing()
        if not fault and not overlapped:
            timing, fault = check_timing(
                unit, trace.accepted, got.cycles, bool(possible_stalls(unit, step.stalls).any())
            )
        yield Outcome(index, step, expected, trace, got, timing, fault)
        if fault:
            return
        if step.cut is not None:
            driver.reset()
        earlier, expected = None, {}


def first_fault(driver: Driver, scenario: Scenario) -> Outcome | None:
    return next((o for o in play(driver, scenario, predict(driver.unit, scenario, Probe())) if o.fault), None)
