"""Parameter values and memory images, as our modules take them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..golden.esn import FixedEsn
from ..golden.formats import Format, Overflow
from ..golden.precision import Precision
from ..golden.tanh import FixedTanh


@dataclass(frozen=True)
class Bits:
    """A parameter value of an exact width."""

    width: int
    value: int
    signed: bool = False

    def __int__(self) -> int:
        return self.value

    def __repr__(self) -> str:
        return literal(self)  # Python refuses to print thousands of decimal digits

    @classmethod
    def packed(cls, width: int, values: Sequence[int]) -> "Bits":
        return cls(width * len(values), concatenate(values, [width] * len(values)))


Parameter = int | float | str | Bits


def literal(value: Parameter) -> str:
    """A parameter as Verilog source."""
    if isinstance(value, Bits):
        return f"{value.width}'{'s' * value.signed}h{value.value % (1 << value.width):x}"
    if isinstance(value, str):
        return (
            '"' + "".join(chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:03o}" for c in value.encode()) + '"'
        )
    if isinstance(value, int) and not -(2**31) <= value < 2**31:
        width = value.bit_length() + (value < 0)
        return f"{width}'{'s' if value < 0 else ''}h{value % (1 << width):x}"
    return repr(value + 0)  # a bool becomes 0 or 1


def concatenate(values: Sequence[int], widths: Sequence[int]) -> int:
    """One word of all the values, the first lowest."""
    word = 0
    for value, width in zip(values[::-1], widths[::-1], strict=True):
        word = word << width | value & ((1 << width) - 1)
    return word


def memory_image(rows: np.ndarray, widths: int | Sequence[int]) -> bytes:
    """A $readmemh file with a word for each row."""
    widths = [widths] * rows.shape[1] if isinstance(widths, int) else widths
    digits = (sum(widths) + 3) // 4
    return "".join(f"{concatenate(row, widths):0{digits}x}\n" for row in rows.tolist()).encode()


def rounding_parameters(precision: Precision) -> dict[str, Parameter]:
    return {"ROUNDING": precision.rounding.code, "WRAP": int(precision.overflow == Overflow.WRAP)}


def format_parameters(**formats: Format) -> dict[str, Parameter]:
    return {f"{name}_{key}": n for name, fmt in formats.items() for key, n in (("W", fmt.width), ("FRAC", fmt.frac))}


def tree_levels(terms: int) -> int:
    """Of crtl_sum_products' adder tree."""
    return ((terms - 1).bit_length() + 1) // 2


def tanh_design(tanh: FixedTanh, prefix: str = "TANH_") -> tuple[dict[str, Parameter], dict[str, bytes]]:
    """The parameters and the memory image of a tanh, alone or inside another core."""
    coefficients, widths = tanh.table.coefficients, tanh.widths
    if tanh.published:  # one accumulator serves every power
        widths = (max(widths),) * len(widths)
    image = memory_image(coefficients, widths[0]) if tanh.published else memory_image(coefficients.T, widths)
    parameters: dict[str, Parameter] = {
        "DEGREE": tanh.degree,
        "SEGMENT_BITS": tanh.segment_bits,
        "OFFSET_W": tanh.table.offset_bits,
        "GUARD": tanh.table.q.shift,
        "COEFFICIENT_WS": Bits.packed(8, widths),
        "TABLE": "tanh.hex",
    }
    return {prefix + name: value for name, value in parameters.items()}, {"tanh.hex": image}


def tanh_latency(tanh: FixedTanh, product_register: bool = True) -> int:
    return tanh.degree if tanh.published else 3 + tanh.degree * (1 + product_register)


def neuron_design(fixed: FixedEsn, precision: Precision) -> tuple[dict[str, Parameter], dict[str, bytes]]:
    """What crtl_esn_neuron takes from the network, and so what every ESN architecture does."""
    formats = {name.upper(): fixed.format(name) for name in ("pre", "act", "state", "leak")}
    parameters, images = tanh_design(fixed.tanh)
    return parameters | format_parameters(**formats) | rounding_parameters(precision), images


def dsp_count(a: int, b: int) -> int:
    """The DSP48E2 slices (27 x 18) that Yosys splits a signed product of these widths into."""
    return (1 + max(-(-(max(a, b) - 27) // 17), 0)) * (1 + max(-(-(min(a, b) - 18) // 17), 0))


def tanh_dsps(tanh: FixedTanh) -> int:
    steps = [max(tanh.widths)] if tanh.published else tanh.widths[1:]
    return sum(dsp_count(width, tanh.table.offset_bits + 1) for width in steps)
