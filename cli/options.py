"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..golden.errors import ChaosError, unknown
from ..golden.formats import Overflow, Rounding
from .output import say

if TYPE_CHECKING:
    from ..golden.config import Config
    from ..tb.job import Spec

OUT = Path("chaosrtl-out")

Targets = Annotated[
    list[str] | None,
    Argument(help="Built-in units, model files or project files. Default: chaosrtl.toml, or else every built-in unit."),
]
Source = Annotated[str, Argument(help="A series file, or mackey_glass, lorenz, chen, perturbed_chen or rossler.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document on stdout.")]
Out = Annotated[Path, Option("--out", metavar="DIR", help="Where results go.")]
Seed = Annotated[int, Option(min=0, help="Seed of everything random.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, help="Jobs at once. Default: one for each core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler, which you trust.")]
Ridge = Annotated[
    float | None, Option(help="Of the ESN. 1e-4 is the published fit. Default: chosen from the training rows.")
]
Sim = Annotated[list[str] | None, Option(help="icarus, verilator, ghdl or another that cocotb-test knows. Repeatable.")]
UnitName = Annotated[str | None, Option("--unit", help="The architecture for a model, or one unit of a project file.")]
Formats = Annotated[
    list[str] | None,
    Option("--format", metavar="[NODE=]FORMAT", help="Format of the ports, or of one node. Repeatable."),
]
RoundingMode = Annotated[
    str | None, Option("--rounding", metavar="MODE", help="floor, toward_zero, half_up (default) or half_even.")
]
OverflowMode = Annotated[str | None, Option("--overflow", metavar="MODE", help="saturate (default) or wrap.")]
Parameters = Annotated[
    list[str] | None,
    Option("--param", "-p", metavar="NAME=VALUE", help="A parameter of the unit; see `chaosrtl list`. Repeatable."),
]
Rtl = Annotated[Path | None, Option(metavar="DIR", help="Your edited copies of the unit's source files.")]
MaxDsp = Annotated[int | None, Option(min=1, metavar="N", help="Use the fastest architecture within N DSPs.")]
Full = Annotated[bool, Option("--full", help="Take a built-in unit as it is, and not in its small configuration.")]
ClockMhz = Annotated[float, Option(help="The clock constraint for Vivado and Quartus.")]
Column = Annotated[str | None, Option(help="The column to read: its header, or its number from 0.")]
Channels = Annotated[list[str] | None, Option("--column", help="Repeatable. Default: every numeric column.")]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="Only needed where the dates are ambiguous.")]
Decimal = Annotated[str | None, Option(metavar="point|comma", help="Only needed where the numbers are ambiguous.")]


def mode(kind: type[Rounding] | type[Overflow], name: str) -> str:
    spelt = name.strip().lower().replace("-", "_")
    if spelt not in list(kind):
        raise unknown(f"{kind.__name__.lower()} mode", name, list(kind))
    return spelt


def configuration(
    formats: list[str] | None, rounding: str | None, overflow: str | None, parameters: list[str] | None
) -> "Config":
    from ..golden.config import Config

    by_node = dict(item.rpartition("=")[::2] for item in formats or [])
    fields = {
        "format": by_node.pop("", None),
        "formats": {node.strip(): name for node, name in by_node.items()},
        "rounding": rounding and mode(Rounding, rounding),
        "overflow": overflow and mode(Overflow, overflow),
        "parameters": dict(map(_parameter, parameters or [])),
    }
    return Config.model_validate(fields)


def _parameter(item: str) -> tuple[str, int | float | str]:
    name, equals, value = (part.strip() for part in item.partition("="))
    if not (name and equals and value):
        raise ChaosError(f"--param takes NAME=VALUE, not '{item}'")
    for number in (int, float):
        try:
            return name, number(value)
        except ValueError:
            continue
    return name, value


def specs(
    targets: list[str] | None, config: "Config", unit: str | None, rtl: Path | None, max_dsp: int | None, out: Path
) -> "list[Spec]":
    from .. import tb

    found = tb.resolve(targets or [], config, unit, rtl)
    if max_dsp is None:
        return found
    chosen = [tb.fastest(spec, max_dsp, unit, out) for spec in found]
    for spec in chosen:
        say(f"Within {max_dsp} DSPs: {spec.unit} {spec.config}; the plot is in {out / 'budgets'}")
    return chosen
