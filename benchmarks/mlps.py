"""Samples a second through the published 3-7-7-3 network in 1.1.30, from floats to floats.

Every side floors and wraps, which is the default of both peers and their cheapest mode, and all give the same bits.
"""

import os
from unittest import mock

import numpy as np
from simulation import bulk_driver
from timing import rates

from chaosrtl.golden import Config, quantise, to_real
from chaosrtl.tb import build, resolve
from chaosrtl.tb.scenario import Scenario, Step, chunk_rows
from chaosrtl.tb.scoreboard import first_fault
from chaosrtl.tb.targets import setup_of
from chaosrtl.tb.toolchain import find_tool
from chaosrtl.tb.units.mlp_model import network

(SPEC,) = resolve(["mlp_unrolled"], Config(rounding="floor", overflow="wrap"))
FIXED = network(setup_of(SPEC)).fixed
PORT = FIXED.formats[0]


def samples(count):
    return to_real(quantise(np.random.default_rng(0).uniform(-1, 1, (count, 3)), PORT), PORT)


def golden(x):
    return to_real(FIXED(quantise(x, PORT)), PORT)


def layers():
    """Weights, bias, activation and the result's format."""
    for raw, activation, fmt in zip(FIXED.weights, FIXED.activations, FIXED.formats[1:], strict=True):
        real = to_real(raw, FIXED.weight_format)
        yield real[:, :-1].T, real[:, -1], activation, fmt


def against(predict, count, ours=None):
    theirs, many = samples(count), samples(1_000_000)
    assert np.array_equal(predict(theirs), golden(theirs))
    return rates(ours or (len(many), lambda: golden(many)), (count, lambda: predict(theirs)))


def da4ml_logic():
    from da4ml.trace import FixedVariableArrayInput, comb_trace

    inputs = FixedVariableArrayInput(3)
    x = inputs.quantize(1, PORT.int_bits - 1, PORT.frac)
    for w, b, activation, fmt in layers():
        # da4ml holds constants in float32, so each goes in as two halves.
        (w_high, b_high) = (np.floor(part * 2**15) / 2**15 for part in (w, b))
        total = np.concatenate([x, x]) @ np.vstack([w_high, w - w_high]) + b_high + (b - b_high)
        bits = fmt.int_bits - 1, fmt.frac
        x = total.relu(*bits) if activation == "relu" else total.quantize(1, *bits)
    return comb_trace(inputs, x)


def against_da4ml_interpreter():
    logic = da4ml_logic()
    return against(lambda x: logic.predict(x, n_threads=1), 100_000)


def against_da4ml_verilator():
    """Their combinational form, which simulates faster than their pipeline. Ours has its model and every check too."""
    from da4ml.codegen import RTLModel

    model = RTLModel(da4ml_logic(), "net", "da4ml")
    fastest = {"VERILATOR_FLAGS": "-Wno-fatal -O3 --x-assign fast -MAKEFLAGS OPT_FAST=-O3"}
    model.write()
    with mock.patch.dict(os.environ, find_tool("verilator").env):
        model._compile(openmp=False, o3=True, _env=fastest)
    unit, x = build(SPEC), samples(1_000_000)
    driver, parts = bulk_driver(unit), np.array_split(x, len(x) // chunk_rows(unit))

    def ours():
        for part in parts:
            beats = {"s_data": quantise(part, PORT), "s_feedback": np.zeros(len(part), np.int64)}
            assert first_fault(driver, Scenario((Step(beats),))) is None

    return against(lambda x: model.predict(x, n_threads=-1), 200_000, (len(x), ours))


def against_hls4ml():
    from hls4ml.model import ModelGraph

    def named(fmt, mode=""):
        return f"ap_fixed<{fmt.width},{fmt.int_bits}{mode}>"

    graph, precisions = [{"class_name": "InputLayer", "name": "x", "input_shape": [3]}], {"x": named(PORT)}
    weights = named(FIXED.weight_format, ",AP_RND")  # they pass through decimal text
    for n, (w, b, activation, fmt) in enumerate(layers()):
        graph.append({"class_name": "Dense", "name": f"sum{n}", "n_in": len(w), "n_out": len(b)})
        graph[-1] |= {"weight_data": w, "bias_data": b, "use_bias": True}
        exact = "ap_fixed<64,4>"
        result = exact if activation == "relu" else named(fmt)
        precisions[f"sum{n}"] = {"weight": weights, "bias": weights, "accum": exact, "result": result}
        if activation == "relu":
            graph.append({"class_name": "Activation", "name": f"relu{n}", "activation": "relu"})
            precisions[f"relu{n}"] = named(fmt)
    config = {"OutputDir": "hls4ml", "ProjectName": "net", "IOType": "io_parallel", "Backend": "Vitis"}
    config["HLSConfig"] = {
        "Model": {"Precision": named(PORT), "ReuseFactor": 1},
        "LayerName": {name: {"Precision": precision} for name, precision in precisions.items()},
    }
    model = ModelGraph.from_layer_list(config, graph)
    model.compile()
    return against(model.predict, 20_000)


ROWS = {
    "mlp_rtl_vs_da4ml": against_da4ml_verilator,
    "mlp_golden_vs_hls4ml": against_hls4ml,
    "mlp_golden_vs_da4ml": against_da4ml_interpreter,
}
