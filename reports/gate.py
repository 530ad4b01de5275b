"""The regression gate: results against a baseline, with a tolerance for each metric."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..golden.errors import ChaosError, unknown
from ..golden.files import write_text
from .records import Record
from .store import DEFAULT_OUT, FORMAT_VERSION, changed_sources, load_results
from .tables import Columns, Table

_LOWER_IS_BETTER = {
    **dict.fromkeys(("max_error", "rms_error"), "1%"),
    **dict.fromkeys(("latency_cycles", "interval_cycles", "overflows"), "0"),
    **dict.fromkeys(("luts", "registers", "logic_elements", "alms"), "2%"),
    **dict.fromkeys(("dsps", "multipliers_9bit", "bram_tiles", "memory_bits"), "0"),
    **dict.fromkeys(("total_power_w", "dynamic_power_w"), "5%"),
}
_HIGHER_IS_BETTER = {
    "fmax_mhz": "3%",
    "wns_ns": "0.1",
    "timing_met": "0",
    **dict.fromkeys(("mutation_score", "branch_coverage", "toggle_coverage"), "1"),
    **dict.fromkeys(("line_coverage", "bin_coverage", "proved", "exhaustive"), "0"),
    "vectors": "50%",
}
TOLERANCES = _LOWER_IS_BETTER | _HIGHER_IS_BETTER
_UNGATED = ("replay", "budget", "prng")
_KEPT = {"command", "unit", "configuration", "tool", "tool_version", "status", "netlist", "resources"}


@dataclass(frozen=True)
class Change:
    record: Record
    metric: str
    baseline: Any
    current: Any
    verdict: str
    fails: bool

    def summary(self) -> dict[str, Any]:
        names = dict(zip(("command", "unit", "configuration", "tool"), self.record.key, strict=True))
        return names | {name: getattr(self, name) for name in ("metric", "baseline", "current", "verdict", "fails")}


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]

    @property
    def passed(self) -> bool:
        return not any(change.fails for change in self.changes)

    def table(self) -> Table:
        """What moved, failures first."""

        def relative(c: Change) -> str | None:
            numbers = all(isinstance(v, int | float) and not isinstance(v, bool) for v in (c.baseline, c.current))
            return f"{(c.current - c.baseline) / abs(c.baseline):+.1%}" if numbers and c.baseline else None

        columns: Columns = {
            "Unit": lambda c: c.record.title,
            "Tool": lambda c: c.record.tool,
            "Metric": lambda c: c.metric,
            "Baseline": lambda c: c.baseline,
            "Now": lambda c: c.current,
            "Change": relative,
            "Verdict": lambda c: c.verdict,
        }
        moved = sorted((c for c in self.changes if c.verdict != "same"), key=lambda c: not c.fails)
        counts = f"{sum(c.fails for c in self.changes)} failed, {len(self.changes) - len(moved)} figures unchanged"
        return Table.of(f"chaosrtl gate: {'passed' if self.passed else 'failed'}", moved, columns, counts)


def figures(record: Record) -> dict[str, Any]:
    values = vars(record) | (record.resources or {})
    return {name: values[name] for name in TOLERANCES if values.get(name) is not None}


def _allowance(metric: str, tolerance: str, baseline: float) -> float:
    if metric not in TOLERANCES:
        raise unknown("metric", metric, TOLERANCES)
    if not (match := re.fullmatch(r"\s*(\d*\.?\d+(?:e-?\d+)?)\s*(%?)\s*", str(tolerance))):
        raise ChaosError(f"the limit for {metric} must be a number or a percentage, not '{tolerance}'")
    return float(match[1]) * (abs(baseline) / 100 if match[2] else 1)


def _saved(baseline: Path, kind: str, given: Mapping[str, str] | None) -> dict[str, str]:
    saved = json.loads(baseline.read_bytes()).get(kind, {}) if baseline.is_file() else {}
    tolerances = {**saved, **(given or {})}
    for metric, tolerance in tolerances.items():
        _allowance(metric, tolerance, 0)
    return tolerances


def _current(results: str | Path) -> list[Record]:
    return [record for record in load_results(results) if record.command not in _UNGATED]


def _unsound(record: Record) -> str:
    if changed := changed_sources(record):
        return f"stale: {changed[0]} has changed"
    return "" if record.status == "passed" else f"{record.status}: {record.message}"


def compare(
    baseline: str | Path,
    results: str | Path = DEFAULT_OUT,
    tolerances: Mapping[str, str] | None = None,
    minimums: Mapping[str, str] | None = None,
) -> Comparison:
    """A tolerance is absolute, or a percentage such as "5%". A minimum holds for every result that has the figure,
    and some result must. Those given here override the baseline's own."""
    if not Path(baseline).exists():
        raise ChaosError(f"there is no baseline at {baseline}; make one with `chaosrtl compare {baseline} --update`")
    before, now = load_results(baseline), {record.key: record for record in _current(results)}
    if not any(map(figures, before)):
        raise ChaosError(f"{baseline} holds no figures to compare with")
    limits, changes = TOLERANCES | _saved(Path(baseline), "tolerances", tolerances), []
    for metric, least in _saved(Path(baseline), "minimums", minimums).items():
        floor = _allowance(metric, least, 100)
        having = [(record, figures(record)[metric]) for record in now.values() if metric in figures(record)]
        changes += [Change(r, metric, floor, value, "under the minimum", True) for r, value in having if value < floor]
        changes += (
            [] if having else [Change(Record(command="", unit="any"), metric, floor, None, "never measured", True)]
        )
    for old in before:
        if old.key in now:
            changes += _changes(old, now.pop(old.key), limits)
        elif old.command not in _UNGATED:
            others = [key[3] for key in now if key[:3] == old.key[:3]]
            why = f"; there is a result from {others[0]}, which is not comparable" if others else ""
            changes.append(Change(old, "result", None, None, f"vanished{why}", True))
    for record in now.values():
        problem = _unsound(record)
        changes.append(Change(record, "result", None, None, problem or "new", bool(problem)))
    return Comparison(changes)


def _changes(old: Record, new: Record, limits: Mapping[str, str]) -> Iterator[Change]:
    if problem := _unsound(new):
        yield Change(new, "result", None, None, problem, True)
        return
    devices = [(record.resources or {}).get("device") for record in (old, new)]
    if devices[0] != devices[1]:
        yield Change(new, "device", devices[0], devices[1], "not comparable", True)
        return
    if old.resources and old.tool_version != new.tool_version:
        yield Change(
            new, "tool version", old.tool_version, new.tool_version, "differs; figures may move with it", False
        )
    if old.netlist == "passed" and new.netlist != "passed":
        yield Change(new, "netlist", old.netlist, new.netlist, "no longer checked", True)
    current = figures(new)
    for metric, was in figures(old).items():
        value = current.get(metric)
        if value is None:
            yield Change(new, metric, was, None, "vanished", True)
            continue
        loss = value - was if metric in _LOWER_IS_BETTER else was - value
        same = abs(loss) <= 1e-6 * abs(was)  # floating-point sums differ in their last digits between machines
        fails = not same and loss > _allowance(metric, limits[metric], was)
        verdict = "regressed" if fails else "same" if same else "improved" if loss < 0 else "within tolerance"
        yield Change(new, metric, was, value, verdict, fails)


def update_baseline(
    baseline: str | Path,
    results: str | Path = DEFAULT_OUT,
    tolerances: Mapping[str, str] | None = None,
    minimums: Mapping[str, str] | None = None,
) -> int:
    """Make the current figures the baseline, keeping its tolerances. Returns the number of results in it."""
    path, records = Path(baseline), _current(results)
    if path.exists() and any(record.sources for record in load_results(path)):
        raise ChaosError(f"{path} holds full results, which --update would cut down; name another file")
    for record in records:
        if problem := _unsound(record):
            raise ChaosError(f"{record.title} ({record.tool}) cannot become the baseline: {problem}")
    if not records:
        raise ChaosError(f"{results} holds no results")
    limits = {"tolerances": _saved(path, "tolerances", tolerances), "minimums": _saved(path, "minimums", minimums)}
    header = json.dumps({"format_version": FORMAT_VERSION} | limits).removesuffix("}")
    lines = ",\n".join(json.dumps(entry) for entry in _entries(records))  # a line each, for readable diffs
    write_text(path, f'{header}, "results": [\n{lines}\n]}}\n')
    return len(records)


def _entries(records: Sequence[Record]) -> Iterator[dict[str, Any]]:
    for record in sorted(records, key=lambda record: record.key):
        entry = record.model_dump(include=_KEPT | set(TOLERANCES), exclude_none=True)
        if record.resources:
            kept = {"device", *TOLERANCES}
            entry["resources"] = {name: v for name, v in record.resources.items() if name in kept and v is not None}
        yield entry
