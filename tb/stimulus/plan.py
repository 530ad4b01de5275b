"""The plan of a run: its tests, and the inputs that each must get through, fixed before any of them starts.

The numbers come from arithmetic here, and the scenarios from generators elsewhere, so one that stops short shows.
"""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from ...reports.records import Reach
from ..job import Job
from ..scenario import Scenario
from ..unit import Unit, rows_of, select
from ..values import corner_beats, input_count
from . import basic, pauses, resets
from .constants import constants
from .cost import BUDGETS, Cost
from .depth import USUAL_LIFE, USUAL_PAUSE, Depth
from .lives import long_lives, repeated_rows, rows_of_life
from .signals import signals

EXHAUSTIVE_INPUTS = 1 << 21
_EXHAUSTIVE_CLOCKS = 1_200_000_000
_MOST_DEFAULT_VECTORS = 1_000_000
_MODEL_ALLOWANCE = 5
_MOST_SIGNAL_ROWS = 1 << 18
_LEAST_ROWS = 24  # in a test, so that all of them give a slow unit over 100 transactions
_LEAST_ROWS_CLOCKS = 120_000  # unless even those would cost more than this
_INSTANCE_CLOCKS = 6000  # to make one on Verilator


class Test(NamedTuple):
    vectors: int  # inputs that must be accepted and have their results checked
    scenarios: Iterable[Scenario]


_NO_TEST = Test(0, ())


class Plan:
    """`interval` and `latency` are in clocks, as the first few transactions showed them."""

    def __init__(self, unit: Unit, job: Job, interval: float, latency: int) -> None:
        self.unit, self.job, self.interval, self.latency = unit, job, interval, latency
        self.budget, self.cost = BUDGETS[job.effort], Cost.of(unit, job, interval)
        # A slow model should not cost the ordinary tests as many of their vectors as it costs a long life.
        simulation = self.cost.clock * interval
        each = simulation + (self.cost.transaction - simulation) / _MODEL_ALLOWANCE
        self.affordable = min(int(self.budget.test / each), _MOST_DEFAULT_VECTORS)
        self.rows = max(self.affordable, min(_LEAST_ROWS, int(_LEAST_ROWS_CLOCKS / unit.cost(interval))), 2)
        # Where another pass does the bulk, --vectors can only shorten this one.
        self.deepest = job.effort in ("bulk", "long")
        asked = job.vectors or self.rows
        self.vectors = asked if self.deepest else min(asked, self.rows)
        self.in_flight = resets.in_flight(unit, latency)
        depth = Depth(unit, job.structure, self.budget, self.cost, latency, self.in_flight)
        timed = bool(unit.clock)
        self.lives = depth.lives(self.vectors if job.vectors else 0) if timed and "long_life" in job.tests else []
        self.spells = depth.spells(job.bulk) if timed and "pauses" in job.tests else []
        self.burst = depth.burst() if timed and "pauses" in job.tests else 0
        self.power_ups = self._power_ups() if timed and job.bulk and "power_up" in job.tests else 0

    @property
    def workload_rows(self) -> int | None:
        """The most rows of the workload to run, or None for all. Error figures depend on it, so it has no floor."""
        job = self.job
        if job.effort == "bulk" or job.whole:
            return None
        rows = min(max(int(self.budget.test / self.unit.cost(self.interval)), 6), _MOST_DEFAULT_VECTORS)
        return rows if job.effort == "short" else max(rows, job.vectors or 0)

    @property
    def examples(self) -> int:
        """The scenarios that Hypothesis draws."""
        return min(self.budget.examples, max(self.rows // 4, 3))

    def test(self, name: str) -> Test:
        """Plan any test but `data` and `fuzz`, whose inputs are not made here."""
        planners = {
            "corners": self._corners,
            "exhaustive": self._exhaustive,
            "random": lambda: Test(self.vectors, basic.random(self.unit, self.job.rng(name), self.vectors)),
            "resets": self._resets,
            "signals": self._signals,
            "constants": self._constants,
            "power_up": self._power_up,
            "pauses": self._pauses,
            "long_life": self._long_life,
        }
        return planners[name]()

    def _corners(self) -> Test:
        rng = self.job.rng("corners")
        beats = select(corner_beats(self.unit.inputs[0], rng), slice(self.rows))
        return Test(rows_of(beats) + max(rows_of(beats) // 2, 1), basic.corners(self.unit, rng, beats))

    def _exhaustive(self) -> Test:
        unit, count = self.unit, input_count(self.unit.inputs[0])
        # With state, every input is not every case, and so is worth less time.
        allowed = self.budget.usual if unit.stateful else _EXHAUSTIVE_CLOCKS
        promised = self.job.effort == "bulk" and count <= min(EXHAUSTIVE_INPUTS, allowed / self.cost.transaction)
        if unit.ratio != (1, 1) or not (promised or count <= 4 * max(self.affordable, 6)):
            return _NO_TEST
        return Test(count, basic.exhaustive(unit, self.job.rng("exhaustive")))

    def _resets(self) -> Test:
        unit, rng = self.unit, self.job.rng("resets")
        if not unit.reset:
            return _NO_TEST
        cuts = min(max(min(self.rows, 2000) // (self.in_flight + 2), 2), resets.span(unit, self.latency))
        scenarios = resets.resets_in_flight(unit, rng, cuts, self.latency)
        capacity = self.job.structure.capacity if self.job.structure else 0
        history = min(max(2 * capacity, 300), self.affordable // (4 * len(resets.HISTORIES)))
        if history:
            scenarios = itertools.chain(scenarios, resets.resets_after_history(unit, rng, history, self.interval))
        return Test(cuts * resets.ROWS_AFTER_A_CUT + history * len(resets.HISTORIES), scenarios)

    def _signals(self) -> Test:
        rows = max(min(self.rows // 2, _MOST_SIGNAL_ROWS), min(self.rows, _LEAST_ROWS))
        return Test(rows, signals(self.unit, self.job.rng("signals"), rows))

    def _constants(self) -> Test:
        structure = self.job.structure
        count = len(structure.comparisons) + len(structure.constants) if structure else 0
        rows = min(8192 + 256 * count, self.affordable // 4, 1 << 15)
        if not (structure and count and rows):
            return _NO_TEST
        return Test(rows, constants(self.unit, self.job.rng("constants"), structure, rows))

    def _power_ups(self) -> int:
        unit = self.unit
        memory_bits = self.job.structure.memory_bits if self.job.structure else 0
        clocks = (unit.reset_cycles + unit.settle_cycles) * self.cost.clock
        each = _INSTANCE_CLOCKS + memory_bits // 8 + clocks + resets.ROWS_AFTER_POWER_UP * self.cost.transaction
        return min(max(int(self.budget.usual / 3 / each), 8), self.budget.power_ups)

    def _power_up(self) -> Test:
        scenarios = resets.power_ups(self.unit, self.job.rng("power_up"), self.power_ups)
        return Test(self.power_ups * resets.ROWS_AFTER_POWER_UP, scenarios)

    def _pauses(self) -> Test:
        unit, rng = self.unit, self.job.rng("pauses")
        scenarios = pauses.pauses(unit, rng, self.spells, self.in_flight)
        rows = sum(pauses.rows_in(unit, spell.place, self.in_flight) for spell in self.spells)
        rows += pauses.ROWS_AFTER_A_GROUP * len(pauses.grouped(self.spells))
        if self.burst:
            scenarios = itertools.chain(scenarios, pauses.bursts(unit, rng, self.burst, self.interval))
            rows += 2 * repeated_rows(unit, "noise", self.burst) + pauses.ROWS_BESIDE_A_BURST * (2 + bool(unit.reset))
        return Test(rows, scenarios)

    def _long_life(self) -> Test:
        scenarios = long_lives(self.unit, self.job.rng("long_life"), self.lives)
        return Test(sum(rows_of_life(self.unit, life) for life in self.lives), scenarios)

    def reach(self, filled: bool) -> Reach:
        """Say how far the plan goes, and what the design has beyond that. `filled` says that it pushed back."""
        idle = [spell.clocks for spell in self.spells if spell.place in pauses.IDLE_PLACES]
        blocked = [spell.clocks for spell in self.spells if spell.place in pauses.BLOCKED_PLACES]
        sustained = [life.rows for life in self.lives if life.signal != "noise"]
        reach = Reach(
            life=max((life.rows for life in self.lives), default=None),
            full_scale=max(sustained, default=None),
            idle=max(idle, default=None),
            stall=max(blocked, default=None),
            burst=self.burst or None,
            power_ups=self.power_ups or None,
        )
        reach.beyond = list(self._beyond(reach, filled)) if self.deepest else []
        return reach

    def _beyond(self, reach: Reach, filled: bool) -> Iterable[str]:
        structure, pause = self.job.structure, min(filter(None, (reach.idle, reach.stall)), default=None)
        for counter in structure.counters if structure else ():
            life = (reach.full_scale if counter.accumulates else reach.life) or self.rows
            short_life = "long_life" in self.job.tests and life < counter.wraps_after
            if short_life or (pause and pause < counter.wraps_after and not counter.accumulates):
                yield f"the wrap of the {counter.bits}-bit {counter.kind} '{counter.name}'"
        frame = self.unit.assumed_frame
        if frame and (not structure or any(counter.wraps_after > frame for counter in structure.counters)):
            yield f"frames of over {frame} inputs (give their lengths as `frame` in the handshake)"
        if structure and reach.burst and reach.burst < structure.capacity and not filled:
            yield f"filling the {structure.capacity:,} words of its registers and memories"
        if not structure and reach.life and reach.life < USUAL_LIFE:
            yield f"any counter of more than {reach.life.bit_length() - 1} bits"
        elif not structure and pause and pause < USUAL_PAUSE:
            yield f"any timer of more than {pause.bit_length() - 1} bits"
        count = input_count(self.unit.inputs[0])
        due = self.job.effort == "bulk" and "exhaustive" in self.job.tests and not self.unit.stateful
        if due and self.unit.ratio == (1, 1) and count <= EXHAUSTIVE_INPUTS and not self._exhaustive().vectors:
            yield f"all {count:,} inputs, which would take minutes"
