"""The six weight initialisers: four chaotic sequences, He and Xavier."""

import numpy as np

from .errors import ChaosError, unknown
from .systems import FLOWS, integrate, mackey_glass

CHAOTIC = ("lorenz", "chen", "perturbed_chen", "mackey_glass")
INITIALISERS = (*CHAOTIC, "he", "xavier")
_STEP = 0.005
_LEAST_SEQUENCE = 1000  # a z-score of a few values would say nothing of the attractor


def initial_weights(
    name: str, count: int, inputs: int, neurons: int, rng: np.random.Generator, rms: float | None = None
) -> np.ndarray:
    """`count` weights for a layer of `neurons` with `inputs` each, scaled to `rms` if that is given."""
    if rms is not None and not 0 < rms < np.inf:
        raise ChaosError(f"the input scale must be above 0, not {rms}")
    weights = _drawn(name, count, inputs, neurons, rng)
    return weights * (rms / np.sqrt(np.mean(weights**2))) if rms else weights


def _drawn(name: str, count: int, inputs: int, neurons: int, rng: np.random.Generator) -> np.ndarray:
    if name not in INITIALISERS:
        raise unknown("initialiser", name, INITIALISERS)
    if name == "he":
        return rng.standard_normal(count) * np.sqrt(2 / inputs)
    if name == "xavier":
        return (2 * rng.random(count) - 1) * np.sqrt(6 / (inputs + neurons))
    length = max(count, _LEAST_SEQUENCE)
    if name == "mackey_glass":
        x = mackey_glass(length, 1.2 + 0.1 * rng.random())
    else:
        start = 0.1 * rng.standard_normal(3) if name == "lorenz" else np.sqrt(2) + 0.1 * rng.random(3)
        x = integrate(FLOWS[name], start, _STEP, length)[:, 0]
    return 0.1 * np.clip((x - x.mean()) / x.std(), -1, 1)[:count]
