"""The bench for a netlist of mutants: the ordinary regression without faults, then its scenarios on each mutant."""

from .bench import Bench
from .driver import Driver
from .equivalence import SELECTOR
from .job import Answer, Job
from .scenario import Scenario
from .scoreboard import play


def run_mutants(job: Job, driver: Driver) -> Answer:
    bench = Bench(job, driver, keep=True)
    answer = bench.run(shrinking=False)
    bench.hurry()
    # The model has run once; short scenarios go first, since most mutants die at once.
    kept = sorted(bench.kept, key=lambda item: _length(item[1]) > 1000)
    for number in range(1, job.mutants + 1 if not answer.failure else 0):
        driver.ties[SELECTOR], killer = number, ""
        for test, scenario, predictions in kept:
            bench.heartbeat()
            if any(outcome.fault for outcome in play(driver, scenario, iter(predictions))):
                killer = test
                break
        answer.killers.append(killer)
    return answer


def _length(scenario: Scenario) -> int:
    pauses = [pause.clocks for step in scenario.steps for pause in (step.idle, step.blocked) if pause]
    return sum(step.rows for step in scenario.steps) + sum(pauses)
