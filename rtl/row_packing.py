"""Pack the rows of a sparse matrix onto multiply-accumulators that share lanes.

An accumulator takes one term a clock. A lane finishes one row a clock, so no two rows of a lane may end together.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..golden.jit import kernel

_WORK = 30_000_000  # placements tried in all, which takes a fraction of a second


@dataclass(frozen=True)
class Packing:
    """For each row: its lane, its accumulator within the lane, and the word that holds its last term."""

    lane: np.ndarray
    mac: np.ndarray
    end: np.ndarray

    @property
    def words(self) -> int:
        return int(self.end.max()) + 1

    def rows_of(self, lane: int) -> np.ndarray:
        """In the order that they finish."""
        rows = np.flatnonzero(self.lane == lane)
        return rows[np.argsort(self.end[rows])]

    @property
    def slot(self) -> np.ndarray:
        slots = np.empty_like(self.lane)
        for lane in np.unique(self.lane):
            slots[self.rows_of(lane)] = np.arange(np.count_nonzero(self.lane == lane))
        return slots


def least_words(lengths: np.ndarray, lanes: int, group: int) -> float:
    """A close estimate of what `pack_rows` reaches, for choosing among shapes."""
    by_terms = lengths.sum() / (lanes * group) + (group - 1) / 2
    return float(max(by_terms, np.ceil(len(lengths) / lanes) + np.quantile(lengths, 0.05) - 1, lengths.max(), 1))


def pack_rows(lengths: np.ndarray, lanes: int, group: int, slots: int | None = None) -> Packing:
    """At most `slots` rows to a lane. The number of words depends only on the lengths, not on their order."""
    order = np.argsort(-lengths, kind="stable")
    placed = np.empty((3, len(lengths)), np.int64)
    placed[:, order] = _packed(tuple(lengths[order].tolist()), lanes, group, slots or len(lengths))
    return Packing(*placed)


@cache
def _packed(lengths: tuple[int, ...], lanes: int, group: int, slots: int) -> np.ndarray:
    rounds = min(_WORK // (len(lengths) * lanes * group), 20 * len(lengths) ** 2)
    return _anneal(np.array(lengths), lanes, group, slots, rounds)


@kernel
def _place(lengths: np.ndarray, order: np.ndarray, lanes: int, group: int, slots: int, out: np.ndarray) -> float:
    """Working back from the last word, give each row in turn the accumulator that can take it soonest."""
    free, count = np.zeros((lanes, group), np.int64), np.zeros(lanes, np.int64)
    next_turn = np.zeros(lanes, np.int64)  # a lane's turns are given out in order, one a clock
    for row in order:
        best, best_lane, best_mac = 1 << 60, 0, 0
        for lane in range(lanes):
            for mac in range(group if count[lane] < slots else 0):
                turn = max(free[lane, mac], next_turn[lane]) if lengths[row] else next_turn[lane]
                if turn < best:
                    best, best_lane, best_mac = turn, lane, mac
        if lengths[row]:
            free[best_lane, best_mac] = best + lengths[row]
        next_turn[best_lane], count[best_lane] = best + 1, count[best_lane] + 1
        out[0, row], out[1, row], out[2, row] = best_lane, best_mac if lengths[row] else group, best
    words = max(free.max(), next_turn.max())
    out[2] = words - 1 - out[2]
    # The fraction rewards a packing that is nearer to losing a word.
    return words + (np.sum(free == words) + 0.3 * np.sum(free == words - 1)) / (free.size + 1)


@kernel
def _anneal(lengths: np.ndarray, lanes: int, group: int, slots: int, rounds: int) -> np.ndarray:
    order, trial = np.arange(len(lengths)), np.empty((3, len(lengths)), np.int64)
    current = lowest = _place(lengths, order, lanes, group, slots, trial)
    best, noise = trial.copy(), 1
    for step in range(rounds):
        noise = noise * 6364136223846793005 + 1442695040888963407  # its own generator, the same everywhere
        a, b = (noise >> 44 & 0xFFFFF) % len(order), (noise >> 24 & 0xFFFFF) % len(order)
        order[a], order[b] = order[b], order[a]
        cost = _place(lengths, order, lanes, group, slots, trial)
        if cost <= current + 0.15 * (1 - step / rounds) * (noise >> 14 & 1023) / 1024:
            current = cost
            if cost < lowest:
                lowest, best = cost, trial.copy()
        else:
            order[a], order[b] = order[b], order[a]
    return best
