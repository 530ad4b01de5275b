"""`diag_mul`. Its operating range is elements between -1 and 1, or the activations of a trained Attraos."""

from typing import Any

import numpy as np

from ...golden.activations import ACTIVATIONS
from ...golden.config import Config
from ...golden.diagonal import diag_mul, fixed_diag_mul
from ...golden.fixed import quantise, to_real
from ...golden.formats import Rounding
from ...golden.rounding import Probe
from ...golden.scan import parallel_scan
from ...rtl.parameters import rounding_parameters, tanh_design, tanh_latency
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Channel, Description, Port, Unit, Workload
from .attraos_model import describe_horizon, forward_pass, precision_for
from .setup import WORKLOAD_VALUES, BuiltIn, Setup


def _build(setup: Setup) -> Unit:
    net = forward_pass(setup.arrays) if setup.arrays else None
    if net:
        activation, (d, m) = "linear", net.diagonal_inputs()
    else:
        activation, columns = setup.choice("activation", ACTIVATIONS), setup.integer("columns", 16, 1, 1024)
        values = np.random.default_rng(0).uniform(-1, 1, (WORKLOAD_VALUES // (4 * columns), columns + 1))
        d, m = values[:, 0], values[:, 1:]
    precision, columns = precision_for(setup, d, m), m.shape[-1]
    lsb = precision.base.lsb  # by which rounding can raise an input
    peak = float(np.max((np.abs(d) + lsb) * (np.abs(m).max(axis=-1) + lsb))) if net else 1
    fixed = fixed_diag_mul(precision, peak, activation, columns)
    out = fixed.nodes[-1].format

    def model(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        return state, {"m_data": fixed(beats["s_d"], beats["s_row"], probe)}

    def describe(outputs: Beats) -> Description:
        assert net
        products = to_real(outputs["m_data"], out).reshape(m.shape)
        return describe_horizon(net, net.forecast(parallel_scan(*net.scan_inputs(products))))

    def workload(_: np.random.Generator, probe: Probe) -> Workload:
        diagonal, rows = np.broadcast_to(d, m.shape[:-1]).ravel(), m.reshape(-1, columns)
        beats = {
            "s_d": quantise(diagonal, fixed.d.format, probe, "d"),
            "s_row": quantise(rows, fixed.m.format, probe, "m"),
        }
        return Workload(beats, lambda _: {"m_data": diag_mul(diagonal, rows, activation)}, describe if net else None)

    parameters, images = tanh_design(fixed.tanh) if fixed.tanh else ({}, {})
    parameters |= rounding_parameters(precision) | {"N": columns, "ACTIVATION": ACTIVATIONS.index(activation)}
    parameters |= {"D_W": fixed.d.format.width, "ROW_W": fixed.m.format.width, "PRE_W": fixed.product.format.width}
    parameters |= {"OUT_W": out.width, "SHIFT": fixed.d.format.frac + fixed.m.format.frac - fixed.product.format.frac}
    return Unit(
        name="diag_mul",
        design=Design("crtl_diag_mul", sources("crtl_diag_mul"), parameters, images),
        inputs=(Channel.stream("s", Port("s_d", fixed.d.format), Port("s_row", fixed.m.format, columns)),),
        output=Channel.stream("m", Port("m_data", out, columns)),
        model=model,
        workload=workload,
        latency=2 + (tanh_latency(fixed.tanh) if fixed.tanh else 0),
        interval=1,
        precision=precision,
        nodes=fixed.nodes,
        multipliers=columns * (1 + (fixed.tanh.degree if fixed.tanh else 0)),
        operations=columns,
    )


_SMALL = tuple(
    Config(format="Q2.4", rounding=Rounding.HALF_EVEN, parameters={"columns": 2, "activation": name})
    for name in ACTIVATIONS
)
UNITS = {
    "diag_mul": BuiltIn("diagonal matrix times a matrix, a row of 16 a clock", _build, variants=_SMALL, runs="attraos")
}
