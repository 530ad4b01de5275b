"""Find the constants that a netlist compares with, and the input bits that would meet them."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from ...golden.formats import MAX_WIDTH
from ..unit import Port
from .cells import COMPARISONS, REGISTERS, Bit, Cell, Cells, Signal, constant
from .structure import InputField

_MOST = 1024  # of each kind


class _Origin(NamedTuple):
    """The input bit that a net carries, after `age` registers."""

    port: str
    element: int
    place: int
    age: int


def compared_constants(cells: Cells, ports: Sequence[Port]) -> tuple[list[list[InputField]], list[int]]:
    """Return the input bits that meet each comparison of inputs, and all the constants."""
    origins = _origins(cells, ports)
    comparisons: dict[str, list[InputField]] = {}
    constants: dict[int, None] = {}
    for cell in (*cells.of_type(COMPARISONS), *cells.of_type({"$add", "$sub", "$xor"})):
        for operand, other in cell.operand_pairs():
            value = constant(other)
            if value is None or len(other) > MAX_WIDTH:
                continue
            signed = value - (int(other[-1]) << len(other))
            # Where an operand is as wide as its constant, the cell's sign says nothing of what the bits mean.
            readings = [signed] if cell.number("A_SIGNED") else [value, signed][: 1 + (len(other) >= len(operand))]
            constants |= dict.fromkeys(readings)
            if cell.type in COMPARISONS and (fields := _fields(operand, readings[0], origins)):
                comparisons[repr(fields)] = fields
    for cell in cells.of_type({"$logic_not", "$reduce_or", "$reduce_bool", "$reduce_and"}):
        if fields := _fields(cell.inputs["A"], -1 if cell.type == "$reduce_and" else 0, origins):
            comparisons[repr(fields)] = fields
    hardest = sorted(comparisons.values(), key=lambda fields: -sum(field.mask.bit_count() for field in fields))
    return hardest[:_MOST], [value for value in constants if abs(value) > 2][:_MOST]


def _origins(cells: Cells, ports: Sequence[Port]) -> dict[Bit, _Origin]:
    """Follow each input bit through registers and selectors, by its shortest way."""
    origins = {
        bit: _Origin(port.name, *divmod(index, port.format.width), 0)
        for port in ports
        for index, bit in enumerate(cells.ports[port.name])
    }
    onward: dict[Bit, list[tuple[Cell, Bit]]] = defaultdict(list)
    for cell in cells.all:
        for signal in cell.data_inputs():
            for source, target in zip(signal, cell.output, strict=True):
                onward[source].append((cell, target))
    pending = deque(origins)
    while pending:
        bit = pending.popleft()
        for cell, target in onward[bit]:
            if target not in origins:
                origins[target] = origins[bit]._replace(age=origins[bit].age + (cell.type in REGISTERS))
                pending.append(target)
    return origins


def _fields(operand: Signal, value: int, origins: dict[Bit, _Origin]) -> list[InputField]:
    """Return the input bits that give `operand` this value, as far as it is made of input bits."""
    wanted = {origins[bit]: value >> place & 1 for place, bit in enumerate(operand) if bit in origins}
    if len(wanted) < 2:
        return []
    newest = min(origin.age for origin in wanted)
    fields: dict[tuple[str, int, int], InputField] = {}
    for (port, element, place, age), level in wanted.items():
        empty = InputField(port=port, element=element, age=age - newest, mask=0, value=0)
        field = fields.setdefault((port, element, age), empty)
        field.mask |= 1 << place
        field.value |= level << place
    return list(fields.values())
