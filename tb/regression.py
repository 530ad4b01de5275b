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
from .job import MAX_VECTORS, TESTS, Job, Spec
from .saved import load_failure, save_failure
from .simulate import Result, simulate
from .targets import Target, build, resolve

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

    By default a unit gets a short pass on Icarus, which sees X and Z, and its bulk on Verilator. `vectors` is the
    size of the random test, and `only` picks tests by glob. Bad input raises ChaosError; a failed check does not.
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
    """A job for each simulator. A per-clock one gets a short pass where Verilator does the bulk."""
    design = build(job.spec).design
    names = chosen or (["ghdl"] if design.is_vhdl else ["verilator", "icarus"])
    jobs = [job.but(simulator=name) for name in names]
    if job.waves:
        # One simulation from start to end makes one waveform, and that of a bulk run would take gigabytes.
        return [j.but(portable=True, effort="short") for j in jobs]
    return [j.but(effort="bulk" if j.bulk else "short" if any(k.bulk for k in jobs) else "long") for j in jobs]


def run_simulations(jobs: list[Job], out: Path, workers: Workers | None, either: bool = False) -> list[Record]:
    """Each record is saved as it comes. With `either`, RTL that only one simulator compiles runs on that one."""
    workers = (workers or Workers()).ready([], out, *{job.simulator for job in jobs})
    results: dict[tuple[str, str], Result] = {}

    def key(job: Job) -> tuple[str, str]:
        return job.spec.model_dump_json(), job.simulator

    def done(job: Job, result: Result) -> None:
        results[key(job)] = keep_files(result, out)
        # A regression supersedes any replay of its unit.
        save_results([result.record], out, drop=lambda old: old.key[:3] == ("replay", *result.record.key[1:3]))

    workers.each(simulate, jobs, "Simulating", done)
    refused = [job for job in jobs if either and not results[key(job)].compiled]
    pairs = [(a, b) for a in refused for b in jobs if a.spec == b.spec and results[key(b)].compiled]
    alone = [b.but(effort="long") for _, b in pairs if not b.bulk and results[key(b)].record.status == "passed"]
    workers.each(simulate, alone, "Simulating", done)
    for job, other in pairs:
        gone, record = results.pop(key(job)).record, results[key(other)].record
        record.notes = [*record.notes, f"ran on {other.simulator} alone: {gone.message}"]
        save_results([record], out, drop=lambda old, gone=gone: old.key == gone.key)  # type: ignore[misc]
    return [results[key(job)].record for job in jobs if key(job) in results]


def file_stem(spec: Spec) -> str:
    """A name for a unit's files that no other unit or configuration shares."""
    return safe_name(spec.name, str(spec.config))


def keep_files(result: Result, out: Path) -> Result:
    record = result.record
    stem = f"{file_stem(result.spec)}-{record.simulator}"
    if result.reproducer:
        record.failure_file = str(out / "failures" / f"{stem}.json")
        save_failure(result.reproducer, record.message, Path(record.failure_file))
    for suffix, content in result.waves.items():
        record.waveform = str(out / "waves" / f"{stem}{suffix}")
        write_bytes(Path(record.waveform), content)
    result.waves = {}
    return result


def replay(file: str | Path, sim: str | None = None, out: str | Path = DEFAULT_OUT) -> list[Record]:
    """Run a saved failure again, on the sources as they are now, and write its waveform."""
    job = load_failure(Path(file))
    build(job.spec)
    return run_simulations([job.but(simulator=name) for name in simulators(sim or job.simulator)], Path(out), None)
