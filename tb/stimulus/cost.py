"""What a run can afford. Costs are counted and never timed, so that a plan is the same on every machine.

The unit is one clock of a small design on the simulator at hand: about 50 ns on Verilator, and 30 us under cocotb.
"""

import sys
from dataclasses import dataclass
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from ...golden.exact import Exact
from ...golden.rounding import Probe
from ..job import Effort, Job
from ..unit import Beats, Unit, join, rows_of
from ..values import random_beats


class Budget(NamedTuple):
    test: int  # for each ordinary test
    usual: int  # for each kind of depth, to pass a 20-bit counter that the netlist does not show
    most: int  # and to pass one that it does
    promised: int  # and for a life past one of up to 20 bits, however slow the design or its model
    examples: int  # that Hypothesis draws
    power_ups: int


BUDGETS: dict[Effort, Budget] = {
    "short": Budget(test=2_500, usual=2_500, most=2_500, promised=0, examples=12, power_ups=0),
    "medium": Budget(test=20_000, usual=20_000, most=20_000, promised=0, examples=40, power_ups=0),
    "long": Budget(test=20_000, usual=20_000, most=200_000, promised=0, examples=40, power_ups=16),
    "brief": Budget(test=600_000, usual=6_000_000, most=12_000_000, promised=0, examples=0, power_ups=400),
    "bulk": Budget(
        test=6_000_000, usual=24_000_000, most=80_000_000, promised=400_000_000, examples=100, power_ups=1000
    ),
}
_CLOCKS_A_LINE = 1.5  # of Python, on Verilator
_CLOCKS_AN_ELEMENT = 0.02  # of an array operation
_CLOCKS_A_WIDE_VALUE = 20  # which is a Python integer
_COCOTB_CLOCKS = 500  # on Verilator, in the time of one under cocotb
_OPERATIONS_A_CLOCK = 100
_SAMPLE, _DRAWS = 64, 16


@dataclass(frozen=True)
class Cost:
    clock: float
    transaction: float  # without stalls, the model's work included
    history: float  # times the square of a life's length, for a model that looks back over all of it at each row

    @classmethod
    def of(cls, unit: Unit, job: Job, interval: float) -> "Cost":
        operations = job.structure.operations if job.structure else 0
        clock = max(unit.cost(1), 1 + operations / _OPERATIONS_A_CLOCK)
        linear, quadratic = (float(clocks) / (1 if job.bulk else _COCOTB_CLOCKS) for clocks in _model_clocks(unit))
        return cls(clock, clock * interval + linear, quadratic)


def _model_clocks(unit: Unit) -> tuple[float, float]:
    """Return the model's work for n transactions, as the factors of n and of its square."""
    rng, channel = np.random.default_rng(0), unit.inputs[0]
    # Each draw has frames of its own typical length, and a model may be called for each frame.
    block = unit.legalise(join([random_beats(channel, rng, _SAMPLE // _DRAWS) for _ in range(_DRAWS)]))
    samples = [join([block] * times) for times in (1, 2, 4)]
    unit.model(None, samples[-1], Probe())  # it may import or compile something
    rows = np.array([rows_of(beats) for beats in samples])
    stepping, looking = np.array([_work(unit, beats) for beats in samples]).T
    linear = max(stepping[-1] + looking[-1] - stepping[0] - looking[0], 0) / (rows[-1] - rows[0])
    # Twice the rows make four times the work only where each of them looks at all the others.
    squared = [work[-1] / rows[-1] ** 2 for work in (stepping, looking) if work[-1] > 3.5 * work[-2] > 0]
    ports = (*channel.ports, *unit.output.ports)
    wide = any(port.format.dtype == "object" for port in ports)
    wide_values = wide * sum(port.count or 1 for port in ports)
    return linear + wide_values * _CLOCKS_A_WIDE_VALUE, sum(squared) * unit.needs_history


def _work(unit: Unit, beats: Beats) -> tuple[float, float]:
    """Run the model, and return the clocks that its lines of Python cost, and those of its array operations."""
    lines = elements = 0

    def trace(frame: FrameType, event: str, _argument: Any) -> Any:
        nonlocal lines, elements
        lines += 1
        if event == "call" and frame.f_code is Exact.__array_ufunc__.__code__:
            elements += frame.f_locals["self"].size
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        unit.model(None, beats, Probe())
    finally:
        sys.settrace(before)
    return lines * _CLOCKS_A_LINE, elements * _CLOCKS_AN_ELEMENT
