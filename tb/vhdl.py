"""VHDL for the tools that read only Verilog: GHDL's synthesiser translates it."""

import tempfile
from pathlib import Path

from .design import Design
from .process import CompileError, first_error, run
from .toolchain import find_tool
from .unit import Unit

GHDL_FLAGS = ("--std=08", "-fsynopsys", "-frelaxed")


def as_verilog(unit: Unit) -> Design:
    design = unit.design
    if not design.is_vhdl:
        return design
    generics = [f"-g{name}={value}" for name, value in design.parameters.items()]
    command = ["ghdl", "--synth", *GHDL_FLAGS, "--out=verilog", *generics, *map(str, design.sources), "-e", design.top]
    with tempfile.TemporaryDirectory(prefix="chaosrtl-") as name:
        design.lay_out(Path(name))
        status, log = run(["sh", "-c", '"$@" > netlist.v', "sh", *command], Path(name), find_tool("ghdl").env, 600)
        if status:
            raise CompileError(f"GHDL cannot synthesise {design.top}: {first_error(log)}")
        return Design(design.top, (), generated={f"{design.top}.v": (Path(name) / "netlist.v").read_text()})
