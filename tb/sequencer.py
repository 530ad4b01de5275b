"""What the bench does on each clock. Both drivers run these two functions, and differ only in how they
reach the ports.

Timing: inputs change while the clock is low; outputs are sampled just before it rises.
"""

from typing import Any

import numpy as np

from ..golden.jit import leaf

# Bits of a stall pattern, which has one byte for each clock and repeats.
GAP, STALL, WAIT_FOR_VALID = 1, 2, 4
# Why a run ended. UNKNOWN and FINISHED come from the driver.
RUNNING, DONE, STUCK, FULL, UNKNOWN, FINISHED = range(6)
KEEP = -1  # in place of a row number: leave the data ports as they are
NEVER = 2**62

_SETTINGS = "rows wanted most linger patience spacing one_at_a_time hold_valid fixed_latency capacity"
_PROGRESS = "cycle stop phase sent got offers last_transfer next_input driven offering ready stalled was_valid end"
SEQUENCER = np.dtype([(name, np.int64) for name in f"{_SETTINGS} {_PROGRESS}".split()], align=True)


@leaf
def drive(s: Any, stalls: np.ndarray) -> tuple[int, bool, bool]:
    """The row to put on the data ports, the input's valid, and the output's ready."""
    flags = stalls[s.phase]
    s.phase = s.phase + 1 if s.phase + 1 < len(stalls) else 0
    waiting = s.one_at_a_time != 0 and s.sent > s.got
    if s.sent < s.rows and not waiting and s.cycle >= s.next_input:
        s.offering |= ~flags & GAP
    row = s.sent if s.offering else s.driven if waiting else s.rows
    changed, s.driven = row != s.driven, row
    s.ready = (flags & STALL == 0) & ((flags & WAIT_FOR_VALID == 0) | (s.stalled != 0))
    return row if changed else KEEP, s.offering != 0 or (waiting and s.hold_valid != 0), s.ready != 0


@leaf
def observe(s: Any, in_ready: bool, out_valid: bool, accepted: np.ndarray, offered: np.ndarray) -> bool:
    """Note this clock's transfers. True if the output is valid: its data then belongs in row `s.offers - 1`."""
    if s.offering != 0 and in_ready:
        accepted[s.sent] = s.last_transfer = s.cycle
        s.sent, s.offering, s.next_input = s.sent + 1, 0, s.cycle + s.spacing
    valid = out_valid
    if s.fixed_latency >= 0:
        valid = s.got < s.sent and accepted[s.got] + s.fixed_latency == s.cycle
    elif s.one_at_a_time:
        valid = out_valid and not s.was_valid and s.got < s.sent and s.cycle > accepted[s.got]
        s.was_valid = out_valid
        if valid:
            s.next_input = s.cycle + s.spacing
    s.stalled = valid and not s.ready
    if valid:
        offered[s.offers] = 2 * s.cycle + s.ready
        s.offers, s.got = s.offers + 1, s.got + s.ready
        s.last_transfer = s.cycle if s.ready else s.last_transfer
    s.cycle += 1
    if s.sent == s.rows and s.got >= s.wanted:
        s.stop = min(s.stop, s.cycle + s.linger)
    if s.cycle >= s.stop or s.got > s.most:
        s.end = DONE
    elif s.cycle - s.last_transfer > s.patience:
        s.end = STUCK
    elif s.offers == s.capacity:
        s.end = FULL
    return valid
