from typing import Annotated

from typer import Option

from . import options as o
from .output import finish


def prove(
    targets: o.Targets = None,
    timeout: Annotated[float, Option(min=1, help="Seconds for each rule.")] = 60,
    full: o.Full = False,
    unit: o.UnitName = None,
    formats: o.Formats = None,
    parameters: o.Parameters = None,
    rtl: o.Rtl = None,
    jobs: o.Jobs = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Prove the stream rules and the rounding blocks for all inputs."""
    from .. import tb
    from ..reports.signoff import proof_table

    specs = tb.resolve(targets or [], o.configuration(formats, None, None, parameters), unit, rtl)
    records = tb.prove(*specs, seconds=timeout, full=full, out=out, workers=tb.Workers(jobs))
    finish(records, as_json, out, proof_table(records))
