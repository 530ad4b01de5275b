"""Take a small ReLU network further than a first-order solver does.

Levenberg-Marquardt steps run on a ReLU whose corner is rounded, and sharpened by stages. The rounding wakes neurons
that the first solver left dead, and lets the others find better places for their corners.
"""

from dataclasses import replace

import numpy as np

from .mlp import Mlp

_MOST_PARAMETERS = 400
_ROWS = 2000
_CORNERS = (0.4, 0.25, 0.15, 0.1, 0.06, 0.03, 0.01, 1e-9)  # widths
_STEPS = 25  # for each
_PENALTY = 0.02  # on the weights, which keeps them and so their formats small


def refined(mlp: Mlp, x: np.ndarray, y: np.ndarray) -> Mlp:
    """A network with too many weights for a second-order method is returned as it is."""
    parts = [*mlp.weights, *mlp.biases]
    values, ends = np.concatenate([part.ravel() for part in parts]), np.cumsum([part.size for part in parts])
    if len(values) > _MOST_PARAMETERS:
        return mlp
    x, y = x[:: len(x) // _ROWS + 1], y[:: len(x) // _ROWS + 1]

    def network(values: np.ndarray) -> Mlp:
        arrays = [a.reshape(part.shape) for a, part in zip(np.split(values, ends[:-1]), parts, strict=True)]
        return replace(mlp, weights=tuple(arrays[: len(parts) // 2]), biases=tuple(arrays[len(parts) // 2 :]))

    def loss(values: np.ndarray, corner: float) -> float:
        return float(np.sum((_forward(network(values), x, corner)[0][-1] - y) ** 2) + _PENALTY**2 * values @ values)

    for corner in _CORNERS:
        damping = 1.0
        for _ in range(_STEPS):
            outputs, jacobian = _linearised(network(values), x, corner)
            gradient = jacobian.T @ (outputs - y).ravel() + _PENALTY**2 * values
            curvature, before = jacobian.T @ jacobian, loss(values, corner)
            while damping < 1e8:
                trial = values - np.linalg.solve(curvature + (damping + _PENALTY**2) * np.eye(len(values)), gradient)
                if loss(trial, corner) < before:
                    values, damping = trial, damping / 5
                    break
                damping *= 3
    return network(values)


def _forward(mlp: Mlp, x: np.ndarray, corner: float) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each layer's input and then the output, and the slope of the activation that made each input."""
    values, slopes = [x], [np.ones_like(x)]
    for weights, bias in zip(mlp.weights[:-1], mlp.biases, strict=False):
        z = values[-1] @ weights + bias
        root = np.sqrt(z * z + corner**2)
        values.append((z + root) / 2)
        slopes.append(values[-1] / root)
    return [*values, values[-1] @ mlp.weights[-1] + mlp.biases[-1]], slopes


def _linearised(mlp: Mlp, x: np.ndarray, corner: float) -> tuple[np.ndarray, np.ndarray]:
    """The outputs, and their derivatives by every weight and then every bias."""
    (*inputs, outputs), slopes = _forward(mlp, x, corner)
    by_weight, by_bias = list[np.ndarray](), list[np.ndarray]()
    back = np.broadcast_to(np.eye(outputs.shape[1]), (*outputs.shape, outputs.shape[1]))
    for weights, before, slope in zip(mlp.weights[::-1], inputs[::-1], slopes[::-1], strict=True):
        by_weight.insert(0, (before[:, None, :, None] * back[:, :, None, :]).reshape(outputs.size, -1))
        by_bias.insert(0, back.reshape(outputs.size, -1))
        back = back @ weights.T * slope[:, None, :]
    return outputs, np.hstack([*by_weight, *by_bias])
