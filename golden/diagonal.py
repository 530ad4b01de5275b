"""A diagonal matrix, stored as a vector, times a matrix: in float with its gradient, and in fixed point."""

from dataclasses import dataclass

import numpy as np

from .activations import activate, slope
from .linear import matvec
from .precision import Node, Precision
from .rounding import Probe
from .tanh import FixedTanh, fixed_tanh


def diag_mul(d: np.ndarray, m: np.ndarray, activation: str = "linear") -> np.ndarray:
    """activation(diag(d) @ m) for d [..., rows] and m [..., rows, columns]. Batch axes broadcast."""
    return activate(d[..., None] * m, activation)


def diag_mul_gradient(
    d: np.ndarray, m: np.ndarray, dy: np.ndarray, activation: str = "linear"
) -> tuple[np.ndarray, np.ndarray]:
    """The gradients of d and m for each item of the batch: a dot product for each row, and a diagonal product."""
    inner = dy * slope(diag_mul(d, m, activation), activation)
    return (inner * m).sum(axis=-1), diag_mul(d, inner)


@dataclass(frozen=True)
class FixedDiagMul:
    precision: Precision
    d: Node
    m: Node
    product: Node  # `pre` before a tanh, and else `out`
    activation: str
    tanh: FixedTanh | None

    @property
    def nodes(self) -> tuple[Node, ...]:
        """The last is the result."""
        return self.d, self.m, self.product, *([self.tanh.node] if self.tanh else [])

    def __call__(self, d: np.ndarray, m: np.ndarray, probe: Probe | None = None) -> np.ndarray:
        """For raw d [rows] and m [rows, columns]. A batch is more rows."""
        formats, modes = (self.m.format, self.d.format, self.product.format), self.precision
        y = matvec(m[..., None], d[:, None], formats, modes.rounding, modes.overflow, probe, self.product.name)
        return self.tanh(y, probe) if self.tanh else activate(y, self.activation)


def fixed_diag_mul(precision: Precision, peak: float, activation: str = "linear", columns: int = 1) -> FixedDiagMul:
    """`peak` is the largest magnitude that a product is to hold."""
    name, group = ("pre", "activations") if activation == "tanh" else ("out", "ports")
    product = precision.measured(name, group, peak, columns)
    tanh = fixed_tanh(precision, product.format) if activation == "tanh" else None
    return FixedDiagMul(precision, precision.port("d"), precision.port("m", columns), product, activation, tanh)
