"""The five kinds of handshake, as channels and pacing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ...golden.errors import ChaosError
from ...golden.formats import BIT
from ..unit import Beats, Channel, Pacing, Pin, Port, rows_of, select
from .schema import HandshakeTable, Value, whole

_FRAMES = {"in_last", "out_last", "ratio", "frame"}
# For each kind: the keys that it needs, and those that it may have.
_KEYS = {
    "stream": (
        {"in_valid", "out_valid"},
        {"in_ready", "out_ready", "valid_waits_for_ready", "latency", "interval", *_FRAMES},
    ),
    "valid": ({"in_valid", "out_valid"}, {"latency", "interval", *_FRAMES}),
    "start_done": ({"start", "done"}, {"in_ready", "hold_start", "latency", "interval"}),
    "latency": ({"latency"}, {"in_valid", "interval"}),
    "combinational": (set[str](), set[str]()),
}


@dataclass(frozen=True)
class Handshake:
    source: Channel
    sink: Channel
    pacing: Pacing
    latency: int | None
    ratio: tuple[int, int] | None
    legalise: Callable[[Beats], Beats]
    assumed_frame: int | None  # the longest frame, where the project does not give one


def _pin(name: str | None) -> Pin | None:
    """A leading ! makes it active low."""
    return Pin(name.lstrip("!~"), name[0] in "!~") if name else None


def handshake(
    table: HandshakeTable, inputs: list[Port], outputs: list[Port], names: Mapping[str, Value], stateful: bool
) -> Handshake:
    needed, optional = _KEYS[table.kind]
    given = table.model_fields_set - {"kind", "timeout"}
    for keys, problem in ((needed - given, "needs"), (given - needed - optional, "has no use for")):
        if keys:
            raise ChaosError(f"a '{table.kind}' handshake {problem} {' and '.join(sorted(keys))}")
    latency = 0 if table.kind == "combinational" else table.latency
    one_at_a_time = table.kind == "start_done"
    # Many cores pass through an idle state after `done`, and miss a start that comes before it.
    spacing = whole("the interval", table.interval or 1 + one_at_a_time, names, 1)
    flags = [[Port(name, BIT, ends_frame=True)] if name else [] for name in (table.in_last, table.out_last)]
    source = Channel((*inputs, *flags[0]), _pin(table.in_valid or table.start), _pin(table.in_ready))
    sink = Channel((*outputs, *flags[1]), _pin(table.out_valid or table.done), _pin(table.out_ready))
    n, m = (whole("each side of the ratio", side, names, 1) for side in table.ratio)
    ends = table.frame if isinstance(table.frame, tuple) else (table.frame,) * 2
    shortest = whole("the length of a frame", ends[0], names, 1)
    longest = whole("the length of the longest frame", ends[1], names, shortest)
    return Handshake(
        source,
        sink,
        Pacing(spacing, one_at_a_time, table.hold_start, stateful and not source.valid, table.valid_waits_for_ready),
        None if latency is None else whole("the latency", latency, names, 0),
        None if table.in_last else (n, m),
        _flagged(table.in_last, shortest, longest)
        if table.in_last
        else lambda beats: _repeated(beats, -(-rows_of(beats) // n) * n),
        longest if table.in_last and "frame" not in given else None,
    )


def _repeated(beats: Beats, rows: int) -> Beats:
    return beats if rows == rows_of(beats) else select(beats, np.arange(rows) % rows_of(beats))


def _flagged(last: str, shortest: int, longest: int) -> Callable[[Beats], Beats]:
    def legalise(beats: Beats) -> Beats:
        """End frames where the flags say, as far as their lengths allow, and fill the last one up."""
        flagged, ends = np.append(np.flatnonzero(beats[last]) + 1, rows_of(beats)), [0]
        while ends[-1] < rows_of(beats):
            wanted = flagged[min(int(np.searchsorted(flagged, ends[-1] + shortest)), len(flagged) - 1)]
            ends.append(min(max(wanted, ends[-1] + shortest), ends[-1] + longest))
        return _repeated(beats, ends[-1]) | {last: np.isin(np.arange(1, ends[-1] + 1), ends).astype(np.int64)}

    return legalise
