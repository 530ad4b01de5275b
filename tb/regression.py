"""`regress` and `replay`: plan the jobs, run them, and keep their records, failures and waveforms."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ..golden.config import Config
from ..golden.errors import ChaosError
from ..golden.files import safe_name, write_bytes
from ..golden.names import chosen_from
from ..reports.records import Record
from ..reports.store import DEFAULT_OUT, save_results
from .executor import Workers
from .job import BENCH_TESTS, MAX_VECTORS, NETLIST, TESTS, Job, Spec
from .saved import load_failure, save_failure
from .simulate import Result, simulate
from .targets import Target, build, resolve
from .verdict import combined

SIMULATORS = (
    "icarus",
    "verilator",
    "ghdl",
    "nvc",
    "questa",
    "modelsim",
    "xcelium",
    "ius",
    "vcs",
    "riviera",
    "activehdl",
)


def regress(
    *targets: Target,
    sim: str | Sequence[str] | None = None,
    vectors: int | None = None,
    seed: int = 0,
    config: Config | None = None,
    unit: str | None = None,
    only: Sequence[str] = (),
    portable: bool = False,
    waves: bool = False,
    timeout: float = 120,
    out: str | Path = DEFAULT_OUT,
    workers: Workers | None = None,
) -> list[Record]:
    """Simulate each target and check it against its model. Returns a record for each unit and simulator.

    By default a unit gets a short pass on Icarus, which sees X and Z, its bulk on Verilator, and a pass on its
    netlist. `vectors` is the size of the random test and the least length of a long life, and `only` picks tests by
    glob. Bad input raises ChaosError; a failed check does not.
    """
    if vectors is not None and not 1 <= vectors <= MAX_VECTORS:
        raise ChaosError(f"--vectors must be from 1 to {MAX_VECTORS:,}, not {vectors:,}")
    if seed < 0:
        raise ChaosError(f"--seed must not be negative, and is {seed}")
    for pattern in only:
        if not any(fnmatchcase(test, pattern) for test in TESTS):
            raise ChaosError(f"the filter '{pattern}' matches no test; the tests are {', '.join(TESTS)}")
    tests = tuple(test for test in TESTS if not only or any(fnmatchcase(test, pattern) for pattern in only))
    specs, chosen = resolve(targets, config, unit), simulators(sim)
    common = Job(
        spec=specs[0], seed=seed, vectors=vectors, tests=tests, portable=portable, waves=waves, timeout=timeout
    )
    jobs = [job for spec in specs for job in plan(common.but(spec=spec), chosen)]
    return run_simulations(jobs, Path(out), workers, either=not chosen)


def simulators(sim: str | Sequence[str] | None) -> list[str]:
    return chosen_from("simulator", sim, SIMULATORS)


def plan(job: Job, chosen: Sequence[str]) -> list[Job]:
    """Return a job for each simulator, and one for the netlist. Where Verilator does the bulk, the others do less."""
    vhdl = build(job.spec).design.is_vhdl
    names = chosen or (["ghdl"] if vhdl else ["verilator", "icarus"])
    jobs = [job.but(simulator=name) for name in names]
    if job.waves:
        # One simulation from start to end makes one waveform, and that of a bulk run would take gigabytes.
        return [j.but(portable=True, effort="short") for j in jobs]
    bulk = any(j.bulk for j in jobs)
    if NETLIST not in job.tests or not (bulk or (vhdl and "ghdl" in names)):
        return [j.but(effort="bulk" if j.bulk else "short" if bulk else "long") for j in jobs]
    # The error figures come from the source. For VHDL, which Verilator cannot read, the netlist gets the bulk.
    again = tuple(test for test in BENCH_TESTS if test != "data" and (vhdl or test != "fuzz"))
    netlist = job.but(simulator="verilator", netlist=True, tests=again, effort="bulk" if vhdl else "brief")
    return [*(j.but(effort="bulk" if j.bulk else "medium" if vhdl else "short") for j in jobs), netlist]


def run_simulations(jobs: list[Job], out: Path, workers: Workers | None, either: bool = False) -> list[Record]:
    """Save a unit's records once all its jobs are done, so that none is a pass before its netlist has been tried.

    With `either`, RTL that only one simulator compiles runs on that one.
    """
    workers = (workers or Workers()).ready([], out, *{job.simulator for job in jobs if not job.is_netlist_pass})
    units: dict[str, dict[tuple[str, bool], tuple[Job, Result] | None]] = {}
    for job in jobs:
        units.setdefault(job.spec.model_dump_json(), {})[job.simulator, job.netlist] = None
    records: dict[str, list[Record]] = {}
    longer: list[Job] = []

    def done(job: Job, result: Result) -> None:
        slots = units[key := job.spec.model_dump_json()]
        slots[job.simulator, job.netlist] = job, result
        finished = [slot for slot in slots.values() if slot]
        if len(finished) < len(slots):
            return
        if alone := either and _left_alone(finished):
            longer.append(alone.but(effort="long"))
        else:
            records[key] = _saved(finished, either, out)

    workers.each(simulate, jobs, "Simulating", done)
    workers.each(simulate, longer, "Simulating", done)
    return [record for key in units for record in records[key]]


def _left_alone(finished: list[tuple[Job, Result]]) -> Job | None:
    """Return the short job that has passed, if the bulk that it was short for could not be compiled."""
    if all(result.compiled for job, result in finished if not job.is_netlist_pass):
        return None
    return next((job for job, result in finished if job.effort == "short" and result.record.status == "passed"), None)


def _saved(finished: list[tuple[Job, Result]], either: bool, out: Path) -> list[Record]:
    records = [keep_files(result, out).record for result in combined(finished, either)]
    # A regression supersedes any replay of its unit, and any result of a simulator that no longer compiles it.
    superseded = {result.record.key for job, result in finished if not job.is_netlist_pass}
    save_results(
        records, out, drop=lambda old: old.key in superseded or old.key[:3] == ("replay", *records[0].key[1:3])
    )
    return records


def file_stem(spec: Spec) -> str:
    """A name for a unit's files that no other unit or configuration shares."""
    return safe_name(spec.name, str(spec.config))


def keep_files(result: Result, out: Path) -> Result:
    record = result.record
    stem = f"{file_stem(result.spec)}-{NETLIST if record.netlist == 'failed' else record.simulator}"
    if result.reproducer and result.reproducer.scenario:
        record.failure_file = str(out / "failures" / f"{stem}.json")
        save_failure(result.reproducer, result.reproducer.scenario, record.message, Path(record.failure_file))
    for suffix, content in result.waves.items():
        record.waveform = str(out / "waves" / f"{stem}{suffix}")
        write_bytes(Path(record.waveform), content)
    result.waves = {}
    return result


def replay(file: str | Path, sim: str | None = None, out: str | Path = DEFAULT_OUT) -> list[Record]:
    """Run a saved failure again, on the sources as they are now, and write its waveform.

    A failure of the netlist runs on the netlist again, or on the source where `sim` names another simulator.
    """
    job = load_failure(Path(file))
    build(job.spec)
    names = simulators(sim or job.simulator)
    jobs = [job.but(simulator=name, netlist=job.netlist and name == job.simulator) for name in names]
    return run_simulations(jobs, Path(out), None)
