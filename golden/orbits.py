"""Measures of a closed-loop orbit: is it chaotic, when does it repeat, and when does it leave another?"""

import numpy as np

from .activations import slope
from .fixed import quantise
from .mlp import Mlp
from .mlp_fixed import FixedMlp

_CHUNK = 20_000


def lyapunov(mlp: Mlp, inputs: np.ndarray) -> float | None:
    """The largest Lyapunov exponent for each step, from the network's Jacobians at the inputs of an orbit.

    None where a perturbation dies altogether, as when every ReLU of a layer is off.
    """
    size = mlp.sizes[0]
    jacobians = np.broadcast_to(np.eye(size), (len(inputs), size, size))
    for w, activation, value in zip(mlp.weights, mlp.activations, mlp.layers(inputs), strict=True):
        jacobians = jacobians @ w * slope(value, activation)[:, None, :]
    product = np.concatenate([np.broadcast_to(np.eye(size), (len(inputs), size, size)), jacobians], axis=2)[
        :, :, -size:
    ]
    growth = 0.0
    while len(product) > 1:  # multiply neighbours, and set each product's scale aside
        pairs = product[: len(product) // 2 * 2]
        product = np.concatenate([pairs[::2] @ pairs[1::2], product[len(pairs) :]])
        norms = np.linalg.norm(product, axis=(1, 2), keepdims=True)
        if not (norms > 0).all():
            return None
        product, growth = product / norms, growth + float(np.log(norms).sum())
    return growth / len(inputs)


def period(fixed: FixedMlp, start: np.ndarray, most: int) -> int | None:
    """The length of the cycle that the fixed-point orbit falls into, by Brent's method. None if `most` steps
    show none."""
    size, outputs = fixed.sizes[0], fixed.sizes[-1]
    state, steps, power = quantise(start, fixed.formats[0])[None], 0, 256
    while steps < most:
        mark, since = state[0], 0
        while since < power:
            count = min(power - since, _CHUNK)
            before = state[0]
            state, out = fixed.run(state, np.zeros((count, size), np.int64), np.ones(count, np.int64))
            states = np.lib.stride_tricks.sliding_window_view(np.r_[before, out.ravel()], size)[outputs::outputs]
            if len(again := np.flatnonzero((states == mark).all(axis=1))):
                return since + int(again[0]) + 1
            since += count
        steps, power = steps + power, 2 * power
    return None


def steps_together(a: np.ndarray, b: np.ndarray, distance: float = 0.1) -> int | None:
    """Steps before two orbits first differ by `distance` in any coordinate. None if they never do."""
    apart = np.flatnonzero(~(np.abs(a - b).max(axis=1) < distance))
    return int(apart[0]) if len(apart) else None
