"""The bench for coverage: the ordinary regression, the functional bins of its traces, and Verilator's counts."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..golden.formats import Rounding
from ..golden.rounding import Probe
from .bench import Bench
from .driver import Driver
from .job import Answer, Job
from .scenario import Scenario, possible_stalls
from .scoreboard import Outcome, predict
from .sequencer import GAP
from .targets import build
from .unit import Unit, rows_of, select


def run_with_coverage(job: Job, driver: Driver) -> Answer:
    bins: dict[str, bool] = {}

    def note(outcome: Outcome) -> None:
        for name, hit in _bins(driver.unit, outcome):
            bins[name] = bins.get(name, False) or bool(hit)

    bench = Bench(job, driver, keep=True, watch=note)
    answer = bench.run(shrinking=False)
    driver.close()
    answer.bins, answer.points = bins | _ties(job, [scenario for _, scenario, _ in bench.kept]), _points()
    return answer


def _bins(unit: Unit, outcome: Outcome) -> Iterator[tuple[str, object]]:
    source, accepted, got = unit.inputs[0], outcome.trace.accepted, outcome.got
    if unit.channel_of(outcome.step.beats) is not source or not got.values:
        return
    beats = select(outcome.step.beats, slice(len(accepted)))
    if source.valid:
        gaps = (possible_stalls(unit, outcome.step.stalls) & GAP).any()
        yield "source stalls", gaps and len(accepted) > 2 and np.ptp(np.diff(accepted)) > 0
    if unit.output.ready:
        yield "sink stalls", got.stalled_clocks
    if unit.reset and unit.latency != 0:
        yield "reset in mid-flight", outcome.step.cut is not None and len(accepted) > len(got.cycles)
    for port in source.ports:
        yield f"{port.name} at its lowest", (beats[port.name] == port.range[0]).any()
        yield f"{port.name} at its highest", (beats[port.name] == port.range[1]).any()
    out = next((node for node in unit.nodes if node.name == "out"), None)
    for port in unit.output.ports:
        low, high = out.bound if out and out.bound else port.range
        if low <= port.range[0]:
            yield f"{port.name} saturates low", (got.values[port.name] == port.range[0]).any()
        if high >= port.range[1]:
            yield f"{port.name} saturates high", (got.values[port.name] == port.range[1]).any()
    if rows_of(beats):
        yield from unit.bins(beats).items()


def _ties(job: Job, scenarios: list[Scenario]) -> dict[str, bool]:
    """Only a tie can make rounding half up differ from half even. A model that ignores the mode has no such bin."""
    units: dict[Rounding, Unit] = {
        mode: build(job.spec.configured(rounding=mode)) for mode in Rounding if mode != Rounding.TOWARD_ZERO
    }

    def differs(mode: Rounding) -> bool:
        for scenario in scenarios:
            pairs = zip(*(predict(units[m], scenario, Probe()) for m in (mode, Rounding.HALF_UP)), strict=True)
            if any(not np.array_equal(a[name], b[name]) for a, b in pairs for name in a):
                return True
        return False

    return {"rounding tie": differs(Rounding.HALF_EVEN)} if differs(Rounding.FLOOR) else {}


def _points() -> dict[str, bool]:
    """Whether any instance hit each point, named "kind file:line what"."""
    hits: dict[str, bool] = {}
    for path in Path().glob("coverage-*.dat"):
        for line in path.read_text(errors="replace").splitlines()[1:]:
            point, _, count = line.rpartition(" ")
            hits[point] = hits.get(point, False) or count != "0"
    points: dict[str, bool] = {}
    for point, hit in hits.items():
        key = dict(re.findall("\x01(\\w+)\x02([^\x01']*)", point))
        kind = "toggle" if "toggle" in key["page"] else "branch"
        name = f"{kind} {Path(key['f']).name}:{key['l']} {key['o']}"
        points[name] = points.get(name, False) or hit
    return points
