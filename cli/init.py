from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o
from .output import show


def init(
    sources: Annotated[list[Path], Argument(help="Your Verilog or SystemVerilog files.")],
    top: Annotated[str | None, Option(help="The module to check, where the files have several.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write.")] = Path(),
    as_json: o.Json = False,
) -> None:
    """Write a project file and a model to start from, for your own RTL."""
    from .. import tb

    project, model = map(str, tb.init(sources, top, out))
    show({"project": project, "model": model}, as_json)
    if not as_json:
        print(f"Wrote {project} and {model}. Check the first, fill in the second, and run: chaosrtl regress {project}")
