"""Dot and matrix-vector products: exact sums, each rounded once. Their float twins are numpy's."""

import numpy as np

from . import variation
from .fixed import requantise
from .formats import Format, Overflow, Rounding
from .jit import inline, kernel
from .rounding import NOTHING_SEEN, Probe, Quantiser, Tally, settle
from .wide import Limbs, lift


def sum_bits(a: Format, b: Format, terms: int) -> int:
    """Signed width of an exact sum of `terms` products."""
    return Format.union(a).width + Format.union(b).width + (terms - 1).bit_length()


@inline
def exact_dot(a: np.ndarray, b: np.ndarray, limbs: Limbs) -> int:
    total = lift(0, limbs)
    for i in range(len(b)):
        total += lift(a[i], limbs) * b[i]
    return total


def dot(
    a: np.ndarray,
    b: np.ndarray,
    formats: tuple[Format, Format, Format],
    rounding: Rounding = Rounding.HALF_UP,
    overflow: Overflow = Overflow.SATURATE,
    probe: Probe | None = None,
) -> np.ndarray:
    """Row by row, for raw arrays [rows, length]. `formats` are those of a, b and the result."""
    return matvec(a[:, None, :], b, formats, rounding, overflow, probe)[:, 0]


def matvec(
    w: np.ndarray,
    x: np.ndarray,
    formats: tuple[Format, Format, Format],
    rounding: Rounding = Rounding.HALF_UP,
    overflow: Overflow = Overflow.SATURATE,
    probe: Probe | None = None,
    node: str = "out",
) -> np.ndarray:
    """w @ x for each row of x. w is one matrix, or one for each row."""
    w_format, x_format, out_format = formats
    w = w.reshape(-1, *w.shape[-2:])
    if w.shape[2] != x.shape[1] or len(w) not in (1, len(x)):
        raise ValueError(f"cannot multiply matrices of shape {w.shape} by vectors of shape {x.shape}")
    frac = w_format.frac + x_format.frac
    if any(fmt.dtype == "object" for fmt in formats) or variation.current.get():
        exact = (w.astype(object) * x.astype(object)[:, None, :]).sum(axis=2)
        return requantise(exact, frac, out_format, rounding, overflow, probe, node)
    q = Quantiser.of(frac, out_format, rounding, overflow)
    out = np.empty((len(x), w.shape[1]), np.int64)
    limbs = q.limbs(sum_bits(w_format, x_format, x.shape[1]))
    (probe or Probe()).add(node, _matvec(np.ascontiguousarray(w), np.ascontiguousarray(x), q, limbs, out))
    return out


@kernel
def _matvec(w: np.ndarray, x: np.ndarray, q: Quantiser, limbs: Limbs, out: np.ndarray) -> Tally:
    tally = NOTHING_SEEN
    for n in range(len(x)):
        matrix = w[min(n, len(w) - 1)]
        for row in range(len(matrix)):
            out[n, row], tally = settle(exact_dot(matrix[row], x[n], limbs), q, tally)
    return tally
