"""Records as tables of text, which the terminal, the HTML page and Markdown all show."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .records import NodeRange, Record

MISSING = "-"
Columns = dict[str, Callable[..., object]]


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    note: str = ""

    @classmethod
    def of(cls, title: str, items: Iterable[Any], columns: Columns, note: str = "") -> "Table":
        """A column that is empty throughout is left out."""
        rows = [[text(cell(item)) for cell in columns.values()] for item in items]
        kept = [n for n in range(len(columns)) if any(row[n] != MISSING for row in rows)]
        return cls(title, [list(columns)[n] for n in kept], [[row[n] for n in kept] for row in rows], note)

    def markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            # A backslash makes any ASCII punctuation plain text.
            escaped = [re.sub(r"[][\\`*_<>|$&~@#!:]", r"\\\g<0>", " ".join(cell.split())) for cell in cells]
            return f"| {' | '.join(escaped)} |"

        grid = [line(self.headers), line(["---"] * len(self.headers)), *map(line, self.rows), ""] if self.rows else []
        return "\n".join([f"### {self.title}", "", *grid, self.note, ""])


def keyed(headers: dict[str, str]) -> Columns:
    """Columns for rows that are dicts, from the key under each header."""
    return {header: lambda row, key=key: row.get(key) for header, key in headers.items()}


def text(value: object) -> str:
    if value is None or value == "":
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and (value.is_integer() or 1000 <= abs(value) < 1e9)):
        return f"{value:,.0f}" if abs(value) < 1e15 else f"{value:.3g}"
    if isinstance(value, float):
        return f"{value:.2e}" if abs(value) < 1e-3 else f"{value:.4g}"
    return str(value)


def regression_table(records: Sequence[Record]) -> Table:
    columns: Columns = {
        "Unit": lambda r: r.title,
        "Simulator": lambda r: r.simulator,
        "Status": lambda r: r.status,
        "Vectors": lambda r: r.vectors,
        "All inputs": lambda r: r.exhaustive,
        "Netlist": lambda r: r.netlist,
        "Mismatches": lambda r: r.mismatches,
        "Overflows": lambda r: r.overflows,
        "Max error": lambda r: r.max_error,
        "RMS error": lambda r: r.rms_error,
        "Latency": lambda r: r.latency_cycles,
        "Interval": lambda r: r.interval_cycles,
    }
    note = "Mismatches are against the fixed model. Errors are against float, in real units. Timing is in clocks."
    return Table.of("Regression", records, columns, note)


def reach_table(records: Sequence[Record]) -> Table:
    """Each unit's deepest run."""
    deepest = sorted((r for r in records if r.reach), key=lambda r: r.vectors or 0)
    columns: Columns = {
        "Unit": lambda r: r.title,
        "Longest life": lambda r: r.reach.life,
        "At full scale": lambda r: r.reach.full_scale,
        "Longest idle": lambda r: r.reach.idle,
        "Longest stall": lambda r: r.reach.stall,
        "Burst": lambda r: r.reach.burst,
        "Power-ups": lambda r: r.reach.power_ups,
        "Out of reach": lambda r: ", ".join(r.reach.beyond),
    }
    by_title = {record.title: record for record in deepest}
    rows = [record for record in records if by_title.get(record.title) is record]
    return Table.of(
        "Reach", rows, columns, "Lives and bursts are in transactions, and idle spells and stalls in clocks."
    )


def node_table(nodes: Sequence[NodeRange]) -> Table:
    def span(ends: tuple[float, float] | None) -> str | None:
        return None if ends is None else f"{ends[0]:.4g} to {ends[1]:.4g}"

    columns: Columns = {
        "Node": lambda n: n.name,
        "Format": lambda n: n.format,
        "Holds": lambda n: span(n.limits),
        "Seen on the data": lambda n: span(n.seen),
        "Bound": lambda n: span(n.bound),
        "Overflows": lambda n: n.overflows,
        "Verdict": lambda n: n.verdict,
    }
    return Table.of("Ranges", nodes, columns, "A bound holds for every input that the ports can carry.")


def pairs_table(title: str, values: dict[str, Any]) -> Table:
    return Table(title, ["Name", "Value"], [[name, text(value)] for name, value in values.items()])


def nist_table(record: Record) -> Table:
    headers = {"Test": "test", "Sub-tests": "subtests", "Failed": "failed_subtests", "Sequences": "sequences"}
    headers |= {
        "Lowest pass proportion": "min_proportion",
        "Lowest uniformity P": "min_uniformity",
        "Lowest p": "min_p_value",
    }
    return Table.of("NIST SP 800-22", record.nist, keyed(headers), "A few of the many sub-tests fail by chance.")
