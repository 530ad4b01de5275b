from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..golden.formats import Rounding
from . import options as o
from .output import finish, say


def sweep(
    targets: o.Targets = None,
    bits: Annotated[
        str, Option(metavar="FROM:TO", help="Fractional bits, up to 30: 5:20, 8:24:4 or 8,12,16.")
    ] = "5:20",
    max_error: Annotated[float | None, Option(metavar="E", help="Recommend the cheapest formats within E.")] = None,
    save: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Where the recommendation goes.")
    ] = None,
    rounding: Annotated[list[str] | None, Option(metavar="MODE", help="Cross with these modes, or `all`.")] = None,
    rtl: Annotated[bool, Option(help="Check every point in RTL.")] = True,
    sim: Annotated[str | None, Option(help="Default: by the size of each point.")] = None,
    family: Annotated[str | None, Option(help="Also estimate each point's cost for this family with Yosys.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Run finished points again.")] = False,
    seed: o.Seed = 0,
    unit: o.UnitName = None,
    formats: o.Formats = None,
    overflow: o.OverflowMode = None,
    parameters: o.Parameters = None,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    out: o.Out = o.OUT,
    as_json: o.Json = False,
) -> None:
    """Measure error against word length, check every point in RTL, and choose the formats."""
    from .. import tb
    from ..reports.sweeps import sweep_table

    names = [name for item in rounding or [] for name in (list(Rounding) if item == "all" else item.split(","))]
    result = tb.sweep(
        *tb.resolve(targets or [], o.configuration(formats, None, overflow, parameters), unit),
        bits=bits,
        roundings=[o.mode(Rounding, name) for name in names],
        max_error=max_error,
        rtl=rtl,
        sim=sim,
        family=family,
        seed=seed,
        save=save,
        fresh=fresh,
        out=out,
        workers=tb.Workers(jobs, cluster),
    )
    for folder in result.folders:
        say(f"Plots and data: {folder}")
    lines = _advice(result.recommended) if result.recommended else []
    table = sweep_table(result.results)
    finish(result.results, as_json, out, table, lines=lines, problem=result.message, recommended=result.recommended)


def _advice(best: dict[str, Any]) -> list[str]:
    def cost(choice: dict[str, Any]) -> str:
        return f"error {choice['max_error']:.3g}, {choice['stored_bits']:,} stored bits"

    uniform = best["uniform"]
    formats = ", ".join(f"{node} {name}" for node, name in best["formats"].items())
    return [
        f"One width for all: {uniform['format']}, {cost(uniform)}",
        f"Recommended: {formats}",
        f"  {cost(best)}; error {best['held_out_error']:.3g} on held-out data",
        f"  {'bit-exact in RTL' if best['confirmed_in_rtl'] else 'not checked in RTL'}; saved as {best['model']}",
    ]
