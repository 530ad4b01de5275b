from typing import Annotated

from typer import Option

from . import options as o
from .output import finish


def regress(
    targets: o.Targets = None,
    sim: o.Sim = None,
    vectors: Annotated[int | None, Option(help="Size of the random test. Default: by the unit's cost.")] = None,
    seed: o.Seed = 0,
    unit: o.UnitName = None,
    max_dsp: o.MaxDsp = None,
    formats: o.Formats = None,
    rounding: o.RoundingMode = None,
    overflow: o.OverflowMode = None,
    parameters: o.Parameters = None,
    only: Annotated[list[str] | None, Option(metavar="GLOB", help="Run only these tests. Repeatable.")] = None,
    rtl: o.Rtl = None,
    portable: Annotated[bool, Option("--portable", help="Drive Verilator through cocotb, a clock at a time.")] = False,
    waves: Annotated[bool, Option("--waves", help="Keep a waveform of a short run.")] = False,
    timeout: Annotated[float, Option(min=1, help="Seconds without progress that count as a hang.")] = 120,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Simulate the RTL and check it, bit for bit, against its fixed model."""
    from .. import tb
    from ..reports.tables import regression_table

    config = o.configuration(formats, rounding, overflow, parameters)
    records = tb.regress(
        *o.specs(targets, config, unit, rtl, max_dsp, out),
        sim=sim,
        vectors=vectors,
        seed=seed,
        only=only or (),
        portable=portable,
        waves=waves,
        timeout=timeout,
        out=out,
        workers=tb.Workers(jobs, cluster),
    )
    finish(records, as_json, out, regression_table(records))
