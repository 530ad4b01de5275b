"""Name the usual causes of a mismatch: try each on a sample, and keep those that account for every difference."""

import contextlib
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from ..golden.errors import ChaosError
from ..golden.formats import Format, Overflow, Rounding
from ..golden.rounding import Probe
from .driver import Driver, Step
from .job import Job
from .scoreboard import play, predict
from .stimulus import scenario_of
from .targets import build
from .unit import Beats, Unit, join, rows_of, select
from .values import random_beats

_CLOCKS = 20_000
_MOST_LAG = 16


class _Sample:
    """What the RTL gave for some inputs. Values are [row, element] over all output ports, in raw units."""

    def __init__(self, unit: Unit, beats: Beats, actual: Beats) -> None:
        self.unit, self.beats, self.rows = unit, beats, rows_of(actual)
        formats = [port.format for port in unit.output.ports for _ in range(port.count or 1)]
        self.low, self.high = (np.array([getattr(f, end) for f in formats], object) for end in ("min_raw", "max_raw"))
        self.slack = np.array([(unit.tolerance or 0) / f.lsb for f in formats])
        self.actual, self.expected = self._table(actual, real=False), self.predicted(unit, beats)
        self.wrong = ~self.close(self.actual, self.expected)

    def _table(self, outputs: Beats, real: bool) -> np.ndarray:
        columns = [
            outputs[p.name][: self.rows].astype(object) * (2**p.format.frac if real else 1)
            for p in self.unit.output.ports
        ]
        return np.hstack([column.reshape(len(column), -1) for column in columns])

    def predicted(self, unit: Unit, beats: Beats) -> np.ndarray:
        return self._table(unit.model(None, beats, Probe())[1], real=unit.tolerance is not None)

    def close(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.asarray(np.abs(a - b) <= self.slack, bool)

    def wrapped(self, values: np.ndarray) -> np.ndarray:
        return (values - self.low) % (self.high - self.low + 1) + self.low

    def agrees(self, expected: np.ndarray) -> bool:
        return expected.shape == self.actual.shape and bool(self.close(self.actual, self.wrapped(expected)).all())


def explain(job: Job, driver: Driver, interval: float) -> list[str]:
    unit, rng = driver.unit, job.rng("explain")
    rows = int(min(max(_CLOCKS / interval / (1 if job.bulk else 10), 16), 1000))
    usual = select(unit.workload(rng, Probe()).beats, slice(rows))
    beats = unit.legalise(join([usual, random_beats(unit.inputs[0], rng, rows)]))
    scenario = scenario_of(unit, Step(beats))
    *_, outcome = play(driver, scenario, predict(unit, scenario, Probe()))
    if (
        not outcome.fault
        or outcome.fault.kind != "mismatch"
        or rows_of(outcome.got.values) != rows_of(outcome.expected)
    ):
        return []
    sample = _Sample(unit, beats, outcome.got.values)
    causes: tuple[Callable[[_Sample], Iterator[str]], ...]
    causes = _lag, lambda s: _modes(s, job), _overflow, _rounding, _signedness, _binary_point
    for cause in causes:
        if found := next(cause(sample), None):
            return [f"likely cause: {found} (true of all {sample.rows} transactions tried)"]
    return []


def _lag(s: _Sample) -> Iterator[str]:
    for lag in range(1, min(_MOST_LAG, s.rows // 4)):
        for sign, actual, expected in ((1, s.actual[lag:], s.expected[:-lag]), (-1, s.actual[:-lag], s.expected[lag:])):
            if s.close(actual, expected).all() and s.wrong.mean() > 0.1:
                right = (s.unit.latency or 0) + sign * lag * s.unit.pacing.spacing
                stream = f"the data comes {'after' if sign > 0 else 'before'} its valid"
                detail = stream if s.unit.output.valid else f"the model agrees at latency = {right}"
                yield f"the latency is off by {lag}: {detail}"


def _modes(s: _Sample, job: Job) -> Iterator[str]:
    """Where the model takes its modes from the configuration, try it with the others."""
    changes = [{"rounding": r} for r in Rounding] + [{"overflow": o} for o in Overflow]
    for change in changes + [{"rounding": r, "overflow": o} for r, o in itertools.product(Rounding, Overflow)]:
        with contextlib.suppress(ChaosError):
            if s.close(s.actual, s.predicted(build(job.spec.configured(**change)), s.beats)).all():
                yield "the model agrees with " + " and ".join(f'{key} = "{mode}"' for key, mode in change.items())


def _overflow(s: _Sample) -> Iterator[str]:
    def at_an_end(values: np.ndarray) -> bool:
        return bool(((values == s.low) | (values == s.high))[s.wrong].all())

    if s.agrees(s.expected):
        yield "the RTL has the low bits of values that do not fit: it wraps, or reads the output's sign the other way"
    elif s.close(s.actual, np.clip(s.expected, s.low, s.high)).all():
        yield "the RTL saturates, and the model does not"
    elif len(set(s.expected[s.wrong]) | set(s.actual[s.wrong])) > 4 and not s.wrong.all():
        if at_an_end(s.expected):
            yield "the RTL wraps on overflow where the model saturates"
        elif at_an_end(s.actual):
            yield "the RTL saturates on overflow where the model wraps"


def _rounding(s: _Sample) -> Iterator[str]:
    differences = (s.wrapped(s.actual - s.expected + s.low + 1) - s.low - 1)[s.wrong]
    if s.unit.tolerance is not None or not set(differences) <= {-1, 1} or s.wrong.mean() > 0.9 or s.wrong.sum() < 4:
        return
    share, signs = f"{s.wrong.mean():.0%} of outputs are 1 LSB", np.where((s.actual + s.expected)[s.wrong] < 0, -1, 1)
    if all(value % 2 == 0 for value in s.actual[s.wrong]):
        yield f"rounding: {share} off and even, as when the RTL rounds half to even"
    elif all(value % 2 == 0 for value in s.expected[s.wrong]):
        yield f"rounding: {share} off where the model's is even, as when only the model rounds half to even"
    elif (differences == -1).all():
        yield f"rounding: {share} low, as when the RTL truncates (floor) where the model rounds"
    elif (differences == 1).all():
        yield f"rounding: {share} high, as when the RTL rounds where the model truncates (floor)"
    elif (differences == -signs).all():
        yield f"rounding: {share} nearer zero, as when the RTL truncates toward zero"
    elif (differences == signs).all():
        yield f"rounding: {share} further from zero, as when only the model truncates toward zero"


def _signedness(s: _Sample) -> Iterator[str]:
    ports = [port for port in s.unit.inputs[0].ports if 1 < port.format.width < 63]
    for chosen in [ports, *([port] for port in ports)]:
        beats = dict(s.beats)
        for port in chosen:
            other = Format(port.format.width, signed=not port.format.signed)
            beats[port.name] = other.wrapped(beats[port.name])
        with contextlib.suppress(ChaosError):
            if chosen and s.agrees(s.predicted(s.unit, beats)):
                yield "the RTL reads " + " and ".join(f"{p.name} as {'un' * p.format.signed}signed" for p in chosen)


def _binary_point(s: _Sample) -> Iterator[str]:
    for shift in itertools.chain.from_iterable((n, -n) for n in range(1, 33)):
        up, down = 2 ** max(shift, 0), 2 ** max(-shift, 0)
        scaled = s.expected * up // down
        # Only where neither side can have overflowed, and where a value is large enough to tell.
        inside = np.asarray((s.low < s.expected) & (s.expected < s.high) & (s.low < scaled) & (scaled < s.high), bool)
        near = np.asarray(np.abs(s.actual - scaled) <= (s.slack + 1) * up, bool)
        telling = inside & np.asarray(np.abs(scaled) > 4 * (s.slack + 1) * up, bool)
        if telling.sum() >= 4 and near[inside].mean() > 0.9 and near[telling].mean() > 0.9:
            yield f"the binary point is shifted: where it fits, the RTL's output is the model's times 2**{shift}"
