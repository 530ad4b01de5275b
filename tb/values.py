"""Values to drive onto a port: corners, a mix of random kinds, and all of them."""

import itertools
import math

import numpy as np

from ..golden.formats import bits_for
from ..golden.jit import inline, kernel
from .unit import Beats, Channel, Port

_MAX_COMBINATIONS = 2500
_KERNEL_BITS = 62


def corner_values(port: Port) -> list[int]:
    """The ends of the range, and the values around zero, one and one half. Most telling first."""
    (low, high), one = port.range, 1 << port.format.frac
    values = [low, high, 0, -1, 1, one, -one, low + 1, high - 1, one >> 1, -(one >> 1), high >> 1, (high >> 1) + 1]
    return list(dict.fromkeys(value for value in values if low <= value <= high))


def corner_beats(channel: Channel, rng: np.random.Generator) -> Beats:
    """The ports' corners crossed, then mixed within packed ports, then one element or bit at a time."""
    ports, corners = channel.ports, [corner_values(port) for port in channel.ports]
    if math.prod(map(len, corners)) <= _MAX_COMBINATIONS:
        crossed = sorted(itertools.product(*(range(len(c)) for c in corners)), key=max)
    else:
        crossed = [(n,) * len(ports) for n in range(13)] + rng.integers(0, 13, (_MAX_COMBINATIONS, len(ports))).tolist()
    single = min(max(max(port.count or 1, port.format.width) for port in ports), 256)
    beats = {}
    for n, (port, values) in enumerate(zip(ports, corners, strict=True)):
        choices, count = np.array(values, port.format.dtype), port.count or 1
        alike = np.repeat(choices[np.array(crossed)[:, n] % len(values), None], count, axis=1)
        mixed = choices[rng.integers(0, len(values), (32, count))]
        lone = np.zeros((single, count), object)
        lone[np.arange(single), -1 - np.arange(single) % count] = 1 << port.format.frac
        bits = np.array([[1 << (row % port.format.width)] * count for row in range(single)], object)
        extra = np.clip(np.vstack([lone, bits, bits - 1, -bits]), *port.range).astype(port.format.dtype)
        rows = np.vstack([alike, mixed, extra])
        beats[port.name] = rows.reshape(port.shape(len(rows)))
    return beats


def random_beats(channel: Channel, rng: np.random.Generator, rows: int) -> Beats:
    return {port.name: random_values(port, rng, rows) for port in channel.ports}


def random_values(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Over the whole range, in kinds that uniform noise alone would miss: small, extreme and round values."""
    fmt, (low, high) = port.format, port.range
    if (low, high) == (0, 1):  # a control bit is sometimes rare and sometimes the rule
        return (rng.random(port.shape(rows)) < rng.choice([0.02, 0.1, 0.5, 0.9])).astype(np.int64)
    needed = min(bits_for(low, high) - (not fmt.signed), fmt.width)
    values, width = np.empty((rows, port.count or 1), np.int64), min(needed, _KERNEL_BITS)
    _mix(rng.integers(2**63), width, fmt.signed, values)
    if needed > width:
        spare = needed - width
        noise = np.array(
            [int.from_bytes(rng.bytes(spare // 8 + 1)) >> (8 - spare % 8) for _ in range(values.size)], object
        )
        fill = np.choose(rng.integers(0, 3, values.shape), [noise.reshape(values.shape), 0, (1 << spare) - 1])
        wide = values.astype(object) << spare | fill
        values = np.where(rng.random((rows, 1)) < 0.8, wide, values)
    if port.limits:
        exact = values.astype(object) if needed > width else values
        values = (exact - low) % (high - low + 1) + low
    return values.astype(fmt.dtype, copy=False).reshape(port.shape(rows))


@inline
def _splitmix(counter: int) -> int:
    z = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))  # type: ignore[return-value]


@inline
def _mixed(noise: int, style: int, width: int, signed: bool) -> int:
    """`style` picks the kind for a whole row: 3/8 uniform, 2/8 scaled down, and 1/8 each of the rest."""
    kind, row_shift, own_shift = (style & 7, ((style >> 8 & 0xFFFF) * width) >> 16, ((noise & 0xFF) * width) >> 8)
    sign = (1 << (width - 1)) if signed else 0
    value = ((noise >> (64 - width)) & ((1 << width) - 1)) - sign
    extreme = (((1 << width) - 1) * (noise >> 1 & 1) ^ (noise >> 2 & noise & 1)) - sign
    shift = row_shift if kind == 3 or kind == 4 else own_shift if kind == 5 else 0
    round_value = value >> row_shift << row_shift >> (style >> 32 & 7)  # few bits set, so sums land on ties
    return extreme if kind == 6 else round_value if kind == 7 else value >> shift


@kernel
def _mix(seed: int, width: int, signed: bool, out: np.ndarray) -> None:
    rows, count = out.shape
    flat = out.reshape(-1)
    if count == 1:  # apart, so that it is vectorised over rows
        for n in range(rows):
            flat[n] = _mixed(_splitmix(seed + n), _splitmix(seed - 1 - n), width, signed)
        return
    for n in range(rows):
        style, row = _splitmix(seed - 1 - n), flat[n * count : (n + 1) * count]
        for i in range(count):
            row[i] = _mixed(_splitmix(seed + n * count + i), style, width, signed)


def input_count(channel: Channel) -> int:
    """How many different transactions there are."""
    return math.prod((port.range[1] - port.range[0] + 1) ** (port.count or 1) for port in channel.ports)


def numbered_beats(channel: Channel, numbers: np.ndarray) -> Beats:
    """The transactions with these numbers, out of `input_count`."""
    beats = {}
    for port in channel.ports:
        low, high = port.range
        digits = []
        for _ in range(port.count or 1):
            numbers, digit = np.divmod(numbers, high - low + 1)
            digits.append(digit.astype(port.format.dtype) + low)
        beats[port.name] = np.stack(digits, axis=1).reshape(port.shape(len(numbers)))
    return beats
