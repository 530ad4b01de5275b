"""What a run can afford. Costs are counted and never timed, so that a plan is the same on every machine.

The unit is one clock of a small design on the simulator at hand: about 50 ns on Verilator, and 30 us under cocotb.
"""

import sys
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...golden.rounding import Probe
from ..job import Effort, Job
from ..unit import Beats, Unit, rows_of
from ..values import random_beats


class Budget(NamedTuple):
    test: int  # for each ordinary test
    usual: int  # for each kind of depth, to pass a 20-bit counter that the netlist does not show
    most: int  # and to pass one that it does
    examples: int  # that Hypothesis draws
    power_ups: int


BUDGETS: dict[Effort, Budget] = {
    "short": Budget(test=2_500, usual=2_500, most=2_500, examples=12, power_ups=0),
    "medium": Budget(test=20_000, usual=20_000, most=20_000, examples=40, power_ups=0),
    "long": Budget(test=20_000, usual=20_000, most=200_000, examples=40, power_ups=16),
    "brief": Budget(test=600_000, usual=6_000_000, most=12_000_000, examples=0, power_ups=400),
    "bulk": Budget(test=6_000_000, usual=24_000_000, most=80_000_000, examples=100, power_ups=1000),
}
_CLOCKS_A_LINE = 2  # of Python, on Verilator
_CLOCKS_A_WIDE_VALUE = 20  # which is a Python integer
_COCOTB_CLOCKS = 500  # on Verilator, in the time of one under cocotb
_OPERATIONS_A_CLOCK = 100
_SAMPLE = 64


@dataclass(frozen=True)
class Cost:
    clock: float
    transaction: float  # without stalls, the model's work included

    @classmethod
    def of(cls, unit: Unit, job: Job, interval: float) -> "Cost":
        operations = job.structure.operations if job.structure else 0
        clock = max(unit.cost(1), 1 + operations / _OPERATIONS_A_CLOCK)
        return cls(clock, clock * interval + _model_clocks(unit) / (1 if job.bulk else _COCOTB_CLOCKS))


def _model_clocks(unit: Unit) -> float:
    """Estimate the model's work for one transaction from the lines of Python that more rows make it run."""
    rng, channel = np.random.default_rng(0), unit.inputs[0]
    few, many = (unit.legalise(random_beats(channel, rng, n * max(_SAMPLE, unit.frame))) for n in (1, 3))
    unit.model(None, many, Probe())  # it may import or compile something
    lines = (_lines_run(unit, many) - _lines_run(unit, few)) / max(rows_of(many) - rows_of(few), 1)
    ports = (*channel.ports, *unit.output.ports)
    wide = any(port.format.dtype == "object" for port in ports)
    return max(lines, 0) * _CLOCKS_A_LINE + wide * _CLOCKS_A_WIDE_VALUE * sum(port.count or 1 for port in ports)


def _lines_run(unit: Unit, beats: Beats) -> int:
    count = 0

    def trace(*_: Any) -> Any:
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        unit.model(None, beats, Probe())
    finally:
        sys.settrace(before)
    return count
