"""Name the likely cause of a mismatch: a change to the model with which it gives the RTL's every output."""

import contextlib
import itertools
import time
from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from ..golden.errors import ChaosError
from ..golden.formats import Format, Overflow, Rounding
from ..golden.rounding import Probe
from ..golden.variation import OVERFLOWS, ROUNDINGS, Variation, fitted, varied
from .driver import Driver
from .job import Job
from .packing import unpack
from .scenario import Scenario, Step, scenario_of
from .scoreboard import play, predict
from .targets import build
from .unit import Beats, Unit, join, rows_of, select
from .values import corner_beats, random_beats

_CLOCKS = 20_000
_SECONDS = 10
_MOST_SITES = 6
_SHIFTS = [shift for n in range(1, 33) for shift in (n, -n)]
_LONGEST_LATENCY = {True: 1 << 17, False: 1 << 13}  # on the bulk driver, and under cocotb
_LATENCY_ROWS = 64
_WORDS = {
    "floor": "truncates (floor)",
    "toward_zero": "truncates toward zero",
    "ceiling": "rounds up (ceiling)",
    "half_up": "rounds to nearest, ties up",
    "half_down": "rounds to nearest, ties down",
    "half_even": "rounds half to even",
    "half_away": "rounds ties away from zero",
    "half_toward_zero": "rounds ties toward zero",
    "saturate": "saturates on overflow",
    "wrap": "wraps on overflow",
    "symmetric": "saturates symmetrically, and so never gives the most negative value",
}


def _table(unit: Unit, outputs: Beats, real: bool = False) -> np.ndarray:
    """Return [row, element] over all output ports, in raw units."""
    columns = [outputs[p.name].astype(object) * (2**p.format.frac if real else 1) for p in unit.output.ports]
    return np.hstack([column.reshape(len(column), -1) for column in columns])


class _Sample:
    """Some inputs, what the model gives for them, and in `actual` what the RTL gave."""

    def __init__(self, unit: Unit, beats: Beats) -> None:
        self.unit, self.beats = unit, beats
        formats = [port.format for port in unit.output.ports for _ in range(port.count or 1)]
        self.low = np.array([fmt.min_raw for fmt in formats], object)
        self.high = np.array([fmt.max_raw for fmt in formats], object)
        self.slack = np.array([(unit.tolerance or 0) / fmt.lsb for fmt in formats])
        self.actual = self.expected = self.predicted(unit, beats)
        self.deadline = time.monotonic() + _SECONDS

    def predicted(self, unit: Unit, beats: Beats) -> np.ndarray:
        return _table(unit, unit.model(None, beats, Probe())[1], real=unit.tolerance is not None)

    def close(self, a: np.ndarray, b: np.ndarray) -> bool:
        return a.shape == b.shape and bool(np.all(np.abs(a - b) <= self.slack))

    def reproduced_by(self, table: np.ndarray) -> bool:
        return self.close(self.actual, table)

    def reproduced_with(self, variation: Variation) -> bool:
        if time.monotonic() > self.deadline:
            return False
        with contextlib.suppress(ChaosError), varied(variation):
            return self.reproduced_by(self.predicted(self.unit, self.beats))
        return False

    def sites(self) -> list[Hashable]:
        """Return the places where the model rounds or saturates, the last first."""
        self.reproduced_with(unchanged := Variation())
        return list(unchanged.sites)[::-1][:_MOST_SITES]


def explain(job: Job, driver: Driver, interval: float, failing: Step) -> list[str]:
    """Try each change on a sample that starts with the failing inputs, and name the first that accounts for all."""
    unit, rng = driver.unit, job.rng("explain")
    channel = unit.inputs[0]
    rows = int(min(max(_CLOCKS / interval / (1 if job.bulk else 10), 16), 1000))
    if not unit.output.valid and unit.clock and (found := _true_latency(driver, rng, _LONGEST_LATENCY[job.bulk])):
        return [f"likely cause: {found}"]
    own = [failing.beats] if unit.channel_of(failing.beats) is channel else []
    kinds = *own, unit.workload(rng, Probe()).beats, random_beats(channel, rng, rows), corner_beats(channel, rng)
    sample = _Sample(unit, unit.legalise(join([select(beats, slice(rows)) for beats in kinds])))
    scenario = replace(scenario_of(unit, Step(sample.beats)), power_up="zeros")
    *_, outcome = play(driver, scenario, predict(unit, scenario, Probe()))
    if not outcome.fault or outcome.fault.kind != "mismatch" or rows_of(outcome.got.values) != len(sample.expected):
        return []
    sample.actual = _table(unit, outcome.got.values)
    causes = _lag(sample), _modes(sample, job), _at_the_output(sample), _signedness(sample), _inside(sample)
    found = next(itertools.chain(*causes), "")
    return [f"likely cause: {found} (true of all {len(sample.actual)} transactions tried)"] if found else []


def _true_latency(driver: Driver, rng: np.random.Generator, longest: int) -> str:
    """For a design without an output valid, read the output on every clock, and look for the model's among them."""
    unit = driver.unit
    sample = _Sample(unit, random_beats(unit.inputs[0], rng, _LATENCY_ROWS))
    if sample.close(sample.expected[1:], sample.expected[:-1]):
        return ""  # a constant output fits any latency
    clocks = _LATENCY_ROWS * unit.pacing.spacing + int(longest / unit.cost(1))
    accepted, words = driver.listen(Scenario((Step(sample.beats),), "zeros"), clocks)
    seen = _table(unit, unpack(unit.output.ports, words))
    latencies = np.arange(len(seen) - accepted[-1])
    for cycle, expected in zip(accepted, sample.expected, strict=True):
        latencies = latencies[np.all(np.abs(seen[cycle + latencies] - expected) <= sample.slack, axis=1)]
    if not len(latencies) or unit.latency in latencies:
        return ""
    return (
        f"the latency is off by {abs(latencies[0] - (unit.latency or 0))}: the model agrees at latency = {latencies[0]}"
    )


def _lag(s: _Sample) -> Iterator[str]:
    if not s.unit.output.valid or s.close(s.expected[1:], s.expected[:-1]):
        return
    for lag in range(1, len(s.actual) // 2):
        for when, late, early in (("after", s.actual, s.expected), ("before", s.expected, s.actual)):
            if s.close(late[lag : lag + 8], early[:8]) and s.close(late[lag:], early[:-lag]):
                yield f"the latency is off by {lag}: the data comes {when} its valid"


def _modes(s: _Sample, job: Job) -> Iterator[str]:
    """Where the model takes its modes from the configuration, try it with the others."""
    changes = [{"rounding": r} for r in Rounding] + [{"overflow": o} for o in Overflow]
    for change in changes + [{"rounding": r, "overflow": o} for r, o in itertools.product(Rounding, Overflow)]:
        with contextlib.suppress(ChaosError):
            if s.reproduced_by(s.predicted(build(job.spec.configured(**change)), s.beats)):
                yield "the model agrees with " + " and ".join(f'{key} = "{mode}"' for key, mode in change.items())


def _at_the_output(s: _Sample) -> Iterator[str]:
    """Try changes to the model's result, which need to know nothing of how it was reached."""
    if s.reproduced_by(fitted(s.expected, s.low, s.high, "wrap")):
        yield "the RTL has the low bits of values that do not fit: it wraps, or reads the output's sign the other way"
    if s.reproduced_by(fitted(s.expected, s.low, s.high, "saturate")):
        yield "the RTL saturates, and the model does not"
    if s.reproduced_by(fitted(s.expected, s.low, s.high, "symmetric")):
        yield f"the RTL {_WORDS['symmetric']}"
    for shift in _SHIFTS if _varies(s) else ():
        scaled = s.expected * 2**shift if shift > 0 else s.expected // 2**-shift
        if any(s.reproduced_by(fitted(scaled, s.low, s.high, overflow)) for overflow in ("saturate", "wrap")):
            yield _shifted(shift)


def _inside(s: _Sample) -> Iterator[str]:
    """Try other modes wherever the model rounds or saturates, then at each such place alone, then another shift."""
    sites = s.sites()
    modes = [*((r, None) for r in ROUNDINGS), *((None, o) for o in OVERFLOWS), *itertools.product(ROUNDINGS, OVERFLOWS)]
    for site in [None, *sites] if sites[1:] else [None] * len(sites):
        for rounding, overflow in modes:
            if s.reproduced_with(Variation(rounding, overflow, only_at=site)):
                does = " and ".join(_WORDS[mode] for mode in (rounding, overflow) if mode)
                yield f"{_one_lsb(s)}the RTL {does}" + " at one of the model's steps" * (site is not None)
    for site, shift, same_bias in itertools.product(sites[:2] if _varies(s) else (), _SHIFTS[:32], (False, True)):
        if s.reproduced_with(Variation(shift=-shift, same_bias=same_bias, only_at=site)):
            yield _shifted(shift)


def _varies(s: _Sample) -> bool:
    """An output that is stuck, or has only a sign, would agree with any shift that is large enough."""
    return len(set(s.actual.flat)) > 3


def _shifted(shift: int) -> str:
    return f"the binary point is shifted: where it fits, the RTL's output is the model's times 2**{shift}"


def _one_lsb(s: _Sample) -> str:
    differences = (s.actual - s.expected)[s.actual != s.expected]
    way = {frozenset({-1}): "low", frozenset({1}): "high", frozenset({-1, 1}): "off"}.get(frozenset(differences))
    return (
        f"rounding: {max(len(differences) / s.actual.size, 0.01):.0%} of outputs are 1 LSB {way}, since " if way else ""
    )


def _signedness(s: _Sample) -> Iterator[str]:
    ports = [port for port in s.unit.inputs[0].ports if 1 < port.format.width < 63]
    for chosen in [ports, *([port] for port in ports)]:
        beats = dict(s.beats)
        for port in chosen:
            other = Format(port.format.width, signed=not port.format.signed)
            beats[port.name] = other.wrapped(beats[port.name])
        with contextlib.suppress(ChaosError):
            if chosen and s.reproduced_by(fitted(s.predicted(s.unit, beats), s.low, s.high, "wrap")):
                yield "the RTL reads " + " and ".join(f"{p.name} as {'un' * p.format.signed}signed" for p in chosen)
