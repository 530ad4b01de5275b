"""The part of a record that says what was run, so that it can be run again."""

import errno
import time
from collections.abc import Callable
from typing import Any

from ..golden.cache import code_hash
from ..golden.errors import ChaosError
from ..reports.records import Record
from ..reports.store import fingerprint
from .job import Spec
from .targets import build
from .unit import Unit
from .units import built_in_units


def blank_record(command: str, spec: Spec, tool: str | None) -> Record:
    """Its status is `error` until something proves otherwise."""
    return Record(command=command, unit=spec.name, configuration=str(spec.config), tool=tool)


def described(record: Record, unit: Unit) -> Record:
    ports = {port.name: port.format for channel in (*unit.inputs, unit.output) for port in channel.ports}
    formats = {node.name: node.format for node in unit.nodes} or ports
    precision = unit.precision
    return record.but(
        frac_bits=(precision.base if precision else unit.output.ports[0].format).frac,
        formats={name: fmt.describe() for name, fmt in formats.items()},
        rounding=precision and precision.rounding.value,
        overflow_mode=precision and precision.overflow.value,
        parameters=dict(unit.settings),
        stored_bits=stored_bits(unit) or None,
        operations=unit.operations,
        published=dict(unit.published),
        code_hash=code_hash(),
        source_hash=unit.design.hash(),
        sources=fingerprint(unit.files()),
        globs=list(unit.globs),
    )


def attempted(record: Record, spec: Spec, work: Callable[[Record, Unit], Record]) -> Record:
    """Build the unit and do the work on it, timed. What cannot run gives a record that says why."""
    started = time.monotonic()
    try:
        record = described(record, unit := build(spec))
        record = work(record, unit)
    except (ChaosError, OSError) as error:
        record = with_error(record, error)
    return record.but(seconds=round(time.monotonic() - started, 2))


def with_error(record: Record, error: Exception) -> Record:
    """A full disk says nothing of the design, so it ends the whole run, and earlier records stay as they are."""
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        raise error
    return record.but(status="error", message=str(error))


def stored_bits(unit: Unit) -> int:
    return sum(node.words * node.format.width for node in unit.nodes)


def catalogue() -> list[dict[str, Any]]:
    """Each built-in unit in its default configuration."""
    units = [(build(Spec(name=name, unit=name)), entry) for name, entry in built_in_units().items() if entry.listed]
    return [
        {
            "unit": unit.name,
            "summary": entry.summary,
            "format": unit.precision.base.describe() if unit.precision else None,
            "latency_cycles": unit.latency,
            "parameters": dict(unit.settings),
            "nodes": {node.name: str(node.format) for node in unit.nodes},
        }
        for unit, entry in units
    ]
