from . import options as o
from .output import finish


def coverage(
    targets: o.Targets = None,
    seed: o.Seed = 0,
    unit: o.UnitName = None,
    formats: o.Formats = None,
    parameters: o.Parameters = None,
    jobs: o.Jobs = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Measure line, toggle and functional coverage, merged over each unit's configurations."""
    from .. import tb
    from ..reports.signoff import coverage_tables

    specs = tb.resolve(targets or [], o.configuration(formats, None, None, parameters), unit)
    records = tb.coverage(*specs, seed=seed, out=out, workers=tb.Workers(jobs))
    finish(records, as_json, out, *coverage_tables(records))
