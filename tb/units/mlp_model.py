"""What every MLP architecture shares: the network, its ports, its fixed model and its workload."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...golden.fixed import quantise, to_real
from ...golden.formats import BIT
from ...golden.mlp import Mlp, attractor, loop_inputs, operating_inputs, published
from ...golden.mlp_fixed import FixedMlp, fixed_mlp
from ...golden.model_file import Model
from ...golden.orbits import lyapunov, period, steps_together
from ...golden.precision import Precision
from ...golden.rounding import Probe
from ...reports.exports import write_figures
from ...reports.plots import figures_of
from ...reports.records import Curve, Plot
from ..unit import Beats, Channel, Description, Port, Workload, rows_of
from .oscillator_plots import oscillator_plots
from .setup import Setup

SYSTEMS = ("chen", "lorenz", "rossler")
STEPS = 30_000
_PERIOD_STEPS = 2_000_000
_ORBIT_MULTIPLICATIONS = 200_000_000  # keeps the search for a period short on a large network


@dataclass(frozen=True)
class Network:
    """An oscillator has a `start` on its attractor. Any other network has `samples` of its inputs."""

    mlp: Mlp
    fixed: FixedMlp
    precision: Precision
    samples: np.ndarray
    start: np.ndarray | None
    arrays: Mapping[str, np.ndarray]

    @property
    def products(self) -> int:
        return sum(w.size for w in self.mlp.weights)

    @property
    def data(self) -> Channel:
        return Channel.stream("s", Port("s_data", self.fixed.formats[0], self.mlp.sizes[0]), Port("s_feedback", BIT))

    def unit_fields(self) -> dict[str, Any]:
        return {
            "output": Channel.stream("m", Port("m_data", self.fixed.formats[-1], self.mlp.sizes[-1])),
            "precision": self.precision,
            "nodes": self.fixed.nodes,
            "stateful": True,
            "operations": 2 * self.products,
        }

    def workload(self, rng: np.random.Generator, probe: Probe, orbits: int = 1) -> Workload:
        fmt = self.fixed.formats[0]
        if self.start is None:
            beats = {"s_data": quantise(self.samples, fmt, probe), "s_feedback": np.zeros(len(self.samples), np.int64)}
            return Workload(beats, lambda _: {"m_data": self.mlp(self.samples)})
        starts = quantise(self.samples[rng.integers(0, len(self.samples), orbits)], fmt, probe)
        first = to_real(starts, fmt)
        x = np.zeros((STEPS, self.mlp.sizes[0]), np.int64)
        x[:orbits] = starts

        def reference(outputs: Beats) -> Beats:
            """One float step from the very state that the hardware was in."""
            y = to_real(outputs["m_data"], fmt)
            ideal = np.empty_like(y)
            for n in range(min(orbits, rows_of(outputs))):
                ideal[n::orbits] = self.mlp(loop_inputs(first[n], y[n::orbits]))
            return {"m_data": ideal}

        beats = {"s_data": x, "s_feedback": (np.arange(STEPS) >= orbits).astype(np.int64)}
        return Workload(beats, reference, lambda out: self._describe(first[0], to_real(out["m_data"][::orbits], fmt)))

    def _describe(self, start: np.ndarray, orbit: np.ndarray) -> Description:
        metrics = {
            "lyapunov": lyapunov(self.mlp, loop_inputs(start, orbit)),
            "period": period(self.fixed, start, min(_PERIOD_STEPS, _ORBIT_MULTIPLICATIONS // self.products)),
            "steps_with_float": steps_together(orbit, self.mlp.orbit(start, len(orbit))),
        }
        tail = orbit[-1500:]
        if orbit.shape[1] > 1:
            labels, curve = ("x", "z" if orbit.shape[1] == 3 else "last"), (tail[:, 0], tail[:, -1])
        else:
            labels, curve = ("x(n)", "x(n + 4)"), (tail[:-4, 0], tail[4:, 0])
        curves = [Curve.of("orbit", *curve, "thread", most=len(tail))]
        more = oscillator_plots(self.arrays, start, orbit) if "trajectory" in self.arrays else []
        return metrics, [Plot(title="Attractor", x_label=labels[0], y_label=labels[1], curves=curves), *more]


def network(setup: Setup) -> Network:
    """The model's network, or else the published one that the parameter `system` names."""
    precision, arrays = setup.precision("1.1.30"), setup.arrays
    mlp = Mlp.from_arrays(arrays) if arrays else published(setup.choice("system", SYSTEMS))
    data = arrays or {"start": np.full(mlp.sizes[0], 0.1)}
    start = data.get("start")
    samples = data["samples"] if start is None else attractor(mlp, start)
    return Network(mlp, fixed_mlp(mlp, precision, operating_inputs(mlp, data)), precision, samples, start, data)


def write_oscillator_plots(model: Model, folder: Path) -> Path:
    """With the fixed model's orbit. A regression's report has the same plots from the RTL's."""
    fixed, start = network(Setup(model.config, model.arrays)).fixed, model.arrays["start"]
    orbit = to_real(fixed.orbit(start, len(model.arrays["trajectory"])), fixed.formats[0])
    write_figures(figures_of(oscillator_plots(model.arrays, start, orbit)), folder)
    return folder
