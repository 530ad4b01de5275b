"""The workload of a project's unit: inputs from its operating range, where error and overflows are measured."""

from collections.abc import Callable

import numpy as np

from ...golden.fixed import quantise, to_real
from ...golden.rounding import Probe
from ..unit import Beats, Port, Workload
from ..values import random_beats
from .handshakes import Handshake
from .schema import UnitTable

_VALUES = 20_000


def uniform_workload(
    table: UnitTable,
    link: Handshake,
    reference: Callable[[Beats], Beats] | None,
    tolerance: float | None,
    rng: np.random.Generator,
    probe: Probe,
) -> Workload:
    """Draw uniformly over each input's operating range, or else over all that it may take."""
    rows = max(_VALUES // sum(port.count or 1 for port in link.source.ports), 100)
    beats = link.legalise(random_beats(link.source, rng, rows))
    reals = dict(beats)
    for port in link.source.ports[: len(table.inputs)]:
        ends = table.inputs[port.name].operating or [port.format.real(end) for end in port.range]
        if port.format.width < 1000:
            drawn = rng.uniform(min(ends), max(ends), beats[port.name].shape)
            beats[port.name] = np.clip(quantise(drawn, port.format), *port.range)
        # Whole numbers are exact; other inputs stand for real ones, and their rounding is part of the error.
        reals[port.name] = drawn if port.format.frac and table.model else to_real(beats[port.name], port.format)
    if not reference:
        return Workload(beats)
    ideal = reference(reals)
    if any(port.operating for port in table.inputs.values()):  # without one, saturation is no fault
        for port in link.sink.ports[: len(table.outputs)]:
            _count_overflows(port, ideal[port.name], tolerance or port.format.lsb, probe)
    return Workload(beats, lambda _: ideal)


def _count_overflows(port: Port, ideal: np.ndarray, slack: float, probe: Probe) -> None:
    """A reference overflows where even the end of the output's range is further from it than `slack`."""
    fmt = port.format
    outside = np.count_nonzero((ideal < fmt.real(fmt.min_raw) - slack) | (ideal > fmt.real(fmt.max_raw) + slack))
    if outside:
        low, high = np.nan_to_num(np.array([ideal.min(), ideal.max()]) / fmt.lsb)
        probe.add(port.name, (low, high, outside))
