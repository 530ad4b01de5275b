"""`esn`: the published architecture, one dense dot product shared by every neuron and the readout."""

from dataclasses import replace

import numpy as np

from ...golden.errors import ChaosError
from ...golden.esn import FixedEsn
from ...golden.rounding import Probe
from ...rtl.parameters import Bits, dsp_count, format_parameters, memory_image, tanh_latency, tree_levels
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Unit
from .esn_model import State, reservoir, small_esn
from .setup import BuiltIn, Setup, Sizing, loaded, weight_port


def _latency(fixed: FixedEsn) -> int:
    pace = fixed.tanh.degree if fixed.tanh.published else 1
    return (fixed.size - 1) * pace + 2 * tree_levels(fixed.size) + tanh_latency(fixed.tanh) + 13


def _sized(setup: Setup, budget: int) -> Sizing:
    net = reservoir(setup)
    fixed, width = net.fixed, net.fixed.weight_format.width
    dsps = net.lane_dsps(width, width) + (fixed.size - 1) * dsp_count(width, fixed.format("state").width)
    if dsps > budget:
        raise ChaosError(f"the dense ESN needs {dsps} DSPs here, not {budget}")
    return Sizing({}, dsps, _latency(fixed))


def _build(setup: Setup) -> Unit:
    net, loadable = reservoir(setup), setup.integer("loadable", 0, 0, 1)
    fixed = net.fixed

    def words_of(network: FixedEsn) -> np.ndarray:
        return network.weights if network.bias is None else np.c_[network.weights, network.bias]

    def model(state: State | None, beats: Beats, probe: Probe) -> tuple[State, Beats]:
        if "l_addr" not in beats:
            return net.step(state, beats, probe)
        current, neurons = state or (fixed, fixed.rest())
        words = loaded(words_of(current), beats)
        bias = None if fixed.bias is None else words[:, -1].copy()
        return (replace(current, weights=words[:, : fixed.size + 1].copy(), bias=bias), neurons), {}

    parameters, images = net.design()
    parameters |= format_parameters(WEIGHT=fixed.weight_format) | {
        "LEAK": Bits(fixed.format("leak").width, fixed.leak),
        "N": fixed.size,
        "HORNER": int(fixed.tanh.published),
        "LOADABLE": loadable,
        "WEIGHTS": "weights.hex",
    }
    images["weights.hex"] = memory_image(words_of(fixed), fixed.weight_format.width)
    latency = _latency(fixed)
    return Unit(
        name="esn",
        design=Design("crtl_esn", sources("crtl_esn"), parameters, images),
        **weight_port(net.data, words_of(fixed), fixed.weight_format, bool(loadable)),
        **net.unit_fields(),
        model=model,
        latency=latency,
        interval=latency,
        multipliers=fixed.size + 4,
    )


UNITS = {
    "esn": BuiltIn(
        "the published echo state network: 100 neurons on one shared dot product",
        _build,
        variants=(small_esn(loadable=1), small_esn(tanh="published")),
        network="esn",
        sized=_sized,
    )
}
