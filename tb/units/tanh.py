"""`tanh` and `tanh_horner`."""

from functools import partial
from typing import Any

import numpy as np

from ...golden.config import Config
from ...golden.fixed import quantise, to_real
from ...golden.formats import Rounding
from ...golden.rounding import Probe
from ...golden.tanh import fixed_tanh
from ...reports.records import Curve, Plot
from ...rtl.parameters import rounding_parameters, tanh_design, tanh_latency
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Channel, Description, Port, Unit, Workload
from .setup import BuiltIn, Setup

_MOST_POINTS = 2**20
_PLOT_BINS = 512


def _build(setup: Setup, horner: bool) -> Unit:
    precision = setup.precision("Q3.16")
    source = precision.port("in")
    tanh = fixed_tanh(precision, source.format, published=horner, default=precision.base)
    x_format, y_format = source.format, tanh.node.format
    parameters, images = tanh_design(tanh, prefix="")
    parameters |= {"IN_W": x_format.width, "OUT_W": y_format.width, **rounding_parameters(precision)}
    if horner:
        del parameters["SEGMENT_BITS"], parameters["COEFFICIENT_WS"]
        parameters["TOTAL_W"] = max(tanh.widths)

    def model(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        return state, {"m_data": tanh(beats["s_data"], probe)}

    def workload(rng: np.random.Generator, probe: Probe) -> Workload:
        """Every input, or an even spread of them, shuffled so that any part stands for the whole."""
        points = min(2**x_format.width, _MOST_POINTS)
        step = 2**x_format.width // points
        raw = (rng.permutation(points) - points // 2) * step + rng.integers(0, step, points)
        x = to_real(raw, x_format)

        def describe(outputs: Beats) -> Description:
            order = np.argsort(raw)
            error = (to_real(outputs["m_data"], y_format) - np.tanh(x))[order].reshape(min(points, _PLOT_BINS), -1)
            at = x[order][:: error.shape[1]]
            curves = [Curve.of("highest", at, error.max(axis=1)), Curve.of("lowest", at, error.min(axis=1))]
            plot = Plot(title="Error against the true tanh", x_label="x", y_label="error", curves=curves)
            return {"max_error_lsb": float(np.abs(error).max() / y_format.lsb)}, [plot]

        return Workload({"s_data": quantise(x, x_format, probe)}, lambda _: {"m_data": np.tanh(x)}, describe)

    def bins(beats: Beats) -> dict[str, bool]:
        table, x = tanh.table, beats["s_data"]
        segments = np.abs(np.clip(x, -table.limit, table.limit)) >> table.offset_bits
        count = (min(table.limit, x_format.max_raw) >> table.offset_bits) + 1
        hits = {sign: np.bincount(segments[side], minlength=count) for sign, side in (("-", x < 0), ("+", x >= 0))}
        return {f"segment {sign}{n}": bool(seen[n]) for sign, seen in hits.items() for n in range(count)}

    top = "crtl_tanh_horner" if horner else "crtl_tanh"
    return Unit(
        name=top,
        design=Design(top, sources(top), parameters, images),
        inputs=(Channel.stream("s", Port("s_data", x_format)),),
        output=Channel.stream("m", Port("m_data", y_format)),
        model=model,
        workload=workload,
        latency=tanh_latency(tanh),
        interval=tanh.degree if horner else 1,
        precision=precision,
        nodes=(source, tanh.node),
        multipliers=1 if horner else tanh.degree,
        operations=2 * tanh.degree,
        bins=bins,
        published={"max_error": 0.028879, "latency_cycles": 5},
    )


_TINY = Config(format="Q3.2", formats={"out": "Q1.2"})
_SMALL = (
    Config(format="Q4.9", formats={"out": "Q1.13"}, rounding=Rounding.HALF_EVEN),
    Config(formats={"out": "Q1.5"}),
    Config(),
)
UNITS = {
    "tanh": BuiltIn(
        "piecewise-polynomial tanh within 1 LSB, one a clock", partial(_build, horner=False), variants=_SMALL
    ),
    "tanh_horner": BuiltIn(
        "the published degree-5 tanh on one multiplier", partial(_build, horner=True), variants=(_TINY, *_SMALL)
    ),
}
