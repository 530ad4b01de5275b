"""Stacked gated recurrent units with a linear head, in float and in fixed point.

    z = sig(x W_z + h U_z + b_z)        r likewise
    g = tanh(x W_g + (r * h) U_g + b_g)        h = (1 - z) * h + z * g

This is Cho's cell as the ESN paper states it. PyTorch's own applies r after U_g, and swaps z and 1 - z.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .blend import Blend, blend_of
from .errors import ChaosError
from .formats import Format
from .jit import inline, kernel
from .linear import exact_dot, sum_bits
from .precision import Node, Precision, aligned, row_bounds
from .rounding import NOTHING_SEEN, Probe, Quantiser, Tally, settle
from .tanh import FixedTanh, Table, fixed_tanh, tanh_of
from .wide import Limbs, lift

MAX_HIDDEN, MAX_LAYERS = 512, 8
_CHUNK = 4096


def check_size(hidden: int, layers: int) -> None:
    if not (1 <= hidden <= MAX_HIDDEN and 1 <= layers <= MAX_LAYERS):
        raise ChaosError(f"a GRU has 1 to {MAX_LAYERS} layers of 1 to {MAX_HIDDEN} units")


@dataclass(frozen=True)
class Gru:
    layers: tuple[tuple[np.ndarray, np.ndarray, np.ndarray], ...]  # W, U and b, each with z, r and g side by side
    head: np.ndarray  # a weight for each unit of the last layer, then the bias

    def __post_init__(self) -> None:
        n = self.hidden
        check_size(n, len(self.layers))
        for k, layer in enumerate(self.layers):
            if [part.shape for part in layer] != [(n if k else 1, 3 * n), (n, 3 * n), (3 * n,)]:
                raise ChaosError(f"the weights of layer {k + 1} do not fit a GRU of {n} units with one input")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        numbers = range(1, sum(name.startswith("U") for name in arrays) + 1)
        return cls(tuple((arrays[f"W{k}"], arrays[f"U{k}"], arrays[f"b{k}"]) for k in numbers), arrays["head"])

    def arrays(self) -> dict[str, np.ndarray]:
        layers = enumerate(self.layers, 1)
        return {f"{key}{k}": part for k, layer in layers for key, part in zip("WUb", layer, strict=True)} | {
            "head": self.head
        }

    @property
    def hidden(self) -> int:
        return len(self.head) - 1

    def __call__(self, windows: np.ndarray) -> np.ndarray:
        """The output after each sample of each row, from a cleared state. The last column is the forecast."""
        parts = np.split(windows, range(_CHUNK, len(windows), _CHUNK))
        return np.concatenate([self.features(part) @ self.head[:-1] + self.head[-1] for part in parts])

    def features(self, windows: np.ndarray) -> np.ndarray:
        """The last layer's state, [window, sample, unit]."""
        x, n = windows[..., None], self.hidden
        for w, u, b in self.layers:
            h, states = np.zeros((len(x), n)), []
            for drive in np.moveaxis(x @ w + b, 1, 0):
                z, r = np.hsplit((1 + np.tanh((drive[:, : 2 * n] + h @ u[:, : 2 * n]) / 2)) / 2, 2)
                h = h + z * (np.tanh(drive[:, 2 * n :] + (r * h) @ u[:, 2 * n :]) - h)
                states.append(h)
            x = np.stack(states, axis=1)
        return x


@dataclass(frozen=True)
class FixedGru:
    """sig(p) is (1 + tanh(p / 2)) / 2, so the rows of the two gates hold half their weights."""

    # Raw in `weight_format`. For each layer the rows of z, r and g, and last the head's. A row is the weight of the
    # input, those of the layer below, those of its own layer, and the bias.
    weights: np.ndarray
    weight_format: Format
    nodes: Mapping[str, Node]
    tanh: FixedTanh
    blend: Blend
    to_pre: Quantiser
    to_out: Quantiser

    @property
    def hidden(self) -> int:
        return self.weights.shape[1] // 2 - 1

    @property
    def depth(self) -> int:
        return len(self.weights) // (3 * self.hidden)

    def format(self, node: str) -> Format:
        return self.nodes[node].format

    def rest(self) -> np.ndarray:
        return np.zeros((self.depth, self.hidden), np.int64)

    def run(
        self, state: np.ndarray, u: np.ndarray, clear: np.ndarray, probe: Probe | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A step for each u. `clear` zeroes the state before its step."""
        if not u.shape == clear.shape == (len(u),):
            raise ValueError("u and clear must be vectors of one length")
        own, operand = self.format("state"), Format.union(self.format("in"), self.format("state"))
        bits = sum_bits(self.weight_format, operand, self.weights.shape[1] + 1)
        limbs = max(self.to_pre.limbs(bits), self.to_out.limbs(bits), self.blend.q.limbs(2 * own.width + 3))
        shifts = operand.frac - self.format("in").frac, operand.frac - own.frac, operand.frac
        state, out = state.copy(), np.empty(len(u), np.int64)
        tanh = self.tanh.table, self.tanh.widths, max(limbs, self.tanh.limbs)
        tallies = _run(self.weights, shifts, (self.to_pre, self.to_out), self.blend, *tanh, state, (u, clear), out)
        for node, tally in zip(("pre", "act", "state", "out"), tallies, strict=True):
            (probe or Probe()).add(node, tally)
        return state, out

    def __call__(self, windows: np.ndarray, probe: Probe | None = None) -> np.ndarray:
        """As Gru's call, for raw windows."""
        clear = np.arange(windows.size) % windows.shape[1] == 0
        return self.run(self.rest(), windows.ravel(), clear.astype(np.int64), probe)[1].reshape(windows.shape)


@inline
def _row_sum(row: np.ndarray, u: int, operands: np.ndarray, shifts: tuple[int, int, int], limbs: Limbs) -> Any:
    drive = ((lift(u, limbs) * row[0]) << shifts[0]) + (lift(row[len(row) - 1], limbs) << shifts[2])
    return (exact_dot(row[1:], operands, limbs) << shifts[1]) + drive


@kernel
def _run(
    weights: np.ndarray,
    shifts: tuple[int, int, int],
    quantisers: tuple[Quantiser, Quantiser],
    blend: Blend,
    table: Table,
    widths: tuple[int, ...],
    limbs: Limbs,
    state: np.ndarray,
    inputs: Any,
    out: np.ndarray,
) -> tuple[Tally, ...]:
    (u, clear), (depth, n), one = inputs, state.shape, 1 << (blend.rate_frac - 1)
    operands, acts = np.empty(2 * n, np.int64), np.empty(3 * n, np.int64)
    seen_pre = seen_act = seen_state = seen_out = NOTHING_SEEN
    for step in range(len(u)):
        if clear[step]:
            state[:] = 0
        for layer in range(depth):
            for i in range(n):
                operands[i], operands[n + i] = state[layer - 1, i] if layer else 0, state[layer, i]
            for k in range(3 * n):
                if k == 2 * n:
                    for i in range(n):
                        operands[n + i], seen_state = blend_of(
                            0, state[layer, i], acts[n + i] + one, blend, limbs, seen_state
                        )
                total = _row_sum(weights[3 * n * layer + k], u[step], operands, shifts, limbs)
                pre, seen_pre = settle(total, quantisers[0], seen_pre)
                acts[k], seen_act = tanh_of(pre, table, widths, limbs, seen_act)
            for i in range(n):
                operands[n + i], seen_state = blend_of(
                    state[layer, i], acts[2 * n + i], acts[i] + one, blend, limbs, seen_state
                )
                state[layer, i] = operands[n + i]
        out[step], seen_out = settle(_row_sum(weights[-1], u[step], operands, shifts, limbs), quantisers[1], seen_out)
    return seen_pre, seen_act, seen_state, seen_out


def fixed_gru(gru: Gru, precision: Precision) -> FixedGru:
    """Quantise a network. tanh's results, the gated state and the state share one format."""
    n, port, blocks = gru.hidden, precision.port("in"), []
    for k, (w, u, b) in enumerate(gru.layers):
        below = np.vstack([np.zeros((1, 3 * n)), w] if k else [w, np.zeros((n, 3 * n))])
        blocks.append(np.vstack([below, u, b]).T * np.repeat([0.5, 0.5, 1], n)[:, None])
    tensors = precision.tensor("w", np.vstack(blocks)), precision.tensor("head", np.r_[np.zeros(n + 1), gru.head])
    weight_format, parts = aligned(*tensors)
    weights, state = np.vstack(parts), precision.measured("state", "state", 1, n * len(gru.layers))
    own, operand = state.format, Format.union(port.format, state.format)
    ends = [
        [u << (operand.frac - port.format.frac), *[s << (operand.frac - own.frac)] * (2 * n), 1 << operand.frac]
        for u, s in zip(port.fitted, state.fitted, strict=True)
    ]
    (low, high), frac = row_bounds(weights, *ends), weight_format.frac + operand.frac
    pre, to_pre = precision.result("pre", "activations", (low[:-1].min(), high[:-1].max()), frac)
    tanh = fixed_tanh(precision, pre.format, "act", "state", default=precision.shared("act", state))
    out, to_out = precision.result("out", "ports", (low[-1], high[-1]), frac, default=port.format)
    blend = Blend(0, 0, own.frac + 1, precision.quantiser(2 * own.frac + 1, own))
    nodes = (port, *(node for node, _ in tensors), pre, tanh.node, state, out)
    return FixedGru(weights, weight_format, {node.name: node for node in nodes}, tanh, blend, to_pre, to_out)
