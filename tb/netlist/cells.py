"""A flat Yosys netlist, indexed so that signals can be followed through it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

Bit = int | str  # a net's number, or the constant "0", "1", "x" or "z"
Signal = list[Bit]  # lowest bit first

REGISTERS = {"$dff", "$dffe", "$adff", "$adffe", "$sdff", "$sdffe", "$sdffce", "$aldff", "$aldffe", "$dffsr"}
SELECTORS = {"$mux", "$pmux"}
COMPARISONS = {"$eq", "$ne", "$eqx", "$nex", "$lt", "$le", "$gt", "$ge"}


@dataclass(frozen=True, eq=False)
class Cell:
    type: str
    inputs: dict[str, Signal]
    output: Signal
    parameters: dict[str, str]

    def number(self, parameter: str) -> int:
        return int(self.parameters.get(parameter, "0"), 2)

    def operand_pairs(self) -> tuple[tuple[Signal, Signal], ...]:
        """Return the two operands in either order."""
        a, b = self.inputs["A"], self.inputs["B"]
        return (a, b), (b, a)

    def data_inputs(self) -> Iterator[Signal]:
        """Yield what a register or a selector can pass on to its output."""
        if self.type in REGISTERS:
            yield self.inputs["D"]
        elif self.type in SELECTORS:
            choices, width = self.inputs["A"] + self.inputs["B"], len(self.output)
            yield from (choices[at : at + width] for at in range(0, len(choices), width))


def constant(signal: Signal) -> int | None:
    """Return the unsigned value of a signal that has only zeros and ones."""
    if signal and all(bit in ("0", "1") for bit in signal):
        return int("".join(map(str, reversed(signal))), 2)
    return None


class Cells:
    """The module `top` of what Yosys's `write_json` gave."""

    def __init__(self, text: bytes, top: str) -> None:
        module = json.loads(text)["modules"][top]
        self.ports: dict[str, Signal] = {name: port["bits"] for name, port in module["ports"].items()}
        self.all = [_cell(entry) for entry in module["cells"].values()]
        self.driver = {bit: cell for cell in self.all for bit in cell.output}
        self.readers: dict[Bit, dict[Cell, None]] = defaultdict(dict)
        for cell in self.all:
            for signal in cell.inputs.values():
                for bit in signal:
                    self.readers[bit][cell] = None
        self._names = {name: net["bits"] for name, net in module["netnames"].items() if not net["hide_name"]}

    def of_type(self, types: set[str]) -> list[Cell]:
        return [cell for cell in self.all if cell.type in types]

    def names_of(self, signal: Signal) -> list[str]:
        """Return the wires that carry a signal, those that carry little else first."""
        found = [name for name, bits in self._names.items() if signal[0] in bits and signal[-1] in bits]
        return sorted(found, key=lambda name: (len(self._names[name]), len(name)))


def _cell(entry: dict) -> Cell:
    directions, connections = entry.get("port_directions", {}), entry["connections"]
    inputs = {port: bits for port, bits in connections.items() if directions.get(port) != "output"}
    output = [bit for port, bits in connections.items() if port not in inputs for bit in bits]
    return Cell(entry["type"], inputs, output, entry["parameters"])
