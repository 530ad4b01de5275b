"""What the bench does on each clock. Both drivers run these two functions, and differ only in how they
reach the ports.

Timing: inputs change while the clock is low; outputs are sampled just before it rises.
"""

from typing import Any

import numpy as np

from ..golden.jit import leaf

# Bits of a stall pattern, which has one byte for each clock and repeats.
GAP, STALL, WAIT_FOR_VALID = 1, 2, 4
# Why a run ended. After FULL and NEEDS_ROWS it can go on. UNKNOWN and FINISHED come from the driver.
RUNNING, DONE, STUCK, FULL, NEEDS_ROWS, DONE_AGAIN, UNKNOWN, FINISHED = range(8)
KEEP = -1  # in place of a row number: leave the data ports as they are
NEVER = 2**62

_FIELDS = (
    # The handshake.
    "spacing one_at_a_time hold_valid needs_ready fixed_latency patience",
    # The step: the inputs in all, the outputs to wait for and to allow, and the two pauses.
    "total wanted most linger stop idle_after idle block_after block_left",
    # The buffers: the data holds inputs `first` to `rows`, and the cycles of acceptance start at input `base`.
    "first rows base capacity",
    # Progress. `answered` and `was_valid` last from one reset to the next.
    "cycle phase sent got offers last_transfer next_input driven offering ready stalled answered was_valid end",
)
SEQUENCER = np.dtype([(name, np.int64) for names in _FIELDS for name in names.split()], align=True)


@leaf
def drive(s: Any, stalls: np.ndarray) -> tuple[int, bool, bool]:
    """Return the row to put on the data ports, the input's valid, and the output's ready."""
    flags = stalls[s.phase]
    s.phase = s.phase + 1 if s.phase + 1 < len(stalls) else 0
    waiting = s.one_at_a_time != 0 and s.sent > s.got
    if s.sent < s.rows and not waiting and s.cycle >= s.next_input:
        s.offering |= ~flags & GAP
    row = s.sent - s.first if s.offering else s.driven if waiting else s.rows - s.first
    changed, s.driven = row != s.driven, row
    s.ready = (flags & STALL == 0) & ((flags & WAIT_FOR_VALID == 0) | (s.stalled != 0)) & (s.got != s.block_after)
    return row if changed else KEEP, s.offering != 0 or (waiting and s.hold_valid != 0), s.ready != 0


@leaf
def observe(s: Any, in_ready: bool, out_valid: bool, accepted: np.ndarray, offered: np.ndarray) -> bool:
    """Note this clock's transfers. True if the output is valid: its data then belongs in row `s.offers - 1`."""
    if s.offering != 0 and in_ready:
        accepted[s.sent - s.base] = s.last_transfer = s.cycle
        s.sent, s.offering = s.sent + 1, 0
        _space_next_input(s)
    valid = out_valid
    if s.fixed_latency >= 0:
        valid = s.got < s.sent and accepted[s.got - s.base] + s.fixed_latency == s.cycle
    elif s.one_at_a_time:
        valid = _done_rose(s, out_valid, accepted)
    if s.got == s.block_after and (valid or s.needs_ready):
        s.block_left, s.last_transfer = s.block_left - 1, s.cycle
        s.block_after = s.block_after if s.block_left > 0 else NEVER
    if s.stalled and not valid:  # withdrawn, which the checks will say; there is no use in waiting for it
        s.stop = s.cycle
    s.stalled = valid and not s.ready
    if valid:
        offered[s.offers] = 2 * s.cycle + s.ready
        s.offers, s.got = s.offers + 1, s.got + s.ready
        s.last_transfer = s.cycle if s.ready else s.last_transfer
    s.cycle += 1
    if s.sent == s.rows:
        if s.rows < s.total:
            s.end = s.end or NEEDS_ROWS
        elif s.got >= s.wanted:
            s.stop = min(s.stop, s.cycle + s.linger)
    if s.cycle >= s.stop or s.got > s.most:
        s.end = s.end if s.end == DONE_AGAIN else DONE
    elif s.cycle - s.last_transfer > s.patience and s.cycle - s.next_input > s.patience:
        s.end = STUCK
    elif s.offers == s.capacity:
        s.end = s.end or FULL
    return valid


@leaf
def _space_next_input(s: Any) -> None:
    s.next_input = s.cycle + s.spacing + (s.idle if s.sent == s.idle_after else 0)


@leaf
def _done_rose(s: Any, done: bool, accepted: np.ndarray) -> bool:
    """Tell whether `done` announces a result. Until the first one, it may rise to an idle level."""
    rose, s.was_valid = done and not s.was_valid, done
    if rose and s.got == s.sent and s.answered:
        s.end = DONE_AGAIN
    if rose and s.got < s.sent and s.cycle > accepted[s.got - s.base]:
        s.answered = True
        _space_next_input(s)
        return True
    return False
