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
from ..rtl.parameters import literal
from . import verilate
from .bulk import WAVE_FILE
from .cocotb_launch import ARGUMENTS_FILE, COMPILED_FILE
from .describe import blank_record, described, with_error
from .design import Design
from .job import ANSWER_FILE, HEARTBEAT_FILE, JOB_FILE, Answer, Job, Spec
from .process import ONE_THREAD, CompileError, Timeout, first_error, python, run
from .targets import build
from .toolchain import Tool, find_tool
from .vhdl import GHDL_FLAGS

_WAVE_SUFFIXES = (Path(WAVE_FILE).suffix, ".fst", ".ghw")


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
    result = Result(
        job.spec, blank_record(job.command, job.spec, job.simulator).but(simulator=job.simulator, seed=job.seed)
    )
    try:
        unit, tool = build(job.spec), find_tool(job.simulator)
        result.record = described(result.record, unit).but(tool_version=tool.version)
        design, answer, result.waves = _in_either_language(job, unit.design, tool)
        result.record = judge(result.record, job, answer)
        for scenario in answer.reproducers:
            # Only a new simulation proves that a scenario fails by itself.
            replay = job.but(scenario=scenario, waves=not job.bulk)
            again, waves = run_bench(replay, design, tool)
            if again.failure:
                notes = [f"before shrinking: {answer.failure}"] if again.failure != answer.failure else []
                result.record = result.record.but(message=again.failure, notes=[*result.record.notes, *notes])
                result.reproducer, result.waves = replay, waves
                break
    except (ChaosError, OSError) as error:
        result.compiled = not isinstance(error, CompileError)
        if result.record.status != "failed":
            result.record = with_error(result.record, error)
    result.record.seconds = round(time.monotonic() - started, 2)
    return result


def _in_either_language(job: Job, design: Design, tool: Tool) -> tuple[Design, Answer, dict[str, bytes]]:
    """A .v file may hold SystemVerilog, or older Verilog that uses one of its keywords as a name."""
    try:
        return design, *run_bench(job, design, tool)
    except CompileError as error:
        if design.is_vhdl or any(path.suffix != ".v" for path in design.sources):
            raise
        try:
            return (older := replace(design, verilog_2005=True)), *run_bench(job, older, tool)
        except CompileError:
            raise error from None


def judge(record: Record, job: Job, answer: Answer) -> Record:
    record = Record(**record.model_dump() | answer.fields).but(
        tests=answer.checked, vectors=sum(answer.checked.values())
    )
    if answer.failure:
        return record.but(status="failed", message=answer.failure, notes=answer.hints)
    # Whether these two apply depends on the unit.
    required = ["replay"] if job.scenario is not None else [t for t in job.tests if t not in ("exhaustive", "resets")]
    missing = [test for test in required or job.tests[:1] if test not in answer.checked]
    if missing or not record.vectors or answer.checked != answer.planned:
        counts = f"{record.vectors} of {sum(answer.planned.values())} planned vectors were checked"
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
            command = [*python("bulk_bench"), str(verilate.library(design, tool, job.waves, job.coverage))]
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
        return _answer(work / ANSWER_FILE, status, log), waves


def _answer(path: Path, status: int, log: str) -> Answer:
    if not path.exists():
        if "$finish" in log or "ended prematurely" in log:
            raise ChaosError(f"the design stopped the simulation before the tests were done: {first_error(log)}")
        how = f"signal {signal.Signals(-status).name}" if status < 0 else f"exit status {status}"
        what = f"crashed ({how})" if status else "ended"
        raise ChaosError(f"the simulation {what} and left no result file: {first_error(log)}")
    try:
        answer = Answer.model_validate_json(path.read_bytes())
    except ValidationError:
        raise ChaosError("the simulation left an empty or damaged result file") from None
    if answer.error:
        raise ChaosError(answer.error)
    # Simulators only warn of these, and go on with a memory of X or of random words.
    for line in log.splitlines():
        if "$readmem" in line and ("not found" in line or "Unable to open" in line):
            raise ChaosError(f"a memory image is missing; list it under `images`: {line.strip()}")
        if not answer.failure and line.startswith(("ERROR: ", "FATAL: ")):
            answer.failure = f"an assertion in the design failed: {line.strip()}"
    return answer


def _cocotb_arguments(job: Job, design: Design, sources: list[Path], work: Path) -> dict[str, Any]:
    libraries = [part for folder in design.library_dirs for part in ("-y", str(folder))]
    compile_args = {
        "icarus": [*libraries, "-Y", ".sv", "-grelative-include", *(["-g2005"] if design.verilog_2005 else [])],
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
        "parameters": {name: str(value) if vhdl else literal(value) for name, value in design.parameters.items()},
        "compile_args": compile_args.get(job.simulator, []),
        # cocotb-test points PYTHONHOME at our Python, which breaks any other python3 that Verilator's make would find.
        "make_args": ["-j2", f"PYTHON3={shlex.quote(sys.executable)}"],
        "sim_args": {"icarus": ["-n"], "ghdl": ["--ieee-asserts=disable"]}.get(job.simulator, []),
        "plus_args": ["--trace"] if job.simulator == "verilator" and job.waves else [],
        "timescale": None if vhdl else "1ns/1ps",
        "sim_build": str(work),
        "waves": job.waves and job.simulator != "verilator",
    }
