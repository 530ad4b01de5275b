"""The values of a project's parameters: numbers, strings, and sized Verilog numbers written as strings."""

import math
import re

from ...golden.errors import ChaosError
from ...rtl.parameters import Bits, Parameter
from .schema import Value

MAX_BITS = 16_384  # Icarus cuts a longer override short
_MAX_NUMBER_BITS = 4096  # of one that is not sized, and so is stored in decimal
_MAX_CHARACTERS = MAX_BITS // 8
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}
_LOOKS_SIZED = re.compile(r"\s*[-+]?[\d_]*\s*'")
_SIZED = re.compile(r"\s*(-?)(\d{1,9})?\s*'(s?)([bodh])\s*([0-9a-f][0-9a-f_]*)\s*")


def check_parameter(name: str, value: Value) -> Value:
    """Refuse a number that no tool could be given, before anything tries to print it."""
    if isinstance(value, float) and not math.isfinite(value):
        raise ChaosError(f"the parameter {name} must be a finite number, not {value}")
    if isinstance(value, int) and value.bit_length() > _MAX_NUMBER_BITS:
        raise ChaosError(f"the parameter {name} has over {_MAX_NUMBER_BITS:,} bits; write it as a sized value in hex")
    if not isinstance(value, int | float | str):
        raise ChaosError(f"the parameter {name} must be a number or a string, not {type(value).__name__}")
    return value


def parameter(name: str, value: Value) -> Parameter:
    """A string that starts as a Verilog number does must be one: as text, a simulator would take it for its ASCII."""
    if not isinstance(value, str):
        return value
    if _LOOKS_SIZED.match(value):
        return _sized(name, value)
    if len(value.encode()) > _MAX_CHARACTERS:
        raise ChaosError(f"the parameter {name} has over {_MAX_CHARACTERS:,} characters, the limit for a string")
    return value


def _sized(name: str, text: str) -> Parameter:
    shown = f"the parameter {name} = {text if len(text) <= 40 else text[:37] + '...'}"
    malformed = ChaosError(f"{shown} is not a Verilog number of zeros and ones, such as 8'hff")
    if not (match := _SIZED.fullmatch(text.lower())):
        raise malformed
    minus, size, signed, base, digits = match.groups()
    width = int(size or 32)
    if not 1 <= width <= MAX_BITS:
        raise ChaosError(f"{shown} must have 1 to {MAX_BITS:,} bits; give a larger table as a memory image")
    try:
        number = int(digits.replace("_", ""), _BASES[base])
    except ValueError:
        raise malformed from None
    if number >> width:
        raise ChaosError(f"{shown} does not fit in {width} bits")
    return Bits(width, (-number if minus else number) % (1 << width), bool(signed))
