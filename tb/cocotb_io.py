"""Format-aware drivers and scoreboards for a user's own cocotb bench. The bench keeps its clock and reset."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from cocotb.triggers import RisingEdge

from ..golden.fixed import quantise, to_real
from ..golden.formats import Format
from . import sequencer
from .checks import check_outputs
from .driver import Trace
from .packing import from_words, pack, to_words, unpack, word_count
from .unit import Channel, Expectation, Pin, Port


class FixedPort:
    """A cocotb handle with a format. With `count`, it packs that many elements, element 0 lowest."""

    def __init__(self, handle: Any, format: Format | str, count: int | None = None) -> None:
        self.handle = handle
        self.port = Port(handle._name, Format.parse(format) if isinstance(format, str) else format, count)
        if len(handle) != self.port.bits:
            raise ValueError(f"{self.port.name} has {len(handle)} bits, and its format needs {self.port.bits}")

    def rows(self, values: Any) -> np.ndarray:
        """Raw integers: floats and `Fxp` values are quantised, and integers are taken as raw."""
        fmt = self.port.format
        real = hasattr(values, "n_frac") or np.asarray(values).dtype.kind == "f"
        raw = quantise(values, fmt) if real else np.asarray(values)
        if raw.size and not fmt.min_raw <= raw.min() <= raw.max() <= fmt.max_raw:
            raise ValueError(f"a raw value for {self.port.name} does not fit {fmt.describe()}")
        return raw.astype(fmt.dtype).reshape(self.port.shape(-1))

    def words(self) -> np.ndarray:
        return to_words(
            int(self.handle.value) if self.port.bits == 1 else self.handle.value.to_unsigned(), word_count([self.port])
        )

    @property
    def raw(self) -> Any:
        return unpack([self.port], self.words()[None].copy())[self.port.name][0]

    @raw.setter
    def raw(self, value: Any) -> None:
        self.handle.value = from_words(pack([self.port], {self.port.name: self.rows(value)})[0])

    @property
    def real(self) -> Any:
        return to_real(self.raw, self.port.format)

    @real.setter
    def real(self, value: Any) -> None:
        self.raw = np.asarray(value, float)


@dataclass
class Source:
    """Sends transactions. `gaps` is the share of clocks on which it waits."""

    clock: Any
    ports: list[FixedPort]
    valid: Any
    ready: Any = None
    gaps: float = 0.2
    seed: int = 0

    async def send(self, *columns: Any) -> None:
        """An array for each port, with a row for each transaction."""
        rng, edge = np.random.default_rng([self.seed, 0]), RisingEdge(self.clock)
        for row in zip(*(port.rows(column) for port, column in zip(self.ports, columns, strict=True)), strict=True):
            while rng.random() < self.gaps:
                self.valid.value = 0
                await edge
            for port, value in zip(self.ports, row, strict=True):
                port.raw = value
            self.valid.value = 1
            await edge
            while self.ready is not None and not self.ready.value:
                await edge
        self.valid.value = 0


@dataclass
class Scoreboard:
    """Takes transactions and checks them as `regress` does. It is not ready on a share `stalls` of the clocks."""

    clock: Any
    ports: list[FixedPort]
    valid: Any
    ready: Any = None
    stalls: float = 0.2
    tolerance: float | None = None  # the expected values are then real numbers
    timeout: int = 10_000
    seed: int = 0

    async def expect(self, *columns: Any) -> None:
        """An array for each port. Raises AssertionError at a mismatch, a broken stream rule, X or Z, or a timeout."""
        exact = self.tolerance is None
        pairs = list(zip(self.ports, columns, strict=True))
        expected = {p.port.name: p.rows(c) if exact else np.reshape(c, p.port.shape(-1)) for p, c in pairs}
        due = len(expected[self.ports[0].port.name])
        if not due:
            raise AssertionError("nothing is expected, so nothing would be checked")
        rng, edge = np.random.default_rng([self.seed, 1]), RisingEdge(self.clock)
        offered, words, cycle, moved, got = [], [], 0, 0, 0
        while got < due and cycle - moved <= self.timeout:
            ready = self.ready is None or rng.random() >= self.stalls
            if self.ready is not None:
                self.ready.value = int(ready)
            await edge
            for handle in (self.valid, *(port.handle for port in self.ports if self.valid.value == 1)):
                if not handle.value.is_resolvable:
                    raise AssertionError(
                        f"X or Z on cycle {cycle}, transaction {got}: {handle._name} is {handle.value}"
                    )
            if self.valid.value:
                offered.append(2 * cycle + ready)
                words.append(np.concatenate([port.words() for port in self.ports]))
                got, moved = got + ready, cycle if ready else moved
            cycle += 1
        if self.ready is not None:
            self.ready.value = 0
        channel = Channel(tuple(port.port for port in self.ports), Pin(self.valid._name))
        table = np.array(words, np.uint64).reshape(-1, word_count(channel.ports))
        trace = Trace(np.empty(0), np.array(offered, np.int64), table, sequencer.DONE, cycle, silence=cycle - moved)
        if fault := check_outputs(Expectation(channel, self.tolerance), trace, expected, True)[1]:
            raise AssertionError(fault.message)
