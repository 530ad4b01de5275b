"""Elaborate a unit with Yosys into a flat netlist of word-level cells, cached under all that it is made from."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...golden.cache import cached, code_hash
from ...golden.errors import ChaosError
from ...golden.files import digest
from ..bundle import Bundle, bundle, render
from ..design import Design
from ..process import CompileError, Timeout, first_error
from ..toolchain import find_tool
from ..unit import Unit
from ..yosys import read_commands, run_yosys, slang_command
from .cells import REGISTERS, Cell, Cells
from .comparisons import compared_constants
from .counters import counters
from .simulation_only import without_system_tasks
from .structure import Structure
from .vhdl import live_assertions

_SECONDS = 180
_NETLIST, _STRUCTURE, _REFUSAL = "netlist.v", "structure.json", "refusal.txt"
_IMAGES = "netlist-*.mem"
_WRITE = (
    # Nothing here may choose a value for a register that has none, as Yosys's `opt_dff` would.
    "proc; flatten; delete t:$scopeinfo t:$check t:$print; bwmuxmap; opt_reduce; opt_clean -purge; memory_collect",
    f"write_verilog -noattr -extmem {_NETLIST}",
    "opt -fast -nodffe -nosdff; wreduce; opt_clean; write_json cells.json",
)
# Yosys's own reader takes a hierarchical name, or a member that it does not know, for a new wire.
_STRICT = r'logger -werror "Identifier .*[.].* is implicitly declared"'
_UNSET_REGISTER = re.compile(r"^  reg \[\d+:\d+\] (\S+) ?;$", re.MULTILINE)
_COMPARED = re.compile(r"= (\S+) +(?:==|!=|<=?|>=?) (\d+'[hd][0-9a-f]+);$", re.MULTILINE)

_timeouts: dict[str, Timeout] = {}


@dataclass(frozen=True)
class Netlist:
    design: Design  # its top has the unit's ties and parameters inside
    structure: Structure


def elaborate(unit: Unit) -> Netlist:
    """Raises ChaosError, with the tool's reason, where the design cannot be synthesised."""
    design = bundle(unit)
    opened = [path.read_bytes() for path in unit.design.opened_files()]
    inputs = design.defines, unit.inputs, *design.files, *design.files.values(), *opened
    key = digest(find_tool("yosys").identity, code_hash(), *inputs)
    folder = cached("netlists", key, lambda target: _build_once(key, unit, design, target))
    if (folder / _REFUSAL).exists():
        raise CompileError((folder / _REFUSAL).read_text())
    images = {path.name: path.read_bytes() for path in folder.glob(_IMAGES)}
    flat = Design(design.top, (), images=images, generated={_NETLIST: (folder / _NETLIST).read_text()})
    return Netlist(flat, Structure.model_validate_json((folder / _STRUCTURE).read_bytes()))


def _build_once(key: str, unit: Unit, design: Bundle, folder: Path) -> None:
    """Remember a timeout for the other jobs of this run, but not in the cache: the machine may have been busy."""
    if key not in _timeouts:
        try:
            return _build(unit, design, folder)
        except Timeout as error:
            _timeouts[key] = error
    raise _timeouts[key]


def _build(unit: Unit, design: Bundle, folder: Path) -> None:
    without_system_tasks(design).write(folder)
    try:
        cells = _synthesise(design, folder)
    except CompileError as error:
        (folder / _REFUSAL).write_text(str(error))
        return
    netlist = _with_hex_images((folder / _NETLIST).read_text(), folder)
    (folder / _NETLIST).write_text(_with_power_up_values(netlist))
    structure = _structure(unit, cells)
    if unit.design.is_vhdl:
        structure.live_assertions = live_assertions(unit.design)
    (folder / _STRUCTURE).write_text(structure.model_dump_json())


def _synthesise(design: Bundle, folder: Path) -> Cells:
    """Use Yosys's own reader, and slang for the SystemVerilog that it does not take."""
    try:
        run_yosys([_STRICT, *read_commands(design), *_WRITE], folder, _SECONDS)
    except Timeout:
        raise
    except ChaosError as error:
        try:
            run_yosys([slang_command(design), *_WRITE], folder, _SECONDS)
        except Timeout:
            raise
        except ChaosError:
            raise CompileError(first_error(str(error))) from None
    cells = Cells((folder / "cells.json").read_bytes(), design.top)
    (folder / "cells.json").unlink()
    if boxes := [cell.type for cell in cells.all if not cell.type.startswith("$")]:
        raise CompileError(f"{boxes[0]} is a black box to Yosys")
    return cells


def _with_hex_images(netlist: str, folder: Path) -> str:
    """Yosys writes images in binary. Verilator reads them at each power-up, and shifts a whole word for each digit."""
    for image in folder.glob(_IMAGES):
        words = image.read_text().split()
        if not any(word.strip("01") for word in words):
            image.write_text("".join(f"{int(word, 2):x}\n" for word in words))
            netlist = netlist.replace(f'$readmemb("{image.name}"', f'$readmemh("{image.name}"')
    return netlist


def _with_power_up_values(netlist: str) -> str:
    """Let a wide register start near a constant that it is compared with, where chance would never put it."""
    unset = set(_UNSET_REGISTER.findall(netlist))
    starts: dict[str, list[str]] = {}
    for register, value in _COMPARED.findall(netlist):
        if register in unset:
            starts.setdefault(register, []).append(value)
    body, end, rest = netlist.rpartition("endmodule")
    return body + render("power_up.v", starts=starts).decode() + end + rest


def _structure(unit: Unit, cells: Cells) -> Structure:
    ports = unit.inputs[0].ports
    comparisons, constants = compared_constants(cells, ports)
    narrowest = min(sum(port.bits for port in side) for side in (ports, unit.output.ports))
    memories = cells.of_type({"$mem_v2"})
    writable = [(cell.number("SIZE"), cell.number("WIDTH")) for cell in memories if cell.number("WR_PORTS")]
    register_bits = sum(len(cell.output) for cell in cells.of_type(REGISTERS))
    return Structure(
        counters=counters(cells),
        comparisons=comparisons,
        constants=constants,
        capacity=sum(size * max(width // narrowest, 1) for size, width in writable) + register_bits // narrowest,
        memory_bits=sum(cell.number("SIZE") * cell.number("WIDTH") for cell in memories),
        operations=sum(map(_operations, cells.all)),
    )


def _operations(cell: Cell) -> int:
    words = -(-len(cell.output) // 64)
    return words if words == 1 or cell.type not in ("$mul", "$div", "$mod") else 4 * words**2
