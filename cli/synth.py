from typing import Annotated

from typer import Option

from . import options as o
from .output import finish


def synth(
    targets: o.Targets = None,
    family: Annotated[list[str] | None, Option(help="xcu (default), xc7, max10, cyclonev or ecp5. Repeatable.")] = None,
    route: Annotated[bool, Option("--route", help="Place and route on an ECP5-85k, for an Fmax.")] = False,
    tool: Annotated[str, Option(metavar="yosys|vivado|quartus")] = "yosys",
    part: Annotated[str | None, Option(help="For Vivado or Quartus.")] = None,
    clock_mhz: o.ClockMhz = 100,
    unit: o.UnitName = None,
    max_dsp: o.MaxDsp = None,
    formats: o.Formats = None,
    rounding: o.RoundingMode = None,
    overflow: o.OverflowMode = None,
    parameters: o.Parameters = None,
    rtl: o.Rtl = None,
    jobs: o.Jobs = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Estimate utilization with Yosys, or run Vivado or Quartus."""
    from .. import tb
    from ..reports.costs import synth_table

    records = tb.synth(
        *o.specs(targets, o.configuration(formats, rounding, overflow, parameters), unit, rtl, max_dsp, out),
        family=family or (),
        route=route,
        tool=tool.lower(),
        part=part,
        clock_mhz=clock_mhz,
        out=out,
        workers=tb.Workers(jobs),
    )
    finish(records, as_json, out, synth_table(records))
