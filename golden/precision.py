"""How a model's formats are chosen: one named format for the ports, and derived ones inside."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from .errors import ChaosError
from .fixed import quantise
from .formats import Format, Overflow, Rounding
from .rounding import Probe, Quantiser

Interval = tuple[int, int]
MAX_MODEL_WIDTH = 64


@dataclass(frozen=True)
class Node:
    """A tensor or signal with a format of its own."""

    name: str
    format: Format
    group: str  # "ports", or what the word-length search narrows together: weights, state, activations
    words: int = 1  # how many values of it the hardware stores
    bound: Interval | None = None  # raw, before saturation; sound for every input that the ports can carry

    @property
    def fitted(self) -> Interval:
        """The raw values that the node can hand on."""
        fmt = self.format
        return self.bound if self.bound and self.safe else (fmt.min_raw, fmt.max_raw)

    @property
    def safe(self) -> bool:
        fmt = self.format
        return self.bound is not None and fmt.min_raw <= self.bound[0] and self.bound[1] <= fmt.max_raw


@dataclass(frozen=True)
class Precision:
    base: Format
    rounding: Rounding = Rounding.HALF_UP
    overflow: Overflow = Overflow.SATURATE
    forced: Mapping[str, Format] = field(default_factory=dict)
    group_frac: Mapping[str, int] = field(default_factory=dict)

    def frac(self, name: str, group: str) -> int:
        return self.forced[name].frac if name in self.forced else self.group_frac.get(group, self.base.frac)

    def quantiser(self, frac: int, out: Format) -> Quantiser:
        return Quantiser.of(frac, out, self.rounding, self.overflow)

    def choose(self, name: str, derived: Format) -> Format:
        return checked(name, self.forced.get(name, derived))

    def port(self, name: str, words: int = 1) -> Node:
        """An input, which can take every value of its format."""
        fmt = self.choose(name, self.base)
        return Node(name, fmt, "ports", words, (fmt.min_raw, fmt.max_raw))

    def result(
        self,
        name: str,
        group: str,
        exact: Interval,
        frac: int,
        words: int = 1,
        peak: float | None = None,
        default: Format | None = None,
    ) -> tuple[Node, Quantiser]:
        """A node rounded from a value that lies in `exact` and has `frac` fractional bits.

        Unless forced or given a `default`, it gets the integer bits that the bound needs, or that a
        measured `peak` needs where that is fewer.
        """
        own = default.frac if default and name not in self.forced else self.frac(name, group)
        rounder = self.quantiser(frac, Format(1, own))
        bound = rounder.rounded(exact[0]), rounder.rounded(exact[1])
        low, high = bound[0] / 2**own, bound[1] / 2**own
        if peak is not None:
            low, high = max(low, -peak), min(high, peak)
        fmt = self.choose(name, default or Format.covering(low, high, own))
        return Node(name, fmt, group, words, bound), self.quantiser(frac, fmt)

    def measured(self, name: str, group: str, peak: float, words: int = 1) -> Node:
        """A node that has no useful bound, sized for magnitudes up to `peak`."""
        return Node(name, self.choose(name, Format.covering(-peak, peak, self.frac(name, group))), group, words)

    def shared(self, name: str, owner: Node) -> Format:
        """The format of `owner`, for a node that the hardware keeps in the same place."""
        if self.forced.get(name, owner.format) != owner.format:
            raise ChaosError(f"'{name}' has the format of '{owner.name}', so force '{owner.name}' alone")
        return owner.format

    def tensor(self, name: str, values: np.ndarray, group: str = "weights") -> tuple[Node, np.ndarray]:
        """Constants, rounded to nearest whatever the datapath's rounding: that costs no hardware."""
        derived = Format.covering(values.min(initial=0), values.max(initial=0), self.frac(name, group))
        fmt, probe = self.choose(name, derived), Probe()
        raw = quantise(values, fmt, probe, name)
        if probe.overflows.get(name):
            where = np.unravel_index(np.abs(values - raw * fmt.lsb).argmax(), values.shape)
            raise ChaosError(
                f"weight {name}{[int(i) for i in where]} = {values[where]:.6g} does not fit {fmt.describe()}; "
                f"it needs {derived}"
            )
        bound = int(raw.min(initial=0)), int(raw.max(initial=0))
        return Node(name, fmt, group, int(np.count_nonzero(values)), bound), raw


def checked(name: str, fmt: Format) -> Format:
    if not fmt.signed or fmt.int_bits < 1 or not 2 <= fmt.width <= MAX_MODEL_WIDTH:
        raise ChaosError(
            f"'{name}' would be {fmt}, but built-in units take signed formats of 2 to {MAX_MODEL_WIDTH} bits "
            "with the sign among the integer bits"
        )
    return fmt


def aligned(*tensors: tuple[Node, np.ndarray]) -> tuple[Format, list[np.ndarray]]:
    """Tensors that share a memory, shifted without loss into the one format that holds them all."""
    fmt = checked("weights", Format.union(*(node.format for node, _ in tensors)))
    return fmt, [raw << (fmt.frac - node.format.frac) for node, raw in tensors]


def row_bounds(weights: np.ndarray, low: object, high: object) -> tuple[np.ndarray, np.ndarray]:
    """Exact bounds on each row of `weights @ x` for x between `low` and `high`, scalars or vectors."""
    rows, columns = np.nonzero(weights)
    ends = [
        weights[rows, columns].astype(object) * np.broadcast_to(np.asarray(end, object), weights.shape[1])[columns]
        for end in (low, high)
    ]
    lows, highs = np.zeros(len(weights), object), np.zeros(len(weights), object)
    np.add.at(lows, rows, np.minimum(*ends))
    np.add.at(highs, rows, np.maximum(*ends))
    return lows, highs
