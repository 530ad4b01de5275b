from typing import Annotated

from typer import Argument, Option

from . import options as o
from .output import say, show


def study(
    sources: Annotated[list[str], Argument(metavar="FILE...", help="Series files, or chaotic systems by name.")],
    column: o.Column = None,
    start: Annotated[str | None, Option("--from", metavar="YYYY-MM-DD", help="The first day to use.")] = None,
    end: Annotated[str | None, Option("--to", metavar="YYYY-MM-DD", help="The last day to use.")] = None,
    date_order: o.DateOrder = None,
    decimal: o.Decimal = None,
    models: Annotated[list[str] | None, Option("--model", metavar="esn|gru", help="Default: both.")] = None,
    initialisers: Annotated[list[str] | None, Option("--init", help="Repeatable. Default: all six.")] = None,
    seeds: int = 10,
    gru_seeds: Annotated[int | None, Option(help="Default: as --seeds.")] = None,
    input_scale: Annotated[
        float | None, Option(metavar="RMS", help="Equalise the initialisers: scale all input weights to this, as 0.1.")
    ] = None,
    ridge: o.Ridge = None,
    epochs: Annotated[int, Option(help="Of the GRU.")] = 150,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Compare ESN and GRU over initialisers and seeds, beside persistence and a linear model."""
    from .. import tb
    from ..golden import EsnSettings, GruSettings, load_task
    from ..golden.forecasting import system_name
    from ..golden.initialisers import INITIALISERS
    from ..reports.study import summary_table, tests_table
    from ..tb.studying import MODELS

    result = tb.study(
        *(load_task(source, column, date_order, decimal, start, end) for source in sources),
        models=models or MODELS,
        initialisers=[system_name(name) for name in initialisers or INITIALISERS],
        seeds=seeds,
        gru_seeds=gru_seeds,
        input_scale=input_scale,
        esn=EsnSettings(ridge=ridge),
        gru=GruSettings(epochs=epochs),
        out=out,
        workers=tb.Workers(jobs, cluster),
    )
    say(f"Report: {out / 'study' / 'study.html'}")
    tables = [summary_table(result, series) for series in result.distinct("series")]
    show(result.model_dump(), as_json, *tables, tests_table(result))
