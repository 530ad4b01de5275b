"""The unit: RTL, its ports, its model and its promises. Every feature takes one and knows no particular one."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..golden.config import Config
from ..golden.errors import ChaosError, unknown
from ..golden.formats import Format
from ..golden.precision import Interval, Node, Precision
from ..golden.rounding import Probe
from ..reports.records import Glob, Plot, Scalar
from ..rtl.parameters import Bits, concatenate
from .design import Design

# Raw values by port name, a row for each transaction: shape (rows,), or (rows, count) for a packed port.
Beats = dict[str, np.ndarray]
# (state, inputs, probe) -> (state, outputs). The state is None at power-up, and is never changed in place.
ModelStep = Callable[[Any, Beats, Probe], tuple[Any, Beats]]
Description = tuple[dict[str, float | int | None], list[Plot]]
_PATIENCE = 10_000


def rows_of(beats: Beats) -> int:
    return len(next(iter(beats.values()))) if beats else 0


def select(beats: Beats, rows: Any) -> Beats:
    return {name: values[rows] for name, values in beats.items()}


def join(parts: list[Beats]) -> Beats:
    parts = [part for part in parts if part]
    return parts[0] if len(parts) == 1 else {n: np.concatenate([p[n] for p in parts]) for n in next(iter(parts), {})}


@dataclass(frozen=True)
class Port:
    name: str
    format: Format
    count: int | None = None  # packed elements, element 0 lowest
    limits: Interval | None = None  # raw values that the stimulus stays within
    ends_frame: bool = False  # a flag, to which no tolerance applies

    @property
    def bits(self) -> int:
        return self.format.width * (self.count or 1)

    @property
    def range(self) -> Interval:
        return self.limits or (self.format.min_raw, self.format.max_raw)

    @property
    def rest(self) -> int:
        """The raw value nearest to zero that the port may carry."""
        return min(max(0, self.range[0]), self.range[1])

    def shape(self, rows: int) -> tuple[int, ...]:
        return (rows,) if self.count is None else (rows, self.count)


@dataclass(frozen=True)
class Pin:
    name: str
    active_low: bool = False

    def level(self, active: bool) -> int:
        return int(active != self.active_low)


@dataclass(frozen=True)
class Channel:
    """Ports that move together. With no `ready` pin, the receiver is always ready."""

    ports: tuple[Port, ...]
    valid: Pin | None = None
    ready: Pin | None = None

    @classmethod
    def stream(cls, prefix: str, *ports: Port) -> "Channel":
        return cls(ports, Pin(f"{prefix}_valid"), Pin(f"{prefix}_ready"))


@dataclass(frozen=True)
class Pacing:
    """What a handshake asks of the driver beyond valid and ready."""

    spacing: int = 1  # least clocks from an input, or with `one_at_a_time` from its result, to the next input
    one_at_a_time: bool = False  # inputs are held until the result, which a rising output valid announces
    hold_valid: bool = False  # and so is the input's valid
    gapless: bool = False  # every clock is a sample
    needs_ready: bool = False  # the design may wait for ready before it raises valid


@dataclass(frozen=True)
class Expectation:
    """What the checks of an output need to know."""

    output: Channel
    tolerance: float | None


@dataclass(frozen=True)
class Workload:
    """Stimulus from the operating range: where error and overflows are measured."""

    beats: Beats
    # Real outputs of the float model, given the raw outputs for the first so many rows.
    reference: Callable[[Beats], Beats] | None = None
    describe: Callable[[Beats], Description] | None = None  # given the raw outputs for all rows


@dataclass(frozen=True)
class Unit:
    name: str
    design: Design
    inputs: tuple[Channel, ...]  # the first carries the data, and a second loads weights
    output: Channel
    model: ModelStep
    workload: Callable[[np.random.Generator, Probe], Workload]
    latency: int | None = None  # promised, from an input's acceptance to its result's valid, without stalls
    interval: float | None = None  # promised, from one input's acceptance to the next

    precision: Precision | None = None
    nodes: tuple[Node, ...] = ()
    stateful: bool = False
    needs_history: bool = False  # the model works through every input since reset on each call
    after_reset: Callable[[Any], Any] = lambda state: None
    loads: Callable[[np.random.Generator | None], Beats] | None = None  # all weights: its own, or random ones
    legalise: Callable[[Beats], Beats] = lambda beats: beats  # makes any rows into whole frames
    ratio: tuple[int, int] | None = (1, 1)  # inputs to outputs, where that is constant
    assumed_frame: int | None = None  # the longest frame that is sent, where nobody has said how long one may be
    tolerance: float | None = None  # the model gives real values, which the RTL must come this close to

    clock: str | None = "clk"
    reset: Pin | None = Pin("rst")
    reset_cycles: int = 1
    settle_cycles: int = 0  # idle clocks after reset
    must_settle: bool = False  # the design needs those clocks, whatever its ports say
    ties: Mapping[str, int | Bits] = field(default_factory=dict)
    unchecked: tuple[str, ...] = ()  # outputs that are left out on purpose
    pacing: Pacing = Pacing()
    timeout: int | None = None  # the user's own limit on clocks without a transfer

    multipliers: int = 1  # roughly; it sizes the default number of vectors
    operations: int | None = None
    published: Mapping[str, Scalar] = field(default_factory=dict)
    settings: Mapping[str, Scalar] = field(default_factory=dict)
    bins: Callable[[Beats], Mapping[str, bool]] = lambda beats: {}  # of functional coverage, hit by these inputs
    core: Config | None = None  # builds this very hardware for another model, where it is loadable
    depends_on: tuple[Path, ...] = ()  # files beyond the design's own
    imported: Callable[[], Iterable[Path]] = tuple  # the user's files that the model has read so far
    globs: tuple[Glob, ...] = ()  # that found any of its files

    @property
    def frame(self) -> int:
        """The inputs that make a frame, where that is constant."""
        return self.ratio[0] if self.ratio else 1

    @property
    def patience(self) -> int:
        """The clocks without a transfer after which the design counts as stuck, before any is measured."""
        return (self.timeout or _PATIENCE) + self.pacing.spacing + (self.latency or 0) + int(self.interval or 0)

    def files(self) -> list[Path]:
        """Return every file that is known to make up the unit, before any tool has said what it read."""
        return [*self.design.files(), *self.design.opened_files(), *self.depends_on, *self.imported()]

    def cost(self, interval: float) -> float:
        """Of simulating a transaction, in clocks of a small design. 16 multipliers cost as much as all else."""
        return interval * (1 + self.multipliers / 16)

    def channel_of(self, beats: Beats) -> Channel:
        for channel in self.inputs:
            if beats.keys() == {port.name for port in channel.ports}:
                return channel
        raise ChaosError(f"{self.name} has no input channel with the ports {', '.join(beats)}")

    def pins(self) -> tuple[dict[str, int], dict[str, int]]:
        """The width of each port that the bench drives, and of each that it reads."""
        driven = [self.reset, self.output.ready, *(channel.valid for channel in self.inputs)]
        read = [self.output.valid, *(channel.ready for channel in self.inputs)]
        drives = {pin.name: 1 for pin in driven if pin} | ({self.clock: 1} if self.clock else {})
        drives |= {port.name: port.bits for channel in self.inputs for port in channel.ports}
        return drives, {pin.name: 1 for pin in read if pin} | {port.name: port.bits for port in self.output.ports}

    def quiet(self) -> dict[str, int]:
        """The level of every driven port but the clock while nothing is offered or taken."""
        handshakes = (self.output.ready, *(channel.valid for channel in self.inputs))
        levels = {name: 0 for name in self.pins()[0] if name != self.clock}
        for port in (port for channel in self.inputs for port in channel.ports if port.rest):
            count = port.count or 1
            levels[port.name] = concatenate([port.rest] * count, [port.format.width] * count)
        return levels | {pin.name: pin.level(False) for pin in handshakes if pin}

    def check_ports(self, found: Mapping[str, tuple[str | None, int]]) -> None:
        """Compare with the direction, where the tool tells it, and width of each port of the elaborated design."""
        drives, reads = self.pins()
        formats = {p.name: p for channel in (*self.inputs, self.output) for p in channel.ports}
        # Not every simulator shows every kind of port, so one that is left unchecked need not be found.
        for name in (*drives, *reads, *self.ties, *(name for name in self.unchecked if name in found)):
            if name not in found:
                raise unknown(f"port of {self.design.top}", name, found)
            direction, width = found[name]
            wanted = "output" if name in reads or name in self.unchecked else "input"
            if direction not in (wanted, "inout", None):
                raise ChaosError(f"port '{name}' of {self.design.top} is an {direction}, not an {wanted}")
            if name in self.ties:
                if not -(1 << (width - 1)) <= int(self.ties[name]) < 1 << width:
                    raise ChaosError(f"port '{name}' has {width} bits, too few to tie it to {self.ties[name]}")
            elif name not in self.unchecked and width != (bits := (drives | reads)[name]):
                port = formats.get(name)
                why = f"{port.count or 1} x {port.format} needs" if port else "a clock, reset or handshake has"
                raise ChaosError(f"port '{name}' of {self.design.top} has {width} bits, but {why} {bits}")
        undriven = [n for n, (way, _) in found.items() if way == "input" and n not in drives and n not in self.ties]
        if undriven:
            raise ChaosError(
                f"nothing drives the input '{undriven[0]}' of {self.design.top}; "
                f"list it under `inputs`, or hold it with `ties = {{ {undriven[0]} = 0 }}`"
            )
        listed = {*reads, *self.unchecked}
        if omitted := [name for name, (way, _) in found.items() if way == "output" and name not in listed]:
            raise ChaosError(
                f"nothing checks the output '{omitted[0]}' of {self.design.top}; list it under `outputs`, "
                f"or leave it out on purpose with `unchecked = {json.dumps([*self.unchecked, *omitted])}`"
            )
