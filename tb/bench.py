"""The bench: the tests of one job, on whichever driver it is given. It runs in the simulator's process."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..golden.errors import ChaosError
from ..golden.files import write_text
from ..golden.rounding import Probe
from . import stimulus
from .accuracy import measure, overflow_message
from .checks import Fault
from .driver import Driver, Scenario, Step, possible_stalls
from .explain import explain
from .job import ANSWER_FILE, HEARTBEAT_FILE, JOB_FILE, Answer, Job
from .saved import load_scenario, save_scenario
from .scoreboard import Outcome, first_fault, play, predict
from .sequencer import WAIT_FOR_VALID
from .shrink import shrink
from .targets import build
from .unit import Beats, Unit, join, rows_of, select
from .values import input_count, random_beats

# Clocks of a small design that each test may take, and scenarios that Hypothesis draws.
_CLOCKS = {"short": 2_500, "long": 20_000, "bulk": 6_000_000}
_EXAMPLES = {"short": 12, "long": 40, "bulk": 100}
_DEADLOCK = (
    "likely cause: the design waits for ready before it raises valid, which AXI4-Stream forbids, and the sink waited "
    "for valid; if your sinks never do, set valid_waits_for_ready = true in the handshake"
)
_MOST_DEFAULT_VECTORS = 1_000_000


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
        self.previous: Scenario = ()
        self.failed: tuple[Scenario, Outcome] | None = None
        self.latency: int | None = None
        self.interval: float | None = None

    def run(self, shrinking: bool = True) -> Answer:
        if self.job.scenario is not None:
            self.check("replay", load_scenario(self.unit, self.job.scenario))
        else:
            self.run_tests()
        if self.failed and (fault := self.failed[1].fault):
            self.answer.failure, self.answer.fields["mismatches"] = fault.message, fault.mismatches
            if shrinking and self.job.scenario is None:
                self.diagnose(self.failed[0], fault)
        self.answer.fields |= {"latency_cycles": self.latency, "interval_cycles": self.interval}
        return self.answer

    def run_tests(self) -> None:
        job, unit = self.job, self.unit
        # A few transactions without stalls give the timing, and with it the number of vectors that we can afford.
        first = unit.legalise(random_beats(unit.inputs[0], job.rng("timing"), 4 * (unit.ratio or (4, 1))[0]))
        if not self.check("timing", (Step(first),)):
            return
        cost = unit.cost(self.interval or 1) + (unit.model_clocks if job.bulk else 0)
        rows, latency = min(max(int(_CLOCKS[job.effort] / cost), 6), _MOST_DEFAULT_VECTORS), self.latency or 0
        vectors = rows if job.vectors is None else min(job.vectors, rows) if job.effort == "short" else job.vectors
        whole_space = unit.ratio == (1, 1) and input_count(unit.inputs[0]) <= 4 * rows
        streams: dict[str, Callable[[np.random.Generator], Iterable[Scenario]]] = {
            "corners": lambda rng: stimulus.corners(unit, rng, rows),
            "exhaustive": lambda rng: stimulus.exhaustive(unit, rng) if whole_space else (),
            "random": lambda rng: stimulus.random(unit, rng, vectors),
            "resets": lambda rng: stimulus.resets(unit, rng, min(rows, 2000), latency) if unit.reset else (),
        }
        for name in job.tests:
            if name == "data":
                self.run_workload(None if job.effort == "bulk" or job.whole else max(rows, vectors))
            elif name == "fuzz":
                self.run_fuzzer(rows, latency)
            else:
                all(self.check(name, scenario) for scenario in streams[name](job.rng(name)))
            if self.failed:
                return
        self.answer.fields["exhaustive"] = "exhaustive" in self.answer.checked and not unit.stateful

    def run_workload(self, most: int | None) -> None:
        unit, probe, outputs = self.unit, Probe(), list[Beats]()
        workload = unit.workload(self.job.rng("workload"), probe)
        whole = most is None or most >= rows_of(workload.beats)
        beats = workload.beats if whole else unit.legalise(select(workload.beats, slice(most)))
        scenario = stimulus.data_scenario(unit, beats, self.job.rng("data"))
        if self.check("data", scenario, probe, lambda outcome: outputs.append(outcome.got.values)):
            self.answer.fields |= measure(unit, workload, join(outputs), probe, whole)
            self.answer.failure = overflow_message(unit, probe) if self.job.overflow_fails else ""

    def run_fuzzer(self, rows: int, latency: int) -> None:
        from .fuzz import fuzz, scenarios

        examples = min(_EXAMPLES[self.job.effort], max(rows // 4, 3))
        strategy = scenarios(self.unit, min(max(rows // examples, 2), 16), latency)
        fuzz(strategy, examples, self.job.seed, lambda scenario: self.check("fuzz", scenario))

    def check(
        self, test: str, scenario: Scenario, probe: Probe | None = None, each: Callable[[Outcome], Any] | None = None
    ) -> bool:
        """Run a scenario, and count the outputs that the model planned and those that were compared."""
        planned, checked = self.answer.planned, self.answer.checked
        predictions = predict(self.unit, scenario, probe or Probe())
        if self.keep:
            self.kept.append((test, scenario, list(predictions)))
            predictions = iter(self.kept[-1][2])
        for outcome in play(self.driver, scenario, predictions):
            self.heartbeat()
            got, timing = len(outcome.got.cycles), outcome.timing
            planned[test] = planned.get(test, 0) + (rows_of(outcome.expected) if outcome.step.cut is None else got)
            checked[test] = checked.get(test, 0) + got
            if timing.latency is not None and test != "fuzz":
                self.latency = max(self.latency or 0, timing.latency)
                self.interval = self.interval or timing.interval
            for watcher in filter(None, (each, self.watch)):
                watcher(outcome)
            if outcome.fault:
                self.failed = scenario[: outcome.index + 1], outcome
                return False
        self.previous = scenario
        return True

    def diagnose(self, scenario: Scenario, fault: Fault) -> None:
        answer = self.answer

        if fault.kind == "mismatch":
            answer.hints = explain(self.job, self.driver, self.interval or 16)

        def fails(candidate: Scenario) -> bool:
            self.heartbeat()
            found = first_fault(self.driver, candidate)
            return bool(found and found.fault and found.fault.kind == fault.kind)

        small = shrink(self.unit, scenario, fails)
        if fault.kind == "stuck" and (possible_stalls(self.unit, small[-1].stalls) & WAIT_FOR_VALID).all():
            answer.hints = [_DEADLOCK]
        candidates = [small]
        if not self.job.bulk and self.unit.reset:
            # A live simulation keeps whatever reset does not clear, so the failure may need a past as well.
            candidates += [(*past, Step(small[-1].beats, cut=1), *small) for past in (small, self.previous)]
            candidates.append((*self.previous, Step(small[-1].beats, cut=1), *scenario))
        answer.reproducers = [save_scenario(candidate) for candidate in candidates]


def serve(make_driver: Callable[[Job, Unit], Driver], work: Callable[[Job, Driver], Answer] | None = None) -> None:
    """Do the job in the current folder, and leave the answer there."""
    job = Job.model_validate_json(Path(JOB_FILE).read_bytes())
    try:
        driver = make_driver(job, build(job.spec))
        answer = work(job, driver) if work else Bench(job, driver).run()
        driver.close()
    except ChaosError as error:
        answer = Answer(error=str(error))
    write_text(Path(ANSWER_FILE), answer.model_dump_json())
