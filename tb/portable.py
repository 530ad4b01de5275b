"""The portable driver: the sequencer, a clock at a time, on any simulator that cocotb supports. It sees X and Z."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from cocotb.task import resume
from cocotb.triggers import Timer

from .console import Console
from .driver import Driver, Trace
from .packing import from_words, spans, to_words
from .scenario import PowerUp
from .sequencer import KEEP, RUNNING, UNKNOWN, drive, observe
from .unit import Channel, Pin, Unit

_WEAK = str.maketrans("LH", "01")


class _Unknown(Exception):
    pass


class PortableDriver(Driver):
    """Its methods block, so call them from a function that runs under `cocotb.task.bridge`."""

    def __init__(
        self, unit: Unit, dut: Any, heartbeat: Callable[[], None], console: Console, live: Sequence[str]
    ) -> None:
        """`live` has the places, as file:line, of VHDL assertions that watch signals and not only constants."""
        super().__init__(unit, console)
        drives, reads = unit.pins()
        self.handles = {name: dut[name] for name in (*drives, *reads, *unit.ties)}
        self.levels: dict[str, int] = {}
        self.half_period, self.heartbeat = Timer(5, "ns"), heartbeat
        self.live = tuple(f"{place}:" for place in live)

    def instantiate(self, power_up: PowerUp) -> None:
        """A running simulation cannot start again, so reset has to do."""

    def startup_assertion(self, power_up: PowerUp) -> str:
        """VHDL runs every process once before the bench can drive a port, when all signals are still U."""
        failed = self.console.failed_assertions() if self.console else []
        return next((line for line in failed if not line.startswith(self.live)), "")

    def half_clock(self, level: int) -> None:
        async def wait() -> None:
            await self._half_clock(level)

        resume(wait)()

    def read(self, pin: Pin) -> str:
        return str(self.handles[pin.name].value).translate(_WEAK)

    def hold(self, values: Mapping[str, int], cycles: int) -> None:
        resume(self._hold)(values, cycles)

    def play(self, state: np.ndarray, channel: Channel, words: np.ndarray, stalls: np.ndarray, trace: Trace) -> None:
        try:
            resume(self._play)(state[0], channel, words, stalls, trace)
        except _Unknown as error:
            state["end"], trace.unknown = UNKNOWN, str(error)

    async def _hold(self, values: Mapping[str, int], cycles: int) -> None:
        for name, value in values.items():
            self._write(name, value % (1 << len(self.handles[name])))
        for half in range(2 * cycles):
            await self._half_clock(half & 1)

    async def _play(self, s: Any, channel: Channel, words: np.ndarray, stalls: np.ndarray, trace: Trace) -> None:
        out = self.unit.output
        inputs, outputs = list(spans(channel.ports)), list(spans(out.ports))
        while s["end"] == RUNNING:
            row, valid, ready = drive(s, stalls)
            if row != KEEP:
                for port, first, end in inputs:
                    self._write(port.name, from_words(words[row, first:end]))
            for pin, active in ((channel.valid, valid), (out.ready, ready)):
                if pin:
                    self._write(pin.name, pin.level(active))
            await self._half_clock(0)
            # Without a reset, nothing defines `done` before the first start, and nothing depends on it.
            unset = s["one_at_a_time"] and s["sent"] == s["got"] and not self.unit.reset
            known = not unset or not out.valid or self.handles[out.valid.name].value.is_resolvable
            taken, given = valid and self._active(channel.ready), known and self._active(out.valid)
            if observe(s, taken, given, trace.accepted, trace.offered):
                try:
                    for port, first, end in outputs:
                        trace.words[s["offers"] - 1, first:end] = to_words(self._read(port.name), end - first)
                except _Unknown:
                    s["offers"], s["cycle"] = s["offers"] - 1, s["cycle"] - 1
                    raise
            await self._half_clock(1)
            if s["cycle"] % 256 == 0:
                self.heartbeat()

    def _half_clock(self, level: int) -> Timer:
        if self.unit.clock:
            self._write(self.unit.clock, level)
        return self.half_period

    def _write(self, name: str, value: int) -> None:
        if self.levels.get(name) != value:
            self.handles[name].value = self.levels[name] = value

    def _read(self, name: str) -> int:
        text = str(self.handles[name].value).translate(_WEAK)
        if text.strip("01") and self.ignores_x:
            return 0
        if text.strip("01"):
            raise _Unknown(f"{name} is {text if len(text) <= 64 else text[:61] + '...'}")
        return int(text, 2)

    def _active(self, pin: Pin | None) -> bool:
        return pin is None or self._read(pin.name) == pin.level(True)
