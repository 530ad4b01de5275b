"""Measure a step's latency and interval, and check them against the unit's promises."""

from dataclasses import dataclass

import numpy as np

from .driver import Fault
from .scenario import Step, possible_stalls
from .sequencer import GAP
from .unit import Unit


@dataclass(frozen=True)
class Timing:
    """The worst latency and the mean interval of a run without stalls."""

    latency: int | None = None
    interval: float | None = None


class TimingCheck:
    """Latency runs from the last input of a frame to its first output. Only a stalled sink may lengthen it.

    Where frames vary in length, it runs from the step's first input to its first output, and so includes gaps.
    """

    def __init__(self, unit: Unit, step: Step) -> None:
        self.unit = unit
        stalls = possible_stalls(unit, step.stalls)
        self.gaps = bool(step.idle or (stalls & GAP).any())
        self.stalled = bool(step.blocked or (stalls > GAP).any() or (self.gaps and not unit.ratio))
        self.sent = self.taken = self.frames = 0
        # The cycles of the last inputs and first outputs of frames, until the other of the two has come.
        self.ends = self.answers = np.empty(0, np.int64)

    def check(self, accepted: np.ndarray, cycles: np.ndarray) -> tuple[Timing, Fault | None]:
        """Take the cycles on which the next inputs were accepted, and on which the next outputs became valid."""
        unit = self.unit
        if (unit.latency is None and (self.stalled or self.gaps)) or (self.frames and not unit.ratio):
            return Timing(), None
        inputs, outputs = unit.ratio or (1, 1)
        starts = accepted[-self.sent % inputs :: inputs]
        ends = _after(self.ends, accepted[(-1 - self.sent) % inputs :: inputs])
        answers = _after(self.answers, cycles[-self.taken % outputs :: outputs])
        frames = min(len(ends), len(answers), len(ends) if unit.ratio else 1)
        latencies = answers[:frames] - ends[:frames]
        fault = self._broken_latency(latencies, answers) if frames else None
        self.ends, self.answers = ends[frames:], answers[frames:]
        self.sent += len(accepted)
        self.taken += len(cycles)
        self.frames += frames
        if fault or not frames or self.stalled or self.gaps:
            return Timing(), fault
        interval = float(starts[-1] - starts[0]) / (len(starts) - 1) / inputs if len(starts) > 1 else None
        if interval is not None and unit.interval is not None and abs(interval - unit.interval) > 1e-9:
            message = f"inputs were accepted every {interval:g} clocks; the promised interval is {unit.interval:g}"
            return Timing(), Fault("timing", message)
        return Timing(int(latencies.max()), interval), None

    def _broken_latency(self, latencies: np.ndarray, answers: np.ndarray) -> Fault | None:
        promised = self.unit.latency
        if promised is None or (latencies.min() >= promised and (self.stalled or latencies.max() == promised)):
            return None
        frame = int(np.argmax(latencies < promised if self.stalled else latencies != promised))
        transaction = (self.frames + frame) * (self.unit.ratio or (1, 1))[1]
        message = (
            f"transaction {transaction} was valid on cycle {answers[frame]}, a latency of "
            f"{latencies[frame]} clocks; the promised latency is {promised}"
        )
        return Fault("timing", message, transaction=transaction)


def _after(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    return np.concatenate([earlier, later]) if len(earlier) else later
