"""`scan`. Its operating range is a between 0 and 1, and x and w between -1 and 1, or a trained Attraos's values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...golden.config import Config
from ...golden.errors import ChaosError
from ...golden.fixed import quantise, to_real
from ...golden.formats import BIT, Rounding
from ...golden.rounding import Probe
from ...golden.scan import FixedScan, fixed_scan, levels, parallel_scan, reversed_scan, sequential_scan
from ...rtl.parameters import Bits, Parameter, format_parameters, rounding_parameters
from ...rtl.sources import sources
from ..design import Design
from ..unit import Beats, Channel, Description, Port, Unit, Workload
from .attraos_model import describe_horizon, forward_pass, precision_for
from .setup import WORKLOAD_VALUES, BuiltIn, Setup

_MAX_LENGTH = {"parallel": 256, "serial": 100_000}


def _build(setup: Setup) -> Unit:
    form, net = setup.choice("form", list(_MAX_LENGTH)), forward_pass(setup.arrays) if setup.arrays else None
    if net:
        weighted, inputs = True, net.scan_inputs()
    else:
        weighted, length = bool(setup.integer("weighted", 0, 0, 1)), setup.integer("length", 16, 1, _MAX_LENGTH[form])
        inputs = np.random.default_rng(0).uniform(-1, 1, (3, WORKLOAD_VALUES // (4 * length), length))
        inputs[0] = np.abs(inputs[0]) ** 0.25  # near 1, so that the whole sequence counts
    if weighted and form == "serial":
        raise ChaosError("the weights belong to the merges of the tree, so a weighted scan needs form=parallel")
    precision, length = precision_for(setup, inputs), inputs.shape[-1]
    a, x, w = inputs.reshape(3, -1, length)
    peak: float = length
    if net:
        # No partial result exceeds the scan of the magnitudes, each raised by what rounding can add.
        high = np.abs(inputs) + 2 * precision.base.lsb
        peak = float(parallel_scan(high[0], high[1], np.maximum(high[2], 1)).max())
    fixed = fixed_scan(precision, peak, weighted, length if form == "parallel" else 1)

    def quantised(probe: Probe) -> Beats:
        nodes = zip((fixed.a, fixed.x, fixed.w), (a, x, w), strict=True)
        return {f"s_{node.name}": quantise(values, node.format, probe, node.name) for node, values in nodes if node}

    parameters = format_parameters(A=fixed.a.format, X=fixed.x.format, OUT=fixed.out.format)
    parameters |= rounding_parameters(precision)
    if form == "serial":
        return _serial(fixed, parameters, quantised, lambda: sequential_scan(a, x))
    # Every other sequence of the built-in data runs backward, as a gradient does.
    reverse = np.arange(len(a)) % (1 if net else 2)

    def reference(_: Beats) -> Beats:
        h, back = parallel_scan(a, x, w if weighted else None), reverse == 1
        h[back] = reversed_scan(a[back], x[back], w[back] if weighted else None)
        return {"m_data": h}

    def describe(outputs: Beats) -> Description:
        assert net
        return describe_horizon(
            net, net.forecast(to_real(outputs["m_data"], fixed.out.format).reshape(inputs.shape[1:]))
        )

    def workload(_: np.random.Generator, probe: Probe) -> Workload:
        return Workload(quantised(probe) | {"s_reverse": reverse}, reference, describe if net else None)

    return _parallel(fixed, parameters, length, workload)


def _parallel(fixed: FixedScan, parameters: dict[str, Parameter], length: int, workload: Any) -> Unit:
    def model(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        return state, {
            "m_data": fixed.parallel(beats["s_a"], beats["s_x"], beats.get("s_w"), beats["s_reverse"], probe)
        }

    inputs, weighted = [node for node in (fixed.a, fixed.x, fixed.w) if node], int(fixed.w is not None)
    parameters |= format_parameters(W=fixed.w.format if fixed.w else BIT) | {"N": length, "WEIGHTED": weighted}
    ports = [Port(f"s_{node.name}", node.format, length) for node in inputs]
    products = sum(len(level.right) * (2 + weighted if level.up else 1) for level in levels(length))
    return Unit(
        name="scan",
        design=Design("crtl_scan", sources("crtl_scan"), parameters),
        inputs=(Channel.stream("s", *ports, Port("s_reverse", BIT)),),
        output=Channel.stream("m", Port("m_data", fixed.out.format, length)),
        ties={} if weighted else {"s_w": Bits(length, 0)},
        model=model,
        workload=workload,
        latency=1 + sum(2 + weighted * level.up for level in levels(length)),
        interval=1,
        precision=fixed.precision,
        nodes=(*inputs, fixed.decay, fixed.out),
        multipliers=2 * products + 1,  # the delay lines cost a simulator as much again
        operations=2 * (length - 1),
    )


def _serial(
    fixed: FixedScan,
    parameters: dict[str, Parameter],
    quantised: Callable[[Probe], Beats],
    reference: Callable[[], np.ndarray],
) -> Unit:
    def model(last: int | None, beats: Beats, probe: Probe) -> tuple[int, Beats]:
        h = fixed.serial(last or 0, beats["s_a"], beats["s_x"], beats["s_first"], probe)
        return int(h[-1]), {"m_data": h}

    def workload(_: np.random.Generator, probe: Probe) -> Workload:
        sequences = quantised(probe)
        sequences["s_first"] = (np.indices(sequences["s_a"].shape)[1] == 0).astype(np.int64)
        return Workload(
            {name: rows.ravel() for name, rows in sequences.items()}, lambda _: {"m_data": reference().ravel()}
        )

    return Unit(
        name="scan",
        design=Design("crtl_scan_serial", sources("crtl_scan_serial"), parameters),
        inputs=(Channel.stream("s", Port("s_a", fixed.a.format), Port("s_x", fixed.x.format), Port("s_first", BIT)),),
        output=Channel.stream("m", Port("m_data", fixed.out.format)),
        model=model,
        workload=workload,
        latency=1,
        interval=1,
        precision=fixed.precision,
        nodes=(fixed.a, fixed.x, fixed.out),
        stateful=True,
        operations=2,
    )


_SMALL = Config(format="Q2.4", formats={"out": "Q4.4"}, rounding=Rounding.HALF_EVEN)
_VARIANTS = {"length": 3, "weighted": 1}, {"length": 6}
UNITS = {
    "scan": BuiltIn(
        "linear recurrence over 16 elements by parallel prefix, a sequence a clock",
        _build,
        variants=tuple(_SMALL.over(Config(parameters=dict(parameters))) for parameters in _VARIANTS),
        runs="attraos",
    )
}
