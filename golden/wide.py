"""Integers wider than 64 bits inside numba kernels.

A kernel takes a `limbs` tuple and starts each sum with `lift(0, limbs)`. The tuple's length is part of its
type, so one source compiles to plain int64 code where that is exact, and to LLVM's wide integers elsewhere.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from .jit import inline

Limbs = tuple[int, ...]
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1


def limbs_for(bits: int) -> Limbs:
    """Enough 64-bit limbs for a signed value of `bits` bits."""
    return (0,) * -(-bits // 64)


class Wide(types.Type):
    def __init__(self, bitwidth: int) -> None:
        self.bitwidth = bitwidth
        super().__init__(name=f"wide{bitwidth}")


@register_model(Wide)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, wide: Wide) -> None:
        super().__init__(manager, wide, ir.IntType(wide.bitwidth))


def _resize(builder: Any, value: Any, bits: int) -> Any:
    return (builder.sext if value.type.width < bits else builder.trunc)(value, ir.IntType(bits))


@intrinsic
def lift(_context: Any, value: Any, limbs: Any) -> Any:
    result = types.int64 if len(limbs) == 1 else Wide(64 * len(limbs))
    return result(types.int64, limbs), lambda _c, builder, _s, args: _resize(builder, args[0], result.bitwidth)


@intrinsic
def low_word(_context: Any, value: Any) -> Any:
    return types.int64(value), lambda _c, builder, _s, args: _resize(builder, args[0], 64)


@inline
def clip_word(value: Any) -> int:
    return INT64_MIN if value < INT64_MIN else INT64_MAX if value > INT64_MAX else low_word(value)


def _define(operation: Callable[..., Any], instruction: str, comparison: bool = False) -> None:
    """Give a Wide left operand the meaning of Python's `operation`."""

    @intrinsic
    def apply(_context: Any, left: Any, right: Any) -> Any:
        def generate(_c: Any, builder: Any, _s: Any, args: Any) -> Any:
            a, b = (_resize(builder, arg, left.bitwidth) for arg in args)
            return builder.icmp_signed(instruction, a, b) if comparison else getattr(builder, instruction)(a, b)

        result = types.boolean if comparison else left
        return result(left, right if isinstance(right, Wide) else types.int64), generate

    @overload(operation)
    def choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Wide) else None


_define(operator.add, "add")
_define(operator.iadd, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
_define(operator.and_, "and_")
_define(operator.lshift, "shl")
_define(operator.rshift, "ashr")
_define(operator.lt, "<", comparison=True)
_define(operator.gt, ">", comparison=True)
