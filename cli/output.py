"""How commands end: a JSON document or tables, and an exit status."""

import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

if TYPE_CHECKING:
    from ..reports.records import Record
    from ..reports.tables import Table


def say(line: str) -> None:
    """Progress goes to stderr, so that stdout holds the result alone."""
    print(line, file=sys.stderr)


def show(document: Any, as_json: bool, *tables: "Table") -> None:
    if as_json:
        print(json.dumps(document, indent=2, allow_nan=False))
        return
    from ..reports.terminal import show_table

    for table in tables:
        show_table(table)


def finish(
    records: "list[Record]",
    as_json: bool,
    out: Path,
    *tables: "Table",
    lines: Sequence[str] = (),
    problem: str = "",
    **more: Any,
) -> NoReturn:
    """Bring the report up to date, show the records, and exit with their status."""
    from ..reports.html import write_report
    from ..reports.records import exit_status
    from ..reports.terminal import show_outcome

    say(f"Report: {write_report(out=out)}")
    show({"results": [r.model_dump(mode="json", exclude={"plots"}) for r in records], **more}, as_json, *tables)
    if not as_json:
        for line in lines:
            print(line)
        show_outcome(records)
    if problem:
        say(f"error: {problem}")
    if "pyslang" not in sys.modules:  # which would list its frozen objects as leaks
        gc.freeze()  # or the exit spends a third of a second collecting numba's objects
    raise typer.Exit(1 if problem else exit_status(records))
