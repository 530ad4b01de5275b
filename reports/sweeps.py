"""The figures, table and data files of one unit's sweep."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..golden.files import write_text
from .exports import write_csv, write_figures
from .plots import Figure
from .records import Curve, Plot, Record
from .tables import Columns, Table

_PANELS = 8
_FIELDS = "unit status simulator frac_bits rounding max_error rms_error sqnr_db overflows stored_bits"
_COSTS = ("luts", "registers", "dsps", "multipliers_9bit", "bram_tiles", "memory_bits")
_BITS = "fractional bits"


def sweep_points(records: Sequence[Record]) -> list[Record]:
    """One for each rounding and width, and the simulated one where there are two."""
    ordered = sorted(records, key=lambda r: r.simulator is not None)
    points = {(r.rounding or "", r.frac_bits or 0): r for r in ordered if r.command == "sweep"}
    return [points[key] for key in sorted(points)]


def sweep_table(records: Sequence[Record]) -> Table:
    several = len({r.rounding for r in records if r.rounding}) > 1
    shown = ("mse", "persistence_mse", "forecast_error", "lyapunov", "period", "steps_with_float")
    columns: Columns = {
        "Unit": lambda r: r.unit if r.command == "sweep" else "recommended",
        "Bits": lambda r: r.frac_bits,
        "Rounding": lambda r: r.rounding if several else None,
        "Checked on": lambda r: r.tool,
        "Status": lambda r: r.status,
        "Max error": lambda r: r.max_error,
        "RMS error": lambda r: r.rms_error,
        "SQNR dB": lambda r: r.sqnr_db and round(r.sqnr_db, 1),
        "Overflows": lambda r: r.overflows,
        "Latency": lambda r: r.latency_cycles,
        **{name: lambda r, name=name: (r.resources or {}).get(name) for name in _COSTS},
        "Stored bits": lambda r: r.stored_bits,
        **{name: lambda r, name=name: r.metrics.get(name) for name in shown},
    }
    return Table.of("Sweep", records, columns)


def _curves(points: list[Record], label: str, value: Callable[..., Any]) -> list[Curve]:
    modes = list(dict.fromkeys(r.rounding for r in points))
    curves = []
    for mode in modes:
        pairs = [(r.frac_bits, value(r)) for r in points if r.rounding == mode and value(r) is not None]
        if pairs:
            x, y = zip(*pairs, strict=True)
            curves.append(Curve.of(f"{label}, {mode}" if len(modes) > 1 else label, x, y, "marks"))
    return curves


def sweep_figures(records: Sequence[Record]) -> list[Figure]:
    points = [r for r in sweep_points(records) if r.status == "passed" and r.rms_error is not None]
    chosen = next((r for r in records if r.command == "recommend" and r.status == "passed"), None)
    if not points:
        return []
    unit, bits = points[0].unit, np.array(sorted({r.frac_bits or 0 for r in points}))
    first_mode = [r for r in points if r.rounding == points[0].rounding]
    curves = _curves(points, "maximum", lambda r: r.max_error) + _curves(points, "rms", lambda r: r.rms_error)
    # Through the median of the first widths, where quantisation is still what sets the error.
    scale = np.median([(r.rms_error or 0) * 2.0 ** (r.frac_bits or 0) for r in first_mode[:5]])
    curves.append(Curve.of("half per bit", bits, scale * 2.0**-bits, "guide"))
    if chosen:
        curves.append(Curve.of("target", bits[[0, -1]], [float(chosen.metrics["target_error"] or 0)] * 2))
        curves.append(Curve.of("recommended", [chosen.frac_bits or 0], [chosen.max_error or 0], "point"))
    figures = [
        Figure(
            "error",
            [Plot(title=f"{unit}: error against float", x_label=_BITS, y_label="error", curves=curves, log_y=True)],
        )
    ]

    if baseline := points[0].metrics.get("persistence_mse"):
        curves = _curves(points, "fixed point", lambda r: r.metrics.get("mse"))
        curves.append(Curve.of("persistence", bits[[0, -1]], [baseline] * 2, "guide"))
        figures.append(
            Figure(
                "task",
                [Plot(title=f"{unit}: forecast error", x_label=_BITS, y_label="test MSE", curves=curves, log_y=True)],
            )
        )
    figures += _cost_figures(first_mode)
    if ranged := [node for node in (chosen or first_mode[-1]).nodes if node.seen or node.bound]:
        figures.append(Figure("ranges", ranges=ranged))
    drawn = [r for r in first_mode if r.plots][::-1]
    picks = np.unique(np.linspace(0, len(drawn) - 1, min(_PANELS, len(drawn))).round().astype(int))
    if panels := [drawn[n].plots[0].model_copy(update={"title": f"{drawn[n].frac_bits} bits"}) for n in picks]:
        figures.append(Figure("by_width", panels, shared_axes=panels[0].curves[0].style == "thread"))
    return figures


def _cost_figures(points: list[Record]) -> list[Figure]:
    """Cost against bits, and error against cost. The cost is LUTs where the points were synthesised."""
    synthesised = [r for r in points if r.resources]
    name = f"LUTs (Yosys estimate, {(synthesised[0].resources or {})['device']})" if synthesised else "stored bits"
    pairs = [(r.resources["luts"] if r.resources else r.stored_bits, r) for r in synthesised or points]
    pairs = sorted(((cost, r) for cost, r in pairs if cost), key=lambda pair: (pair[0], pair[1].max_error))
    if not pairs:
        return []
    costs, errors = np.array([(cost, r.max_error) for cost, r in pairs]).T
    front = errors <= np.minimum.accumulate(errors)
    curves = [Curve.of("each width", costs, errors, "dots"), Curve.of("Pareto front", costs[front], errors[front])]
    pareto = Plot(
        title=f"{points[0].unit}: error against cost", x_label=name, y_label="maximum error", curves=curves, log_y=True
    )
    if not synthesised:
        return [Figure("pareto", [pareto])]
    panels = [
        Plot(title=figure, x_label=_BITS, y_label="Yosys estimate", curves=curves)
        for figure in _COSTS
        if (curves := _curves(synthesised, figure, lambda r, figure=figure: r.resources[figure]))
    ]
    return [Figure("pareto", [pareto]), Figure("cost", panels)]


def write_sweep_files(records: Sequence[Record], folder: Path) -> None:
    """sweep.csv and sweep.json, and each figure as PNG, SVG and PDF."""
    rows = [
        {"point": "recommended" if r.command == "recommend" else "uniform"}
        | {
            name: getattr(r, name)
            for name in (*_FIELDS.split(), "vectors", "mismatches", "latency_cycles", "interval_cycles")
        }
        | {f"overflows_{node}": count for node, count in r.overflows_by_node.items()}
        | {figure: r.resources[figure] for figure in _COSTS if r.resources}
        | r.metrics
        for r in records
    ]
    write_text(folder / "sweep.json", json.dumps(rows, indent=1) + "\n")
    write_csv(folder / "sweep.csv", rows)
    write_figures(sweep_figures(records), folder)
