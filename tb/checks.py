"""Every check of a trace but its timing: values, counts and the stream rules. They know no simulator."""

from dataclasses import dataclass

import numpy as np

from ..golden.fixed import to_real
from ..golden.jit import kernel
from . import sequencer
from .driver import Fault, Trace, assertion_fault
from .packing import unpack
from .unit import Beats, Expectation, Port, Unit, rows_of


@dataclass(frozen=True)
class Transfers:
    """The outputs that were taken, and the cycle on which each first became valid."""

    values: Beats
    cycles: np.ndarray
    stalled_clocks: int


def check_outputs(
    unit: Unit | Expectation, trace: Trace, expected: Beats, complete: bool, earlier: int = 0
) -> tuple[Transfers, Fault | None]:
    """Check a trace that follows `earlier` outputs. Unless it is `complete`, results may still be missing."""
    words, cycles = np.empty_like(trace.words), np.empty_like(trace.offered)
    count, broken, why = _transfers(trace.offered, trace.words, trace.cycle, words, cycles)
    got = Transfers(unpack(unit.output.ports, words[:count]), cycles[:count], len(trace.offered) - count)
    valid = unit.output.valid.name if unit.output.valid else "valid"
    taken, due = earlier + count, earlier + rows_of(expected)
    if trace.assertion:
        return got, assertion_fault(trace.assertion)
    if fault := _compare(unit, got, expected, earlier):
        return got, fault
    if why:
        what = f"{valid} fell" if why == _WITHDRAWN else "the data changed"
        message = f"{what} on cycle {broken} while output transaction {taken} was stalled; it must hold until taken"
        return got, Fault("handshake", message, transaction=taken)
    if taken > due:
        message = f"{valid} gave an extra output, transaction {due}, on cycle {cycles[due - earlier]}; {due} were due"
        return got, Fault("count", message)
    if trace.end == sequencer.DONE_AGAIN:
        return got, Fault("count", f"{valid} came a second time on cycle {trace.cycle - 1}, without a new start")
    if trace.end == sequencer.UNKNOWN:
        return got, Fault("unknown", f"X or Z on cycle {trace.cycle}, transaction {taken}: {trace.unknown}")
    if trace.end == sequencer.FINISHED:
        return got, Fault(
            "finished", f"the design stopped the simulation ($finish or $stop) on cycle {trace.cycle - 1}"
        )
    if trace.end == sequencer.STUCK or (complete and taken < due):
        message = (
            f"no answer: {valid} gave {taken} of {due} outputs for {trace.sent} accepted inputs, "
            f"and then nothing moved for {trace.silence} clocks, until cycle {trace.cycle}"
        )
        return got, Fault("stuck", message, transaction=taken)
    return got, None


_WITHDRAWN, _CHANGED = 1, 2


@kernel
def _transfers(
    offered: np.ndarray, words: np.ndarray, end: int, out_words: np.ndarray, out_cycles: np.ndarray
) -> tuple[int, int, int]:
    """Keep the transfers up to the first broken rule. Returns their count, that rule's cycle, and which it is."""
    count, stalled, since = 0, False, 0
    for n in range(len(offered)):
        cycle, changed = offered[n] >> 1, False
        for i in range(words.shape[1]):
            changed |= out_words[count, i] != words[n, i]
            out_words[count, i] = words[n, i]
        late = cycle != (offered[n - 1] >> 1) + 1
        if stalled & (late | changed):
            return count, (offered[n - 1] >> 1) + 1, _WITHDRAWN if late else _CHANGED
        out_cycles[count] = since = since if stalled else cycle
        stalled = offered[n] & 1 == 0
        count += offered[n] & 1
    if stalled and (offered[-1] >> 1) + 1 < end:
        return count, (offered[-1] >> 1) + 1, _WITHDRAWN
    return count, 0, 0


def wrong_values(unit: Unit | Expectation, port: Port, actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    if unit.tolerance is None or port.ends_frame:
        return np.asarray(actual != expected)
    return ~(np.abs(to_real(actual, port.format) - expected) <= unit.tolerance)


def _compare(unit: Unit | Expectation, got: Transfers, expected: Beats, earlier: int) -> Fault | None:
    rows = min(len(got.cycles), rows_of(expected))
    if not rows:
        return None
    wrong = {
        port: wrong_values(unit, port, got.values[port.name][:rows], expected[port.name][:rows]).reshape(rows, -1)
        for port in unit.output.ports
    }
    if not any(mask.any() for mask in wrong.values()):
        return None
    wrong_rows = np.flatnonzero(np.hstack(list(wrong.values())).any(axis=1))
    row = int(wrong_rows[0])
    port = next(port for port, mask in wrong.items() if mask[row].any())
    element, fmt = int(wrong[port][row].argmax()), port.format
    want, actual = (np.ravel(beats[port.name][row])[element] for beats in (expected, got.values))
    name = port.name if port.count is None else f"{port.name}[{element}]"
    wanted = show(port, want) if unit.tolerance is None or port.ends_frame else f"{want:.10g} within {unit.tolerance:g}"
    where = f"{name} ({fmt}), transaction {earlier + row}, cycle {got.cycles[row]}"
    return Fault("mismatch", f"{where}: expected {wanted}, got {show(port, actual)}", len(wrong_rows), earlier + row)


def show(port: Port, raw: int) -> str:
    return f"{port.format.hex(int(raw))} ({port.format.real(int(raw)):.10g})"
