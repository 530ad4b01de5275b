"""Fixed point against float, on a unit's workload: error, overflows and the range of each node."""

from typing import Any

import numpy as np

from ..golden.errors import ChaosError
from ..golden.fixed import to_real
from ..golden.precision import Node
from ..golden.rounding import Probe
from ..reports.records import NodeRange
from .unit import Beats, Port, Unit, Workload, rows_of


def evaluate(unit: Unit, rng: np.random.Generator) -> tuple[Workload, Beats, Probe]:
    """The workload through the fixed model alone."""
    if unit.tolerance is not None:
        raise ChaosError(f"{unit.name} has a float reference but no fixed model, so its error needs the RTL")
    probe = Probe()
    workload = unit.workload(rng, probe)
    return workload, unit.model(None, workload.beats, probe)[1], probe


def errors(unit: Unit, workload: Workload, outputs: Beats) -> tuple[np.ndarray, np.ndarray] | None:
    """Fixed minus float, and float, with a row for each output transaction."""
    rows = rows_of(outputs)
    if not workload.reference or not rows:
        return None
    reference = workload.reference(outputs)
    ports = [port for port in unit.output.ports if port.name in reference]
    ideal = np.hstack([reference[port.name][:rows].reshape(rows, -1) for port in ports])
    return np.hstack([to_real(outputs[port.name], port.format).reshape(rows, -1) for port in ports]) - ideal, ideal


def measure(unit: Unit, workload: Workload, outputs: Beats, probe: Probe, whole: bool) -> dict[str, Any]:
    """Fields of a record. `whole` says that the outputs are those of the entire workload."""
    fields: dict[str, Any] = {}
    if compared := errors(unit, workload, outputs):
        error, ideal = compared
        noise, signal = float(np.mean(error**2)), float(np.mean(ideal**2))
        fields |= {"max_error": float(np.abs(error).max()), "rms_error": noise**0.5, "error_vectors": len(error)}
        fields["sqnr_db"] = 10 * float(np.log10(signal / noise)) if noise and signal else None
    if probe.tallies:
        fields |= {"overflows": sum(probe.overflows.values()), "overflows_by_node": probe.overflows}
    fields["nodes"] = [_range(node, probe) for node in unit.nodes]
    if whole and workload.describe:
        fields["metrics"], fields["plots"] = workload.describe(outputs)
    return fields


def overflow_message(unit: Unit, probe: Probe) -> str:
    """Empty if nothing overflowed."""
    named: list[Port | Node] = [*unit.output.ports, *unit.nodes]
    formats = {"out": unit.output.ports[0].format} | {part.name: part.format for part in named}
    parts = []
    for name, (low, high, count) in probe.tallies.items():
        if count and (fmt := formats.get(name)):
            peak = fmt.real(high if high > fmt.max_raw else low)
            parts.append(f"node '{name}' overflowed {count} times: it reached {peak:.4g} in {fmt.describe()}")
        elif count:
            parts.append(f"node '{name}' overflowed {count} times")
    return "; ".join(parts)


def _range(node: Node, probe: Probe) -> NodeRange:
    fmt, tally = node.format, probe.tallies.get(node.name)
    overflows = tally[2] if tally else 0
    return NodeRange(
        name=node.name,
        format=str(fmt),
        group=node.group,
        stored_bits=node.words * fmt.width,
        limits=(fmt.real(fmt.min_raw), fmt.real(fmt.max_raw)),
        seen=(fmt.real(tally[0]), fmt.real(tally[1])) if tally else None,
        bound=(fmt.real(node.bound[0]), fmt.real(node.bound[1])) if node.bound else None,
        overflows=overflows,
        verdict="overflowed" if overflows else "cannot overflow" if node.safe else "did not overflow",
    )
