"""The bulk driver: the sequencer, compiled by numba, clocks a Verilator model in the same process."""

import ctypes
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..golden.jit import inline, kernel
from .console import Console
from .driver import Driver, Trace
from .scenario import PowerUp
from .sequencer import FINISHED, KEEP, RUNNING, drive, observe
from .unit import Channel, Pin, Port, Unit

WAVE_FILE = "waves.vcd"
_FILLS, _RANDOM = {"zeros": 0, "ones": 1}, 2


def _storage_bytes(bits: int) -> int:
    """Verilator keeps a port in 1, 2, 4 or 8 bytes, and a wider one in 32-bit words."""
    return next((size for size in (1, 2, 4) if bits <= 8 * size), 4 * -(-bits // 32))


@cache
def _word_places(bits: int) -> np.ndarray:
    """The offset and size in bytes of each word of a packed port."""
    size = _storage_bytes(bits)
    return np.array([(offset, min(size - offset, 8)) for offset in range(0, size, 8)])


class BulkDriver(Driver):
    """`build` is the folder of a Verilated model. If that keeps a waveform, it starts at `first_wave_cycle`."""

    def __init__(self, unit: Unit, build: Path, console: Console | None = None, first_wave_cycle: int = 0) -> None:
        super().__init__(unit, console)
        self.ports = json.loads((build / "ports.json").read_text())
        unit.check_ports(self.ports)
        self.library = ctypes.CDLL(str(build / "model.so"))
        self.library.create.restype = ctypes.c_void_p
        self.settle = ctypes.cast(self.library.settle, ctypes.c_void_p).value
        self.first_wave_cycle, self.instances = first_wave_cycle, 0
        self.instance: int | None = None
        self.addresses: dict[str, int] = {}
        self.spare = np.array([0, 1], np.uint8)  # a byte to write and a byte to read, for pins that are absent

    def instantiate(self, power_up: PowerUp) -> None:
        self.close()
        self.assertion()  # of the last instance
        addresses = (ctypes.c_size_t * len(self.ports))()
        # Verilator takes a seed of 0 to mean the system's entropy.
        fill, seed = (_RANDOM, power_up % (2**31 - 1) + 1) if isinstance(power_up, int) else (_FILLS[power_up], 1)
        waves = WAVE_FILE.encode(), ctypes.c_uint64(self.first_wave_cycle)
        self.instance = self.library.create(fill, seed, *waves, addresses)
        self.addresses, self.cycle = dict(zip(self.ports, addresses, strict=True)), 0

    def forgive(self) -> None:
        super().forgive()
        self.library.forgive(ctypes.c_void_p(self.instance))

    def half_clock(self, level: int) -> None:
        ctypes.c_uint8.from_address(self._model()[2]).value = level
        self.library.settle(ctypes.c_void_p(self.instance))

    def read(self, pin: Pin) -> str:
        return str(ctypes.c_uint8.from_address(self.addresses[pin.name]).value)

    def close(self) -> None:
        if self.instance:
            self.instances += 1
            self.library.destroy(ctypes.c_void_p(self.instance), f"coverage-{self.instances}.dat".encode())
            self.instance = None

    def hold(self, values: Mapping[str, int], cycles: int) -> None:
        for name, value in values.items():
            bits = self.ports[name][1]
            data = (value % (1 << bits)).to_bytes(_storage_bytes(bits), "little")
            ctypes.memmove(self.addresses[name], data, len(data))
        _idle(self._model(), cycles)

    def play(self, state: np.ndarray, channel: Channel, words: np.ndarray, stalls: np.ndarray, trace: Trace) -> None:
        out = self.unit.output
        pins = (
            self._pin(channel.valid, 0),
            self._pin(out.ready, 0),
            self._pin(channel.ready, 1),
            self._pin(out.valid, 1),
        )
        lanes = self._lanes(channel.ports), self._lanes(out.ports)
        _play(self._model(), pins, *lanes, state, words, stalls, trace.accepted, trace.offered, trace.words)

    def _model(self) -> tuple[Any, Any, int]:
        return self.settle, self.instance, self._pin(Pin(self.unit.clock) if self.unit.clock else None, 0)[0]

    def _pin(self, pin: Pin | None, spare: int) -> tuple[int, int]:
        return (self.addresses[pin.name], int(pin.active_low)) if pin else (self.spare.ctypes.data + spare, 0)

    def _lanes(self, ports: Sequence[Port]) -> np.ndarray:
        return np.concatenate([_word_places(port.bits) + np.array([self.addresses[port.name], 0]) for port in ports])


@intrinsic
def _call(_context: Any, function: Any, argument: Any) -> Any:
    def generate(_c: Any, builder: Any, _s: Any, args: Any) -> Any:
        signature = ir.FunctionType(ir.IntType(64), [ir.IntType(64)])
        return builder.call(builder.inttoptr(args[0], signature.as_pointer()), [args[1]])

    return types.int64(types.int64, types.int64), generate


@intrinsic
def _store(_context: Any, address: Any, value: Any) -> Any:
    def generate(_c: Any, builder: Any, _s: Any, args: Any) -> None:
        builder.store(args[1], builder.inttoptr(args[0], args[1].type.as_pointer()), align=1)

    return types.void(types.int64, value), generate


@intrinsic
def _load(_context: Any, address: Any, kind: Any) -> Any:
    def generate(_c: Any, builder: Any, _s: Any, args: Any) -> Any:
        word = ir.IntType(kind.instance_type.bitwidth)
        return builder.load(builder.inttoptr(args[0], word.as_pointer()), align=1, typ=word)

    return kind.instance_type(types.int64, kind), generate


@inline
def _put(address: int, size: int, word: int) -> None:
    if size == 8:
        _store(address, word)
    elif size == 4:
        _store(address, np.uint32(word))
    elif size == 2:
        _store(address, np.uint16(word))
    else:
        _store(address, np.uint8(word))


@inline
def _get(address: int, size: int) -> Any:
    if size >= 4:
        return _load(address, np.uint64) if size == 8 else _load(address, np.uint32)
    return _load(address, np.uint16) if size == 2 else _load(address, np.uint8)


@inline
def _half_clock(model: tuple[int, int, int], level: int) -> int:
    _store(model[2], np.uint8(level))
    return _call(model[0], model[1])


@kernel
def _idle(model: tuple[int, int, int], cycles: int) -> None:
    for half in range(2 * cycles):
        _half_clock(model, half & 1)


@kernel
def _play(
    model: tuple[int, int, int],
    pins: tuple[tuple[int, int], ...],
    in_lanes: np.ndarray,
    out_lanes: np.ndarray,
    state: np.ndarray,
    words: np.ndarray,
    stalls: np.ndarray,
    accepted: np.ndarray,
    offered: np.ndarray,
    out_words: np.ndarray,
) -> None:
    s = state[0]
    in_valid, out_ready, in_ready, out_valid = pins
    while s.end == RUNNING:
        row, valid, ready = drive(s, stalls)
        if row != KEEP:
            for n in range(len(in_lanes)):
                _put(in_lanes[n, 0], in_lanes[n, 1], words[row, n])
        _store(in_valid[0], np.uint8(valid ^ in_valid[1]))
        _store(out_ready[0], np.uint8(ready ^ out_ready[1]))
        _half_clock(model, 0)
        taken, given = (_load(in_ready[0], np.uint8) != in_ready[1], _load(out_valid[0], np.uint8) != out_valid[1])
        if observe(s, taken, given, accepted, offered):
            for n in range(len(out_lanes)):
                out_words[s.offers - 1, n] = _get(out_lanes[n, 0], out_lanes[n, 1])
        if _half_clock(model, 1):
            s.end = FINISHED
