"""VHDL for the tools that read only Verilog: GHDL's synthesiser translates it."""

import re
import tempfile
from pathlib import Path

from ..design import Design
from ..process import CompileError, first_error, run
from ..toolchain import find_tool
from ..unit import Unit
from .ghdl_verilog import repaired, with_memory_images

GHDL_FLAGS = ("--std=08", "-fsynopsys", "-frelaxed")
_SECONDS = 600
_ASSERTION_CELL = re.compile(r"-- (?:.*/)?([^/\n]+:\d+):\d+\n +\w+: (?:postponed )?assert ")


def as_verilog(unit: Unit) -> Design:
    design = unit.design
    if not design.is_vhdl:
        return design
    verilog, vhdl = (_synthesised(design, "--no-formal", f"--out={language}") for language in ("verilog", "vhdl"))
    drives, reads = unit.pins()
    verilog, images = with_memory_images(verilog, design.top)
    text = repaired(verilog, vhdl, spellings=[design.top, *drives, *reads, *unit.ties])
    return Design(design.top, (), images=images, generated={f"{design.top}.v": text})


def live_assertions(design: Design) -> list[str]:
    """Return the places, as file:line, of the assertions that elaboration cannot decide."""
    return _ASSERTION_CELL.findall(_synthesised(design, "--out=vhdl"))


def _synthesised(design: Design, *options: str) -> str:
    generics = [f"-g{name}={value}" for name, value in design.generics.items()]
    command = ["ghdl", "--synth", *GHDL_FLAGS, *options, *generics, *map(str, design.sources), "-e", design.top]
    with tempfile.TemporaryDirectory(prefix="chaosrtl-") as name:
        design.lay_out(work := Path(name))
        status, log = run(["sh", "-c", '"$@" > netlist', "sh", *command], work, find_tool("ghdl").env, _SECONDS)
        if status:
            raise CompileError(f"GHDL cannot synthesise {design.top}: {first_error(log)}")
        return (work / "netlist").read_text(errors="replace")
