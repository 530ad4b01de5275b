"""The scan h[t] = a[t] * h[t-1] + x[t] from h = 0, in float and in fixed point, along the last axis.

The parallel form is a Brent-Kung tree. With weights w, each merge of its up-sweep is multiplied by the weight of its
right node. That merge is not associative, so the tree is part of the definition.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .fixed import requantise
from .jit import kernel
from .precision import Node, Precision
from .rounding import NOTHING_SEEN, Probe, Quantiser, Tally, settle
from .wide import Limbs, lift


class Level(NamedTuple):
    """Merges that can run at once: each `right` node takes in the one `stride` before it."""

    up: bool
    stride: int
    right: np.ndarray

    @property
    def left(self) -> np.ndarray:
        return self.right - self.stride


def levels(length: int) -> list[Level]:
    """The up-sweep and then the down-sweep: at most 2 log2(length) levels."""
    strides = [1 << n for n in range(length.bit_length())]
    up = [Level(True, s, np.arange(2 * s - 1, length, 2 * s)) for s in strides]
    down = [Level(False, s, np.arange(3 * s - 1, length, 2 * s)) for s in reversed(strides)]
    return [level for level in up + down if len(level.right)]


def merges(length: int) -> list[tuple[int, int, bool]]:
    """The left node, the right node and the sweep of every merge, in order."""
    return [(int(r - level.stride), int(r), level.up) for level in levels(length) for r in level.right]


def sequential_scan(a: np.ndarray, x: np.ndarray) -> np.ndarray:
    a, h = _copies(a, x)
    for t in range(1, h.shape[-1]):
        h[..., t] += a[..., t] * h[..., t - 1]
    return h


def parallel_scan(a: np.ndarray, x: np.ndarray, w: np.ndarray | None = None) -> np.ndarray:
    a, h, weights = _copies(a, x, 1.0 if w is None else w)
    for level in levels(h.shape[-1]):
        _merge(level, a, h, weights)
    return h


def reversed_scan(a: np.ndarray, x: np.ndarray, w: np.ndarray | None = None) -> np.ndarray:
    """g[t] = a[t+1] * g[t+1] + x[t]. Without weights, it takes the gradient of h to that of x."""
    a, x = np.broadcast_arrays(a, x)
    return parallel_scan(_mirrored(a), x[..., ::-1], None if w is None else w[..., ::-1])[..., ::-1]


def scan_gradient(a: np.ndarray, x: np.ndarray, dh: np.ndarray, w: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
    """The gradients of a, x and, if given, w, from that of h. Each has the shape of h."""
    if w is None:
        dx, h = reversed_scan(a, dh), parallel_scan(a, x)
        return dx * np.concatenate([np.zeros_like(h[..., :1]), h[..., :-1]], axis=-1), dx
    a, h, w, dx = _copies(a, x, w, dh)
    tape = []
    for level in levels(h.shape[-1]):
        tape.append((level, a[..., level.left], a[..., level.right], h[..., level.left], h[..., level.right]))
        _merge(level, a, h, w)
    da, dw = np.zeros((2, *h.shape))
    for level, a_left, a_right, h_left, h_right in reversed(tape):
        left, right = level.left, level.right
        if level.up:
            dw[..., right] += dx[..., right] * (h_right + a_right * h_left)
            dx[..., right] *= w[..., right]
            da[..., left] += da[..., right] * a_right
            da[..., right] *= a_left
        da[..., right] += dx[..., right] * h_left
        dx[..., left] += dx[..., right] * a_right
    return da, dx, dw


def _copies(*arrays: Any) -> list[np.ndarray]:
    return [np.array(array, float) for array in np.broadcast_arrays(*arrays)]


def _mirrored(a: np.ndarray) -> np.ndarray:
    """The factors of a reversed scan. The first multiplies h = 0, so any value will do there."""
    return np.roll(a[..., ::-1], 1, axis=-1)


def _merge(level: Level, a: np.ndarray, h: np.ndarray, w: np.ndarray) -> None:
    h[..., level.right] += a[..., level.right] * h[..., level.left]
    if level.up:
        h[..., level.right] *= w[..., level.right]
        a[..., level.right] *= a[..., level.left]


@dataclass(frozen=True)
class FixedScan:
    """Rounding makes the order matter, so each method follows the order of one module."""

    precision: Precision
    a: Node
    x: Node
    w: Node | None
    decay: Node  # products of a, in the tree
    out: Node  # every partial result too

    def parallel(
        self, a: np.ndarray, x: np.ndarray, w: np.ndarray | None, reverse: np.ndarray, probe: Probe | None = None
    ) -> np.ndarray:
        """The twin of crtl_scan: a sequence in each row, reversed where `reverse` is set."""
        if a.shape != x.shape or (w is not None and w.shape != x.shape) or (w is None) != (self.w is None):
            raise ValueError("a, x and, in a weighted scan, w must have one shape")
        probe, back = probe or Probe(), reverse[:, None] != 0
        a, x = np.where(back, _mirrored(a), a), np.where(back, x[:, ::-1], x)
        weights = np.ones_like(a) if w is None else np.where(back, w[:, ::-1], w)
        h = self._entered(x, probe)
        a_format, w_frac, w_width = self.a.format, *((self.w.format.frac, self.w.format.width) if self.w else (0, 2))
        frac = a_format.frac + self.out.format.frac
        down, up = (self.precision.quantiser(frac + more, self.out.format) for more in (0, w_frac))
        decay = self.precision.quantiser(2 * a_format.frac, a_format)
        limbs = max(up.limbs(a_format.width + self.out.format.width + 1 + w_width), decay.limbs(2 * a_format.width))
        order = np.array(merges(x.shape[1]), np.int64).reshape(-1, 3)
        tallies = _tree(order, a, h, weights, a_format.frac, (up, down, decay), limbs)
        probe.add("out", tallies[0])
        probe.add("decay", tallies[1])
        return np.where(back, h[:, ::-1], h)

    def serial(
        self, last: int, a: np.ndarray, x: np.ndarray, first: np.ndarray, probe: Probe | None = None
    ) -> np.ndarray:
        """The twin of crtl_scan_serial: an element in each row, after the result `last`. `first` starts a sequence."""
        if not a.shape == x.shape == first.shape == (len(a),):
            raise ValueError("a, x and first must be vectors of one length")
        probe, frac = probe or Probe(), self.a.format.frac
        h, q = self._entered(x, probe), self.precision.quantiser(frac + self.out.format.frac, self.out.format)
        probe.add("out", _chain(last, a, h, first, frac, q, q.limbs(self.a.format.width + self.out.format.width + 1)))
        return h

    def _entered(self, x: np.ndarray, probe: Probe) -> np.ndarray:
        return requantise(
            x, self.x.format.frac, self.out.format, self.precision.rounding, self.precision.overflow, probe
        )


@kernel
def _tree(
    order: np.ndarray,
    a: np.ndarray,
    h: np.ndarray,
    w: np.ndarray,
    a_frac: int,
    quantisers: tuple[Quantiser, Quantiser, Quantiser],
    limbs: Limbs,
) -> tuple[Tally, Tally]:
    seen = seen_decay = NOTHING_SEEN
    for n in range(len(h)):
        for k in range(len(order)):
            left, right = order[k, 0], order[k, 1]
            total = (lift(h[n, right], limbs) << a_frac) + lift(a[n, right], limbs) * h[n, left]
            if order[k, 2]:
                h[n, right], seen = settle(total * w[n, right], quantisers[0], seen)
                a[n, right], seen_decay = settle(lift(a[n, right], limbs) * a[n, left], quantisers[2], seen_decay)
            else:
                h[n, right], seen = settle(total, quantisers[1], seen)
    return seen, seen_decay


@kernel
def _chain(
    last: int, a: np.ndarray, h: np.ndarray, first: np.ndarray, a_frac: int, q: Quantiser, limbs: Limbs
) -> Tally:
    seen = NOTHING_SEEN
    for n in range(len(h)):
        last, seen = settle((lift(h[n], limbs) << a_frac) + lift(a[n], limbs) * (0 if first[n] else last), q, seen)
        h[n] = last
    return seen


def fixed_scan(precision: Precision, peak: float, weighted: bool = False, length: int = 1) -> FixedScan:
    """`peak` is the largest magnitude that a partial result is to hold."""
    a, x = precision.port("a", length), precision.port("x", length)
    w = precision.port("w", length) if weighted else None
    decay = Node("decay", precision.shared("decay", a), "ports", 0)
    return FixedScan(precision, a, x, w, decay, precision.measured("out", "ports", peak, length))
