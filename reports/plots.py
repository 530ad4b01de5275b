"""Figures from the plot data in records. matplotlib is imported only when one has to be drawn."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..golden.cache import cached
from ..golden.files import digest, write_bytes
from .records import NodeRange, Plot

_COLOURS = ("#1f5fa8", "#d9661f", "#2a8c55", "#8a4fa8", "#6b6b6b", "#b8323f", "#17909c", "#a08a12")
_LITERAL: dict[str, Any] = {"parse_math": False}  # a $ in a name is not TeX


@dataclass(frozen=True)
class Figure:
    """One plot, a grid of them, or the ranges of some nodes."""

    name: str
    plots: Sequence[Plot] = ()
    ranges: Sequence[NodeRange] = ()
    columns: int = 4
    shared_axes: bool = False

    def render(self, kind: str) -> bytes:
        """As png, svg or pdf. Drawing is slow, so the result is cached."""
        key = digest(self, kind, Path(__file__).read_bytes())
        return (cached("figures", key, lambda to: write_bytes(to / kind, self._draw(kind))) / kind).read_bytes()

    def _draw(self, kind: str) -> bytes:
        import matplotlib
        from matplotlib.figure import Figure as Canvas

        style: Any = {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False, "pdf.fonttype": 42}
        with matplotlib.rc_context(style):
            columns = min(len(self.plots), self.columns) or 1
            rows = -(-len(self.plots) // columns)
            size = (2.7 * columns, 2.5 * rows) if len(self.plots) > 2 else (5.6, 3.6)
            canvas = Canvas(figsize=size, layout="constrained")
            if self.ranges:
                _draw_ranges(canvas.subplots(), self.ranges)
            else:
                grid = canvas.subplots(rows, columns, squeeze=False, sharex=self.shared_axes, sharey=self.shared_axes)
                for axes, plot in zip(grid.flat, self.plots, strict=False):
                    _draw_plot(axes, plot)
                for axes in grid.flat[len(self.plots) :]:
                    axes.remove()
            buffer = io.BytesIO()
            canvas.savefig(buffer, format=kind, dpi=160)
        return buffer.getvalue()


def figures_of(plots: Sequence[Plot]) -> list[Figure]:
    names = dict.fromkeys(plot.figure or plot.title for plot in plots)
    return [
        Figure(name, [p for p in plots if name == (p.figure or p.title)], columns=3, shared_axes=True) for name in names
    ]


def _draw_plot(axes: Any, plot: Plot) -> None:
    boxes, lines = ([c for c in plot.curves if (c.style == "box") == kind] for kind in (True, False))
    if boxes:
        marks = {"flierprops": {"markersize": 3}, "medianprops": {"color": "black"}}
        axes.boxplot([c.y for c in boxes], positions=[c.x[0] for c in boxes], manage_ticks=False, **marks)
        axes.margins(y=0.3)  # room for the legend
        axes.set_xticks([c.x[0] for c in boxes], [c.label for c in boxes], rotation=35, ha="right", **_LITERAL)
    for n, curve in enumerate(lines):
        styles: dict[str, dict[str, Any]] = {
            "line": {"linewidth": 1},
            "thread": {"linewidth": 0.35, "marker": ".", "markersize": 2, "markeredgewidth": 0, "rasterized": True},
            "dots": {"linestyle": "", "marker": "o", "markersize": 2.5},
            "guide": {"linewidth": 1, "linestyle": "--", "color": "#6b6b6b"},
            "point": {"linestyle": "", "marker": "*", "markersize": 12},
            "marks": {"linewidth": 1.2, "marker": "o", "markersize": 3.5},
        }
        axes.plot(curve.x, curve.y, label=curve.label, **{"color": _COLOURS[n % len(_COLOURS)]} | styles[curve.style])
    if plot.log_y:
        axes.set_yscale("log", nonpositive="mask")
    if all(x.is_integer() for curve in plot.curves for x in curve.x):
        axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set_title(plot.title, **_LITERAL)
    axes.set_xlabel(plot.x_label, **_LITERAL)
    axes.set_ylabel(plot.y_label, **_LITERAL)
    axes.grid(alpha=0.25)
    if len(lines) > 1:
        for label in axes.legend(fontsize=8, framealpha=0.85, edgecolor="none").get_texts():
            label.set_parse_math(False)


def _draw_ranges(axes: Any, nodes: Sequence[NodeRange]) -> None:
    layers = (("limits", "format", 0.8, "#d5dae1"), ("bound", "sound bound", 0.45, _COLOURS[1]))
    for field, label, height, colour in (*layers, ("seen", "seen on the data", 0.2, _COLOURS[0])):
        spans = [(n, getattr(node, field)) for n, node in enumerate(nodes) if getattr(node, field)]
        lefts, widths = [low for _, (low, _) in spans], [high - low for _, (low, high) in spans]
        axes.barh([n for n, _ in spans], widths, height, lefts, color=colour, label=label)
    axes.set_xscale("symlog", base=4, linthresh=1, linscale=1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.use_sticky_edges = False
    axes.set_yticks(range(len(nodes)), [f"{node.name}  {node.format}" for node in nodes], **_LITERAL)
    axes.invert_yaxis()
    axes.set_title("Range of each node")
    axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)
