"""How long lives, pauses and bursts are: past whatever the netlist can count or hold, as far as the budget goes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ..netlist.structure import Counter, Structure
from ..unit import Unit
from . import pauses
from .cost import Budget, Cost
from .lives import Life, lives_of, modes, sustained_signals
from .pauses import Spell

USUAL_LIFE, USUAL_PAUSE, USUAL_BURST = 1 << 20, 1 << 16, 1 << 16
MOST_HISTORY_VALUES = 1 << 24  # for a model that holds every input since reset
_LEAST_LIFE = 64
_STEP_CLOCKS = 2000  # what starting and checking a step costs on Verilator
# Where there is no netlist to read, a design is taken to have these.
_ASSUMED = Structure(
    counters=[Counter(name="", bits=bits, wraps_after=1 << bits, accumulates=bits == 16) for bits in (8, 12, 16, 20)],
    capacity=USUAL_BURST // 2,
)


def past(steps: int) -> int:
    """Return enough to get beyond `steps`, and to see what follows."""
    return steps + steps // 16 + 64


@dataclass(frozen=True)
class Depth:
    unit: Unit
    found: Structure | None
    budget: Budget
    cost: Cost
    latency: int
    in_flight: int

    @property
    def structure(self) -> Structure:
        return self.found or _ASSUMED

    @property
    def horizons(self) -> list[int]:
        """The numbers of steps after which some counter wraps or meets a constant, smallest first."""
        counters = [counter for counter in self.structure.counters if not counter.accumulates]
        return sorted({steps for counter in counters for steps in (counter.wraps_after, *counter.thresholds)})

    def _reach(self, cost: float, called_for: Iterable[int], usual: Iterable[int], share: float = 1) -> int:
        """Return the longest run that this share of the budget buys, at `cost` for each step."""
        budget = self.budget
        wishes = [(past(steps), budget.most) for steps in called_for] + [(past(n), budget.usual) for n in usual]
        affordable = [length for length, allowed in wishes if length <= allowed * share / cost]
        least = min(int(budget.test * share / cost / 2), past(USUAL_LIFE))
        return max([least, *affordable])

    def _chains(self) -> list[int]:
        """Return how far two counters would go if one of them counted the other's wraps."""
        wraps = sorted(counter.wraps_after for counter in self.structure.counters if not counter.accumulates)
        steps = self.horizons[-32:]
        return [a * b for a in steps for b in steps if len(wraps) > 1]

    def lives(self, vectors: int) -> list[Life]:
        """Plan lives of steady inputs for the accumulators, and of noise for the counters."""
        if not (self.unit.stateful or self.structure.counters):
            return self._noisy_lives(vectors)
        return [*self._steady_lives(), *self._noisy_lives(vectors), *self._troubled_lives()]

    def _noisy_lives(self, vectors: int) -> list[Life]:
        unit, cost, share = self.unit, self.cost.transaction, 1 / len(modes(self.unit))
        counts = self.horizons
        called_for = [*counts, *(steps * unit.frame for steps in counts)]  # it may count frames
        # A counter may count only some of the transactions.
        usual = [USUAL_PAUSE, USUAL_LIFE, *(4 * steps for steps in called_for), *self._chains()]
        promised = [past(steps) for steps in counts if self.found and steps <= USUAL_LIFE]
        promised = [rows for rows in promised if rows <= self.budget.promised * share / cost]
        lives = lives_of(["noise"], unit, self._fitted(max([self._reach(cost, called_for, usual, share), *promised])))
        if vectors > (lives[0].rows if lives else 0):
            lives[:1] = lives_of(["noise"], unit, self._fitted(vectors))[:1]
        return lives

    def _steady_lives(self) -> list[Life]:
        signals = sustained_signals(self.unit)
        sums = [counter.wraps_after for counter in self.structure.counters if counter.accumulates]
        usual = [USUAL_PAUSE, USUAL_LIFE, *self.horizons, *(8 * steps for steps in sums)]
        share = 1 / len(modes(self.unit)) / len(signals)
        return lives_of(signals, self.unit, self._fitted(self._reach(self.cost.transaction, sums, usual, share)))

    def _troubled_lives(self) -> list[Life]:
        """Plan a life full of gaps and stalls, for whatever counts those. About one transaction in four meets each."""
        counts = [4 * steps for steps in self.horizons]
        rows = self._fitted(self._reach(self.cost.transaction + 3 * self.cost.clock, (), counts)) if counts else 0
        return [life._replace(stalled=True) for life in lives_of(["noise"], self.unit, rows)[:1]]

    def _fitted(self, rows: int) -> int:
        """Leave out a life that the other tests outlast, and cut one that the model could not hold or get through."""
        if self.unit.needs_history:
            ports = (*self.unit.inputs[0].ports, *self.unit.output.ports)
            rows = min(rows, MOST_HISTORY_VALUES // sum(port.count or 1 for port in ports))
        if self.cost.history:
            rows = min(rows, int((self.budget.test / self.cost.history) ** 0.5))
        return rows if rows >= _LEAST_LIFE else 0

    def spells(self, bulk: bool) -> list[Spell]:
        """Plan pauses that end just around each horizon, a long one at every place, and the longest on each side."""
        sides = pauses.places(self.unit)
        everywhere = [place for side in sides for place in side]
        if not sides:
            return []
        horizons = self.horizons
        wishes = [USUAL_PAUSE, *horizons], [USUAL_LIFE, *self._chains()]
        long = self._reach(self.cost.clock, *wishes, share=1 / (2 * len(everywhere)))
        longest = self._reach(self.cost.clock, *wishes, share=1 / len(sides))
        spells = [Spell(place, long) for place in everywhere if self._rows_cost(place) <= self.budget.test / 4]
        spells += [Spell(side[0], longest) for side in sides if spells and longest > long]
        return [*self._exact_spells(horizons, everywhere, _STEP_CLOCKS if bulk else 20), *spells]

    def _exact_spells(self, horizons: list[int], places: list[pauses.Place], overhead: int) -> list[Spell]:
        """A timer may do harm only on the very clock when it runs out. It starts somewhere within the latency."""
        offsets = sorted(range(-3, min(self.latency, 64) + 5), key=abs)
        near = [steps + offset for steps in horizons for offset in offsets]
        lengths = dict.fromkeys(
            [*range(1, 9), *near, *range(9, 65), *(2**n + d for n in range(7, 11) for d in offsets)]
        )
        spells, left = [], 2.0 * self.budget.test
        for clocks in (clocks for clocks in lengths if 0 < clocks < self.budget.test):
            for place in places:
                cost = clocks * self.cost.clock + self._rows_cost(place) + overhead
                if cost <= left / 8 and place != "after reset":
                    spells.append(Spell(place, clocks))
                    left -= cost
        return spells

    def _rows_cost(self, place: pauses.Place) -> float:
        return pauses.rows_in(self.unit, place, self.in_flight) * self.cost.transaction

    def burst(self) -> int:
        """Return the rows of a burst: twice what the design could hold, or none where nothing pushes back."""
        unit = self.unit
        if not (unit.inputs[0].ready and unit.output.ready):
            return 0
        needed = 2 * self.structure.capacity * math.ceil(unit.frame / (unit.ratio or (1, 1))[1])
        # The three bursts wait and drain for about seven times their length.
        cost = 7 * self.cost.transaction
        rows = min(self._reach(cost, [needed // 2, needed], [USUAL_BURST], share=1), past(max(needed, USUAL_BURST)))
        return self._fitted(rows)
