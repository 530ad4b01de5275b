"""Run one job in a simulator, and judge what comes back. Only a complete answer can pass."""

import json
import shlex
import signal
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..golden.errors import ChaosError
from ..reports.records import Record
from ..reports.store import fingerprint
from ..rtl.parameters import literal
from . import verilate
from .bulk import WAVE_FILE
from .cocotb_launch import ARGUMENTS_FILE, COMPILED_FILE
from .console import CONSOLE_FILE, failed_assertions
from .describe import blank_record, described, with_error
from .design import Design
from .driver import assertion_fault
from .job import ANSWER_FILE, HEARTBEAT_FILE, JOB_FILE, Answer, Job, Spec
from .narration import narrate
from .netlist.elaborate import elaborate
from .netlist.vhdl import GHDL_FLAGS
from .process import ONE_THREAD, CompileError, Timeout, first_error, python, run
from .saved import load_scenario
from .targets import build
from .toolchain import Tool, find_tool
from .unit import Unit

_WAVE_SUFFIXES = (Path(WAVE_FILE).suffix, ".fst", ".ghw")
_ALWAYS_APPLY = ("data", "corners", "random", "fuzz", "signals")
_UNCONFIRMED = "these inputs did not fail again in a new simulation, so an earlier test left something behind"
_ICARUS_LIST = "read.txt"


@dataclass
class Result:
    spec: Spec
    record: Record
    compiled: bool = True
    reproducer: Job | None = None
    waves: dict[str, bytes] = field(default_factory=dict)  # by suffix


def simulate(job: Job) -> Result:
    """Never raises for a fault of the design, the model or a tool: the record says what went wrong."""
    started = time.monotonic()
    record = blank_record(job.command, job.spec, job.simulator).but(simulator=job.simulator, seed=job.seed)
    result = Result(job.spec, record)
    try:
        unit = build(job.spec)
        design, tool = _netlist(unit) if job.netlist else (unit.design, find_tool(job.simulator))
        result.record = described(result.record, unit).but(tool_version=tool.version)
        job = with_structure(job, unit) if job.command in ("regress", "replay") else job
        design, answer, result.waves = _in_either_language(job, design, tool)
        result.record = judge(result.record, job, answer)
        _confirm(result, job, unit, answer, design, tool)
    except (ChaosError, OSError) as error:
        result.compiled = not isinstance(error, CompileError)
        if result.record.status != "failed":
            result.record = with_error(result.record, error)
    if job.netlist and result.compiled and result.record.message:
        result.record.message = f"on the netlist: {result.record.message}"
    result.record.seconds = round(time.monotonic() - started, 2)
    return result


def _netlist(unit: Unit) -> tuple[Design, Tool]:
    """A tool that is missing or too slow means what one that refuses the design does: this pass cannot run."""
    try:
        return elaborate(unit).design, find_tool("verilator")
    except ChaosError as error:
        raise CompileError(str(error)) from None


def with_structure(job: Job, unit: Unit) -> Job:
    """Add what the netlist shows. Without one, no bulk pass runs on it, so a medium pass must go further itself."""
    try:
        return job.but(structure=elaborate(unit).structure)
    except ChaosError:
        return job.but(effort="long") if job.effort == "medium" else job


def _confirm(result: Result, job: Job, unit: Unit, answer: Answer, design: Design, tool: Tool) -> None:
    """Keep the first reproducer that fails in a new simulation: only that proves that it fails by itself."""
    for scenario in answer.reproducers:
        replay = job.but(scenario=scenario, waves=not job.bulk)
        again, waves = run_bench(replay, design, tool)
        if again.failure:
            before = [f"before shrinking: {answer.failure}"] if again.failure != answer.failure else []
            notes = [*answer.hints, *narrate(unit, load_scenario(unit, scenario)), *before]
            result.record = result.record.but(message=again.failure, notes=notes)
            result.reproducer, result.waves = replay, waves
            return
    if answer.reproducers:
        result.record.notes += [*narrate(unit, load_scenario(unit, answer.reproducers[0])), _UNCONFIRMED]


def _in_either_language(job: Job, design: Design, tool: Tool) -> tuple[Design, Answer, dict[str, bytes]]:
    """A .v file may hold SystemVerilog, or older Verilog that uses one of its keywords as a name."""
    try:
        return design, *run_bench(job, design, tool)
    except CompileError as error:
        if design.is_vhdl or job.netlist or any(path.suffix != ".v" for path in design.sources):
            raise
        try:
            return (older := replace(design, verilog_2005=True)), *run_bench(job, older, tool)
        except CompileError:
            raise error from None


def judge(record: Record, job: Job, answer: Answer) -> Record:
    """Pass a run only if each test got through all the inputs that the plan gave it."""
    record = Record(**record.model_dump() | answer.fields).but(
        tests=answer.compared, vectors=sum(answer.compared.values()), sources=record.sources | fingerprint(answer.read)
    )
    if answer.failure:
        return record.but(status="failed", message=answer.failure, notes=answer.hints)
    # Whether the others apply depends on the unit, but at least one must.
    required = ["replay"] if job.scenario is not None else [test for test in job.tests if test in _ALWAYS_APPLY]
    required = required or [test for test in job.tests if test in answer.planned] or job.bench_tests[:1]
    missing = [test for test in required if test not in answer.checked]
    done = sum(min(answer.checked.get(test, 0), vectors) for test, vectors in answer.planned.items())
    planned = sum(answer.planned.values())
    if missing or done < planned or not record.vectors:
        counts = f"{done} of {planned} planned vectors were checked"
        return record.but(message=f"incomplete run: {counts}" + (f", and '{missing[0]}' never ran" if missing else ""))
    return record.but(status="passed")


def run_bench(job: Job, design: Design, tool: Tool) -> tuple[Answer, dict[str, bytes]]:
    """The bench's answer, and the waveform if one was asked for."""
    if design.is_vhdl and job.simulator in ("icarus", "verilator"):
        raise CompileError(f"{job.simulator} does not take VHDL; use --sim ghdl")
    with tempfile.TemporaryDirectory(prefix="chaosrtl-") as name:
        work = Path(name)
        sources = design.lay_out(work)
        (work / JOB_FILE).write_text(job.model_dump_json())
        env = tool.env | ONE_THREAD | {"HYPOTHESIS_STORAGE_DIRECTORY": str(work / "hypothesis")}
        if job.bulk:
            folder, read = verilate.library(design, tool, job.waves, job.coverage)
            command = [*python("bulk_bench"), str(folder)]
        else:
            (work / ARGUMENTS_FILE).write_text(json.dumps(_cocotb_arguments(job, design, sources, work)))
            command, env = python("cocotb_launch"), env | {"COCOTB_REWRITE_ASSERTION_FILES": ""}
        try:
            status, log = run(command, work, env, job.timeout, work / HEARTBEAT_FILE)
        except Timeout:
            raise ChaosError(
                f"the simulation hung: no progress for {job.timeout:g} s. Look for a zero-delay loop in the design "
                "or an endless one in the model, or raise --timeout"
            ) from None
        log = log.replace("ERROR cocotb: ", "").replace("INFO cocotb: ", "")
        if not job.bulk and not (work / COMPILED_FILE).exists():
            raise CompileError(f"{job.simulator} cannot compile {design.top}: {first_error(log)}")
        waves = {
            path.suffix: path.read_bytes() for path in work.iterdir() if job.waves and path.suffix in _WAVE_SUFFIXES
        }
        answer = _answer(work, status, log)
        answer.read += read if job.bulk else _files_read(work)
        return answer, waves


def _files_read(work: Path) -> list[Path]:
    """Return the user's files in the list that Icarus or Verilator left."""
    listed = (work / _ICARUS_LIST).read_text().splitlines() if (work / _ICARUS_LIST).exists() else []
    paths = [(work / name).resolve() for name in listed]
    return [path for path in paths if not path.is_relative_to(work.resolve())] + verilate.files_read(work)


def _answer(work: Path, status: int, log: str) -> Answer:
    """`log` is what the simulator printed before and after the bench, which has read the console itself."""
    console = (work / CONSOLE_FILE).read_text(errors="replace") if (work / CONSOLE_FILE).exists() else ""
    if not (work / ANSWER_FILE).exists():
        return _without_answer(status, console + log)
    try:
        answer = Answer.model_validate_json((work / ANSWER_FILE).read_bytes())
    except ValidationError:
        raise ChaosError("the simulation left an empty or damaged result file") from None
    if answer.error:
        raise ChaosError(answer.error)
    _check_images(log + console)
    if not answer.failure and (failed := failed_assertions(log)):
        answer.failure = assertion_fault(failed[0]).message
    return answer


def _without_answer(status: int, log: str) -> Answer:
    _check_images(log)
    if failed := failed_assertions(log):
        return Answer(failure=assertion_fault(failed[-1]).message)
    if "$finish" in log or "ended prematurely" in log:
        raise ChaosError(f"the design stopped the simulation before the tests were done: {first_error(log)}")
    how = f"signal {signal.Signals(-status).name}" if status < 0 else f"exit status {status}"
    what = f"crashed ({how})" if status else "ended"
    raise ChaosError(f"the simulation {what} and left no result file: {first_error(log)}")


def _check_images(log: str) -> None:
    """Simulators only warn of a missing one, and go on with a memory of X or of random words."""
    for line in log.splitlines():
        if "$readmem" in line and ("not found" in line or "Unable to open" in line):
            raise ChaosError(f"a memory image is missing; list it under `images`: {line.strip()}")


def _cocotb_arguments(job: Job, design: Design, sources: list[Path], work: Path) -> dict[str, Any]:
    libraries = [part for folder in design.library_dirs for part in ("-y", str(folder))]
    language = ["-g2005"] if design.verilog_2005 else []
    compile_args = {
        "icarus": [*libraries, "-Y", ".sv", "-grelative-include", f"-M{_ICARUS_LIST}", *language],
        "verilator": [*libraries, *verilate.flags(design), *(["--trace-vcd"] if job.waves else [])],
        "ghdl": list(GHDL_FLAGS),
    }
    vhdl = design.is_vhdl
    return {
        "simulator": job.simulator,
        "module": f"{__package__}.cocotb_bench",
        "toplevel": design.top.lower() if vhdl else design.top,
        "toplevel_lang": "vhdl" if vhdl else "verilog",
        "vhdl_sources" if vhdl else "verilog_sources": [str(path) for path in sources],
        "includes": [] if vhdl else [str(folder) for folder in design.search_dirs],
        "defines": list(design.defines),
        "parameters": design.generics if vhdl else {name: literal(value) for name, value in design.parameters.items()},
        "compile_args": compile_args.get(job.simulator, []),
        # cocotb-test points PYTHONHOME at our Python, which breaks any other python3 that Verilator's make would find.
        "make_args": ["-j2", f"PYTHON3={shlex.quote(sys.executable)}"],
        "sim_args": {
            "icarus": ["-n"],
            "ghdl": ["--ieee-asserts=disable", "--assert-level=none", "--max-stack-alloc=0"],
        }.get(job.simulator, []),
        "plus_args": ["--trace"] if job.simulator == "verilator" and job.waves else [],
        "timescale": None if vhdl else "1ns/1ps",
        "sim_build": str(work),
        "waves": job.waves and job.simulator != "verilator",
    }
