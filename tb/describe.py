"""The part of a record that says what was run, so that it can be run again."""

from ..reports.records import Record
from ..reports.store import fingerprint
from .job import Spec
from .unit import Unit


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
        source_hash=unit.design.hash(),
        sources=fingerprint([*unit.design.files(), *unit.depends_on]),
    )


def stored_bits(unit: Unit) -> int:
    return sum(node.words * node.format.width for node in unit.nodes)
