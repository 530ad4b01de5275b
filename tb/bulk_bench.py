"""The process that runs a job on the bulk driver: `python -m chaosrtl.tb.bulk_bench BUILD_FOLDER`."""

import sys
from dataclasses import replace
from pathlib import Path

from . import startup  # noqa: F401
from .bench import Bench, serve
from .bulk import BulkDriver
from .console import Console
from .driver import Driver
from .job import Answer, Job
from .unit import Unit

WAVE_CYCLES = 20_000  # that a waveform shows before a failure; a whole long life would take gigabytes


def _driver(job: Job, unit: Unit, console: Console) -> Driver:
    if job.netlist or job.mutants:  # a netlist has the unit's ties inside, and no port that is left unchecked
        unit = replace(unit, ties={}, unchecked=())
    if job.mutants:
        from .equivalence import SELECTOR

        unit = replace(unit, ties={SELECTOR: 0})
    first_wave_cycle = max(job.scenario.cycles - WAVE_CYCLES, 0) if job.scenario else 0
    return BulkDriver(unit, Path(sys.argv[1]), console, first_wave_cycle)


def _work(job: Job, driver: Driver) -> Answer:
    if job.mutants:
        from .mutant_bench import run_mutants

        return run_mutants(job, driver)
    if job.coverage:
        from .coverage_bench import run_with_coverage

        return run_with_coverage(job, driver)
    return Bench(job, driver).run()


if __name__ == "__main__":
    serve(_driver, _work)
