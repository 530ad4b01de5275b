"""`esn`: the published architecture, one dense dot product shared by every neuron and the readout."""

from dataclasses import replace

from ...golden.rounding import Probe
from ...rtl.sources import sources
from ..design import Bits, Design, memory_image
from ..unit import Beats, Unit
from .esn_model import State, reservoir
from .setup import BuiltIn, Setup, format_parameters, loaded, tree_levels, weight_port
from .tanh import tanh_latency


def _build(setup: Setup) -> Unit:
    net, loadable = reservoir(setup), setup.integer("loadable", 0, 0, 1)
    fixed = net.fixed

    def model(state: State | None, beats: Beats, probe: Probe) -> tuple[State, Beats]:
        if "l_addr" not in beats:
            return net.step(state, beats, probe)
        current, neurons = state or (fixed, fixed.rest())
        return (replace(current, weights=loaded(current.weights, beats)), neurons), {}

    parameters, images = net.design()
    parameters |= format_parameters(WEIGHT=fixed.weight_format) | {
        "LEAK": Bits(fixed.format("leak").width, fixed.leak),
        "HORNER": int(fixed.tanh.published),
        "LOADABLE": loadable,
        "WEIGHTS": "weights.hex",
    }
    images["weights.hex"] = memory_image(fixed.weights, fixed.weight_format.width)
    pace = fixed.tanh.degree if fixed.tanh.published else 1
    latency = (fixed.size - 1) * pace + 2 * tree_levels(fixed.size) + tanh_latency(fixed.tanh) + 13
    return Unit(
        name="esn",
        design=Design("crtl_esn", sources("crtl_esn"), parameters, images),
        **weight_port(net.data, fixed.weights, fixed.weight_format, bool(loadable)),
        **net.unit_fields(),
        model=model,
        latency=latency,
        interval=latency,
        patience=10 * latency + 1000,
        multipliers=fixed.size + 4,
    )


UNITS = {"esn": BuiltIn("the published echo state network: 100 neurons on one shared dot product", _build)}
