from pathlib import Path
from typing import Annotated

from typer import Argument

from . import options as o
from .output import show


def series(
    file: Annotated[Path, Argument(help="A price or time-series file.")],
    column: o.Column = None,
    date_order: o.DateOrder = None,
    decimal: o.Decimal = None,
    as_json: o.Json = False,
) -> None:
    """Show how a series file is read."""
    from ..golden.series import read_series

    summary = read_series(file, column, date_order, decimal).summary()
    if as_json:
        show(summary, as_json)
        return
    for name, value in summary.items():
        for item in value if isinstance(value, list) else [value]:
            print(f"{name:<14}{'-' if item is None else item}")
