"""What every ESN architecture shares: the network, its ports, its fixed model and its workload."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...golden.config import Config
from ...golden.errors import ChaosError
from ...golden.esn import MAX_NEURONS, Esn, EsnState, FixedEsn, fixed_esn
from ...golden.esn_training import TANHS, EsnSettings, train_esn
from ...golden.forecasting import PORT_FORMAT, Task
from ...golden.formats import BIT, Format
from ...golden.model_file import load_model
from ...golden.precision import Precision
from ...golden.rounding import Probe
from ...rtl.parameters import Parameter, dsp_count, format_parameters, neuron_design, tanh_dsps
from ...rtl.row_packing import least_words
from ..unit import Beats, Channel, Port
from .forecast import forecast_workload
from .setup import WEIGHTS, Setup

PUBLISHED = {
    "device": "Kintex UltraScale KCU105",
    **{"latency_cycles": 496, "fmax_mhz": 83.5, "dsps": 104, "luts": 15833, "registers": 4306, "bram_tiles": 28.5},
    **{"total_power_w": 0.677, "dynamic_power_w": 0.197, "gops": 8.517, "gops_per_w": 12.58},
}
_MOST_LANES, _MOST_GROUP = 16, 64
_CONTROLS = ("s_clear", "s_free")
State = tuple[FixedEsn, EsnState]


@dataclass(frozen=True)
class Reservoir:
    esn: Esn
    fixed: FixedEsn
    precision: Precision
    series: Task | np.ndarray  # an imported network has only samples of its input

    @property
    def data(self) -> Channel:
        return Channel.stream("s", Port("s_data", self.fixed.format("in")), *(Port(name, BIT) for name in _CONTROLS))

    def step(self, state: State | None, beats: Beats, probe: Probe) -> tuple[State, Beats]:
        fixed, neurons = state or (self.fixed, self.fixed.rest())
        neurons, y = fixed.run(neurons, beats["s_data"], beats["s_clear"], beats["s_free"], probe)
        return (fixed, neurons), {"m_data": y}

    def design(self) -> tuple[dict[str, Parameter], dict[str, bytes]]:
        """The parameters and the image that the Verilog architectures have in common."""
        parameters, images = neuron_design(self.fixed, self.precision)
        return parameters | format_parameters(DATA=self.fixed.format("in")) | {
            "BIASED": int(self.fixed.bias is not None)
        }, images

    def lane_dsps(self, w_in: int, w_out: int) -> int:
        """Of finishing one neuron a clock, given the widths of those weights."""
        width = {name: node.format.width for name, node in self.fixed.nodes.items()}
        gap = Format.union(self.fixed.format("state"), self.fixed.format("act")).width + 1
        products = (w_in, width["in"]), (w_out, width["state"]), (gap, width["leak"])
        return tanh_dsps(self.fixed.tanh) + sum(dsp_count(*pair) for pair in products)

    @property
    def row_lengths(self) -> np.ndarray:
        return np.count_nonzero(self.fixed.weights[:-1, 1:], axis=1)

    def shape(self, budget: int, lane_dsps: int, mac_dsps: int) -> tuple[int, int]:
        """The lanes, and the accumulators in each, that finish soonest on `budget` DSPs."""
        if self.fixed.tanh.published:
            raise ChaosError("the sparse architectures finish a neuron a clock, which the published tanh cannot")
        size = self.fixed.size
        shapes = [
            (lanes, group)
            for lanes in range(1, min(_MOST_LANES, size) + 1)
            for group in range(1, min((budget // lanes - lane_dsps) // mac_dsps, -(-size // lanes), _MOST_GROUP) + 1)
        ]
        if not shapes:
            raise ChaosError(f"this architecture needs at least {lane_dsps + mac_dsps} DSPs here, not {budget}")
        lengths = self.row_lengths
        return min(shapes, key=lambda s: (math.ceil(least_words(lengths, *s)), s[0] * (lane_dsps + s[1] * mac_dsps)))

    def unit_fields(self) -> dict[str, Any]:
        fixed, fmt = self.fixed, self.fixed.format("in")
        return {
            "output": Channel.stream("m", Port("m_data", fmt)),
            "workload": lambda _, probe: forecast_workload(self.series, fmt, self.esn, _CONTROLS, probe),
            "precision": self.precision,
            "nodes": tuple(fixed.nodes.values()),
            "stateful": True,
            "after_reset": lambda state: (state[0], fixed.rest()),
            # Only the work that the mathematics needs: a product with a zero weight is no operation.
            "operations": 2 * int(np.count_nonzero(fixed.weights)) + (2 * fixed.tanh.degree + 3) * fixed.size,
            "published": PUBLISHED if fixed.size == 100 else {},
        }


def reservoir(setup: Setup) -> Reservoir:
    """The model's network, or else one for Mackey-Glass: the committed one, unless parameters ask for another."""
    tanh, precision, arrays = (setup.choice("tanh", list(TANHS)), setup.precision(str(PORT_FORMAT)), setup.arrays)
    if arrays is None:
        arrays = load_model(WEIGHTS / "esn.npz").arrays
        settings = EsnSettings(
            neurons=setup.integer("neurons", 100, 1, MAX_NEURONS),
            density=setup.share("density", 0.1),
            seed=setup.integer("reservoir", 0, 0, 2**32),
            tanh=tanh,
        )
        if settings != EsnSettings():
            arrays = train_esn(Task.from_arrays(arrays), settings).arrays
    esn = Esn.from_arrays(arrays)
    if len(esn.w_in) > MAX_NEURONS:
        raise ChaosError(f"an ESN has at most {MAX_NEURONS} neurons, not {len(esn.w_in)}")
    series = arrays["samples"] if "samples" in arrays else Task.from_arrays(arrays)
    return Reservoir(esn, fixed_esn(esn, precision, tanh == "published"), precision, series)


def small_esn(**parameters: int | str) -> Config:
    """Four neurons, in formats narrow enough for every node to saturate."""
    formats = {"pre": "Q3.5", "act": "Q1.5", "state": "Q1.5"}
    return Config(format="Q2.5", formats=formats, parameters={"neurons": 4, "density": 0.75, **parameters})
