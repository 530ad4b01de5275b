"""The project file's keys, and its expressions."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from simpleeval import DEFAULT_FUNCTIONS, InvalidExpression, simple_eval

from ...golden.errors import ChaosError, unknown
from ...golden.formats import Overflow, Rounding

PROJECT_FILE = "chaosrtl.toml"
Value = int | float | str
_FUNCTIONS = {"clog2": lambda n: (n - 1).bit_length(), "min": min, "max": max, "int": DEFAULT_FUNCTIONS["int"]}


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True)
    _shorthand = ""  # the key that a bare string stands for

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, str) and (key := cls.__private_attributes__["_shorthand"].default):
            return {key: data}
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return data


class PortTable(_Table):
    _shorthand = "format"
    format: str
    count: int | str | None = None
    min: float | str | None = None  # real values that no stimulus goes beyond
    max: float | str | None = None
    operating: tuple[float, float] | None = None  # where error and overflows are measured


class ResetTable(_Table):
    _shorthand = "port"
    port: str
    active: Literal["high", "low"] = "high"
    cycles: int = 3
    settle: int | None = None  # idle clocks that the design needs after it
    asynchronous: bool = False  # for a MyHDL block


class HandshakeTable(_Table):
    _shorthand = "kind"
    kind: Literal["stream", "valid", "start_done", "latency", "combinational"]
    in_valid: str | None = None
    in_ready: str | None = None
    in_last: str | None = None
    out_valid: str | None = None
    out_ready: str | None = None
    out_last: str | None = None
    start: str | None = None
    done: str | None = None
    valid_waits_for_ready: bool = False
    hold_start: bool = False
    latency: int | str | None = None
    interval: int | str | None = None
    ratio: tuple[int | str, int | str] = (1, 1)
    frame: int | str | tuple[int | str, int | str] = (1, 32)
    timeout: int | None = None


class UnitTable(_Table):
    sources: list[str] = []
    myhdl: str | None = None
    top: str | None = None
    parameters: dict[str, Value] = {}
    matrix: dict[str, list[Value]] = {}
    frac_bits: int | None = None
    defines: dict[str, Value] | list[str] = []
    include_dirs: list[str] = []
    library_dirs: list[str] = []
    images: dict[str, str] | list[str] = []
    clock: str | None = None
    reset: ResetTable | None = None
    ties: dict[str, int] = {}
    handshake: HandshakeTable
    inputs: dict[str, PortTable]
    outputs: dict[str, PortTable]
    unchecked: list[str] = []  # outputs that are left out on purpose
    model: str | None = None
    data: list[str] = []  # files that the model opens
    stateful: bool = False
    reference: str | None = None
    tolerance: float | str | None = None
    rounding: Rounding = Rounding.HALF_UP
    overflow: Overflow = Overflow.SATURATE
    formats: dict[str, str] = {}  # inner nodes of a golden model


class _Project(_Table):
    unit: dict[str, UnitTable]


def read_project(path: Path) -> dict[str, UnitTable]:
    try:
        units = _Project.model_validate(tomllib.loads(path.read_text("utf-8-sig", errors="replace"))).unit
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part) for part in first["loc"] if re.fullmatch(r"[\w.$-]+", str(part)))
        what = "this key is required" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        raise ChaosError(f"{path.name}: {where + ': ' if where else ''}{what}") from None
    except ValueError as error:  # as from a number with thousands of digits
        raise ChaosError(f"{path.name} is not valid TOML: {error}") from None
    if not units:
        raise ChaosError(f"{path.name} describes no unit")
    return units


def expand(value: Any, names: Mapping[str, Value]) -> Any:
    """Evaluate each {expression} in a string. One that is the whole string gives a number."""

    def evaluate(expression: str) -> Any:
        try:
            result = simple_eval(expression, names=dict(names), functions=_FUNCTIONS)
        except (InvalidExpression, SyntaxError, ArithmeticError, TypeError, ValueError, AttributeError) as error:
            known = ", ".join(names) or "none; `frac_bits` defines frac"
            raise ChaosError(f"cannot evaluate {{{expression}}}: {error} (names: {known})") from None
        return int(result) if isinstance(result, float) and result.is_integer() else result

    if not isinstance(value, str):
        return value
    if whole := re.fullmatch(r"\{([^{}]+)\}", value):
        return evaluate(whole[1])
    return re.sub(r"\{([^{}]+)\}", lambda m: str(evaluate(m[1])), value)


def whole(what: str, value: Any, names: Mapping[str, Value], least: int, most: int = 10**6) -> int:
    number = expand(value, names)
    if not isinstance(number, int) or not least <= number <= most:
        raise ChaosError(f"{what} must be a whole number from {least} to {most:,}, not {number!r}")
    return number


def real(what: str, value: Any, names: Mapping[str, Value]) -> float:
    number = expand(value, names)
    if not isinstance(number, int | float) or not abs(number) < float("inf"):
        raise ChaosError(f"{what} must be a number, not {number!r}")
    return number
