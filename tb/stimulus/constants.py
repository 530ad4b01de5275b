"""The test `constants`: the values that the design itself compares with, and their neighbours."""

import random
from collections.abc import Iterator

import numpy as np

from ..netlist.structure import InputField, Structure
from ..scenario import NO_STALLS, Scenario, Step, scenario_of
from ..unit import Channel, Port, Unit
from .signals import as_beats, data_of
from .stalls import stall_pattern
from .waveforms import noise

_ROWS_IN_A_SCENARIO = 256
_OFFSETS = (0, 0, 0, 0, 1, -1)


def constants(unit: Unit, rng: np.random.Generator, structure: Structure, rows: int) -> Iterator[Scenario]:
    """Take the constants by turns, with others beside and before them: a condition may need several at once."""
    targets: list[list[InputField] | int] = [*structure.comparisons, *structure.constants]
    turn = 0
    for n, at in enumerate(range(0, rows, _ROWS_IN_A_SCENARIO)):
        table = _Table(unit.inputs[0], rng, min(_ROWS_IN_A_SCENARIO, rows - at), quiet=n % 2 == 1)
        row = 0
        while row < table.rows:
            others = targets[: len(structure.comparisons)] or targets
            company = table.draw.choices(others, k=table.draw.choice([0, 0, 1, 2, 4]))
            last = row
            for target in (*company, table.draw.choice(targets) if n % 3 else targets[turn % len(targets)]):
                if isinstance(target, int):
                    table.produce(target, row)
                else:
                    last = max(last, table.meet(target, row))
            row = table.hold(last) + 1
            turn += n % 3 == 0
        stalls = stall_pattern(rng, n // 4) if n % 4 == 3 else NO_STALLS
        yield scenario_of(unit, Step(as_beats(unit.inputs[0], table.columns), stalls))


class _Table:
    """Rows of noise, or of zeros and ones that pass a value through arithmetic, into which constants are written."""

    def __init__(self, channel: Channel, rng: np.random.Generator, rows: int, quiet: bool) -> None:
        self.rows, self.data = rows, data_of(channel)
        self.ports = {port.name: port for port in channel.ports}
        self.draw = random.Random(int(rng.integers(2**63)))
        self.columns = {port.name: noise(port, rng, rows).astype(object) for port in channel.ports}
        for port in self.data if quiet else ():
            neutral = np.array([0, 0, 1, 1 << port.format.frac], object)
            self.columns[port.name] = neutral[rng.integers(0, 4, (rows, 1))].repeat(port.count or 1, 1)

    def meet(self, fields: list[InputField], row: int) -> int:
        """Write the bits of a comparison, the oldest on `row`, and return the row that gets the newest."""
        last = row + max(field.age for field in fields)
        nudged = self.draw.choice(fields)
        for field in fields:
            if last - field.age < self.rows:
                column, lowest_bit = self.columns[field.port], field.mask & -field.mask
                value = column[last - field.age, field.element] & ~field.mask | field.value
                value += lowest_bit * self.draw.choice(_OFFSETS) if field is nudged else 0
                column[last - field.age, field.element] = self.ports[field.port].format.wrapped(value)
        return last

    def produce(self, constant: int, row: int) -> None:
        """Write an operand that may bring a computed value to a constant: alone, scaled, or by a sum or difference."""
        draw = self.draw
        port, element = self._operand()
        other_port, other_element = self._operand()
        other = self.columns[other_port.name][max(row - draw.choice([0, 0, 1]), 0), other_element]
        shift = draw.choice([port.format.frac, other_port.format.frac, draw.randrange(port.format.width)])
        sums = constant - other, constant + other, other - constant, constant ^ other
        value = draw.choice([constant, constant, constant, -constant, constant << shift, constant >> shift, *sums])
        self.columns[port.name][row, element] = port.format.wrapped(value + draw.choice(_OFFSETS))

    def hold(self, row: int) -> int:
        """Now and then repeat a row several times. Return the last row that has its values."""
        if row >= self.rows or self.draw.random() > 0.03:
            return row
        last = row + self.draw.choice([1, 1, 2, 4, 20])
        for column in self.columns.values():
            column[row : last + 1] = column[row]
        return last

    def _operand(self) -> tuple[Port, int]:
        port = self.draw.choice(self.data)
        return port, self.draw.randrange(port.count or 1)
