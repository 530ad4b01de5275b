from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options as o
from .output import show


def compare(
    baseline: Annotated[Path, Argument(help="A baseline, or an earlier results.json.")],
    results: Annotated[Path | None, Argument(help="A results.json or its folder. Default: the one in --out.")] = None,
    tolerance: Annotated[
        list[str] | None, Option(metavar="METRIC=LIMIT", help="Such as luts=5% or wns_ns=0.2. Repeatable.")
    ] = None,
    minimum: Annotated[
        list[str] | None, Option("--min", metavar="METRIC=VALUE", help="Such as mutation_score=98. Repeatable.")
    ] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write a table for a pull request.")] = None,
    update: Annotated[bool, Option("--update", help="Make the current results the baseline.")] = False,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Fail if error, cycles, cost or timing got worse than the baseline."""
    from ..golden.files import write_text
    from ..reports import gate

    limits = [dict(item.partition("=")[::2] for item in items or []) for items in (tolerance, minimum)]
    if update:
        count = gate.update_baseline(baseline, results or out, *limits)
        show({"baseline": str(baseline), "results": count}, as_json)
        if not as_json:
            print(f"{baseline} now holds {count} results")
        return
    comparison = gate.compare(baseline, results or out, *limits)
    table = comparison.table()
    if markdown:
        write_text(markdown, table.markdown())
    changes = [change.summary() for change in comparison.changes]
    show({"status": "passed" if comparison.passed else "failed", "changes": changes}, as_json, table)
    if not as_json:
        print(f"{table.title} ({table.note})")
    raise typer.Exit(0 if comparison.passed else 1)
