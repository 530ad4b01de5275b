import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..golden.errors import ChaosError
from . import options as o
from .output import say, show

if TYPE_CHECKING:
    from ..golden.model_file import Model

app = typer.Typer(help="Train a model that the other commands take as their target.", no_args_is_help=True)

Output = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
Initialiser = Annotated[str, Option("--init", help="lorenz, chen, perturbed_chen, mackey_glass, he or xavier.")]


def check_output(source: str | Path, output: Path) -> None:
    if output.is_dir() or (output.exists() and Path(source).exists() and output.samefile(source)):
        raise ChaosError(f"-o {output} would replace a folder or the source; name a model file")


def deliver(model: "Model", output: Path, as_json: bool) -> None:
    from ..golden.formats import Format
    from ..reports.tables import Columns, Table, pairs_table

    model.save(output)
    info, described = model.info, model.config.format and Format.parse(model.config.format).describe()
    rows = [("model", info["metrics"]), ("persistence", info.get("baseline", {})), *info.get("others", {}).items()]
    names = [name for name in ("mse", "mae", "mape", "r2") if name in info["metrics"]]
    columns: Columns = {"On the test part": lambda row: row[0]}
    columns |= {name.upper(): lambda row, name=name: row[1].get(name) for name in names}
    facts = {name: value for name, value in info["metrics"].items() if name not in names}
    tables = (
        Table.of("Scores", rows, columns),
        pairs_table(
            "Model", facts | info.get("chosen", {}) | ({"format": described} if described else {}) | {"file": output}
        ),
    )
    show({"model": str(output), "format": described, **info}, as_json, *tables)


@app.command()
def esn(
    source: o.Source,
    output: Output,
    column: o.Column = None,
    date_order: o.DateOrder = None,
    decimal: o.Decimal = None,
    neurons: int = 100,
    density: Annotated[float, Option(help="Share of the reservoir's weights that are not zero.")] = 0.1,
    spectral_radius: float = 0.9,
    leak: float = 0.3,
    ridge: o.Ridge = None,
    initialiser: Initialiser = "lorenz",
    tanh: Annotated[
        str, Option(metavar="table|published", help="The activation that the hardware will use.")
    ] = "table",
    seed: o.Seed = 0,
    as_json: o.Json = False,
) -> None:
    """Train an echo state network to forecast one step ahead."""
    from ..golden.esn_training import EsnSettings, train_esn
    from ..golden.forecasting import load_task, system_name

    check_output(source, output)
    settings = EsnSettings(neurons, density, spectral_radius, leak, ridge, system_name(initialiser), tanh, seed=seed)
    deliver(train_esn(load_task(source, column, date_order, decimal), settings), output, as_json)


@app.command()
def mlp(
    source: Annotated[str, Argument(help="lorenz, chen, rossler, or a series file.")],
    output: Output,
    column: Annotated[list[str] | None, Option(help="A column of the file for each coordinate. Repeatable.")] = None,
    date_order: o.DateOrder = None,
    decimal: o.Decimal = None,
    hidden: Annotated[str, Option(metavar="N,N", help="Neurons in each hidden layer.")] = "7,7",
    window: Annotated[int | None, Option(help="Past samples in the input. Default: 1, or 4 for one column.")] = None,
    solver: Annotated[str, Option(metavar="lbfgs|adam")] = "lbfgs",
    iterations: int = 5000,
    tolerance: float = 1e-4,
    restarts: Annotated[int, Option(help="Seeds to try until the closed loop is chaotic.")] = 30,
    seed: o.Seed = 5,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Train an MLP that reproduces a chaotic attractor in closed loop."""
    from ..golden.mlp_training import DeadOscillator, MlpSettings, load_source, train_mlp
    from ..tb.units.mlp_model import write_oscillator_plots

    check_output(source, output)
    sizes = [size.strip() for size in hidden.replace("-", ",").split(",")]
    if not all(size.isdecimal() for size in sizes):
        raise ChaosError(f"--hidden takes sizes like 7,7, not '{hidden}'")
    data, least_window = load_source(source, column or [], date_order, decimal)
    settings = MlpSettings(
        tuple(map(int, sizes)),
        least_window if window is None else window,
        solver,
        iterations,
        tolerance,
        seed,
        restarts,
    )
    try:
        model = train_mlp(data, settings, say)
    except DeadOscillator as error:
        say(f"error: {error}")
        show({"status": "failed", "error": str(error)}, as_json)
        raise typer.Exit(1) from None
    deliver(model, output, as_json)
    say(f"Plots: {write_oscillator_plots(model, out / 'plots' / output.stem)}")


@app.command()
def gru(
    source: o.Source,
    output: Output,
    column: o.Column = None,
    date_order: o.DateOrder = None,
    decimal: o.Decimal = None,
    hidden: Annotated[int, Option(help="Units in each layer.")] = 64,
    layers: int = 2,
    window: Annotated[int, Option(help="Past samples for each forecast.")] = 10,
    epochs: int = 150,
    batch: int = 64,
    learning_rate: float = 1e-3,
    dropout: float = 0.2,
    initialiser: Initialiser = "lorenz",
    seed: o.Seed = 0,
    as_json: o.Json = False,
) -> None:
    """Train a GRU to forecast one step ahead. Needs PyTorch."""
    from ..golden import GruSettings, load_task, train_gru
    from ..golden.forecasting import system_name

    check_output(source, output)
    sizes = hidden, layers, window, epochs, batch
    settings = GruSettings(*sizes, learning_rate, dropout, system_name(initialiser), seed=seed)
    deliver(train_gru(load_task(source, column, date_order, decimal), settings, say), output, as_json)


@app.command()
def attraos(
    source: o.Source,
    output: Output,
    columns: o.Channels = None,
    date_order: o.DateOrder = None,
    decimal: o.Decimal = None,
    window: Annotated[int, Option(help="Rows of input.")] = 96,
    horizon: Annotated[int, Option(help="Rows to forecast.")] = 96,
    split: Annotated[
        str | None, Option(metavar="A/B/C", help="Percent, or rows. Default: 70/10/20, and for ETTh 8640/2880/2880.")
    ] = None,
    delay: Annotated[int | None, Option(help="Default: chosen from the data. 12 is published.")] = None,
    dimension: Annotated[int | None, Option(help="Default: chosen from the data. 4 is published.")] = None,
    patch: int = 16,
    states: int = 64,
    learning_rate: Annotated[
        list[float] | None, Option(help="Default: 1e-4. Repeat it to choose on the validation part.")
    ] = None,
    epochs: Annotated[int, Option(help="At most.")] = 10,
    batch: int = 32,
    seed: o.Seed = 0,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Train Attraos to forecast many channels far ahead. Needs PyTorch."""
    from ..golden import AttraosSettings, load_panel, train_attraos
    from ..golden.attraos_training import embedding_of
    from ..reports.embedding import write_embedding_plots

    check_output(source, output)
    try:
        parts = [float(part.strip(" %")) for part in re.split("[/,:]", split)] if split else None
    except ValueError:
        raise ChaosError(f"--split takes three numbers like 70/10/20, not '{split}'") from None
    rates = tuple(learning_rate or AttraosSettings.learning_rates)
    settings = AttraosSettings(delay, dimension, patch, states, rates, epochs, batch=batch, seed=seed)
    panel = load_panel(source, columns or (), window, horizon, parts, date_order, decimal)
    deliver(train_attraos(panel, settings, say), output, as_json)
    folder = out / "plots" / output.stem
    write_embedding_plots(embedding_of(panel, settings), panel.scaled[: panel.rows[0], -1], folder)
    say(f"Plots: {folder}")
