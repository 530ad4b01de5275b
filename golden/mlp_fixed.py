"""The fixed-point twin of mlp.py."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .activations import RELU, TANH, activation_codes
from .errors import ChaosError
from .fixed import quantise
from .formats import Format
from .jit import kernel
from .layer import Layer, run_layer, split_layer
from .linear import sum_bits
from .mlp import Mlp
from .precision import Node, Precision, aligned, row_bounds
from .rounding import NOTHING_SEEN, Probe, Quantiser, settle
from .tanh import FixedTanh, Table, fixed_tanh, tanh_of
from .wide import Limbs, lift

PERTURBED = 2  # as a row's `feedback`: the row is XORed into the state that is fed back
_HEADROOM = 1.15  # over the largest activation measured, for inputs that the sample missed
_LEAST_BATCH, _BATCH_VALUES = 128, 1 << 16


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
        probe, state, out = probe or Probe(), state.copy(), np.empty((len(x), self.sizes[-1]), np.int64)
        # Rows without feedback are independent. The last of each orbit go one by one, which leaves the state.
        batch = len(x) - len(state) if len(x) >= _LEAST_BATCH and self._layers and not feedback.any() else 0
        size = max(_BATCH_VALUES // max(self.sizes), _LEAST_BATCH)
        for at in range(0, batch, size):
            rows = slice(at, min(at + size, batch))
            out[rows] = self._run_batch(np.ascontiguousarray(x[rows].T), probe).T
        rows, tallies = slice(max(batch, 0), None), np.tile(NOTHING_SEEN, (len(self.sizes), 1))
        _run(*self._constants, state, np.ascontiguousarray(x[rows]), feedback[rows], out[rows], tallies)
        for node, tally in zip((*self.rounded, self.tanh.node), tallies, strict=True):
            probe.add(node.name, tally)
        return np.roll(state, -len(out[rows]), axis=0), out

    def _run_batch(self, x: np.ndarray, probe: Probe) -> np.ndarray:
        for layer, node, activation in zip(self._layers, self.rounded, self.activations, strict=True):
            y = np.empty((len(layer.high), x.shape[1]), np.int64)
            probe.add(node.name, run_layer(layer, x, y))
            x = self.tanh(y, probe) if activation == "tanh" else y
        return x

    @cached_property
    def _layers(self) -> list[Layer]:
        """Empty where the formats are too wide for batches."""
        parts = zip(self.weights, self.formats, self.activations, self.quantisers, strict=False)
        layers = [split_layer(w, self.weight_format, fmt, name == "relu", q) for w, fmt, name, q in parts]
        return [layer for layer in layers if layer] if all(layers) else []

    @cached_property
    def _constants(self) -> tuple[Any, ...]:
        bits = [sum_bits(self.weight_format, f, n + 1) for f, n in zip(self.formats, self.sizes, strict=True)]
        limbs = max(q.limbs(b) for q, b in zip(self.quantisers, bits, strict=False))
        fracs = [fmt.frac for fmt in self.formats[:-1]]
        layers = np.c_[self.sizes[:-1], self.sizes[1:], fracs, activation_codes(self.activations), self.quantisers]
        flat = np.concatenate([w.ravel() for w in self.weights])
        return flat, layers, self.tanh.table, self.tanh.widths, self.tanh.limbs, limbs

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
    tanh_tally, orbit = NOTHING_SEEN, -1
    for n in range(len(x)):
        orbit = orbit + 1 if orbit + 1 < len(state) else 0
        for i in range(inputs):
            values[0, i] = state[orbit, i] ^ (x[n, i] if feedback[n] == PERTURBED else 0) if feedback[n] else x[n, i]
        at = np.uint64(0)
        for k in range(len(layers)):
            fan_in, neurons, frac, code = layers[k, 0], layers[k, 1], layers[k, 2], layers[k, 3]
            q = Quantiser(layers[k, 4], layers[k, 5], layers[k, 6], layers[k, 7], layers[k, 8], layers[k, 9])
            tally = tallies[k, 0], tallies[k, 1], tallies[k, 2]
            for neuron in range(neurons):
                total = lift(flat[at + np.uint64(fan_in)], limbs) << frac
                for i in range(np.uint64(fan_in)):
                    total += lift(flat[at + i], limbs) * values[k, i]
                at += np.uint64(fan_in + 1)
                value, tally = settle(total & 0 if code == RELU and total < 0 else total, q, tally)
                if code == TANH:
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
