from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as o
from .output import show


def export(
    targets: o.Targets = None,
    vivado_part: Annotated[str | None, Option(help="Default: the KCU105's.")] = None,
    quartus_part: Annotated[str | None, Option(help="Default: EP4CGX150DF31C7.")] = None,
    clock_mhz: o.ClockMhz = 100,
    force: Annotated[bool, Option("--force", help="Replace files that were edited.")] = False,
    unit: o.UnitName = None,
    max_dsp: o.MaxDsp = None,
    core: Annotated[
        Path | None, Option(metavar="DIR", help="An earlier export, whose hardware this model must fit.")
    ] = None,
    formats: o.Formats = None,
    rounding: o.RoundingMode = None,
    overflow: o.OverflowMode = None,
    parameters: o.Parameters = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: chaosrtl-out/export/UNIT.")] = None,
    as_json: o.Json = False,
) -> None:
    """Write a folder that stands alone: RTL, memory images, a bench, constraints and vendor scripts."""
    from .. import tb

    parts = {tool: part for tool, part in (("vivado", vivado_part), ("quartus", quartus_part)) if part}
    config = o.configuration(formats, rounding, overflow, parameters)
    specs = o.specs(targets, tb.built_core(core).over(config) if core else config, unit, None, max_dsp, o.OUT)
    folders = [str(folder) for folder in tb.export(*specs, out=out, parts=parts, clock_mhz=clock_mhz, force=force)]
    show({"folders": folders}, as_json)
    if not as_json:
        print("\n".join(folders))
