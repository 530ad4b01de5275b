"""The test `signals`: waveforms, equal operands, and the inputs that drive the model's outputs furthest."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...golden.rounding import Probe
from ..scenario import NO_STALLS, Scenario, Step, chunk_rows, scenario_of
from ..unit import Beats, Channel, Port, Unit, join, rows_of, select
from ..values import random_beats
from .stalls import stall_pattern
from .waveforms import WAVEFORMS, Waveform, exact, noise

_SEGMENTS_IN_A_SCENARIO = 5
_LONGEST_SEGMENT = 2048
_LEAST_SEGMENTS = 4 * (len(WAVEFORMS) + 1)


def flags_of(channel: Channel) -> list[Port]:
    """Return the one-bit ports beside wider data, which select a mode or end a frame."""
    flags = [port for port in channel.ports if port.bits == 1]
    return flags if len(flags) < len(channel.ports) else []


def data_of(channel: Channel) -> list[Port]:
    return [port for port in channel.ports if port not in flags_of(channel)]


def as_beats(channel: Channel, columns: Mapping[str, np.ndarray]) -> Beats:
    """Make beats of an array [rows, elements] for each port, clipped to the port's limits."""
    beats = {}
    for port in channel.ports:
        values = columns[port.name]
        values = np.clip(values, *np.array(port.range, object if values.dtype == object else port.format.dtype))
        beats[port.name] = values.astype(port.format.dtype).reshape(port.shape(len(values)))
    return beats


def signals(unit: Unit, rng: np.random.Generator, rows: int) -> Iterator[Scenario]:
    """Send segments of each kind by turns, several to a scenario, so that each also follows the others."""
    channel = unit.inputs[0]
    longest = min(max(2 * rows // _LEAST_SEGMENTS, 2), _LONGEST_SEGMENT, max(chunk_rows(unit), 2))
    for worst in _worst_cases(unit, rows // 8):
        rows -= rows_of(worst)
        yield scenario_of(unit, Step(worst))
    kinds: list[Waveform | None] = [*WAVEFORMS, None]
    turn = 0
    while rows > 0:
        segments = []
        for _ in range(_SEGMENTS_IN_A_SCENARIO):
            length = max(int(longest ** rng.uniform(0.5, 1)), 2)
            waveform = kinds[turn % len(kinds)]
            segments.append(_segment(channel, waveform, rng, length) if waveform else _equal(channel, rng, length))
            turn += 1
        kinds = [kinds[n] for n in rng.permutation(len(kinds))] if turn % len(kinds) == 0 else kinds
        beats = select(join(segments), slice(rows))
        rows -= rows_of(beats)
        stalls = stall_pattern(rng, int(rng.integers(64))) if rng.random() < 0.5 else NO_STALLS
        yield scenario_of(unit, Step(beats, stalls), weights=rng if turn % 3 else None)


def _with_flags(channel: Channel, columns: dict[str, np.ndarray], rng: np.random.Generator, rows: int) -> Beats:
    """Hold each flag low, hold it high, or let it vary."""
    for port in flags_of(channel):
        level = int(rng.choice([0, 0, 1, -1]))
        columns[port.name] = noise(port, rng, rows) if level < 0 else np.full((rows, 1), level)
    return as_beats(channel, columns)


def _segment(channel: Channel, waveform: Waveform, rng: np.random.Generator, rows: int) -> Beats:
    """Put the waveform on all data ports, in step or each its own, or on one while the others are steady or noisy."""
    ports, style = data_of(channel), rng.choice(["in step", "each its own", "steady", "noisy"])
    chosen, seed = ports[rng.integers(len(ports))], rng.integers(2**63)
    columns = {}
    for port in ports:
        if port is chosen or style in ("in step", "each its own"):
            columns[port.name] = waveform(port, np.random.default_rng(seed) if style == "in step" else rng, rows)
        else:
            columns[port.name] = noise(port, rng, 1).repeat(rows, 0) if style == "steady" else noise(port, rng, rows)
    return _with_flags(channel, columns, rng, rows)


def _equal(channel: Channel, rng: np.random.Generator, rows: int) -> Beats:
    """Give most operands of a row the same value, or its negative or neighbour. Now and then it is the last row's."""
    ports = data_of(channel)
    leader = ports[rng.integers(len(ports))]
    common = noise(leader, rng, rows).astype(object)
    common = common if all(port.count == leader.count for port in ports) and rng.random() < 0.5 else common[:, :1]
    common[1::2] = common[:-1:2] if rng.random() < 0.3 else common[1::2]
    by_real_value, share = rng.random() < 0.5, rng.choice([1, 1, 0.6])
    columns = {}
    for port in ports:
        shift = port.format.frac - leader.format.frac if by_real_value else 0
        same = common << shift if shift >= 0 else common >> -shift
        shape = rows, rng.choice([1, port.count or 1])
        related = same * rng.choice([1, 1, 1, 1, -1], shape) + rng.choice([0, 0, 0, 0, 0, 0, 1, -1], shape)
        columns[port.name] = np.where(rng.random(shape) < share, related, noise(port, rng, rows))
    return _with_flags(channel, columns, rng, rows)


def _worst_cases(unit: Unit, rows: int) -> Iterator[Beats]:
    """Yield full scale with the signs of the model's impulse response, reversed, and then with the opposite signs.

    A filter or a weighted sum reaches its largest output only there, and noise finds n signs once in 2**n tries.
    """
    channel = unit.inputs[0]
    elements = [(port, n) for port in data_of(channel) for n in range(port.count or 1)]
    length = min(rows // (len(elements) + 1), _LONGEST_SEGMENT if unit.stateful else 1) // unit.frame * unit.frame
    if not length or not unit.ratio:
        return
    quiet = {port.name: exact(port, [[port.rest] * (port.count or 1)]).repeat(length, 0) for port in channel.ports}

    def response(columns: Mapping[str, np.ndarray]) -> np.ndarray:
        outputs = unit.model(None, as_beats(channel, columns), Probe())[1][unit.output.ports[0].name]
        return outputs.reshape(len(outputs), -1)[:, 0].astype(object)

    at_rest, rises = response(quiet), {}
    for port, element in elements:
        impulse = quiet[port.name].copy()
        impulse[0, element] = port.rest + (port.range[1] - port.rest) // 2
        change = response(quiet | {port.name: impulse}) - at_rest
        rises[port, element] = (change >= 0).astype(np.intp)[np.arange(length) * len(change) // length][::-1]
    for sign in (1, -1):
        columns = {name: values.copy() for name, values in quiet.items()}
        for (port, element), upward in rises.items():
            columns[port.name][:, element] = exact(port, port.range[::sign])[upward]
        yield as_beats(channel, columns)


def varied_beats(unit: Unit, rng: np.random.Generator, rows: int) -> Beats:
    """Return whole frames of noise followed by each waveform, for whatever needs a fair sample of all inputs."""
    channel = unit.inputs[0]
    length = max(rows // (4 * len(WAVEFORMS)), 1)
    segments = [_segment(channel, waveform, rng, length) for waveform in 2 * WAVEFORMS]
    return unit.legalise(select(join([random_beats(channel, rng, rows // 2 + 1), *segments]), slice(rows)))
