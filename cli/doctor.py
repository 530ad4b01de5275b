from typing import Annotated

from typer import Option

from . import options as o
from .output import show


def doctor(
    install: Annotated[bool, Option("--install", help="Install the missing tools now.")] = False,
    as_json: o.Json = False,
) -> None:
    """Say which tools were found, and which will be used."""
    from ..golden.files import cache_dir
    from ..reports.tables import Table, keyed
    from ..tb.toolchain import survey

    tools = survey(install)
    columns = keyed({"Tool": "name", "On PATH": "found", "Chosen": "chosen"})
    show({"tools": tools, "cache": str(cache_dir())}, as_json, Table.of("Tools", tools, columns))
    if not as_json:
        print(f"Cache: {cache_dir()}")
