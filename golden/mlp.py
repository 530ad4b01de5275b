"""Multilayer perceptrons in float and in fixed point, one step at a time or fed back on themselves.

In closed loop the next input is the tail of [input, output]: the output itself where the two have one
size, and a sliding window where the input is longer.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from .activations import ACTIVATIONS, activate
from .errors import ChaosError, unknown
from .fixed import quantise
from .formats import Format
from .jit import kernel
from .linear import exact_dot, sum_bits
from .precision import Node, Precision, aligned, row_bounds
from .rounding import NOTHING_SEEN, Probe, Quantiser, settle
from .tanh import FixedTanh, Table, fixed_tanh, tanh_of
from .wide import Limbs, lift

_RELU, _TANH = 1, 2
PERTURBED = 2  # as a row's `feedback`: the row is XORed into the state that is fed back
_HEADROOM = 1.15  # over the largest activation measured, for inputs that the sample missed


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
        return _float_orbit(flat, np.array(self.sizes), _codes(self.activations), np.array(start, float), steps)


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


def _codes(activations: tuple[str, ...]) -> np.ndarray:
    return np.array([ACTIVATIONS.index(name) for name in activations])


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
                values[layer + 1, neuron] = max(total, 0.0) if code == _RELU else np.tanh(total) if code else total
        for i in range(sizes[-1]):
            out[n, i] = values[-1, i]
        for i in range(sizes[0]):
            source = i + sizes[-1]
            state[i] = values[0, source] if source < sizes[0] else values[-1, source - sizes[0]]
    return out


@dataclass(frozen=True)
class FixedMlp:
    sizes: tuple[int, ...]
    activations: tuple[str, ...]
    weights: tuple[np.ndarray, ...]  # for each layer [neuron, inputs then bias], raw in `weight_format`
    weight_format: Format
    formats: tuple[Format, ...]  # of the input and of each layer's output
    rounded: tuple[Node, ...]  # what each layer's sum is rounded into
    quantisers: tuple[Quantiser, ...]
    tanh: FixedTanh
    nodes: tuple[Node, ...]

    def rest(self, orbits: int = 1) -> np.ndarray:
        """The loop's state after reset."""
        return np.zeros((orbits, self.sizes[0]), np.int64)

    def run(
        self, state: np.ndarray, x: np.ndarray, feedback: np.ndarray, probe: Probe | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A step for each row of x. Where `feedback` is set, the row is ignored and its orbit continues.

        `state` has a row for each interleaved orbit, the next one due first.
        """
        if x.shape != (len(feedback), self.sizes[0]):
            raise ValueError(f"expected inputs of shape {(len(feedback), self.sizes[0])}, not {x.shape}")
        state, out = state.copy(), np.empty((len(x), self.sizes[-1]), np.int64)
        tallies = np.tile(NOTHING_SEEN, (len(self.sizes), 1))
        bits = [sum_bits(self.weight_format, f, n + 1) for f, n in zip(self.formats, self.sizes, strict=True)]
        limbs = max(q.limbs(b) for q, b in zip(self.quantisers, bits, strict=False))
        flat = np.concatenate([w.ravel() for w in self.weights])
        fracs = [fmt.frac for fmt in self.formats[:-1]]
        layers = np.c_[self.sizes[:-1], self.sizes[1:], fracs, _codes(self.activations), self.quantisers]
        tanh = self.tanh.table, self.tanh.widths, self.tanh.limbs
        _run(flat, layers, *tanh, limbs, state, np.ascontiguousarray(x), feedback, out, tallies)
        for node, tally in zip((*self.rounded, self.tanh.node), tallies, strict=True):
            (probe or Probe()).add(node.name, tally)
        return np.roll(state, -len(x), axis=0), out

    def __call__(self, x: np.ndarray, probe: Probe | None = None) -> np.ndarray:
        return self.run(self.rest(), x, np.zeros(len(x), np.int64), probe)[1]

    def orbit(self, start: np.ndarray, steps: int, probe: Probe | None = None) -> np.ndarray:
        """The raw outputs of `steps` steps in closed loop from the real vector `start`."""
        state = quantise(start, self.formats[0])[None]
        return self.run(state, np.zeros((steps, self.sizes[0]), np.int64), np.ones(steps, np.int64), probe)[1]


@kernel
def _run(
    flat: np.ndarray,
    layers: np.ndarray,
    table: Table,
    widths: tuple[int, ...],
    tanh_limbs: Limbs,
    limbs: Limbs,
    state: np.ndarray,
    x: np.ndarray,
    feedback: np.ndarray,
    out: np.ndarray,
    tallies: np.ndarray,
) -> None:
    inputs, outputs = x.shape[1], out.shape[1]
    values = np.empty((len(layers) + 1, layers[:, :2].max()), np.int64)
    tanh_tally = NOTHING_SEEN
    for n in range(len(x)):
        orbit = n % len(state)
        for i in range(inputs):
            values[0, i] = state[orbit, i] ^ (x[n, i] if feedback[n] == PERTURBED else 0) if feedback[n] else x[n, i]
        at = 0
        for k in range(len(layers)):
            fan_in, neurons, frac, code = layers[k, 0], layers[k, 1], layers[k, 2], layers[k, 3]
            q = Quantiser(layers[k, 4], layers[k, 5], layers[k, 6], layers[k, 7], layers[k, 8], layers[k, 9])
            tally = tallies[k, 0], tallies[k, 1], tallies[k, 2]
            for neuron in range(neurons):
                total = exact_dot(flat[at:], values[k, :fan_in], limbs) + (lift(flat[at + fan_in], limbs) << frac)
                at += fan_in + 1
                value, tally = settle(total & 0 if code == _RELU and total < 0 else total, q, tally)
                if code == _TANH:
                    value, tanh_tally = tanh_of(value, table, widths, tanh_limbs, tanh_tally)
                values[k + 1, neuron] = value
            tallies[k, 0], tallies[k, 1], tallies[k, 2] = tally
        for i in range(outputs):
            out[n, i] = values[-1, i]
        for i in range(inputs):
            state[orbit, i] = values[0, i + outputs] if i + outputs < inputs else values[-1, i + outputs - inputs]
    tallies[-1, 0], tallies[-1, 1], tallies[-1, 2] = tanh_tally


def fixed_mlp(mlp: Mlp, precision: Precision, samples: np.ndarray) -> FixedMlp:
    """Quantise a network. `samples` are inputs from its operating range, which size the hidden nodes."""
    port = precision.port("in", mlp.sizes[0])
    tensors = [precision.tensor(name, values) for name, values in mlp.arrays().items() if name != "activations"]
    weight_format, raw = aligned(*tensors)
    depth = len(mlp.weights)
    weights = tuple(np.ascontiguousarray(np.c_[w.T, b]) for w, b in zip(raw[:depth], raw[depth:], strict=True))
    if precision.forced.get("out", port.format) != port.format:
        raise ChaosError("an MLP feeds its output back, so 'in' and 'out' share one format; set both")
    # All tanh layers share one table, so they share the formats on both sides of it.
    measured = mlp.layers(samples)
    feeding = [x for x, activation in zip(measured, mlp.activations[1:], strict=False) if activation == "tanh"]
    operand = max([2.0**port.format.int_bits, *(_HEADROOM * np.abs(x).max() for x in feeding)])
    reach = max(np.abs(w).sum(axis=1).max() for w in weights) * weight_format.lsb * operand
    pre_format = precision.choose("pre", Format.covering(-reach, reach, precision.frac("pre", "activations")))
    uses_tanh = "tanh" in mlp.activations
    tanh = fixed_tanh(precision, pre_format, "act", default=port.format) if uses_tanh else _no_tanh()
    if uses_tanh and tanh.node.format != port.format:
        raise ChaosError("an MLP's tanh layers give results in the format of its ports, so 'act' cannot differ")

    formats, rounded, quantisers = [port.format], [], []
    low, high = (np.full(mlp.sizes[0], end, object) for end in port.fitted)
    for n, (w, activation, seen) in enumerate(zip(weights, mlp.activations, measured, strict=True), 1):
        one = 1 << formats[-1].frac
        low, high = row_bounds(w, np.append(low, one), np.append(high, one))
        if activation == "relu":
            low, high = np.maximum(low, 0), np.maximum(high, 0)
        name, group, default = (f"h{n}", "activations", None) if n < depth else ("out", "ports", port.format)
        if activation == "tanh":
            name, group, default = f"pre{n}", "activations", pre_format
        frac = weight_format.frac + formats[-1].frac
        # Coarse weights and inputs move an activation by up to a few LSB for each term.
        peak = _HEADROOM * np.abs(seen).max() + w.shape[1] * max(weight_format.lsb, formats[-1].lsb)
        node, q = precision.result(name, group, (low.min(), high.max()), frac, len(w), peak, default)
        if activation == "tanh" and node.format != pre_format:
            raise ChaosError(f"an MLP's tanh layers share one table: force 'pre' for all of them, not '{name}'")
        handed_on = tanh.node if activation == "tanh" else node
        if node.safe and activation != "tanh":
            low, high = (np.array([q.rounded(v) for v in ends], object) for ends in (low, high))
        else:
            least = 0 if activation == "relu" and not q.wrap else handed_on.fitted[0]
            low, high = np.full(len(w), least, object), np.full(len(w), handed_on.fitted[1], object)
        formats.append(handed_on.format)
        rounded.append(node)
        quantisers.append(q)
    shared = (Node("pre", pre_format, "activations", 0), tanh.node) if uses_tanh else ()
    nodes = (port, *(node for node, _ in tensors), *rounded, *shared)
    return FixedMlp(
        mlp.sizes,
        mlp.activations,
        weights,
        weight_format,
        tuple(formats),
        tuple(rounded),
        tuple(quantisers),
        tanh,
        nodes,
    )


def _no_tanh() -> FixedTanh:
    """A table that no layer reads, for the kernel's sake."""
    return fixed_tanh(Precision(Format(4, 1)), Format(4, 1), "act")
