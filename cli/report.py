from pathlib import Path
from typing import Annotated

from typer import Argument

from . import options as o
from .output import show


def report(
    results: Annotated[list[Path] | None, Argument(help="results.json files or their folders.")] = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Write one self-contained HTML page from saved results."""
    from ..reports.html import write_report

    page = write_report(*(results or []), out=out)
    show({"report": str(page)}, as_json)
    if not as_json:
        print(page)
