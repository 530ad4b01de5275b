"""A user's MyHDL block, converted to Verilog. Its arguments are its ports and parameters, by name."""

import inspect
from collections.abc import Mapping
from typing import Any

from myhdl import ResetSignal, Signal, intbv

from ...golden.errors import ChaosError, unknown
from ...rtl.myhdl_tools import bit, convert, signed, vector
from ..unit import Unit
from .functions import Function
from .schema import ResetTable


def converted(block: Function, unit: Unit, reset: ResetTable | None, parameters: Mapping[str, Any]) -> str:
    drives, reads = unit.pins()
    signals = {name: bit() if bits == 1 else vector(bits) for name, bits in (drives | reads).items()}
    for port in (*unit.inputs[0].ports, *unit.output.ports):
        if port.format.signed and port.count is None:
            signals[port.name] = signed(port.bits)
    signals |= {name: Signal(intbv(0)[max(int(value).bit_length(), 1) :]) for name, value in unit.ties.items()}
    if reset:
        signals[reset.port] = ResetSignal(0, active=reset.active == "high", isasync=reset.asynchronous)
    arguments = inspect.signature(getattr(block.call, "func", block.call)).parameters
    for name in (*signals, *parameters):
        if name not in arguments:
            raise unknown(f"argument of {block.name}", name, arguments)
    for name, argument in arguments.items():
        if name not in signals and name not in parameters and argument.default is argument.empty:
            raise ChaosError(f"nothing gives {block.name} its argument '{name}'; list it as a port, tie or parameter")
    with block.running():
        return convert(lambda: block.call(**signals, **parameters), unit.design.top, initial_values=True)
