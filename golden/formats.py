"""Fixed-point formats, and the rounding and overflow modes."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from .errors import ChaosError

MAX_WIDTH = 4096


class Rounding(StrEnum):
    FLOOR = "floor"
    TOWARD_ZERO = "toward_zero"
    HALF_UP = "half_up"
    HALF_EVEN = "half_even"

    @property
    def code(self) -> int:
        """The value of the RTL's ROUNDING parameter."""
        return list(Rounding).index(self)


class Overflow(StrEnum):
    SATURATE = "saturate"
    WRAP = "wrap"


@dataclass(frozen=True)
class Format:
    """A raw integer of `width` bits stands for raw / 2**frac."""

    width: int
    frac: int = 0
    signed: bool = True

    def __post_init__(self) -> None:
        if not (1 <= self.width <= MAX_WIDTH and 0 <= self.frac <= 1000):
            raise ChaosError(
                f"a format needs 1 to {MAX_WIDTH} bits and 0 to 1000 fractional bits, "
                f"not {self.width} bits with {self.frac} fractional"
            )

    @classmethod
    def parse(cls, name: str) -> Self:
        """Read Q3.16, UQ3.16, 1.1.30, fxp-s19/16, ap_fixed<19,3> or ap_int<8>."""
        text = "".join(name.split()).lower()
        if m := re.fullmatch(r"(u?)q(-?\d+)\.(\d+)", text):
            return cls(int(m[2]) + int(m[3]), int(m[3]), not m[1])
        if m := re.fullmatch(r"([01])\.(\d+)\.(\d+)", text):
            return cls(int(m[1]) + int(m[2]) + int(m[3]), int(m[3]), m[1] == "1")
        if m := re.fullmatch(r"fxp-([su])(\d+)/(\d+)", text):
            return cls(int(m[2]), int(m[3]), m[1] == "s")
        if m := re.fullmatch(r"ap_(u?)fixed<(\d+),(-?\d+)>", text):
            return cls(int(m[2]), int(m[2]) - int(m[3]), not m[1])
        if m := re.fullmatch(r"ap_(u?)int<(\d+)>", text):
            return cls(int(m[2]), 0, not m[1])
        raise ChaosError(
            f"cannot read the format '{name}'; write it like Q3.16, UQ8.0, 1.1.30, fxp-s19/16 or ap_fixed<19,3>"
        )

    @classmethod
    def covering(cls, low: float, high: float, frac: int) -> Self:
        """The narrowest signed format with `frac` fractional bits that holds low..high."""
        top, bottom = math.ceil(high * 2**frac), math.floor(low * 2**frac)
        return cls(max(bits_for(bottom, top), frac + 1), frac)

    @classmethod
    def union(cls, *formats: "Format") -> Self:
        """The narrowest signed format that holds every value of all of them."""
        frac = max(f.frac for f in formats)
        return cls(max(f.int_bits + (not f.signed) for f in formats) + frac, frac)

    @property
    def int_bits(self) -> int:
        return self.width - self.frac

    @property
    def min_raw(self) -> int:
        return -(1 << (self.width - 1)) if self.signed else 0

    @property
    def max_raw(self) -> int:
        return (1 << (self.width - self.signed)) - 1

    @property
    def lsb(self) -> float:
        return 2.0**-self.frac

    @property
    def dtype(self) -> str:
        """Raw values live in int64 arrays where they fit, and in arrays of Python integers beyond."""
        return "int64" if self.max_raw < 2**63 else "object"

    def with_frac(self, frac: int) -> Self:
        return type(self)(self.int_bits + frac, frac, self.signed)

    def wrapped(self, raw: Any) -> Any:
        """The values of this format with the same low bits as `raw`, an integer or an array."""
        return (raw - self.min_raw) % (1 << self.width) + self.min_raw

    def hex(self, raw: int) -> str:
        return f"0x{raw % (1 << self.width):0{(self.width + 3) // 4}x}"

    def real(self, raw: int) -> float:
        """Infinite past the range of a double."""
        if raw.bit_length() - self.frac > 1023:
            return math.inf if raw > 0 else -math.inf
        return raw / (1 << self.frac)

    def describe(self) -> str:
        return f"{self} ({self.width} bits, {self.real(self.min_raw):.10g} to {self.real(self.max_raw):.10g})"

    def __str__(self) -> str:
        return f"{'' if self.signed else 'U'}Q{self.int_bits}.{self.frac}"


BIT = Format(1, 0, signed=False)


def index_format(count: int) -> Format:
    """An unsigned integer that can number `count` things."""
    return Format(max((count - 1).bit_length(), 1), 0, signed=False)


def bits_for(low: int, high: int) -> int:
    """The width of a signed integer that holds low..high."""
    return int(max(high, -low - 1, 1)).bit_length() + 1
