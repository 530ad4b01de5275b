"""`gru`: stacked gated recurrent units on one shared dot product."""

from dataclasses import replace

import numpy as np

from ...golden.config import Config
from ...golden.fixed import quantise, to_real
from ...golden.forecasting import PORT_FORMAT, Task
from ...golden.formats import BIT
from ...golden.gru import MAX_HIDDEN, MAX_LAYERS, FixedGru, Gru, fixed_gru
from ...golden.gru_training import GruSettings, initial_gru, with_fitted_head
from ...golden.model_file import load_model
from ...golden.rounding import Probe
from ...rtl.parameters import (
    format_parameters,
    memory_image,
    rounding_parameters,
    tanh_design,
    tanh_latency,
    tree_levels,
)
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Channel, Description, Port, Unit, Workload, rows_of
from .forecast import describe_forecast
from .setup import WEIGHTS, BuiltIn, Setup, loaded, weight_port

State = tuple[FixedGru, np.ndarray]


def _network(setup: Setup) -> tuple[Gru, Task, int]:
    """The model's network and series, or else the committed one. Of another size, only the head is trained."""
    arrays = setup.arrays or load_model(WEIGHTS / "gru.npz").arrays
    gru, task, window = Gru.from_arrays(arrays), Task.from_arrays(arrays), int(arrays["window"])
    if not setup.arrays:
        hidden = setup.integer("hidden", gru.hidden, 1, MAX_HIDDEN)
        layers = setup.integer("layers", len(gru.layers), 1, MAX_LAYERS)
        if (hidden, layers) != (gru.hidden, len(gru.layers)):
            gru = with_fitted_head(initial_gru(GruSettings(hidden, layers, initialiser="xavier")), task, window)
    return gru, task, window


def _build(setup: Setup) -> Unit:
    (gru, task, window), precision = _network(setup), setup.precision(str(PORT_FORMAT))
    fixed, loadable = fixed_gru(gru, precision), setup.integer("loadable", 0, 0, 1)
    formats = {name.upper(): fixed.format(name) for name in ("in", "pre", "state", "out")}

    def model(state: State | None, beats: Beats, probe: Probe) -> tuple[State, Beats]:
        current, h = state or (fixed, fixed.rest())
        if "l_addr" in beats:
            return (replace(current, weights=loaded(current.weights, beats)), h), {}
        h, y = current.run(h, beats["s_data"], beats["s_clear"], probe)
        return (current, h), {"m_data": y}

    def workload(_: np.random.Generator, probe: Probe) -> Workload:
        """The test part as the network was trained: each window from a cleared state, and its last output counts."""
        windows = task.windows(window, test=True)[0]

        def reference(outputs: Beats) -> Beats:
            return {"m_data": gru(windows[: -(-rows_of(outputs) // window)]).ravel()}

        def describe(outputs: Beats) -> Description:
            return describe_forecast(task, to_real(outputs["m_data"][window - 1 :: window], formats["OUT"]))

        clear = (np.arange(windows.size) % window == 0).astype(np.int64)
        return Workload(
            {"s_data": quantise(windows.ravel(), formats["IN"], probe), "s_clear": clear}, reference, describe
        )

    parameters, images = tanh_design(fixed.tanh)
    parameters |= format_parameters(WEIGHT=fixed.weight_format, **formats) | rounding_parameters(precision)
    parameters |= {"N": fixed.hidden, "LAYERS": fixed.depth, "LOADABLE": loadable, "WEIGHTS": "weights.hex"}
    images["weights.hex"] = memory_image(fixed.weights, fixed.weight_format.width)
    tree, rows = tree_levels(2 * fixed.hidden), len(fixed.weights) - 1
    latency = rows + 2 * fixed.depth * (tree + tanh_latency(fixed.tanh) + 7) + tree + 5
    data = Channel.stream("s", Port("s_data", formats["IN"]), Port("s_clear", BIT))
    return Unit(
        name="gru",
        design=Design("crtl_gru", sources("crtl_gru"), parameters, images),
        **weight_port(data, fixed.weights, fixed.weight_format, bool(loadable)),
        output=Channel.stream("m", Port("m_data", formats["OUT"])),
        model=model,
        workload=workload,
        latency=latency,
        interval=latency,
        precision=precision,
        nodes=tuple(fixed.nodes.values()),
        stateful=True,
        after_reset=lambda state: (state[0], fixed.rest()),
        multipliers=2 * fixed.hidden + 4,
        operations=2 * int(np.count_nonzero(fixed.weights)) + rows * (2 * fixed.tanh.degree + 2),
    )


_SMALL = Config(
    format="Q2.5", formats={"pre": "Q3.5", "state": "Q1.5"}, parameters={"hidden": 2, "layers": 2, "loadable": 1}
)
UNITS = {
    "gru": BuiltIn(
        "two layers of 64 gated recurrent units on one shared dot product", _build, variants=(_SMALL,), runs="gru"
    )
}
