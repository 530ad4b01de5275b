"""What an oscillator is trained on, and how its closed loop is judged against that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import ChaosError
from .mlp import Mlp
from .systems import FLOWS, integrate

_TRANSIENT = 300  # samples
_DOMAIN_STEPS, _DOMAIN_GRID, _DOMAIN_SPAN = 150, 41, 10.0
_NEAR = 0.2  # to the attractor, in scaled units


@dataclass(frozen=True)
class Ode:
    """`flow` takes the coordinates and returns their derivatives. It must work on numpy arrays too."""

    name: str
    flow: Callable[..., Any]
    start: Sequence[float]
    step: float
    samples: int = 8000
    every: int = 20  # steps from one sample to the next

    def trajectory(self) -> np.ndarray:
        try:
            states = integrate(self.flow, self.start, self.step, self.samples + _TRANSIENT, self.every)[_TRANSIENT:]
        except OverflowError:
            states = np.array(np.inf)
        if not np.isfinite(states).all():
            raise ChaosError(f"{self.name} diverges from {tuple(self.start)} at a step of {self.step}")
        return states

    def after(self, states: np.ndarray, samples: int) -> np.ndarray:
        with np.errstate(all="ignore"):
            return integrate(self.flow, states.T, self.step, samples + 1, self.every)[-1].T

    def lyapunov(self, trajectory: np.ndarray) -> float:
        """For each sample, from pairs of nearby orbits. The first rounds only turn each pair the fastest way."""
        a, gap, growth = trajectory[:: max(len(trajectory) // 200, 1)], 1e-8 * np.ptp(trajectory), []
        b = a + gap / np.sqrt(a.shape[1])
        for _ in range(8):
            a, b = np.split(self.after(np.vstack([a, b]), 25), 2)
            apart = np.maximum(np.linalg.norm(b - a, axis=1, keepdims=True), 1e-300)
            b = a + (b - a) * gap / apart
            growth.append(np.log(apart / gap).mean())
        return float(np.mean(growth[2:]) / 25)


# The steps and lengths of the published recipe.
SYSTEMS = {
    "lorenz": Ode("lorenz", FLOWS["lorenz"], (1, 1, 1), 0.002),
    "chen": Ode("chen", FLOWS["chen"], (1, 1, 1), 0.0015, 9500),
    "rossler": Ode("rossler", FLOWS["rossler"], (1, 1, 1), 0.005),
}


def attractor_distance(a: np.ndarray, b: np.ndarray) -> float:
    """The mean distance from a point of one set to the nearest of the other, whichever way is larger."""
    from scipy.spatial import KDTree

    return float(max(KDTree(b).query(a)[0].mean(), KDTree(a).query(b)[0].mean()))


def domains(ode: Ode, mlp: Mlp, scaled: np.ndarray, middle: np.ndarray, half: np.ndarray) -> dict[str, np.ndarray]:
    """The scaled starting x and y from which the ODE, and the network, end up on the attractor."""
    axis = np.linspace(-_DOMAIN_SPAN, _DOMAIN_SPAN, _DOMAIN_GRID)
    starts = np.tile(scaled.mean(axis=0), (_DOMAIN_GRID**2, 1))
    starts[:, :2] = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    state = np.tile(starts, mlp.sizes[0] // starts.shape[1])
    with np.errstate(all="ignore"):
        for _ in range(_DOMAIN_STEPS):
            state = np.c_[state, mlp(state)][:, -mlp.sizes[0] :]
    ends = {"domain_ode": (ode.after(starts * half + middle, _DOMAIN_STEPS) - middle) / half}
    ends["domain_mlp"] = state[:, -starts.shape[1] :]
    from scipy.spatial import KDTree

    tree = KDTree(scaled)
    return {
        name: starts[tree.query(np.nan_to_num(end, nan=9).clip(-9, 9))[0] < _NEAR, :2] for name, end in ends.items()
    }
