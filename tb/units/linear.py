"""`dot` and `matvec`. Their operating range is elements between -1 and 1."""

from typing import Any

import numpy as np

from ...golden.config import Config
from ...golden.fixed import quantise
from ...golden.formats import Rounding
from ...golden.linear import dot, matvec
from ...golden.precision import row_bounds
from ...golden.rounding import Probe
from ...rtl.parameters import Parameter, memory_image, rounding_parameters, tree_levels
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Channel, Port, Unit, Workload
from .setup import WORKLOAD_VALUES, BuiltIn, Setup, loaded, weight_port

_MAX_LENGTH = 4096


def _dot(setup: Setup) -> Unit:
    precision, length = setup.precision("Q3.16"), setup.integer("length", 100, 1, _MAX_LENGTH)
    a, b = precision.port("a", length), precision.port("b", length)
    products = [x * y for x in a.fitted for y in b.fitted]
    exact, frac = (length * min(products), length * max(products)), a.format.frac + b.format.frac
    out, q = precision.result("out", "ports", exact, frac, peak=length)
    formats = a.format, b.format, out.format

    def model(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        return state, {
            "m_data": dot(beats["s_a"], beats["s_b"], formats, precision.rounding, precision.overflow, probe)
        }

    def workload(rng: np.random.Generator, probe: Probe) -> Workload:
        x, y = rng.uniform(-1, 1, (2, WORKLOAD_VALUES // length, length))
        beats = {"s_a": quantise(x, a.format, probe, "a"), "s_b": quantise(y, b.format, probe, "b")}
        return Workload(beats, lambda _: {"m_data": (x * y).sum(axis=1)})

    widths = {"N": length, "A_W": a.format.width, "B_W": b.format.width, "OUT_W": out.format.width, "SHIFT": q.shift}
    return Unit(
        name="dot",
        design=Design("crtl_dot", sources("crtl_dot"), widths | rounding_parameters(precision)),
        inputs=(Channel.stream("s", Port("s_a", a.format, length), Port("s_b", b.format, length)),),
        output=Channel.stream("m", Port("m_data", out.format)),
        model=model,
        workload=workload,
        latency=2 + tree_levels(length),
        interval=1,
        precision=precision,
        nodes=(a, b, out),
        multipliers=length,
        operations=2 * length - 1,
    )


def _matvec(setup: Setup) -> Unit:
    precision, loadable = setup.precision("Q3.16"), setup.integer("loadable", 1, 0, 1)
    rows, columns = setup.integer("rows", 16, 1, 1024), setup.integer("columns", 16, 1, 1024)
    # Multiples of the golden ratio spread evenly over (-1, 1), and are the same on every machine.
    matrix = ((np.arange(1, rows * columns + 1) ** 2 * 0.6180339887498949) % 1 * 1.9 - 0.95).reshape(rows, columns)
    source, (w, words) = precision.port("in", columns), precision.tensor("w", matrix)
    low, high = row_bounds(words, *source.fitted)
    frac, peak = w.format.frac + source.format.frac, float(np.abs(words).sum(axis=1).max() * w.format.lsb)
    out, q = precision.result("out", "ports", (low.min(), high.max()), frac, rows, peak)
    formats = w.format, source.format, out.format

    def model(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        weights = words if state is None else state
        if "l_addr" in beats:
            return loaded(weights, beats), {}
        return state, {
            "m_data": matvec(weights, beats["s_data"], formats, precision.rounding, precision.overflow, probe)
        }

    def workload(rng: np.random.Generator, probe: Probe) -> Workload:
        x = rng.uniform(-1, 1, (max(WORKLOAD_VALUES // (4 * rows + columns), 200), columns))
        return Workload({"s_data": quantise(x, source.format, probe)}, lambda _: {"m_data": x @ matrix.T})

    parameters: dict[str, Parameter] = {
        **{"ROWS": rows, "COLS": columns, "WEIGHT_W": w.format.width, "IN_W": source.format.width},
        **{"OUT_W": out.format.width, "SHIFT": q.shift, "LOADABLE": loadable, "WEIGHTS": "weights.hex"},
        **rounding_parameters(precision),
    }
    latency = rows + 4 + tree_levels(columns)
    return Unit(
        name="matvec",
        design=Design(
            "crtl_matvec", sources("crtl_matvec"), parameters, {"weights.hex": memory_image(words, w.format.width)}
        ),
        **weight_port(Channel.stream("s", Port("s_data", source.format, columns)), words, w.format, bool(loadable)),
        output=Channel.stream("m", Port("m_data", out.format, rows)),
        model=model,
        workload=workload,
        latency=latency,
        interval=latency,
        precision=precision,
        nodes=(source, w, out),
        stateful=bool(loadable),
        after_reset=lambda weights: weights,
        multipliers=columns,
        operations=rows * (2 * columns - 1),
    )


_SMALL = Config(format="Q2.4", formats={"out": "Q3.4"}, rounding=Rounding.HALF_EVEN)
UNITS = {
    "dot": BuiltIn(
        "dot product of 100 elements, one result a clock",
        _dot,
        variants=(_SMALL.over(Config(parameters={"length": 5})),),
    ),
    "matvec": BuiltIn(
        "16 x 16 matrix-vector product with loadable weights",
        _matvec,
        variants=(_SMALL.over(Config(parameters={"rows": 3, "columns": 3})),),
    ),
}
