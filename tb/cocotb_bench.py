"""The cocotb test that runs a job on the portable driver."""

import re
import subprocess
from pathlib import Path
from typing import Any

import cocotb
from cocotb.task import bridge

from ..golden.errors import ChaosError, unknown
from ..rtl.parameters import Bits
from .bench import Heartbeat, serve
from .design import Design
from .job import Job
from .portable import PortableDriver
from .unit import Unit
from .vhdl import GHDL_FLAGS


@cocotb.test()
async def regression(dut: Any) -> None:
    def make_driver(job: Job, unit: Unit) -> PortableDriver:
        signals = {str(name): handle for name, handle in dut._items() if hasattr(handle, "value")}
        if unit.design.is_vhdl:  # names have no case there
            named = [*unit.pins()[0], *unit.pins()[1], *unit.ties, *unit.design.parameters]
            signals |= {name: signals[name.lower()] for name in named if name.lower() in signals}
        _check_parameters(unit.design, signals)
        sized = {name: (None, len(handle)) for name, handle in signals.items() if hasattr(handle, "__len__")}
        listed = _icarus_ports(unit.design.top) if job.simulator == "icarus" else sized
        unit.check_ports(_ghdl_ports(unit, sized) if job.simulator == "ghdl" else listed)
        return PortableDriver(unit, signals, Heartbeat())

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
            raise ChaosError(f"the simulator ignored or truncated the parameter {name} = {wanted}: it is {value}")


def _ghdl_ports(unit: Unit, sized: dict[str, tuple[None, int]]) -> dict[str, tuple[str | None, int]]:
    top, spelling = unit.design.top.lower(), {name.lower(): name for name in sized}
    generics = [f"-g{name}={value}" for name, value in unit.design.parameters.items()]
    command = ["ghdl", "-r", f"--work={top}", *GHDL_FLAGS, top, *generics, "--disp-tree=port", "--no-run"]
    tree = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    ports = re.findall(r"^[+`]-(\w+) \[port (\w+)\]", tree, re.MULTILINE)
    ways = {"in": "input", "inout": "inout"}
    return {spelling[name]: (ways.get(way, "output"), sized[name][1]) for name, way in ports if name in sized}


def _icarus_ports(top: str) -> dict[str, tuple[str | None, int]]:
    """VPI does not tell cocotb a port's direction, but the compiled design lists them."""
    text = Path(f"{top}.vvp").read_text(errors="replace")
    scope = re.search(rf'\.scope module, "{re.escape(top)}" "[^"]+" \d+ \d+;\n((?:\s+\..*\n)*)', text)
    ports = re.findall(r'\.port_info \d+ /(\w+) (\d+) "([^"]+)"', scope[1] if scope else "")
    return {name: (direction.lower(), int(width)) for direction, width, name in ports}
