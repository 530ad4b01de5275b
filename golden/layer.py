"""A dense layer over many samples at once, in int64 alone so that it is vectorised across them.

A sum too wide for int64 is taken in two parts, over the high and the low bits of the weights. What the low part
carries goes into the high one, and the rest becomes one sticky bit, which is all that rounding needs of it.
"""

from typing import NamedTuple

import numpy as np

from .formats import Format
from .jit import kernel
from .linear import sum_bits
from .rounding import NOTHING_SEEN, Quantiser, Tally, settle

_BLOCK = 256  # samples whose sums stay in the first-level cache


class Layer(NamedTuple):
    high: np.ndarray  # [neuron, inputs then bias]
    low: np.ndarray
    cut: int  # bits in `low`
    frac: int  # of the inputs
    relu: bool
    q: Quantiser  # for the high part and its sticky bit


def split_layer(weights: np.ndarray, weight_format: Format, source: Format, relu: bool, q: Quantiser) -> Layer | None:
    """None where two parts are not enough."""
    bits = sum_bits(weight_format, source, weights.shape[1])
    cut = max(bits + q.up + 3 - 64, 0)
    if (cut and (cut >= q.down or bits - weight_format.width + cut >= 64)) or q.down - cut > 60 or source.width > 62:
        return None
    rounder = q._replace(down=q.down - cut + 1)
    return Layer(weights >> cut, weights & ((1 << cut) - 1), cut, source.frac, relu, rounder)


@kernel
def run_layer(layer: Layer, x: np.ndarray, out: np.ndarray) -> Tally:
    """From x [input, sample] to out [neuron, sample]."""
    high, low, tally = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64), NOTHING_SEEN
    cut, least = layer.cut, 0 if layer.relu else -(2**63)
    for first in range(0, x.shape[1], _BLOCK):
        count, at = np.uint64(min(_BLOCK, x.shape[1] - first)), np.uint64(first)
        for neuron in range(len(out)):
            high[:], low[:] = layer.high[neuron, -1] << layer.frac, layer.low[neuron, -1] << layer.frac
            for i in range(len(x)):
                high_weight, low_weight = layer.high[neuron, i], layer.low[neuron, i]
                for n in range(count):
                    high[n] += high_weight * x[i, at + n]
                for n in range(count if cut else np.uint64(0)):
                    low[n] += low_weight * x[i, at + n]
            for n in range(count):
                total = (high[n] + (low[n] >> cut)) << 1 | (low[n] & ((1 << cut) - 1) != 0)
                out[neuron, at + n], tally = settle(max(total, least), layer.q, tally)
    return tally
