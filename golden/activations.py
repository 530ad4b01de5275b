"""The activations that a layer can have, in float."""

import numpy as np

from .errors import unknown

ACTIVATIONS = ("linear", "relu", "tanh")  # the index is the RTL's code
RELU, TANH = 1, 2


def activation_codes(names: tuple[str, ...]) -> np.ndarray:
    return np.array([ACTIVATIONS.index(name) for name in names])


def activate(x: np.ndarray, name: str) -> np.ndarray:
    if name not in ACTIVATIONS:
        raise unknown("activation", name, ACTIVATIONS)
    return np.maximum(x, 0) if name == "relu" else np.tanh(x) if name == "tanh" else x


def slope(y: np.ndarray, name: str) -> np.ndarray:
    """The derivative, from the activation's result."""
    return y > 0 if name == "relu" else 1 - y**2 if name == "tanh" else np.ones_like(y)
