"""Error, cycles and cost joined for each unit, beside the published figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .records import Record
from .store import DEFAULT_OUT, fingerprint, prepare, save_results, source_path
from .tables import Columns, Table, keyed
from .vendor import Run

_HEADERS = {
    "luts": "LUT",
    "logic_elements": "LE",
    "alms": "ALM",
    "registers": "FF",
    "dsps": "DSP",
    "multipliers_9bit": "9-bit mult.",
    "bram_tiles": "BRAM36",
    "memory_bits": "Memory bits",
    "fmax_mhz": "Fmax MHz",
    "total_power_w": "Power W",
}


def attach(run: Run, unit: str, configuration: str = "", out: str | Path = DEFAULT_OUT) -> Record:
    """Save a vendor run as the cost of `unit`, which can be any name. It goes stale when its reports change, or the
    sources that other results give for that unit."""
    figures = run.summary()
    known = [r for r in prepare(Path(out)) if (r.unit, r.configuration) == (unit, configuration) and r.simulator]
    paths = [source_path(name) for record in known for name in record.sources]
    paths += [Path(name).resolve() for name in figures["files"]]
    failed = figures["status"] == "failed"
    record = Record(
        command="synth",
        unit=unit,
        configuration=configuration,
        tool=figures["tool"],
        tool_version=figures["version"],
        status="failed" if failed else "passed",
        message=f"{figures['tool']} failed" if failed else "",
        resources=figures,
        sources=fingerprint(path for path in paths if path.is_file()),
        globs=known[0].globs if known else [],
    )
    save_results([record], Path(out))
    return record


def _source(record: Record) -> str:
    figures = record.resources or {}
    if not figures:
        return record.tool or ""
    return f"{figures['tool']}, {figures['device'] or 'no device'}{' (estimate)' if figures.get('estimate') else ''}"


def _resource_columns(values: Any) -> Columns:
    return {header: lambda row, key=key: values(row).get(key) for key, header in _HEADERS.items()}


def synth_table(records: Sequence[Record]) -> Table:
    columns: Columns = {"Unit": lambda r: r.title, "Source": _source, "Status": lambda r: r.status}
    return Table.of("Cost", records, columns | _resource_columns(lambda r: r.resources or {}))


def joined(records: Sequence[Record]) -> list[dict[str, Any]]:
    """A row for each synthesis, with its unit's simulated figures, and then one of what was published."""
    rows = []
    for title in dict.fromkeys(r.title for r in records if r.command == "synth" and r.status == "passed"):
        own = [r for r in records if r.title == title and r.status == "passed"]
        simulated = max((r for r in own if r.command == "regress"), key=lambda r: r.error_vectors or 0, default=None)
        names = ("max_error", "latency_cycles", "interval_cycles", "operations")
        timing = {name: getattr(simulated, name, None) for name in names}
        rows += [{"unit": title, "source": _source(r), **timing, **r.resources} for r in own if r.resources]
        if published := next((r.published for r in own if r.published), None):
            rows.append({"unit": title, "source": f"published, {published.get('device', '')}".strip(", "), **published})
    for row in rows:
        mhz, latency, interval = row.get("fmax_mhz"), row.get("latency_cycles"), row.get("interval_cycles")
        if mhz and latency is not None:
            row["latency_us"] = latency / mhz
        if mhz and interval:
            row["million_per_s"] = mhz / interval
            row["gops"] = row["operations"] and row["operations"] * mhz / interval / 1000
            row["gops_per_w"] = row["gops"] and row.get("total_power_w") and row["gops"] / row["total_power_w"]
    return rows


def cost_tables(records: Sequence[Record]) -> list[Table]:
    def table(title: str, rows: list[dict[str, Any]], headers: dict[str, str], note: str) -> Table:
        keys = {"unit": "Unit", "source": "Source"} | headers
        return Table.of(title, rows, keyed({header: key for key, header in keys.items()}), note)

    rows = joined(records)
    speed = {"fmax_mhz": "Fmax MHz", "latency_us": "Latency µs", "million_per_s": "Million results/s"}
    return [
        table(
            "Error, cycles and cost",
            rows,
            {"max_error": "Max error", "latency_cycles": "Latency"} | _HEADERS,
            "Yosys figures are estimates. Published ones are from vendor tools, which count differently.",
        ),
        table(
            "Speed",
            [row for row in rows if "latency_us" in row],
            speed | {"gops": "GOPS", "gops_per_w": "GOPS/W"},
            "At Fmax. Our operations leave out products with zero weights. Power is at the run's own clock.",
        ),
    ]
