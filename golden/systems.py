"""The chaotic systems: three-dimensional flows, and the Mackey-Glass delay equation."""

from collections.abc import Callable
from typing import Any

import numpy as np

Flow = Callable[[Any, Any, Any], tuple[Any, Any, Any]]


def lorenz(x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    return 10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3


def chen(x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    return 35 * (y - x), -7 * x - x * z + 28 * y, x * y - 3 * z


def perturbed_chen(x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    dx, dy, dz = chen(x, y, z)
    return dx, dy + 5, dz


def rossler(x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)


FLOWS: dict[str, Flow] = {"lorenz": lorenz, "chen": chen, "perturbed_chen": perturbed_chen, "rossler": rossler}


def integrate(flow: Callable[..., Any], start: Any, step: float, samples: int, every: int = 1) -> np.ndarray:
    """`samples` states, `every` steps apart, the first being `start`. RK4, since Euler diverges on Chen."""
    state, out = [float(v) if np.ndim(v) == 0 else v for v in start], []
    for n in range(samples * every):
        if n % every == 0:
            out.append(state)
        k1 = flow(*state)
        k2 = flow(*[v + step / 2 * k for v, k in zip(state, k1, strict=True)])
        k3 = flow(*[v + step / 2 * k for v, k in zip(state, k2, strict=True)])
        k4 = flow(*[v + step * k for v, k in zip(state, k3, strict=True)])
        state = [v + step / 6 * (a + 2 * b + 2 * c + d) for v, a, b, c, d in zip(state, k1, k2, k3, k4, strict=True)]
    return np.array(out)


def mackey_glass(samples: int, start: float = 1.2, delay: int = 17) -> np.ndarray:
    """The usual unit-step form, from a constant history."""
    x = [start] * (delay + 1)
    for _ in range(samples - 1):
        past = x[-delay - 1]
        x.append(x[-1] + 0.2 * past / (1 + past**10) - 0.1 * x[-1])
    return np.array(x[delay:])
