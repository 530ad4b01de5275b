from typing import Annotated

from typer import Option

from . import options as o
from .output import finish


def mutate(
    targets: o.Targets = None,
    count: Annotated[int, Option("--count", "--mutants", help="Mutants of each unit.")] = 300,
    min_score: Annotated[float, Option(metavar="PERCENT", help="Fail under this score.")] = 0,
    proof_seconds: Annotated[float, Option(min=0, help="Time to prove a survivor equivalent.")] = 10,
    vectors: Annotated[int, Option(min=1, max=10_000_000, help="Size of the random test.")] = 5000,
    full: o.Full = False,
    seed: o.Seed = 0,
    unit: o.UnitName = None,
    formats: o.Formats = None,
    rounding: o.RoundingMode = None,
    overflow: o.OverflowMode = None,
    parameters: o.Parameters = None,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Inject faults into the RTL, and count how many the regression catches."""
    from .. import tb
    from ..reports.signoff import mutation_tables

    records = tb.mutate(
        *tb.resolve(targets or [], o.configuration(formats, rounding, overflow, parameters), unit),
        count=count,
        seed=seed,
        vectors=vectors,
        proof_seconds=proof_seconds,
        min_score=min_score,
        full=full,
        out=out,
        workers=tb.Workers(jobs, cluster),
    )
    finish(records, as_json, out, *mutation_tables(records))
