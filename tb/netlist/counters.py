"""Find the counters and accumulators of a netlist, and after how many steps something happens to each."""

import re
from collections.abc import Iterator

from .cells import COMPARISONS, REGISTERS, SELECTORS, Cell, Cells, Signal, constant
from .structure import Counter

_ADDERS = {"$add", "$sub"}
_ON_THE_WAY_BACK = {*SELECTORS, *_ADDERS, "$and", "$mod", "$pos"}


def counters(cells: Cells) -> list[Counter]:
    """Return a counter for each adder that stands between a register's output and its own input."""
    found: dict[str, Counter] = {}
    for register in cells.of_type(REGISTERS):
        own = set(register.output)
        if not any(reader.type in _ADDERS for bit in own for reader in cells.readers[bit]):
            continue
        cone = _cone(cells, register)
        for adder in (cell for cell in cone if cell.type in _ADDERS):
            for operand, addend in adder.operand_pairs():
                if operand[0] in own and not own.intersection(addend) - {operand[-1]}:
                    count = [bit for bit in dict.fromkeys(operand) if bit in own]
                    counter = _counter(cells, count, addend, adder, cone)
                    if counter.name not in found or counter.wraps_after > found[counter.name].wraps_after:
                        found[counter.name] = counter
    return list(found.values())


def _cone(cells: Cells, register: Cell) -> list[Cell]:
    """Return the selectors and adders that compute a register's next value."""
    cone: dict[Cell, None] = {}
    pending = list(register.inputs["D"])
    while pending:
        cell = cells.driver.get(pending.pop())
        if cell and cell not in cone and cell.type in _ON_THE_WAY_BACK:
            cone[cell] = None
            pending += [bit for port, signal in cell.inputs.items() if port != "S" for bit in signal]
    return list(cone)


def _counter(cells: Cells, count: Signal, addend: Signal, adder: Cell, cone: list[Cell]) -> Counter:
    span, fixed = 1 << len(count), constant(addend)
    if fixed is None:
        varying = _significant_bits(cells, addend)
        step = (1 << varying) - 1
    else:
        varying = 0
        step = min(fixed % span, -fixed % span, -fixed % (1 << len(addend)) if adder.number("B_SIGNED") else span)
    step = max(step, 1)
    limits = set() if varying > 1 else set(_limits(cells, count, adder, cone))
    return Counter(
        name=_name(cells, count),
        bits=len(count),
        wraps_after=span // step,
        thresholds=sorted({limit // step for limit in limits if step < limit < span}),
        accumulates=varying > 1,
    )


def _significant_bits(cells: Cells, addend: Signal) -> int:
    """Count the bits up to the last that is neither a constant nor a copy of the sign."""
    top = next(bit for bit in reversed(addend) if isinstance(bit, int) or bit not in "01")
    bits = addend.index(top) + 1
    source = cells.driver.get(top)
    if source and source.type == "$mux" and all(constant(s) in (0, 1, 2**bits - 1) for s in source.data_inputs()):
        return 1  # it counts up or down
    return bits


def _limits(cells: Cells, count: Signal, adder: Cell, cone: list[Cell]) -> Iterator[int]:
    """Yield the constants that a counter is loaded or compared with, and the weights of bits that are watched."""
    for cell in cone:
        yield from filter(None, map(constant, cell.data_inputs()))
    for signal in (count, adder.output):
        for place, bit in enumerate(signal):
            for reader in cells.readers[bit]:
                if [bit] in reader.inputs.values():
                    yield 1 << place
                if reader.type in {*COMPARISONS, "$mod"}:
                    yield from ((constant(b) or 0) << place for a, b in reader.operand_pairs() if a[0] == bit)


def _name(cells: Cells, count: Signal) -> str:
    """Prefer the designer's name to those that GHDL numbers, and leave out the instance that our top adds."""
    names = [name.removeprefix("core.") for name in cells.names_of(count)]
    return min(names, key=lambda name: bool(re.search(r"\bn\d+(_\w+)?$", name)), default="a register")
