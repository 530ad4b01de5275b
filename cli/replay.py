from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o
from .output import finish


def replay(
    file: Annotated[Path, Argument(help="A failure that a regression saved.")],
    sim: Annotated[str | None, Option(help="Default: the simulator that found it.")] = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Run a saved failure again, and write its waveform."""
    from .. import tb
    from ..reports.tables import regression_table

    records = tb.replay(file, sim, out)
    finish(records, as_json, out, regression_table(records))
