"""One self-contained HTML page from all the records."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from filelock import FileLock
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..golden.files import write_text
from .costs import cost_tables
from .plots import Figure, figures_of
from .records import Record
from .signoff import coverage_tables, mutation_tables, proof_table, signoff_table
from .store import DEFAULT_OUT, changed_sources, load_results
from .sweeps import sweep_figures, sweep_points, sweep_table
from .tables import Table, nist_table, node_table, pairs_table, reach_table, regression_table


@dataclass
class Section:
    title: str
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    folded: list[Table] = field(default_factory=list)


def write_report(*results: str | Path, out: str | Path = DEFAULT_OUT) -> Path:
    """Write out/report.html from these results files or folders, by default the one in `out`."""
    page = Path(out) / "report.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    # Under a lock, so that of two runs in one folder the later page holds the records of both.
    with FileLock(page.with_name(".report.lock")):
        records = {record.key: record for path in results or [out] for record in load_results(path)}
        write_text(page, render(list(records.values())))
    return page


def render(records: Sequence[Record]) -> str:
    ordered = sorted(map(_marked_if_stale, records), key=lambda r: (r.unit, r.configuration, r.tool or ""))
    simulated = [record for record in ordered if record.command in ("regress", "replay")]
    overview = [regression_table(simulated), reach_table(simulated), signoff_table(ordered), *cost_tables(ordered)]
    units = [_unit_section(list(group)) for _, group in groupby(simulated, lambda record: record.title)]
    done = {name: [r for r in ordered if r.command == name] for name in ("coverage", "mutate", "prove")}
    if any(done.values()):
        (gaps, covered), (survivors, mutated) = coverage_tables(done["coverage"]), mutation_tables(done["mutate"])
        units.append(
            Section("Strength of the bench", [covered, mutated], [], [proof_table(done["prove"]), gaps, survivors])
        )
    units += [Section(f"Randomness of {r.title}", [nist_table(r)]) for r in ordered if r.nist]
    budgets = [record for record in ordered if record.command == "budget"]
    units += [
        Section(r.title, [pairs_table(f"Chosen: {r.tool}", r.metrics)], [Figure(r.title, r.plots)]) for r in budgets
    ]
    swept = sorted((r for r in ordered if r.family is not None), key=lambda r: (r.unit, r.family or ""))
    units += [_sweep_section(list(group)) for _, group in groupby(swept, lambda r: (r.unit, r.family))]
    problems = [record for record in ordered if record.status != "passed"]
    return render_page("chaosrtl report", overview, units, total=len(records), problems=problems)


def render_page(title: str, overview: Sequence[Table], sections: Sequence[Section], **verdict: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["image"] = lambda f: "data:image/png;base64," + base64.b64encode(f.render("png")).decode()
    return environment.get_template("report.html").render(title=title, overview=overview, sections=sections, **verdict)


def _marked_if_stale(record: Record) -> Record:
    changed = changed_sources(record)
    return record.but(status="stale", message=f"{changed[0]} has changed since this run") if changed else record


def _sweep_section(records: list[Record]) -> Section:
    rows = [*sweep_points(records), *(record for record in records if record.command == "recommend")]
    title = f"Sweep of {rows[0].unit} {rows[0].family}".strip()
    return Section(title, [sweep_table(rows)], sweep_figures(records), [node_table(rows[-1].nodes)])


def _unit_section(records: list[Record]) -> Section:
    """From the run that saw most of the workload."""
    record = max(records, key=lambda r: r.error_vectors or 0)
    facts = {
        "seed": str(record.seed),
        "rounding": record.rounding,
        "overflow": record.overflow_mode,
        **record.parameters,
        **{f"format of {name}": described for name, described in record.formats.items()},
        **{f"{r.simulator} {r.tool_version}": ", ".join(f"{t} {n:,}" for t, n in r.tests.items()) for r in records},
        "source hash": record.source_hash,
    }
    figures = figures_of(record.plots)
    tables = [pairs_table("Measured on the RTL's output", record.metrics | {"sqnr_db": record.sqnr_db})]
    return Section(record.title, tables, figures, [node_table(record.nodes), pairs_table("What was run", facts)])
