"""The small MyHDL blocks that our generators share. The output comes last."""

from collections.abc import Mapping
from typing import Any

from myhdl import always, always_comb, block

from .parameters import literal


@block
def add(a: Any, b: Any, y: Any) -> Any:
    @always_comb
    def adder() -> None:
        y.next = a + b

    return adder


@block
def assign(x: Any, y: Any) -> Any:
    @always_comb
    def wire() -> None:
        y.next = x

    return wire


@block
def register(clk: Any, enable: Any, d: Any, q: Any) -> Any:
    @always(clk.posedge)
    def flop() -> None:
        if enable:
            q.next = d

    return flop


@block
def multiply(clk: Any, enable: Any, a: Any, b: Any, y: Any) -> Any:
    @always(clk.posedge)
    def multiplier() -> None:
        if enable:
            y.next = a * b

    return multiplier


class _Instance:
    """Becomes text once the converter has named the signals."""

    def __init__(self, head: str, ports: Mapping[str, Any]) -> None:
        self.head, self.ports = head, ports

    def __str__(self) -> str:
        return f"{self.head} ({', '.join(f'.{port}({signal})' for port, signal in self.ports.items())});"


@block
def _verbatim(net: Any, text: _Instance | str) -> Any:
    """`text` takes the place of the process, which is only there because MyHDL declares no signal that none reads."""
    _verbatim.verilog_code = "$text"

    @always(net)
    def watch() -> None:
        bool(net)

    return watch


class Netlist:
    """The blocks of a design with their arguments. MyHDL wants them made inside a block: `assemble` does that."""

    def __init__(self) -> None:
        self.parts: list[tuple[Any, ...]] = []

    def place(self, part: Any, *arguments: Any) -> None:
        self.parts.append((part, *arguments))

    def made(self, part: Any, y: Any, *inputs: Any) -> Any:
        self.place(part, *inputs, y)
        return y

    def instantiate(
        self, module: str, parameters: Mapping[str, Any], inputs: dict[str, Any], outputs: dict[str, Any]
    ) -> None:
        """One of our Verilog modules. It has no MyHDL behaviour. An input given as a string is a Verilog constant."""
        for port, signal in (inputs | outputs).items():
            if not isinstance(signal, str):
                signal.read = True
                if port in outputs:
                    signal.driven = "wire"
                self.place(_verbatim, signal, "")
        bound = ", ".join(f".{name}({literal(value)})" for name, value in parameters.items())
        name = f"{module.removeprefix('crtl_')}_{len(self.parts)}"
        self.place(_verbatim, signal, _Instance(f"{module} {f'#({bound}) ' if bound else ''}{name}", inputs | outputs))


@block
def assemble(netlist: Netlist) -> Any:
    instances = []
    for part, *arguments in netlist.parts:
        instances.append(part(*arguments))
    return instances
