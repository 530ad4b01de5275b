"""The cocotb test that runs a job on the portable driver."""

import re
import subprocess
from pathlib import Path
from typing import Any

import cocotb
from cocotb.task import bridge

from ..golden.errors import ChaosError, unknown
from ..rtl.parameters import Bits
from . import startup  # noqa: F401
from .bench import Heartbeat, serve
from .console import Console
from .design import Design
from .job import Job
from .netlist.vhdl import GHDL_FLAGS
from .portable import PortableDriver
from .unit import Unit


@cocotb.test()
async def regression(dut: Any) -> None:
    def make_driver(job: Job, unit: Unit, console: Console) -> PortableDriver:
        design = unit.design
        if design.is_vhdl:  # names have no case there, and the simulator refuses a generic that it cannot set
            ways = _ghdl_ports(design) if job.simulator == "ghdl" else {}
            named = {
                name.lower(): name for name in (*ways, *unit.pins()[0], *unit.pins()[1], *unit.ties, *unit.unchecked)
            }
            signals = {name: handle for lower, name in named.items() if (handle := dut._get(lower)) is not None}
        else:
            ways, signals = {}, {str(name): handle for name, handle in dut._items() if hasattr(handle, "value")}
            _check_parameters(design, signals)
        sized = {name: (ways.get(name.lower()), len(h)) for name, h in signals.items() if hasattr(h, "__len__")}
        # VPI hides a record, which is no reason to leave it unchecked unseen.
        listed = {name.lower() for name in (*sized, *unit.pins()[1], *unit.unchecked)}
        sized |= {name: (way, 0) for name, way in ways.items() if way == "output" and name not in listed}
        unit.check_ports(_icarus_ports(design.top) if job.simulator == "icarus" else sized)
        live = job.structure.live_assertions if job.structure else []
        return PortableDriver(unit, signals, Heartbeat(), console, live)

    await bridge(serve)(make_driver)


def _check_parameters(design: Design, signals: dict[str, Any]) -> None:
    """Icarus goes on with the default when it cannot apply an override, so read each one back."""
    for name, wanted in design.parameters.items():
        if name not in signals:
            raise unknown(f"parameter of {design.top}", name, [n for n, h in signals.items() if h.is_const])
        value = signals[name].value
        if isinstance(wanted, str):
            same = not isinstance(value, bytes) or value == wanted.encode()
        elif isinstance(value, int | float):
            same = value == wanted
        else:
            number, bits = wanted.value if isinstance(wanted, Bits) else wanted, str(value)
            same = not bits.strip("01") and number in (int(bits, 2), int(bits, 2) - (1 << len(bits)))
        if not same:
            raise ChaosError(
                f"the simulator ignored or truncated the parameter {name} = {wanted!s:.80}: it is {value!s:.80}"
            )


def _ghdl_ports(design: Design) -> dict[str, str]:
    """The direction of each."""
    top, generics = design.top.lower(), [f"-g{name}={value}" for name, value in design.generics.items()]
    command = [
        "ghdl",
        "-r",
        f"--work={top}",
        *GHDL_FLAGS,
        top,
        *generics,
        "--disp-tree=port",
        "--stop-time=0ns",
        "--max-stack-alloc=0",
    ]
    tree = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    ports = re.findall(r"^ {0,2}[+`]-(\w+) \[port (\w+)\]", tree, re.MULTILINE)
    return {name: {"in": "input", "inout": "inout"}.get(way, "output") for name, way in ports}


def _icarus_ports(top: str) -> dict[str, tuple[str | None, int]]:
    """VPI does not tell cocotb a port's direction, but the compiled design lists them."""
    text = Path(f"{top}.vvp").read_text(errors="replace")
    scope = re.search(rf'\.scope module, "{re.escape(top)}" "[^"]+" \d+ \d+;\n((?:\s+\..*\n)*)', text)
    ports = re.findall(r'\.port_info \d+ /(\w+) (\d+) "([^"]+)"', scope[1] if scope else "")
    return {name: (direction.lower(), int(width)) for direction, width, name in ports}
