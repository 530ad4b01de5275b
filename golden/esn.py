"""The echo state network in float and in fixed point.

    s = (1 - leak) * s + leak * tanh(w_in * u + w_res @ s)        y = w_out . [u, s]

Streaming takes each u from the input. Free-running takes the last y.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .blend import Blend, blend_of, fixed_blend
from .errors import ChaosError
from .formats import Format
from .jit import kernel
from .linear import exact_dot, sum_bits
from .precision import Node, Precision, aligned, row_bounds
from .rounding import NOTHING_SEEN, Probe, Quantiser, Tally, settle
from .sparse import LANES, WINDOW, Rows, Tiles, aligned_copy, row_product, rows_of, tile_product, tiles_of, tiles_suit
from .tanh import FixedTanh, Table, fixed_tanh, tanh_all
from .wide import Limbs, lift

Activation = Callable[[np.ndarray], np.ndarray]
MAX_NEURONS = 4096
_CHUNK = 4096
_LEAST_SPARSE = 30_000  # dense products that the call of a sparse one costs; each of its own costs five


@dataclass(frozen=True)
class Esn:
    w_in: np.ndarray
    w_res: np.ndarray
    w_out: np.ndarray  # the weight of u, then one for each neuron
    leak: float
    bias: np.ndarray | None = None  # one for each neuron, then the readout's

    def __post_init__(self) -> None:
        n = self.w_in.size
        if (self.w_in.shape, self.w_res.shape, self.w_out.shape) != ((n,), (n, n), (n + 1,)):
            raise ChaosError(f"an ESN of {n} neurons needs a {n} x {n} reservoir and {n + 1} readout weights")
        if self.bias is not None and self.bias.shape != (n + 1,):
            raise ChaosError(f"an ESN of {n} neurons needs {n + 1} biases, the last for the readout")
        if not 0 < self.leak <= 1:
            raise ChaosError(f"the leak rate must be above 0 and at most 1, not {self.leak}")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(arrays["w_in"], arrays["w_res"], arrays["w_out"], float(arrays["leak"]), arrays.get("bias"))

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(value) for name, value in asdict(self).items() if value is not None}

    def features(self, u: np.ndarray, activation: Activation = np.tanh) -> Iterator[np.ndarray]:
        """[u, s] for each step from a cleared state, in chunks so that memory stays flat."""
        state = np.zeros(len(self.w_in))
        for start in range(0, len(u), _CHUNK):
            chunk = u[start : start + _CHUNK]
            rows = np.c_[chunk, np.outer(chunk, self.w_in) + self.offsets[:-1]]
            for row in rows[:, 1:]:
                row[:] = state = self._advance(state, row, activation)
            yield rows

    def __call__(self, u: np.ndarray, activation: Activation = np.tanh) -> np.ndarray:
        return np.concatenate([rows @ self.w_out + self.offsets[-1] for rows in self.features(u, activation)])

    def free_run(self, warm_up: np.ndarray, steps: int, activation: Activation = np.tanh) -> np.ndarray:
        """The `steps` outputs that follow those for `warm_up`."""
        *_, rows = self.features(warm_up, activation)
        state, y, out = rows[-1, 1:], rows[-1] @ self.w_out + self.offsets[-1], np.empty(steps)
        for n in range(steps):
            state = self._advance(state, self.w_in * y + self.offsets[:-1], activation)
            out[n] = y = self.w_out[0] * y + self.w_out[1:] @ state + self.offsets[-1]
        return out

    @property
    def offsets(self) -> np.ndarray:
        return np.zeros(len(self.w_out)) if self.bias is None else self.bias

    @cached_property
    def _recurrent(self) -> Any:
        if self.w_res.size < _LEAST_SPARSE + 5 * np.count_nonzero(self.w_res):
            return self.w_res
        from scipy.sparse import csr_array

        return csr_array(self.w_res)

    def _advance(self, state: np.ndarray, drive: np.ndarray, activation: Activation) -> np.ndarray:
        return state + self.leak * (activation(drive + self._recurrent @ state) - state)


class EsnState(NamedTuple):
    neurons: np.ndarray
    y: int


@dataclass(frozen=True)
class FixedEsn:
    weights: np.ndarray  # raw in `weight_format`: a row [w_in, w_res] for each neuron, then w_out
    weight_format: Format
    leak: int
    nodes: Mapping[str, Node]
    tanh: FixedTanh
    blend: Blend
    to_pre: Quantiser
    to_out: Quantiser
    bias: np.ndarray | None = None  # raw, one for each row of `weights`

    @property
    def size(self) -> int:
        return len(self.weights) - 1

    def format(self, node: str) -> Format:
        return self.nodes[node].format

    @property
    def operand_format(self) -> Format:
        """Holds both u and a state, so that their products can be added."""
        return Format.union(self.format("in"), self.format("state"))

    def rest(self) -> EsnState:
        return EsnState(np.zeros(self.size, np.int64), 0)

    @cached_property
    def _reservoir(self) -> tuple[Rows, Tiles | None]:
        rows = rows_of(self.weights[:-1, 1:])
        tiled = tiles_suit(self.weight_format.width, self.format("state").width, self.size)
        return rows, tiles_of(rows) if tiled else None

    def run(
        self, state: EsnState, u: np.ndarray, clear: np.ndarray, free: np.ndarray, probe: Probe | None = None
    ) -> tuple[EsnState, np.ndarray]:
        """A step for each u. `clear` zeroes the neurons before its step; `free` puts the last y in u's place."""
        if not u.shape == clear.shape == free.shape == (len(u),):
            raise ValueError("u, clear and free must be vectors of one length")
        operand = self.operand_format
        bits = sum_bits(self.weight_format, operand, self.size + 2)
        bias = np.zeros(self.size + 1, np.int64) if self.bias is None else self.bias
        span = Format.union(self.format("state"), self.format("act"))
        blend_bits = span.width + self.format("leak").width + 2
        limbs = max(self.to_pre.limbs(bits), self.to_out.limbs(bits), self.blend.q.limbs(blend_bits))
        shifts = operand.frac - self.format("in").frac, operand.frac - self.format("state").frac
        neurons, out = state.neurons.copy(), np.empty(len(u), np.int64)
        tallies = _run(
            *self._reservoir,
            (self.weights[:-1, 0].copy(), self.weights[-1, 0], self.weights[-1, 1:].copy(), bias),
            (self.leak, operand.frac, *shifts),
            (self.to_pre, self.to_out),
            self.tanh.table,
            self.tanh.widths,
            self.blend,
            max(limbs, self.tanh.limbs),
            (neurons, state.y, aligned_copy(np.zeros(self.size + WINDOW, np.int32))),
            (u, clear, free),
            out,
        )
        for node, tally in zip(("pre", "act", "state", "out"), tallies, strict=True):
            (probe or Probe()).add(node, tally)
        return EsnState(neurons, int(out[-1]) if len(out) else state.y), out

    def __call__(self, u: np.ndarray, probe: Probe | None = None) -> np.ndarray:
        never = np.zeros(len(u), np.int64)
        return self.run(self.rest(), u, never, never, probe)[1]


@kernel
def _run(
    rows: Rows,
    tiles: Tiles | None,
    weights: Any,
    constants: tuple[int, int, int, int],
    quantisers: tuple[Quantiser, Quantiser],
    table: Table,
    widths: tuple[int, ...],
    blend: Blend,
    limbs: Limbs,
    state: Any,
    inputs: Any,
    out: np.ndarray,
) -> tuple[Tally, ...]:
    w_in, w_u, w_out, bias = weights
    leak, one_shift, u_shift, s_shift = constants
    (s, y, narrow), (u, clear, free) = state, inputs
    pre, sums = np.empty(len(s), np.int64), np.empty(len(s) + LANES, np.int64)
    seen_pre = seen_act = seen_state = seen_out = NOTHING_SEEN
    for n in range(len(u)):
        drive = lift(y if free[n] else u[n], limbs) << u_shift
        if clear[n]:
            s[:] = 0
        if tiles is not None:
            for i in range(len(s)):
                narrow[i] = s[i]
            tile_product(tiles, narrow, sums)
        # One stage a loop, so that each is vectorised.
        for i in range(len(s)):
            total = row_product(rows, i, s, limbs) if tiles is None else lift(sums[i], limbs)
            total = (total << s_shift) + drive * w_in[i] + (lift(bias[i], limbs) << one_shift)
            pre[i], seen_pre = settle(total, quantisers[0], seen_pre)
        seen_act = tanh_all(pre, table, widths, limbs, sums, seen_act)
        for i in range(len(s)):
            s[i], seen_state = blend_of(s[i], sums[i], leak, blend, limbs, seen_state)
        total = (exact_dot(w_out, s, limbs) << s_shift) + drive * w_u + (lift(bias[-1], limbs) << one_shift)
        y, seen_out = settle(total, quantisers[1], seen_out)
        out[n] = y
    return seen_pre, seen_act, seen_state, seen_out


def fixed_esn(esn: Esn, precision: Precision, published_tanh: bool = False) -> FixedEsn:
    """Quantise a network. Every inner node gets the integer bits that its sound bound needs."""
    port, size = precision.port("in"), len(esn.w_in)
    if precision.forced.get("out", port.format) != port.format:
        raise ChaosError("an ESN can feed its output back, so 'in' and 'out' share one format; set both")
    # A bias is the weight of a constant input, so it shares a tensor with the weights of u.
    values = np.r_[esn.w_in, esn.offsets[:-1]], esn.w_res, np.r_[esn.w_out, esn.offsets[-1]]
    tensors = [precision.tensor(*pair) for pair in zip(("w_in", "w_res", "w_out"), values, strict=True)]
    weight_format, (w_in, w_res, w_out) = aligned(*tensors)
    weights, bias = np.vstack([np.c_[w_in[:size], w_res], w_out[:-1]]), np.r_[w_in[size:], w_out[-1]]
    leak_format = precision.choose("leak", Format.covering(0, 1, precision.frac("leak", "state")))
    leak_precision = Precision(leak_format, forced={"leak": leak_format})
    leak_node, leak = leak_precision.tensor("leak", np.array([esn.leak]), "state")

    # The bound on the state depends on the tanh table, and the table on the format that the bound gives
    # `pre`. Each pass starts from the last one's state, until the state's range stops growing.
    state = Node("state", Format.covering(-1, 1, precision.frac("state", "state")), "state", bound=(0, 0))
    while True:
        operand = Format.union(port.format, state.format)
        ends = [
            [u << (operand.frac - port.format.frac)] + [s << (operand.frac - state.format.frac)] * size
            for u, s in zip(port.fitted, state.fitted, strict=True)
        ]
        (low, high), frac = row_bounds(weights, *ends), weight_format.frac + operand.frac
        low, high = (end + (bias.astype(object) << operand.frac) for end in (low, high))
        pre, to_pre = precision.result("pre", "activations", (low[:-1].min(), high[:-1].max()), frac)
        tanh = fixed_tanh(precision, pre.format, "act", "activations", published_tanh)
        assumed = state.fitted
        state, blend = fixed_blend(precision, "state", tanh.node, leak_format, size)
        if assumed[0] <= state.fitted[0] and state.fitted[1] <= assumed[1]:
            break
    out, to_out = precision.result("out", "ports", (low[-1], high[-1]), frac, default=port.format)
    nodes = (port, *(node for node, _ in tensors), leak_node, pre, tanh.node, state, out)
    parts = {node.name: node for node in nodes}, tanh, blend, to_pre, to_out
    return FixedEsn(weights, weight_format, int(leak[0]), *parts, None if esn.bias is None else bias)
