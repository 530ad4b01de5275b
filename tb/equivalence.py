"""Prove that a mutant cannot be told from the design by any sequence of inputs, from any state at power-up."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .bundle import render
from .model_checker import TO_GATES, Verdict, check
from .unit import Unit
from .yosys import run_yosys

SELECTOR = "chaosrtl_mutant"


class Equivalence:
    """`folder` has mutants.il, the netlist with the mutants behind a selector of `selector_bits`."""

    def __init__(self, unit: Unit, top: str, selector_bits: int, folder: Path) -> None:
        drives, reads = unit.pins()
        seen_bits = len(unit.inputs) + 1 + sum(port.bits for port in unit.output.ports)
        values = {"drives": drives, "reads": reads, "selector": SELECTOR, "selector_bits": selector_bits}
        (folder / "observed.v").write_bytes(render("observed.v", unit=unit, top=top, seen_bits=seen_bits, **values))
        # -zinit turns the arbitrary start of each register into an input, which both copies then share.
        reading = "read_rtlil mutants.il", "read_verilog observed.v", "hierarchy -top chaosrtl_observed"
        run_yosys([*reading, *TO_GATES, "write_aiger -ascii -zinit -map observed.map observed.aag"], folder)
        lines = (folder / "observed.aag").read_text().splitlines()
        _, self.inputs, latches, outputs, gates = map(int, lines[0].split()[1:6])
        rows = [tuple(map(int, line.split())) for line in lines[1 + self.inputs :][: latches + outputs + gates]]
        self.latches, self.outputs, self.gates = rows[:latches], rows[latches:][:outputs], rows[latches + outputs :]
        named = [line.split() for line in (folder / "observed.map").read_text().splitlines()]
        self.selector = {int(row[2]): int(row[1]) + 1 for row in named if (row[0], row[-1]) == ("input", "fv_mutant")}
        self.folder = folder

    def verdict(self, mutant: int, seconds: float) -> Verdict:
        (self.folder / f"{mutant}.aig").write_bytes(self._miter(mutant))
        return check(self.folder, str(mutant), seconds, simplify=True)

    def _miter(self, mutant: int) -> bytes:
        """Both copies side by side in binary AIGER, with one output that says they differ."""
        first_gate = self.inputs + 2 * len(self.latches) + 2
        gates: dict[tuple[int, int], int] = {}

        def both(a: int, b: int) -> int:
            a, b = max(a, b), min(a, b)
            if b < 2 or a == b or a == b ^ 1:
                return a if b == 1 or a == b else 0
            return gates.setdefault((a, b), 2 * (first_gate + len(gates)))

        nexts, outputs = [], []
        for copy, number in enumerate((0, mutant)):
            node = {n: 2 * n for n in range(self.inputs + 1)} | {
                n: number >> bit & 1 for bit, n in self.selector.items()
            }
            node |= {latch[0] // 2: latch[0] + 2 * copy * len(self.latches) for latch in self.latches}
            for out, a, b in self.gates:
                node[out // 2] = both(node[a // 2] ^ a & 1, node[b // 2] ^ b & 1)
            nexts += [node[latch[1] // 2] ^ latch[1] & 1 for latch in self.latches]
            outputs.append([node[out // 2] ^ out & 1 for (out,) in self.outputs])
        same = 1
        for a, b in zip(*outputs, strict=True):
            same = both(same, both(both(a, b ^ 1) ^ 1, both(a ^ 1, b) ^ 1))
        # One more latch holds the output, so that the circuit stays sequential however much of it is merged away.
        header = f"aig {first_gate - 1 + len(gates)} {self.inputs} {len(nexts) + 1} 1 {len(gates)}"
        text = "\n".join(map(str, [header, *nexts, same ^ 1, 2 * (first_gate - 1), ""]))
        return text.encode() + bytes(_varints([d for (a, b), out in gates.items() for d in (out - a, a - b)]))


def _varints(numbers: Sequence[int]) -> Iterator[int]:
    for number in numbers:
        while number > 127:
            yield number & 127 | 128
            number >>= 7
        yield number
