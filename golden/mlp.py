"""Multilayer perceptrons in float, one step at a time or fed back on themselves.

In closed loop the next input is the tail of [input, output]: the output itself where the two have one
size, and a sliding window where the input is longer.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from .activations import ACTIVATIONS, RELU, activate, activation_codes
from .errors import ChaosError, unknown
from .jit import kernel


@dataclass(frozen=True)
class Mlp:
    """x -> activation(x @ weights + bias), layer by layer."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activations: tuple[str, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.weights) == len(self.biases) == len(self.activations):
            raise ChaosError("an MLP needs weights, a bias and an activation for each layer")
        for n, (w, b, activation) in enumerate(zip(self.weights, self.biases, self.activations, strict=True)):
            if w.ndim != 2 or b.shape != w.shape[1:] or (n and len(w) != len(self.biases[n - 1])):
                raise ChaosError(f"layer {n + 1}'s weights {w.shape} and bias {b.shape} do not fit the network")
            if activation not in ACTIVATIONS:
                raise unknown("activation", activation, ACTIVATIONS)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """From W1, b1, W2, ... and, unless it is a ReLU network with a linear output, `activations`."""
        layers = range(1, sum(name.startswith("W") for name in arrays) + 1)
        activations = arrays.get("activations", ["relu"] * (len(layers) - 1) + ["linear"])
        weights, biases = (tuple(np.asarray(arrays[f"{key}{n}"], float) for n in layers) for key in "Wb")
        return cls(weights, biases, tuple(map(str, activations)))

    def arrays(self) -> dict[str, np.ndarray]:
        named = {f"W{n}": w for n, w in enumerate(self.weights, 1)} | {f"b{n}": b for n, b in enumerate(self.biases, 1)}
        return named | {"activations": np.array(self.activations)}

    @property
    def sizes(self) -> tuple[int, ...]:
        return (len(self.weights[0]), *(len(b) for b in self.biases))

    def layers(self, x: np.ndarray) -> list[np.ndarray]:
        values = []
        for w, b, activation in zip(self.weights, self.biases, self.activations, strict=True):
            x = activate(x @ w + b, activation)
            values.append(x)
        return values

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.layers(x)[-1]

    def orbit(self, start: np.ndarray, steps: int) -> np.ndarray:
        """The outputs of `steps` steps in closed loop."""
        if np.shape(start) != self.sizes[:1]:
            raise ChaosError(f"an orbit of this network starts from {self.sizes[0]} values, not {np.shape(start)}")
        flat = np.concatenate([np.c_[w.T, b].ravel() for w, b in zip(self.weights, self.biases, strict=True)])
        return _float_orbit(
            flat, np.array(self.sizes), activation_codes(self.activations), np.array(start, float), steps
        )


def published(system: str) -> Mlp:
    """The networks of Guillén-Fernández et al., "FPGA Implementation of a Multilayer Perceptron for the
    Reconstruction of Chaotic Time Series"."""
    networks = json.loads((Path(__file__).parent / "weights" / "published_mlps.json").read_text())
    if system not in networks:
        raise unknown("system", system, networks)
    return Mlp.from_arrays(networks[system])


def loop_inputs(start: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The input of each step of a closed-loop orbit."""
    windows = np.lib.stride_tricks.sliding_window_view(np.r_[start, outputs.ravel()], len(start))
    return windows[:: outputs.shape[1]][: len(outputs)]


def attractor(mlp: Mlp, start: np.ndarray) -> np.ndarray:
    """Inputs along the float orbit, once it has settled."""
    return loop_inputs(start, mlp.orbit(start, 5000))[500:]


def operating_inputs(mlp: Mlp, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    """A model's `samples` or, for an oscillator with a `start`, its attractor and the box around it: at few bits
    the orbit strays."""
    if "start" not in arrays:
        return arrays["samples"]
    box = np.random.default_rng(0).uniform(-1, 1, (2000, mlp.sizes[0]))
    return np.vstack([attractor(mlp, arrays["start"]), box, np.sign(box)])


@kernel
def _float_orbit(flat: np.ndarray, sizes: np.ndarray, codes: np.ndarray, state: np.ndarray, steps: int) -> np.ndarray:
    out = np.empty((steps, sizes[-1]))
    values = np.empty((len(sizes), sizes.max()))
    for n in range(steps):
        for i in range(sizes[0]):
            values[0, i] = state[i]
        at = 0
        for layer in range(len(codes)):
            for neuron in range(sizes[layer + 1]):
                total = flat[at + sizes[layer]]
                for i in range(sizes[layer]):
                    total += flat[at + i] * values[layer, i]
                at += sizes[layer] + 1
                code = codes[layer]
                values[layer + 1, neuron] = max(total, 0.0) if code == RELU else np.tanh(total) if code else total
        for i in range(sizes[-1]):
            out[n, i] = values[-1, i]
        for i in range(sizes[0]):
            source = i + sizes[-1]
            state[i] = values[0, source] if source < sizes[0] else values[-1, source - sizes[0]]
    return out
