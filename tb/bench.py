"""The bench: the tests of one job, on whichever driver it is given. It runs in the simulator's process."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..golden.errors import ChaosError
from ..golden.files import write_text
from ..golden.rounding import Probe
from .accuracy import measure, overflow_message
from .console import Console, captured
from .diagnosis import diagnose
from .driver import Driver
from .job import ANSWER_FILE, HEARTBEAT_FILE, JOB_FILE, Answer, Job
from .narration import narrate
from .saved import load_scenario
from .scenario import Scenario, Step
from .scoreboard import Outcome, play, predict
from .stimulus.basic import data_scenario
from .stimulus.plan import Plan
from .targets import build
from .tolerance import check_tolerance
from .unit import Beats, Unit, join, rows_of, select
from .values import random_beats

_TIMING_FRAMES = 4
# The tests whose steps without stalls give the latency that is reported. The others pile up work on purpose.
_TIMED = ("timing", "data", "corners", "exhaustive", "random", "resets", "replay")
_LONGEST_WAIT = {True: 1 << 23, False: 200_000}  # clocks of a small design: on the bulk driver, and under cocotb


class Heartbeat:
    """Tells the parent process that the simulation is not hung."""

    def __init__(self) -> None:
        self.last = 0.0

    def __call__(self) -> None:
        if time.monotonic() - self.last > 0.2:
            self.last = time.monotonic()
            Path(HEARTBEAT_FILE).touch()


class Bench:
    def __init__(
        self, job: Job, driver: Driver, keep: bool = False, watch: Callable[[Outcome], None] | None = None
    ) -> None:
        """`keep` collects every scenario in `kept`, with its test and predictions. `watch` sees each outcome."""
        self.keep, self.watch, self.kept = keep, watch, list[tuple[str, Scenario, list[Beats]]]()
        self.job, self.driver, self.unit, self.heartbeat = job, driver, driver.unit, Heartbeat()
        self.answer = Answer(fields={"mismatches": 0})
        self.power_ups = job.rng("power-up states")
        self.previous = Scenario(())
        self.failed: tuple[Scenario, Outcome] | None = None
        self.filled = False  # the design has refused inputs for long, while its sink was blocked
        self.first_took = 0  # clocks, from power-up to the end of the first few transactions
        self.latency: int | None = None
        self.interval: float | None = None

    def run(self, shrinking: bool = True) -> Answer:
        job, answer = self.job, self.answer
        self._be_patient()
        if job.scenario is not None:
            self.check("replay", load_scenario(self.unit, job.scenario))
        else:
            self.run_tests()
        if self.failed and (fault := self.failed[1].fault):
            answer.failure, answer.fields["mismatches"] = fault.message, fault.mismatches
            if job.scenario is not None:
                answer.hints = narrate(self.unit, self.failed[0])
            elif shrinking:
                self.hurry()  # what the shrinker finds is confirmed with full patience afterwards
                found = diagnose(job, self.driver, *self.failed, self.previous, self.interval, self.heartbeat)
                answer.hints, answer.reproducers = found
        answer.fields |= {"latency_cycles": self.latency, "interval_cycles": self.interval}
        return answer

    def hurry(self) -> None:
        """From now on, wait only well past what the design has been seen to take."""
        self.driver.patience = self.unit.patience + (0 if self.unit.timeout else 2 * self.first_took)

    def _be_patient(self) -> None:
        """Wait also for as long as the design's counters could keep it busy. Without a netlist, do so only at first."""
        unit, structure = self.unit, self.job.structure
        self.hurry()
        if unit.timeout or (self.first_took and not structure):
            return
        longest = int(_LONGEST_WAIT[self.job.bulk] / unit.cost(1))
        if structure:
            counted = math.prod(counter.wraps_after for counter in structure.counters if not counter.accumulates)
            longest = min(longest, 2 * counted - 2)
        self.driver.patience += longest

    def run_tests(self) -> None:
        job, unit, answer = self.job, self.unit, self.answer
        check_tolerance(unit, job.rng("tolerance"))
        # A few transactions without stalls give the timing, and with it the number of vectors that we can afford.
        first = unit.legalise(
            random_beats(unit.inputs[0], job.rng("timing"), _TIMING_FRAMES * (unit.ratio or (4, 1))[0])
        )
        answer.planned["timing"] = rows_of(first)
        if not self.check("timing", Scenario((Step(first),), "zeros")):
            return
        self.first_took = self.driver.cycle
        self._be_patient()
        plan = Plan(unit, job, self.interval or 1, self.latency or 0)
        tests = {name: self._planned(plan, name) for name in job.bench_tests}
        answer.planned |= {name: vectors for name, (vectors, _) in tests.items() if vectors}
        for vectors, run in tests.values():
            if vectors:
                run()
            if self.failed:
                return
        answer.fields |= {
            "exhaustive": "exhaustive" in answer.planned and not unit.stateful,
            "reach": plan.reach(self.filled),
        }

    def _planned(self, plan: Plan, name: str) -> tuple[int, Callable[[], Any]]:
        """Return the inputs that a test must get through, and the function that runs it."""
        if name == "data":
            return self._planned_workload(plan.workload_rows)
        if name == "fuzz":
            return plan.examples, lambda: self._fuzz(plan)
        test = plan.test(name)
        return test.vectors, lambda: all(self.check(name, scenario) for scenario in test.scenarios)

    def _planned_workload(self, most: int | None) -> tuple[int, Callable[[], None]]:
        unit, probe, outputs = self.unit, Probe(), list[Beats]()
        workload = unit.workload(self.job.rng("workload"), probe)
        whole = most is None or most >= rows_of(workload.beats)
        beats = workload.beats if whole else unit.legalise(select(workload.beats, slice(most)))

        def run() -> None:
            scenario = data_scenario(unit, beats, self.job.rng("data"))
            if self.check("data", scenario, probe, lambda outcome: outputs.append(outcome.got.values)):
                self.answer.fields |= measure(unit, workload, join(outputs), probe, whole)
                self.answer.failure = overflow_message(unit, probe) if self.job.overflow_fails else ""

        return rows_of(beats), run

    def _fuzz(self, plan: Plan) -> None:
        from .stimulus.fuzz import fuzz, scenarios

        strategy = scenarios(self.unit, min(max(plan.rows // plan.examples, 2), 16), plan.latency)
        fuzz(strategy, plan.examples, self.job.seed, lambda scenario: self.check("fuzz", scenario))

    def check(
        self, test: str, scenario: Scenario, probe: Probe | None = None, each: Callable[[Outcome], Any] | None = None
    ) -> bool:
        """Run a scenario, and count the inputs that went in and the outputs that were compared."""
        unit, checked, compared = self.unit, self.answer.checked, self.answer.compared
        if scenario.power_up is None:
            scenario = replace(scenario, power_up=int(self.power_ups.integers(1 << 30)))
        predictions = predict(unit, scenario, probe or Probe())
        if self.keep:
            self.kept.append((test, scenario, list(predictions)))
            predictions = iter(self.kept[-1][2])
        for outcome in play(self.driver, scenario, predictions):
            self.heartbeat()
            step, timing = outcome.step, outcome.timing
            to_the_end = step.cut is None and unit.channel_of(step.beats) is unit.inputs[0]
            checked[test] = checked.get(test, 0) + len(outcome.trace.accepted) * to_the_end
            compared[test] = compared.get(test, 0) + len(outcome.got.cycles)
            self.filled |= outcome.pushed_back
            if timing.latency is not None and test in _TIMED:
                self.latency = max(self.latency or 0, timing.latency)
                self.interval = self.interval or timing.interval
            for watcher in filter(None, (each, self.watch)):
                watcher(outcome)
            if outcome.fault:
                self.failed = replace(scenario, steps=scenario.steps[: outcome.index + 1]), outcome
                return False
        self.previous = scenario
        return True


def serve(
    make_driver: Callable[[Job, Unit, Console], Driver], work: Callable[[Job, Driver], Answer] | None = None
) -> None:
    """Do the job in the current folder, and leave the answer there."""
    job = Job.model_validate_json(Path(JOB_FILE).read_bytes())
    try:
        unit = build(job.spec)
        with captured() as console:
            driver = make_driver(job, unit, console)
            answer = work(job, driver) if work else Bench(job, driver).run()
        driver.close()
        answer.read = list(unit.imported())
    except ChaosError as error:
        answer = Answer(error=str(error))
    write_text(Path(ANSWER_FILE), answer.model_dump_json())
