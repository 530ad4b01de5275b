"""What the two drivers share: steps and scenarios going in, and traces coming out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from . import sequencer
from .packing import pack, word_count
from .unit import Beats, Channel, Unit

NO_STALLS = np.zeros(1, np.uint8)


@dataclass(frozen=True)
class Step:
    """Transactions on one input channel. Unless cut or overlapped, it lasts until every result is out."""

    beats: Beats
    stalls: np.ndarray = field(default_factory=lambda: NO_STALLS)
    cut: int | None = None  # reset after this many clocks, whatever is in flight
    overlap: bool = False  # start the next step as soon as the last input is accepted


# A scenario starts from power-up and reset, so that it alone reproduces whatever it finds.
Scenario = tuple[Step, ...]


@dataclass
class Trace:
    """What crossed the ports. `offered` has 2 * cycle + ready for each clock with a valid output."""

    accepted: np.ndarray
    offered: np.ndarray
    words: np.ndarray
    end: int = sequencer.DONE
    cycle: int = 0  # the first after the trace
    unknown: str = ""  # the port that was X or Z, and its value

    def then(self, later: "Trace") -> "Trace":
        accepted, offered = np.r_[self.accepted, later.accepted], np.r_[self.offered, later.offered]
        return replace(later, accepted=accepted, offered=offered, words=np.vstack([self.words, later.words]))


class Driver(ABC):
    def __init__(self, unit: Unit) -> None:
        self.unit, self.cycle = unit, 0
        self.ties = {name: int(value) for name, value in unit.ties.items()}

    @abstractmethod
    def power_up(self) -> None:
        """Start from a new instance of the design, where the simulator can make one."""

    @abstractmethod
    def hold(self, values: Mapping[str, int], cycles: int) -> None:
        """Set ports, and run that many clocks."""

    @abstractmethod
    def play(self, state: np.ndarray, channel: Channel, words: np.ndarray, stalls: np.ndarray, trace: Trace) -> None:
        """Run the sequencer on the design until it ends."""

    def close(self) -> None:  # noqa: B027
        """Finish the design's waveform and coverage files."""

    def reset(self) -> None:
        unit = self.unit
        quiet = unit.quiet() | self.ties
        self.hold(quiet | ({unit.reset.name: unit.reset.level(True)} if unit.reset else {}), unit.reset_cycles)
        self.hold({unit.reset.name: unit.reset.level(False)} if unit.reset else {}, unit.settle_cycles)
        self.cycle += unit.reset_cycles + unit.settle_cycles

    def run(self, step: Step, due: int) -> Trace:
        """Drive one step, during or after which `due` results are to come."""
        unit, channel = self.unit, self.unit.channel_of(step.beats)
        words, pacing = pack(channel.ports, step.beats), unit.pacing
        rows = len(words) - 1
        state = np.zeros(1, sequencer.SEQUENCER)
        settings = {
            "rows": rows,
            "wanted": sequencer.NEVER if step.cut is not None else 0 if step.overlap else due,
            "most": due,
            "linger": 0 if step.overlap else min(unit.latency or 12, 200) + 4,
            "patience": sequencer.NEVER if step.cut is not None else unit.patience + len(step.stalls),
            "spacing": pacing.spacing,
            "one_at_a_time": pacing.one_at_a_time,
            "hold_valid": pacing.hold_valid,
            "fixed_latency": -1 if unit.output.valid else unit.latency,
            "capacity": 2 * due + 256,
            "stop": sequencer.NEVER if step.cut is None else self.cycle + step.cut,
            "driven": sequencer.KEEP,
            "cycle": self.cycle,
            "last_transfer": self.cycle,
        }
        for name, value in settings.items():
            state[name] = value
        s, stalls = state[0], possible_stalls(unit, step.stalls)
        trace = Trace(
            np.empty(rows, np.int64), np.empty(0, np.int64), np.empty((0, word_count(unit.output.ports)), "u8")
        )
        while s["end"] == sequencer.RUNNING:
            trace.offered, trace.words = (_grown(trace.offered, s["capacity"]), _grown(trace.words, s["capacity"]))
            self.play(state, channel, words, stalls, trace)
            if s["end"] == sequencer.FULL:
                s["end"], s["capacity"] = sequencer.RUNNING, 2 * s["capacity"]
        if channel.valid:
            self.hold({channel.valid.name: channel.valid.level(False)}, 0)
        self.cycle, offers = int(s["cycle"]), s["offers"]
        accepted = trace.accepted[: s["sent"]]
        return Trace(accepted, trace.offered[:offers], trace.words[:offers], int(s["end"]), self.cycle, trace.unknown)


def possible_stalls(unit: Unit, stalls: np.ndarray) -> np.ndarray:
    """A pattern without what the unit's handshake cannot do."""
    sink = sequencer.STALL | sequencer.WAIT_FOR_VALID * (not unit.pacing.needs_ready) if unit.output.ready else 0
    return stalls & np.uint8(sink | (0 if unit.pacing.gapless else sequencer.GAP))


def _grown(array: np.ndarray, rows: int) -> np.ndarray:
    larger = np.empty((rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
