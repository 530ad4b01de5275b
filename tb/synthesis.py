"""`synth`: what a unit costs, by Yosys's estimate or from a vendor tool that is installed."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..golden.cache import cached
from ..golden.config import Config
from ..golden.errors import ChaosError, unknown
from ..golden.files import digest
from ..golden.names import chosen_from
from ..reports.records import Record
from ..reports.store import DEFAULT_OUT
from ..reports.vendor import parse
from .describe import attempted, blank_record
from .estimates import FAMILIES, estimate
from .executor import Workers
from .exporting import CLOCK_MHZ, exported_files, write_export
from .job import Spec
from .process import first_error, run
from .targets import Target, resolve
from .toolchain import clean_environment
from .unit import Unit
from .yosys import SECONDS

_VENDORS = {
    "vivado": ("vivado", "-mode", "batch", "-nojournal", "-source", "vivado.tcl"),
    "quartus": ("quartus_sh", "-t", "quartus.tcl"),
}


@dataclass(frozen=True)
class SynthJob:
    spec: Spec
    tool: str = "yosys"
    family: str = "xcu"
    route: bool = False
    part: str | None = None
    clock_mhz: float = CLOCK_MHZ

    @property
    def label(self) -> str:
        return f"{'nextpnr' if self.route else 'yosys'}-{self.family}" if self.tool == "yosys" else self.tool


def families(names: str | Sequence[str]) -> list[str]:
    return chosen_from("family", names, FAMILIES)


def synth(
    *targets: Target,
    family: str | Sequence[str] = (),
    route: bool = False,
    tool: str = "yosys",
    part: str | None = None,
    clock_mhz: float = CLOCK_MHZ,
    config: Config | None = None,
    out: str | Path = DEFAULT_OUT,
    workers: Workers | None = None,
) -> list[Record]:
    """A record for each target and family, xcu by default. `route` adds an Fmax on ECP5."""
    if tool != "yosys" and tool not in _VENDORS:
        raise unknown("tool", tool, ["yosys", *_VENDORS])
    if (family or route) if tool in _VENDORS else part:
        raise ChaosError("--family and --route are for Yosys, and --part is for Vivado and Quartus")
    if tool in _VENDORS and not shutil.which(_VENDORS[tool][0]):
        raise ChaosError(f"{_VENDORS[tool][0]} is not on PATH; `chaosrtl export` writes scripts to run elsewhere")
    chosen = families(family or ("ecp5" if route else "xcu"))
    if route and "ecp5" not in chosen:
        raise ChaosError("--route works for the family ecp5 alone")
    specs = resolve(targets, config)
    jobs = [SynthJob(spec, tool, name, route and name == "ecp5", part, clock_mhz) for spec in specs for name in chosen]
    workers = (workers or Workers()).ready(specs, Path(out), *([tool] if tool == "yosys" else []))
    return workers.records(synthesise, jobs, "Synthesising", Path(out))


def synthesise(job: SynthJob) -> Record:
    def work(record: Record, unit: Unit) -> Record:
        figures = estimate(unit, job.family, job.route) if job.tool == "yosys" else _vendor_run(unit, job)
        problem = f"{job.tool} failed" if figures.get("status") == "failed" else ""
        problem = f"the design has {figures['latches']} latches" if figures.get("latches") else problem
        status = "failed" if problem else "passed"
        return record.but(status=status, message=problem, resources=figures, tool_version=figures["version"])

    return attempted(blank_record("synth", job.spec, job.label), job.spec, work)


def _vendor_run(unit: Unit, job: SynthJob) -> dict[str, Any]:
    files = exported_files(unit, {job.tool: job.part} if job.part else {}, job.clock_mhz)

    def run_tool(folder: Path) -> None:
        write_export(files, folder, force=True)
        status, log = run(_VENDORS[job.tool], folder, clean_environment(), 6 * SECONDS)
        if status:
            raise ChaosError(f"{job.tool} failed: {first_error(log)}")

    program = Path(str(shutil.which(_VENDORS[job.tool][0]))).resolve()
    folder = cached("vendor", digest(files, program, program.stat().st_mtime), run_tool)
    return parse(folder / job.tool).summary()
