"""The process that runs a job on the bulk driver: `python -m chaosrtl.tb.bulk_bench BUILD_FOLDER`."""

import sys
from dataclasses import replace
from pathlib import Path

from . import startup  # noqa: F401
from .bench import Bench, serve
from .bulk import BulkDriver
from .driver import Driver
from .job import Answer, Job
from .unit import Unit


def _driver(job: Job, unit: Unit) -> Driver:
    if job.mutants:
        from .equivalence import SELECTOR

        unit = replace(unit, ties={SELECTOR: 0})  # the netlist has the unit's own ties inside
    return BulkDriver(unit, Path(sys.argv[1]), job.seed)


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
