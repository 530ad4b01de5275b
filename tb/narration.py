"""Tell in words what a failing scenario does: its inputs, pauses and resets."""

from collections.abc import Iterator

import numpy as np

from .scenario import Scenario, Step, possible_stalls
from .sequencer import GAP
from .unit import Beats, Channel, Port, Unit, rows_of, select

_MOST_STEPS, _MOST_ROWS, _MOST_ELEMENTS = 4, 8, 16


def narrate(unit: Unit, scenario: Scenario) -> list[str]:
    """Return a line for each of the last few steps."""
    steps = scenario.steps[-_MOST_STEPS:]
    lines = [", ".join(_clauses(unit, step)) for step in steps]
    earlier = len(scenario.steps) - len(steps)
    opening = f"inputs, after {earlier} earlier steps:" if earlier else "inputs:"
    return [f"{'then' if n else opening} {line}" for n, line in enumerate(lines)]


def _clauses(unit: Unit, step: Step) -> Iterator[str]:
    channel, rows = unit.channel_of(step.beats), rows_of(step.beats)
    if channel is not unit.inputs[0]:
        yield f"a load of {rows:,} words"
        return
    yield _transactions(channel, step.beats)
    if step.repeats > 1:
        yield f"sent {step.repeats:,} times"
    if step.eager:
        yield "from the first clock after reset"
    if step.idle:
        yield f"with {step.idle.clocks:,} idle clocks before input {step.idle.after}"
    if step.blocked:
        yield f"with output {step.blocked.after} stalled for {step.blocked.clocks:,} clocks"
    stalls = possible_stalls(unit, step.stalls)
    if (stalls & GAP).any():
        yield "with gaps"
    if (stalls > GAP).any():
        yield "with stalls"
    if step.cut is not None:
        yield f"and a reset after {step.cut:,} clocks"


def _transactions(channel: Channel, beats: Beats) -> str:
    """Give all of a few. Of many, give those that are not zero if they are few, and else the last."""
    rows = rows_of(beats)
    busy = np.flatnonzero(np.hstack([beats[port.name].reshape(rows, -1) != 0 for port in channel.ports]).any(axis=1))
    sparse = 0 < len(busy) <= _MOST_ROWS < rows
    shown = select(beats, busy if sparse else slice(-_MOST_ROWS, None))
    values = "; ".join(f"{port.name} = {_column(port, shown[port.name])}" for port in channel.ports)
    if sparse:
        return f"{rows:,} transactions, all 0 but number {', '.join(map(str, busy))}: {values}"
    return f"{rows:,} transactions that end with {values}" if rows > _MOST_ROWS else values


def _column(port: Port, values: np.ndarray) -> str:
    rows = values.tolist()
    if port.count is None:
        return ", ".join(_value(port, raw) for raw in rows)
    return ", ".join(_elements(port, row) for row in rows)


def _elements(port: Port, row: list[int]) -> str:
    """Of a long vector, name only the elements that are not zero."""
    if len(row) <= _MOST_ELEMENTS:
        return f"[{', '.join(_value(port, raw) for raw in row)}]"
    named = [f"{n}: {_value(port, raw)}" for n, raw in enumerate(row) if raw]
    rest = "..." if len(named) > _MOST_ELEMENTS else "others 0"
    return f"[{', '.join([*named[:_MOST_ELEMENTS], rest])}]"


def _value(port: Port, raw: int) -> str:
    fmt = port.format
    if not raw or (not fmt.frac and fmt.width <= 64):
        return str(raw)
    return f"{fmt.hex(raw)} ({fmt.real(raw):.10g})"
