"""Arrays of fixed-point values: from and to real numbers, other formats and fxpmath."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import variation
from .errors import ChaosError
from .exact import like
from .formats import Format, Overflow, Rounding
from .jit import kernel
from .rounding import NOTHING_SEEN, Probe, Quantiser, Tally, settle
from .wide import Limbs, lift


def quantise(values: Any, fmt: Format, probe: Probe | None = None, node: str = "in") -> np.ndarray:
    """Raw integers nearest to real `values` or an `Fxp`, saturated to the format."""
    if hasattr(values, "n_frac"):
        raw, source = from_fxp(values)
        return requantise(raw, source.frac, fmt, Rounding.HALF_EVEN, probe=probe, node=node)
    values = np.asarray(values, dtype=np.float64)
    peak = float(np.maximum(-values.min(initial=0), values.max(initial=0)))
    if not np.isfinite(peak):
        raise ChaosError(f"'{node}' holds a value that is infinite or not a number")
    if peak < 2**62 * fmt.lsb and fmt.dtype == "int64":
        raw, q = np.empty(values.shape, np.int64), Quantiser.of(fmt.frac, fmt, Rounding.FLOOR, Overflow.SATURATE)
        (probe or Probe()).add(node, _quantise(values.ravel(), 2.0**fmt.frac, q, raw.reshape(-1)))
        return raw
    with np.errstate(over="ignore"):
        scaled = np.clip(np.rint(values * 2.0**fmt.frac), -sys.float_info.max, sys.float_info.max)
    return requantise(np.asarray(np.frompyfunc(int, 1, 1)(scaled), object), fmt.frac, fmt, probe=probe, node=node)


@kernel
def _quantise(values: np.ndarray, scale: float, q: Quantiser, out: np.ndarray) -> Tally:
    tally = NOTHING_SEEN
    for i in range(len(values)):
        out[i], tally = settle(np.int64(np.rint(values[i] * scale)), q, tally)
    return tally


def to_real(raw: ArrayLike, fmt: Format) -> np.ndarray:
    return np.multiply(raw, fmt.lsb, dtype=np.float64, casting="unsafe")


def requantise(
    exact: ArrayLike,
    frac: int,
    out: Format,
    rounding: Rounding | str = Rounding.HALF_UP,
    overflow: Overflow | str = Overflow.SATURATE,
    probe: Probe | None = None,
    node: str = "out",
) -> np.ndarray:
    """Round and fit raw integers of any size, which have `frac` fractional bits, into `out`."""
    values = np.asarray(exact)
    if values.dtype.kind == "f":  # numpy's guess for a list that mixes negative integers with 2**63 or more
        values = np.asarray(exact, object)
    if change := variation.current.get():
        rounded = change.rounded((frac, out), values, frac - out.frac, rounding)
        return like(exact, change.fitted((frac, out), rounded, out.min_raw, out.max_raw, overflow).astype(out.dtype))
    q = Quantiser.of(frac, out, Rounding(rounding), Overflow(overflow))
    return like(exact, _fitted(values, q, out, probe or Probe(), node))


def _fitted(values: np.ndarray, q: Quantiser, out: Format, probe: Probe, node: str) -> np.ndarray:
    if values.dtype.kind == "i" and out.dtype == "int64":
        result = np.empty(values.shape, np.int64)
        probe.add(node, _requantise(values.astype(np.int64).ravel(), q, q.limbs(64), result.reshape(-1)))
        return result
    values = values.astype(object)
    probe.watch(node, np.asarray(np.frompyfunc(q.rounded, 1, 1)(values)), out)
    return np.asarray(np.frompyfunc(q.apply, 1, 1)(values), dtype=out.dtype)


@kernel
def _requantise(values: np.ndarray, q: Quantiser, limbs: Limbs, out: np.ndarray) -> Tally:
    tally = NOTHING_SEEN
    for i in range(len(values)):
        out[i], tally = settle(lift(values[i], limbs), q, tally)
    return tally


def from_fxp(value: Any) -> tuple[np.ndarray, Format]:
    """The raw integers and the format of an fxpmath `Fxp`."""
    fmt = Format(int(value.n_word), int(value.n_frac), bool(value.signed))
    return np.asarray(value.val).astype(fmt.dtype), fmt


def to_fxp(raw: ArrayLike, fmt: Format) -> Any:
    from fxpmath import Fxp

    return Fxp(np.asarray(raw), signed=fmt.signed, n_word=fmt.width, n_frac=fmt.frac, raw=True)
