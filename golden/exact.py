"""Arrays for a user's model on which int64 arithmetic never wraps.

An operation that could outgrow int64, to judge by its largest operands, is done again in floating point, which shows
whether it did. If so it is done on Python integers, and the values go back to int64 once they fit. Narrower types
wrap as numpy has them: a model asks for those on purpose.
"""

import operator
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from . import variation

_GROWING_UFUNCS = {"add", "subtract", "multiply", "left_shift", "power", "negative", "absolute", "square", "lcm"}
_GROWING_UFUNCS |= {"matmul", "vecdot", "matvec", "vecmat"}
# Functions that multiply and add without calling a ufunc.
_SUMS_OF_PRODUCTS = {"dot", "vdot", "inner", "outer", "tensordot", "einsum", "kron", "cross", "trace", "multi_dot"}
_SUMS_OF_PRODUCTS |= {"convolve", "correlate", "convolve2d", "correlate2d", "polyval", "polymul", "matrix_power"}
_SAFE = 2.0**62
# How large the result of the commonest operations can be, given the largest operands.
_BOUNDS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "subtract": operator.add,
    "multiply": operator.mul,
    "matmul": operator.mul,
    "left_shift": lambda peak, bits: peak << min(bits, 64),
}
_FEW = 48  # elements, up to which Python finds the largest sooner than numpy does

# Whether an element of an int64 array comes out as a Python integer, or as numpy's scalar.
python_scalars: ContextVar[bool] = ContextVar("python_scalars", default=True)


class _Word(int):
    """An element of an int64 array. Unlike a plain int, it widens a narrower array that it meets."""

    __hash__ = int.__hash__


def _comparison(name: str) -> Callable[[_Word, Any], Any]:
    """Give numpy's truth values, whose `~` is `not`."""
    compare = getattr(int, name)

    def compared(self: _Word, other: Any) -> Any:
        result = compare(self, other)
        return result if result is NotImplemented else np.True_ if result else np.False_

    return compared


for _name in ("__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"):
    setattr(_Word, _name, _comparison(_name))


class Exact(np.ndarray):
    added: Any = None  # the constant that the last operation added, which tells how a shift after it rounds

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None, **options: Any) -> Any:
        name, change = ufunc.__name__, variation.current.get()
        operation = getattr(ufunc, method)
        if not (out or change) and method != "at":
            plain = [_plain(operand) for operand in operands]
            if _cannot_overflow(name, method, plain):
                return _kept_exact(operation(*plain, **options))
        if method == "at" or (out and (len(out) > 1 or out[0].dtype != np.int64 or "where" in options)):
            result = operation(*map(_plain, operands), **options, **({"out": tuple(map(_plain, out))} if out else {}))
            return out[0] if out and len(out) == 1 else result
        result = _varied(change, name, operands) if change and method == "__call__" else None
        if result is None:
            estimate = np.ldexp if name == "left_shift" else operation
            result = _exactly(operation, operands, options, estimate if name in _GROWING_UFUNCS else None)
        if change and name == "add" and isinstance(result, Exact):
            result.added = next((operand for operand in operands if np.ndim(operand) == 0), None)
        if not out:
            return result
        np.copyto(_plain(out[0]), _plain(result).astype(np.int64) if _holds_objects(result) else _plain(result))
        return out[0]

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, options: Any) -> Any:
        if function.__name__ in _SUMS_OF_PRODUCTS:
            return call(function, *args, **options)
        return _kept_exact(super().__array_function__(function, types, args, options))

    def __getitem__(self, index: Any) -> Any:
        item = np.ndarray.__getitem__(self, index)
        return _Word(item) if type(item) is np.int64 and python_scalars.get() else item

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return np.dot(self, other)

    def __repr__(self) -> str:
        return repr(_plain(self))


class _Promoted(Exact):
    """Python integers that were int64, and may be again."""

    def astype(self, dtype: Any, *args: Any, **options: Any) -> Any:
        """A cast to a narrow or unsigned type keeps the low bits, as it would have from int64."""
        values = _plain(self)
        if _holds_objects(values) and np.dtype(dtype).kind in "iu" and np.dtype(dtype) != np.int64:
            values = (values & (2**64 - 1)).astype(np.uint64)
        return values.astype(dtype, *args, **options).view(Exact)


def _in_place(name: str) -> Callable[[Exact, Any], Any]:
    """Make `a += b` give a new array where the result does not fit into the old one."""

    def in_place(self: Exact, other: Any) -> Any:
        try:
            return getattr(np.ndarray, f"__i{name}__")(self, other)
        except OverflowError:
            return getattr(self, f"__{name}__")(other)

    return in_place


for _name in ("add", "sub", "mul", "lshift", "pow", "or", "xor"):
    setattr(Exact, f"__i{_name}__", _in_place(_name))


def call(function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """Call a function of numpy or scipy, and keep its result exact."""
    if getattr(function, "__name__", "") in _SUMS_OF_PRODUCTS and "out" not in options:
        return _exactly(function, args, options, function)
    return _kept_exact(function(*args, **options))


def _cannot_overflow(name: str, method: str, operands: list[Any]) -> bool:
    """Tell from the largest operands alone, which is quick, and enough for nearly all that a model does."""
    if name not in _BOUNDS:
        return False
    if method == "__call__":
        first, second = _peak(operands[0]), _peak(operands[1])
        terms = np.shape(operands[0])[-1] if name == "matmul" else 1
        return max(first, second, _BOUNDS[name](first, second) * terms) < 2**63
    return name == "add" and method in ("reduce", "accumulate") and _peak(operands[0]) * operands[0].size < 2**62


def _peak(operand: Any) -> int:
    """Return the largest magnitude of integers, and for anything else more than int64 holds."""
    if isinstance(operand, int):
        return abs(operand)
    if type(operand) is not np.ndarray or operand.dtype.kind != "i" or not operand.size:
        return 2**63
    if operand.size <= _FEW:
        return max(map(abs, operand.ravel().tolist()))
    return max(int(operand.max()), -int(operand.min()))


def _exactly(operation: Callable[..., Any], operands: Any, options: Any, estimate: Callable[..., Any] | None) -> Any:
    """`estimate` does the operation in floating point, if it is one that can outgrow its operands."""
    plain = [_plain(operand) for operand in operands]
    try:
        result = operation(*plain, **options)
    except OverflowError:  # an operand is a Python integer of over 64 bits
        pass
    else:
        if _holds_objects(result):
            asked_for = any(_holds_objects(operand) and not isinstance(operand, _Promoted) for operand in operands)
            return _kept_exact(result) if asked_for or options.get("dtype") else _narrowed(result)
        if not estimate or getattr(result, "dtype", None) != np.int64 or _fits(estimate, plain, options):
            return _kept_exact(result)
    untyped = {key: value for key, value in options.items() if key != "dtype"}
    return _narrowed(operation(*map(partial(_converted, kind=object), plain), **untyped))


def _fits(estimate: Callable[..., Any], operands: list[Any], options: Any) -> bool:
    # ldexp's exponent and reduceat's indices have to stay integers.
    kept = 1 if estimate is np.ldexp or getattr(estimate, "__name__", "") == "reduceat" else len(operands)
    reals = [_converted(operand, np.float64) for operand in operands[:kept]] + operands[kept:]
    with np.errstate(all="ignore"):
        size = np.abs(estimate(*reals, **{key: value for key, value in options.items() if key != "dtype"}))
    return bool(size.max(initial=0) < _SAFE)


def _converted(operand: Any, kind: Any) -> Any:
    if isinstance(operand, np.ndarray | np.integer | list | _Word):
        return np.asarray(operand).astype(kind)
    return operand


def _narrowed(values: Any) -> Any:
    """Bring Python numbers back to a numpy type, if one holds them all."""
    if not _holds_objects(values):
        return _kept_exact(values)
    kinds = set(map(type, values.flat))
    if float in kinds:
        return values.astype(np.float64).view(Exact)
    if kinds <= {int, _Word} and values.min(initial=0) >= -(2**63) and values.max(initial=0) < 2**63:
        return values.astype(np.int64).view(Exact)
    return values.view(_Promoted)


def _varied(change: variation.Variation, name: str, operands: Any) -> Any:
    """Do a shift or a clip of integers by constants in another way. Return None for any other operation."""
    values, *constants = operands
    if not isinstance(values, Exact) or values.dtype.kind not in "iO":
        return None
    if not constants or not all(isinstance(constant, int | np.integer) for constant in constants):
        return None
    first, last = int(constants[0]), int(constants[-1])
    if name == "clip":
        return _narrowed(change.fitted((name, first, last), _plain(values), first, last, "saturate"))
    bits = first if name == "right_shift" else first.bit_length() - 1
    if bits <= 0 or not (name == "right_shift" or (name == "floor_divide" and first == 1 << bits)):
        return None
    half = 1 << (bits - 1) if values.added == 1 << (bits - 1) else 0
    exact = _plain(values).astype(object) - half
    return _narrowed(change.rounded(("shift", bits), exact, bits, "half_up" if half else "floor"))


def _holds_objects(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "O"


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Exact) else value


def _kept_exact(result: Any) -> Any:
    if type(result) is np.ndarray:
        return result.view(Exact)
    if type(result) is np.int64 and python_scalars.get():
        return _Word(result)
    return type(result)(map(_kept_exact, result)) if type(result) in (tuple, list) else result


def like(original: Any, result: np.ndarray) -> np.ndarray:
    """Return `result` as an exact array if `original` was one."""
    return result.view(Exact) if isinstance(original, Exact) else result
