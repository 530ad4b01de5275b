"""What the bench does with a failure: shrink it, and say what is known of its cause."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .driver import Driver
from .explain import explain
from .job import Job, SavedScenario
from .saved import save_scenario
from .scenario import Scenario, Step, possible_stalls
from .scoreboard import Outcome, first_fault
from .sequencer import WAIT_FOR_VALID
from .shrink import Fails, shrink
from .unit import Unit

_DEADLOCK = (
    "likely cause: the design waits for ready before it raises valid, which AXI4-Stream forbids, and the sink waited "
    "for valid; if your sinks never do, set valid_waits_for_ready = true in the handshake"
)
_POWER_UP = (
    "it depends on the state at power-up, and passes when all registers start at 0: look for one without a reset"
)
_EAGER = (
    "it passes when the first input comes later: the design says that it is ready on the first clock after reset, "
    "and is not; if your senders always wait, give that many clocks as `settle` under `reset`"
)
_SHORT_RESET = "if the design needs a longer reset, give its clocks as `cycles` under `reset`"


def diagnose(
    job: Job,
    driver: Driver,
    scenario: Scenario,
    outcome: Outcome,
    previous: Scenario,
    interval: float | None,
    heartbeat: Callable[[], None],
) -> tuple[list[str], list[SavedScenario]]:
    """Return hints, and scenarios that may reproduce the failure in a new simulation, smallest first."""
    unit, kind = driver.unit, outcome.fault and outcome.fault.kind

    def fails(candidate: Scenario) -> Outcome | None:
        heartbeat()
        found = first_fault(driver, candidate)
        return found if found and found.fault and found.fault.kind == kind else None

    small, shrunk = shrink(unit, scenario, outcome, fails)
    last = small.steps[-1]
    hints = explain(job, driver, interval or 16, last) if kind in ("mismatch", "unknown") else []
    hints += _observations(unit, small, str(kind), fails)
    candidates = [small.steps]
    if not job.bulk and unit.reset:
        # A live simulation keeps whatever reset does not clear, so the failure may need a past as well.
        reset = Step(last.beats, cut=1)
        candidates += [(*past.steps, reset, *small.steps) for past in (small, previous)]
        candidates.append((*previous.steps, reset, *scenario.steps))
    saved = [save_scenario(replace(small, steps=steps), shrunk.trace.cycle if job.bulk else 0) for steps in candidates]
    return hints, [*saved, save_scenario(scenario, outcome.trace.cycle)] if kind == "stuck" else saved


def _observations(unit: Unit, scenario: Scenario, kind: str, fails: Fails) -> Iterator[str]:
    """Say what the failure needs. The shrinker has tried without each of these, unless its time ran out."""
    steps = scenario.steps
    if kind == "stuck" and (possible_stalls(unit, steps[-1].stalls) & WAIT_FOR_VALID).all():
        yield _DEADLOCK
    if scenario.power_up != "zeros" and not fails(replace(scenario, power_up="zeros")):
        yield _POWER_UP
        if kind == "reset":
            yield _SHORT_RESET
    patient = tuple(replace(step, eager=False) for step in steps)
    if any(step.eager for step in steps) and not fails(replace(scenario, steps=patient)):
        yield _EAGER
