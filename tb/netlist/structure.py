"""What a netlist says about how deep a design goes, and so how deep its stimulus must."""

from pydantic import BaseModel


class Counter(BaseModel):
    """A register that is added to. Nothing says whether it counts transactions or clocks."""

    name: str
    bits: int
    wraps_after: int  # steps, each as large as it can be
    thresholds: list[int] = []  # steps after which it meets a constant, or sets a bit that other logic watches
    accumulates: bool = False  # it adds data, and not a constant

    @property
    def kind(self) -> str:
        return "accumulator" if self.accumulates else "counter"


class InputField(BaseModel):
    """Bits of one element of an input port, `age` transactions ago."""

    port: str
    element: int
    age: int
    mask: int
    value: int


class Structure(BaseModel):
    counters: list[Counter] = []
    comparisons: list[list[InputField]] = []  # for each, the input bits that make it equal to its constant
    constants: list[int] = []  # compared or combined with values that are computed, most telling first
    capacity: int = 0  # transactions that its registers and writable memories could hold
    memory_bits: int = 0
    operations: int = 0  # on machine words, to simulate a clock
    live_assertions: list[str] = []  # as file:line, those of a VHDL design that watch signals
