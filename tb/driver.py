"""What the two drivers share: resets and steps going in, and traces coming out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import sequencer
from .console import Console
from .packing import pack, word_count
from .scenario import Pause, PowerUp, Scenario, Step, possible_stalls
from .unit import Beats, Channel, Pin, Unit, rows_of

_NO_PAUSE = Pause(sequencer.NEVER, 0)
_LEAST_OFFERS = 4096


@dataclass(frozen=True)
class Fault:
    kind: str  # mismatch, handshake, reset, count, unknown, stuck, assertion, finished or timing
    message: str
    mismatches: int = 0
    transaction: int | None = None  # the output of the step that went wrong


@dataclass
class Trace:
    """What crossed the ports in part of a step. `offered` has 2 * cycle + ready for each clock with a valid output."""

    accepted: np.ndarray
    offered: np.ndarray
    words: np.ndarray
    end: int = sequencer.DONE
    cycle: int = 0  # the first after the trace
    sent: int = 0  # inputs since the step began
    silence: int = 0  # clocks since the last transfer
    unknown: str = ""  # the port that was X or Z, and its value
    assertion: str = ""  # as the simulator reported it

    @property
    def goes_on(self) -> bool:
        return self.end in (sequencer.FULL, sequencer.NEEDS_ROWS)


class Driver(ABC):
    """Clocks a design. Subclasses reach its ports; the protocol is here and in the sequencer."""

    def __init__(self, unit: Unit, console: Console | None = None) -> None:
        self.unit, self.console = unit, console
        self.ties = {name: int(value) for name, value in unit.ties.items()}
        self.patience = unit.patience
        self.cycle, self.ignores_x = 0, False
        self._powered_up: PowerUp | None = None  # until the first reset after it
        self._state = np.zeros(1, sequencer.SEQUENCER)
        self._accepted = np.empty(0, np.int64)
        self._packed: tuple[Beats, np.ndarray] | None = None

    @abstractmethod
    def instantiate(self, power_up: PowerUp) -> None:
        """Start from a new instance of the design, where the simulator can make one."""

    @abstractmethod
    def hold(self, values: Mapping[str, int], cycles: int) -> None:
        """Set ports, and run that many clocks."""

    @abstractmethod
    def half_clock(self, level: int) -> None:
        """Set the clock, and let the design settle."""

    @abstractmethod
    def read(self, pin: Pin) -> str:
        """Return the pin's level: 0, 1, or a letter such as X."""

    @abstractmethod
    def play(self, state: np.ndarray, channel: Channel, words: np.ndarray, stalls: np.ndarray, trace: Trace) -> None:
        """Run the sequencer on the design until it ends."""

    def close(self) -> None:  # noqa: B027
        """Finish the design's waveform and coverage files."""

    def assertion(self) -> str:
        """Return the first assertion that has failed since the last call."""
        return self.console.failed_assertion() if self.console else ""

    def forgive(self) -> None:
        """Forget the assertions that have failed so far."""
        self.assertion()

    def startup_assertion(self, power_up: PowerUp) -> str:
        """Return an assertion of time zero that no register's arbitrary start can account for."""
        return self.assertion() if power_up == "zeros" else ""

    def power_up(self, power_up: PowerUp) -> None:
        self.instantiate(power_up)
        self._powered_up = power_up

    def reset(self, eager: bool = False) -> Fault | None:
        """Reset the design, and check that its output is not valid by the end of that, or just after."""
        unit = self.unit
        asserted = {unit.reset.name: unit.reset.level(True)} if unit.reset else {}
        self.hold(unit.quiet() | self.ties | asserted, 0)
        self.half_clock(0)
        assertion = "" if self._powered_up is None else self.startup_assertion(self._powered_up)
        self.half_clock(1)
        self.hold({}, unit.reset_cycles - 1)
        self.cycle += unit.reset_cycles
        if self._powered_up is not None:
            self.forgive()  # before its first reset, a design may be in any state
        self._powered_up = None
        self._state["answered"] = self._state["was_valid"] = 0
        if assertion:
            return assertion_fault(assertion)
        if not unit.reset:
            return None
        fault = self._valid_too_soon(f"at the end of a reset of {unit.reset_cycles} clocks")
        self.hold({unit.reset.name: unit.reset.level(False)}, 0)
        for _ in range(0 if eager and not unit.must_settle else unit.settle_cycles):
            self.half_clock(0)
            if not unit.must_settle:
                fault = fault or self._valid_too_soon("just after reset")
            self.half_clock(1)
            self.cycle += 1
        return fault

    def _valid_too_soon(self, when: str) -> Fault | None:
        valid = self.unit.output.valid
        if not valid or self.unit.pacing.one_at_a_time or (level := self.read(valid)) == str(valid.level(False)):
            return None
        if level not in "01":
            return Fault("unknown", f"X or Z on cycle {self.cycle}, {when}: {valid.name} is {level}")
        return Fault("reset", f"{valid.name} is active on cycle {self.cycle}, {when}; it must fall during reset")

    def begin(self, step: Step) -> None:
        """Set the sequencer up for a step, whose rows then go to `send`."""
        unit, pacing = self.unit, self.unit.pacing
        idle = step.idle if step.idle and not pacing.gapless else _NO_PAUSE
        blocked = step.blocked if step.blocked and unit.output.ready else _NO_PAUSE
        settings = {
            "spacing": pacing.spacing,
            "one_at_a_time": pacing.one_at_a_time,
            "hold_valid": pacing.hold_valid,
            "needs_ready": pacing.needs_ready,
            "fixed_latency": -1 if unit.output.valid else unit.latency,
            "patience": sequencer.NEVER if step.cut is not None else self.patience + len(step.stalls),
            "total": step.rows,
            "linger": 0 if step.overlap else min(unit.latency or 12, 200) + 4,
            "stop": sequencer.NEVER if step.cut is None else self.cycle + step.cut,
            "idle_after": idle.after,
            "idle": idle.clocks,
            "block_after": blocked.after,
            "block_left": blocked.clocks,
            "cycle": self.cycle,
            "last_transfer": self.cycle,
            "next_input": self.cycle + (idle.clocks if idle.after == 0 else 0),
            "answered": self._state["answered"][0],
            "was_valid": self._state["was_valid"][0],
        }
        self._state = np.zeros(1, sequencer.SEQUENCER)
        for name, value in settings.items():
            self._state[name] = value

    def send(self, step: Step, beats: Beats, owed: int) -> Iterator[Trace]:
        """Drive the next rows of a step, after which `owed` results are to come. No trace grows past a fixed size."""
        unit, s = self.unit, self._state[0]
        channel = unit.channel_of(beats)
        if not self._packed or self._packed[0] is not beats:
            self._packed = beats, pack(channel.ports, beats)
        self._make_room(s, rows_of(beats))
        s["most"] = s["got"] + owed
        s["wanted"] = sequencer.NEVER if step.cut is not None else 0 if step.overlap else s["most"]
        s["capacity"] = max(2 * owed + 256, _LEAST_OFFERS if step.blocked else 0)
        stalls, s["end"] = possible_stalls(unit, step.stalls), sequencer.FULL
        while s["end"] == sequencer.FULL:
            yield self._window(s, channel, self._packed[1], stalls)
        if s["end"] != sequencer.NEEDS_ROWS and channel.valid:
            self.hold({channel.valid.name: channel.valid.level(False)}, 0)

    def listen(self, scenario: Scenario, clocks: int) -> tuple[np.ndarray, np.ndarray]:
        """Send one step to a design without an output valid, and read the output on every clock, X as zero.

        Returns the clock on which each input went in, and the packed output of each clock.
        """
        (step,) = scenario.steps
        self.power_up(scenario.power_up or 0)
        self.reset()
        start = self.cycle
        self.begin(replace(step, cut=clocks))
        self._state["fixed_latency"], self.ignores_x = -1, True
        traces = list(self.send(replace(step, cut=clocks), step.beats, clocks))
        self.ignores_x = False
        return np.concatenate([t.accepted for t in traces]) - start, np.vstack([t.words for t in traces])

    def _make_room(self, s: Any, rows: int) -> None:
        """Keep the cycles of acceptance that the sequencer still needs to tell when a result is due."""
        base = s["got"] if s["fixed_latency"] >= 0 or s["one_at_a_time"] else s["sent"]
        kept = self._accepted[base - s["base"] : s["sent"] - s["base"]]
        self._accepted = np.empty(len(kept) + rows, np.int64)
        self._accepted[: len(kept)] = kept
        s["base"], s["first"], s["rows"], s["driven"] = base, s["sent"], s["sent"] + rows, sequencer.KEEP

    def _window(self, s: Any, channel: Channel, words: np.ndarray, stalls: np.ndarray) -> Trace:
        out_words = np.empty((s["capacity"], word_count(self.unit.output.ports)), np.uint64)
        trace, start = Trace(self._accepted, np.empty(s["capacity"], np.int64), out_words), s["sent"]
        s["end"], s["offers"] = sequencer.RUNNING, 0
        self.play(self._state, channel, words, stalls, trace)
        self.cycle = int(s["cycle"])
        return Trace(
            accepted=self._accepted[start - s["base"] : s["sent"] - s["base"]],
            offered=trace.offered[: s["offers"]],
            words=trace.words[: s["offers"]],
            end=int(s["end"]),
            cycle=self.cycle,
            sent=int(s["sent"]),
            silence=self.cycle - int(s["last_transfer"]),
            unknown=trace.unknown,
            assertion=self.assertion(),
        )


def assertion_fault(report: str) -> Fault:
    return Fault("assertion", f"an assertion in the design failed: {report}")
