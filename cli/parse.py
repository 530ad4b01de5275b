from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options as o
from .output import show


def parse(
    paths: Annotated[list[Path], Argument(help="Report files, or the folder of one run.")],
    attach: Annotated[str | None, Option(metavar="UNIT", help="Save the run as this unit's cost; any name.")] = None,
    configuration: Annotated[str, Option(help="With --attach: the unit's configuration, as results show it.")] = "",
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Read utilization, timing and power from the files of a Vivado or Quartus run."""
    from ..reports import vendor

    run = vendor.parse(*paths)
    summary = run.summary()
    if attach:
        from ..reports import costs

        costs.attach(run, attach, configuration, out)
    if as_json:
        show(summary, as_json)
    else:
        for name in ("tool", "version", "device", "design", "stage", "status", *vendor.FIGURES):
            if summary[name] is not None:
                available, origin = summary["available"].get(name), summary["origins"].get(name)
                value = f"{summary[name]}{f' of {available}' if available else ''}"
                where = (
                    f"{origin['file']}:{origin['line']}{' (derived)' if origin['derived'] else ''}" if origin else ""
                )
                print(f"{name:<18}{value:<22} {where}".rstrip())
        for clock in summary["clocks"]:
            if clock["fmax_mhz"]:
                print(
                    f"{'clock':<18}{clock['name']}: {clock['fmax_mhz']} MHz{' (derived)' if clock['derived'] else ''}"
                )
        for note in summary["notes"]:
            print(f"{'note':<18}{note}")
    raise typer.Exit(1 if summary["status"] == "failed" else 0)
