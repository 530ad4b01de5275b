"""`mlp_unrolled`: generated for one trained MLP, one sample a clock."""

from functools import partial
from typing import Any

import numpy as np

from ...golden.config import Config
from ...golden.errors import ChaosError
from ...golden.formats import Rounding, bits_for
from ...golden.rounding import Probe
from ...rtl import mlp_unrolled
from ...rtl.parameters import dsp_count, tanh_design, tanh_dsps
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Unit
from .mlp_model import Network, network
from .setup import BuiltIn, Setup, Sizing, generated

_MAX_WEIGHTS = 20_000  # each becomes a multiplier


def _multipliers(net: Network) -> int:
    count = sum(int(np.count_nonzero(weights[:, :-1])) for weights in net.fixed.weights)
    if count > _MAX_WEIGHTS:
        raise ChaosError(f"mlp_unrolled takes up to {_MAX_WEIGHTS:,} weights, not {count:,}")
    return count


def unrolled_design(net: Network) -> Design:
    fixed, top = net.fixed, mlp_unrolled.TOP
    _multipliers(net)
    inputs = *fixed.weights, fixed.activations, fixed.nodes, net.precision
    text = generated(f"{top}.v", partial(mlp_unrolled.generate, fixed, net.precision), *inputs)
    images = tanh_design(fixed.tanh)[1] if "tanh" in fixed.activations else {}
    return Design(top, sources(*mlp_unrolled.MODULES), images=images, generated=text)


def _build(setup: Setup) -> Unit:
    net = network(setup)
    orbits = mlp_unrolled.latency(net.fixed)

    def model(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        state = net.fixed.rest(orbits) if state is None else state
        state, out = net.fixed.run(state, beats["s_data"], beats["s_feedback"], probe)
        return state, {"m_data": out}

    return Unit(
        name="mlp_unrolled",
        design=unrolled_design(net),
        inputs=(net.data,),
        **net.unit_fields(),
        model=model,
        workload=partial(net.workload, orbits=orbits),
        latency=orbits,
        interval=1,
        multipliers=2 * _multipliers(net),
    )


def _sized(setup: Setup, budget: int) -> Sizing:
    net = network(setup)
    fixed, dsps = net.fixed, 0
    _multipliers(net)
    for weights, fmt, activation in zip(fixed.weights, fixed.formats, fixed.activations, strict=False):
        dsps += sum(dsp_count(fmt.width, bits_for(w, w)) for w in weights[:, :-1].ravel().tolist() if w)
        dsps += len(weights) * tanh_dsps(fixed.tanh) if activation == "tanh" else 0
    if dsps > budget:
        raise ChaosError(f"the unrolled MLP needs {dsps} DSPs here, not {budget}")
    return Sizing({}, dsps, mlp_unrolled.latency(fixed))


UNITS = {
    "mlp_unrolled": BuiltIn(
        "an MLP generated as a pipeline, one sample a clock",
        _build,
        variants=(Config(format="Q2.5", parameters={"system": "rossler"}, rounding=Rounding.HALF_EVEN),),
        network="mlp",
        sized=_sized,
    )
}
