"""Precision sweeps: one unit at many word lengths, each point checked in RTL."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..golden.cache import code_hash
from ..golden.config import Config
from ..golden.errors import ChaosError
from ..golden.formats import Rounding
from ..golden.rounding import Probe
from ..reports.records import Record
from ..reports.store import DEFAULT_OUT, changed_sources, fingerprint, prepare, save_results
from ..reports.sweeps import write_sweep_files
from .accuracy import evaluate, measure
from .describe import blank_record, described
from .executor import Workers
from .job import Job, Spec
from .regression import file_stem, keep_files, simulators
from .search import Unreachable, recommend
from .simulate import Result, simulate
from .synthesis import SynthJob, families, synthesise
from .targets import Target, build, resolve
from .toolchain import find_tool
from .unit import rows_of

MAX_BITS = 30
MODEL = "model"  # in place of a simulator's name
# Below this many clocks of a small design, Icarus is done before Verilator has built it.
_SMALL_JOB = 15_000
_TESTS = ("data", "corners", "exhaustive", "random", "resets")


@dataclass(frozen=True)
class Sweep:
    results: list[Record]
    recommended: dict[str, Any] | None = None
    message: str = ""  # why nothing is recommended
    folders: Sequence[Path] = ()


def parse_bits(text: str) -> list[int]:
    """5:20, 8:24:4, 12 or 8,12,16."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?::|-|\.\.)\s*(\d{1,9})\s*(?::\s*([1-9]\d{0,8})\s*)?", text)
    if not match and not re.fullmatch(r"\s*\d{1,9}(\s*,\s*\d{1,9})*\s*", text):
        raise ChaosError(f"cannot read the bits '{text}'; write them like 5:20, 8:24:4 or 8,12,16")
    if match and int(match[1]) > int(match[2]):
        raise ChaosError(f"the range of bits {text} is reversed; write {match[2]}:{match[1]}")
    bits = _checked([int(match[1]), int(match[2])] if match else map(int, text.split(",")))
    return list(range(bits[0], bits[-1] + 1, int(match[3] or 1))) if match else bits


def _checked(bits: Iterable[int]) -> list[int]:
    ordered = sorted(set(bits))
    if not ordered or ordered[0] < 1 or ordered[-1] > MAX_BITS:
        given = f"{ordered[0]} to {ordered[-1]}" if ordered else "none"
        raise ChaosError(f"a sweep takes 1 to {MAX_BITS} fractional bits, not {given}")
    return ordered


def sweep(
    *targets: Target,
    bits: str | Iterable[int] = "5:20",
    roundings: Sequence[Rounding | str] = (),
    max_error: float | None = None,
    rtl: bool = True,
    sim: str | None = None,
    family: str | None = None,
    seed: int = 0,
    config: Config | None = None,
    save: str | Path | None = None,
    fresh: bool = False,
    out: str | Path = DEFAULT_OUT,
    workers: Workers | None = None,
) -> Sweep:
    """Build each target again at each width, measure it against float, and check it in RTL.

    Points that passed before, with nothing changed since, are kept unless `fresh`. With `max_error`, also find the
    cheapest formats that meet it, and save them as a model at `save`.
    """
    widths = parse_bits(bits) if isinstance(bits, str) else _checked(bits)
    specs, out, workers = resolve(targets, config), Path(out), workers or Workers()
    if max_error is not None and not 0 < max_error < float("inf"):
        raise ChaosError(f"--max-error must be above 0, not {max_error}")
    if max_error is not None and (len(specs) > 1 or len(roundings) > 1):
        raise ChaosError(
            "--max-error takes one unit and one rounding mode at a time; --unit picks one of a file's units"
        )
    simulator = MODEL if not rtl else simulators(sim)[0] if sim else ""
    family = family and families(family)[0]
    for spec in specs:
        if not build(spec).precision:
            raise ChaosError(f"nothing in {spec.name} depends on the width; use {{frac}} in its formats and parameters")

    modes: list[str | None] = [*roundings] or [None]
    points = {
        job.model_dump_json(): (spec, job)
        for spec in specs
        for rounding in modes
        for width in widths
        for job in [_job(spec.configured(frac_bits=width, rounding=rounding), simulator, seed)]
    }
    earlier = [] if fresh else [record for record in prepare(out) if record.status == "passed"]
    records = {key: record for key, (_, job) in points.items() if (record := _finished(job, earlier, workers))}

    def done(job: Job, result: Result) -> None:
        spec, _ = points[key := job.model_dump_json()]
        records[key] = record = keep_files(result, out).record.but(family=str(spec.config))
        save_results([record], out, drop=lambda old: old.key[:3] == record.key[:3] and (rtl or old.tool == MODEL))

    workers.each(point, [job for key, (_, job) in points.items() if key not in records], "Sweeping", done)
    if family:
        costed = {
            key: SynthJob(points[key][1].spec, family=family) for key, r in records.items() if r.status == "passed"
        }
        keys = {id(job): key for key, job in costed.items()}

        def add_cost(job: SynthJob, cost: Record) -> None:
            changes = {"resources": cost.resources, "status": cost.status, "message": cost.message}
            records[keys[id(job)]] = record = records[keys[id(job)]].but(**changes)
            save_results([record], out)

        workers.each(synthesise, list(costed.values()), "Synthesising", add_cost)
    result = Sweep([records[key] for key in points])
    if max_error is not None:
        spec = specs[0].configured(rounding=modes[0])
        target = Path(save) if save else out / f"{file_stem(specs[0])}-recommended.npz"
        result = _with_recommendation(
            result, spec, _job(spec, simulator, seed), max_error, widths, target, out, workers
        )
    folders = [out / "sweeps" / file_stem(spec) for spec in specs]
    for spec, folder in zip(specs, folders, strict=True):
        own = [r for r in result.results if (r.unit, r.family) == (spec.name, str(spec.config))]
        write_sweep_files(own, folder)
    return replace(result, folders=folders)


def _job(spec: Spec, simulator: str, seed: int) -> Job:
    return Job(spec=spec, command="sweep", simulator=simulator, seed=seed, tests=_TESTS, overflow_fails=False)


def _finished(job: Job, earlier: list[Record], workers: Workers) -> Record | None:
    blank = blank_record(job.command, job.spec, None)
    for record in earlier:
        same_tool = record.tool == job.simulator or (not job.simulator and record.tool != MODEL)
        if record.key[:3] == blank.key[:3] and same_tool and (record.seed, record.code_hash) == (job.seed, code_hash()):
            try:
                now = described(blank, build(job.spec))
            except ChaosError:
                return None
            # A cluster's workers have tools of their own, which we cannot ask.
            here = record.simulator and not workers.cluster
            version = find_tool(str(record.simulator)).version if here else record.tool_version
            same_files = now.sources.items() <= record.sources.items() and not changed_sources(record)
            if same_files and (record.source_hash, record.tool_version) == (now.source_hash, version):
                return record
    return None


def point(job: Job) -> Result:
    """One width. The figures are from the RTL's output where it ran the whole workload, and else from the model."""
    result = Result(job.spec, blank_record(job.command, job.spec, job.simulator or MODEL).but(seed=job.seed))
    try:
        unit = build(job.spec)
        if job.simulator != MODEL:
            rows = rows_of(unit.workload(job.rng("workload"), Probe()).beats)
            small = unit.cost(unit.interval or 1) * rows < _SMALL_JOB
            job = job.but(
                simulator=job.simulator or ("ghdl" if unit.design.is_vhdl else "icarus" if small else "verilator")
            )
            result = simulate(job.but(effort="bulk" if job.bulk else "short", whole=small))
            if result.record.status != "passed" or job.bulk or small or unit.tolerance is not None:
                return result
        else:
            result.record = described(result.record, unit).but(
                latency_cycles=unit.latency, interval_cycles=unit.interval
            )
        fields = measure(unit, *evaluate(unit, job.rng("workload")), whole=True)
        result.record = result.record.but(status="passed", **fields)
        result.record.sources |= fingerprint(unit.imported())
    except ChaosError as error:
        result.record = result.record.but(status="error", message=str(error), frac_bits=job.spec.config.frac_bits)
    return result


def _with_recommendation(
    swept: Sweep, spec: Spec, job: Job, max_error: float, widths: list[int], file: Path, out: Path, workers: Workers
) -> Sweep:
    family = swept.results[0].family
    save_results([], out, drop=lambda old: (old.command, old.unit, old.family) == ("recommend", spec.name, family))
    try:
        choice = recommend(spec, max_error, widths, job)
    except Unreachable as error:
        return replace(swept, message=str(error))

    def keep(_: Job, result: Result) -> Record:
        record = keep_files(result, out).record
        return record.but(family=family, metrics=record.metrics | {"target_error": max_error})

    last = job.but(spec=choice.spec, command="recommend", overflow_fails=True)
    (record,) = workers.records(point, [last], "Confirming", out, keep)
    if record.status != "passed":
        return Sweep([*swept.results, record], message=f"the formats that meet {max_error:g} failed in RTL")
    choice.model().save(file)
    summary = choice.summary() | {"model": str(file), "confirmed_in_rtl": record.simulator is not None}
    return Sweep([*swept.results, record], summary)
