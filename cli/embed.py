from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as o
from .output import say, show


def embed(
    source: o.Source,
    column: o.Column = None,
    date_order: o.DateOrder = None,
    decimal: o.Decimal = None,
    span: Annotated[int, Option(min=2, help="A point reaches back less than this many rows.")] = 200,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Reconstruct a series' phase space: choose the delay and the dimension, and plot them."""
    from ..golden import choose_embedding
    from ..golden.forecasting import load_values
    from ..reports.embedding import write_embedding_plots
    from ..reports.tables import pairs_table

    name, values, _ = load_values(source, column, date_order, decimal)
    found, folder = choose_embedding(values, span, name=name), out / "plots" / Path(name).stem
    write_embedding_plots(found, values, folder)
    say(f"Plots: {folder}")
    chosen = {"delay": found.delay, "delay_is_a_minimum": found.at_minimum, "dimension": found.dimension}
    curves = {"mutual_information": found.information.tolist(), "false_neighbours": found.false_neighbours.tolist()}
    show(chosen | curves, as_json, pairs_table("Embedding", chosen))
