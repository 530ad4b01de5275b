"""Every check of a trace: values, counts, the stream rules and timing. They know no simulator."""

from dataclasses import dataclass

import numpy as np

from ..golden.fixed import to_real
from ..golden.jit import kernel
from . import sequencer
from .driver import Trace
from .packing import unpack
from .unit import Beats, Expectation, Port, Unit, rows_of


@dataclass(frozen=True)
class Fault:
    kind: str  # mismatch, handshake, count, unknown, stuck, finished or timing
    message: str
    mismatches: int = 0


@dataclass(frozen=True)
class Transfers:
    """The outputs that were taken, and the cycle on which each first became valid."""

    values: Beats
    cycles: np.ndarray
    stalled_clocks: int


def check_outputs(
    unit: Unit | Expectation, trace: Trace, expected: Beats, complete: bool
) -> tuple[Transfers, Fault | None]:
    """`complete` is false for a trace that a reset cut short, where results may be missing."""
    words, cycles = np.empty_like(trace.words), np.empty_like(trace.offered)
    count, broken, why = _transfers(trace.offered, trace.words, trace.cycle, words, cycles)
    got = Transfers(unpack(unit.output.ports, words[:count]), cycles[:count], len(trace.offered) - count)
    due, valid = rows_of(expected), unit.output.valid.name if unit.output.valid else "valid"
    if fault := _compare(unit, got, expected, min(count, due)):
        return got, fault
    if why:
        what = f"{valid} fell" if why == _WITHDRAWN else "the data changed"
        message = f"{what} on cycle {broken} while output transaction {count} was stalled; it must hold until taken"
        return got, Fault("handshake", message)
    if count > due:
        message = f"{valid} gave an extra output, transaction {due}, on cycle {cycles[due]}; {due} were due"
        return got, Fault("count", message)
    if trace.end == sequencer.UNKNOWN:
        return got, Fault("unknown", f"X or Z on cycle {trace.cycle}, transaction {count}: {trace.unknown}")
    if trace.end == sequencer.FINISHED:
        message = f"the design stopped the simulation ($finish, $stop or an assertion) on cycle {trace.cycle - 1}"
        return got, Fault("finished", message)
    if trace.end == sequencer.STUCK or (complete and count < due):
        message = (
            f"no answer: {valid} gave {count} of {due} outputs for {len(trace.accepted)} accepted inputs, "
            f"and then nothing moved for {unit.patience} clocks, until cycle {trace.cycle}"
        )
        return got, Fault("stuck", message)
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
    if unit.tolerance is None:
        return np.asarray(actual != expected)
    return ~(np.abs(to_real(actual, port.format) - expected) <= unit.tolerance)


def _compare(unit: Unit | Expectation, got: Transfers, expected: Beats, rows: int) -> Fault | None:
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
    wanted = show(port, want) if unit.tolerance is None else f"{want:.10g} within {unit.tolerance:g}"
    where = f"{name} ({fmt}), transaction {row}, cycle {got.cycles[row]}"
    return Fault("mismatch", f"{where}: expected {wanted}, got {show(port, actual)}", len(wrong_rows))


def show(port: Port, raw: int) -> str:
    return f"{port.format.hex(int(raw))} ({port.format.real(int(raw)):.10g})"


@dataclass(frozen=True)
class Timing:
    """The worst latency and the mean interval of a run without stalls."""

    latency: int | None = None
    interval: float | None = None


def check_timing(unit: Unit, accepted: np.ndarray, cycles: np.ndarray, stalled: bool) -> tuple[Timing, Fault | None]:
    """Latency runs from the last input of a frame to its first output. Stalls may lengthen it, never shorten it."""
    inputs, outputs = unit.ratio or (1, 1)
    frames = min(len(accepted) // inputs, -(-len(cycles) // outputs), len(cycles) if unit.ratio else 1)
    latencies = cycles[::outputs][:frames] - accepted[inputs - 1 :: inputs][:frames]
    if not frames:
        return Timing(), None
    promised = unit.latency
    if promised is not None and (latencies.min() < promised or (not stalled and latencies.max() > promised)):
        frame = int(np.flatnonzero(latencies < promised if stalled else latencies != promised)[0])
        message = (
            f"transaction {frame * outputs} was valid on cycle {cycles[frame * outputs]}, a latency of "
            f"{latencies[frame]} clocks; the promised latency is {promised}"
        )
        return Timing(), Fault("timing", message)
    if stalled:
        return Timing(), None
    starts = accepted[::inputs]
    interval = float(starts[-1] - starts[0]) / (len(starts) - 1) / inputs if len(starts) > 1 else None
    if interval is not None and unit.interval is not None and abs(interval - unit.interval) > 1e-9:
        message = f"inputs were accepted every {interval:g} clocks; the promised interval is {unit.interval:g}"
        return Timing(), Fault("timing", message)
    return Timing(int(latencies.max()), interval), None
