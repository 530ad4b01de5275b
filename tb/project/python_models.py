"""A user's Python function as a unit's model or float reference."""

import copy
import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...golden import exact
from ...golden.errors import ChaosError
from ...golden.fixed import quantise, to_real
from ...golden.rounding import Probe
from ..unit import Beats, ModelStep, Port, join, rows_of, select
from .functions import Function, users_code

_NARROW = re.compile(rb"\b(u?int(8|16|32)|uint64)\b")


@dataclass(frozen=True)
class Interface:
    """The data ports, without the `last` flags of frames."""

    inputs: Sequence[Port]
    outputs: Sequence[Port]
    ratio: tuple[int, int] | None
    extras: Mapping[str, Any]  # passed to a function that has an argument of that name


def arguments_of(function: Function) -> list[str]:
    """Return the arguments that can be passed by name."""
    try:
        parameters = inspect.signature(function.call).parameters.values()
    except (TypeError, ValueError):
        return []
    return [parameter.name for parameter in parameters if parameter.kind != parameter.POSITIONAL_ONLY]


class _Overflows:
    """Takes numpy's log of arithmetic errors, and notes whether a scalar has overflowed."""

    seen = False

    def write(self, message: str) -> None:
        self.seen |= "scalar" in message


class FunctionModel:
    """A function as a model over raw integers or, with `real`, over real values, which are then what it returns."""

    def __init__(self, function: Function, interface: Interface, real: bool) -> None:
        self.function, self.interface, self.real = function, interface, real
        wanted, names = arguments_of(function), [port.name for port in interface.inputs]
        self.extras = {name: value for name, value in interface.extras.items() if name in wanted and name not in names}
        self.has_state = "state" in wanted and "state" not in names
        self.by_name = set(names) <= set(wanted)
        self.wide = any(port.format.dtype == "object" for port in interface.outputs)
        self.python_scalars = not real

    def __call__(self, state: Any, beats: Beats, _probe: Probe) -> tuple[Any, Beats]:
        try:
            state, result = self._run(state, beats, self.python_scalars)
        except ChaosError as error:
            if not self.python_scalars:
                raise
            try:  # it may use what only numpy's scalars can do, such as `astype`
                state, result = self._run(state, beats, python_scalars=False)
            except ChaosError:
                raise error from None
            self.python_scalars = False
        ratio = self.interface.ratio
        rows = ratio and rows_of(beats) // ratio[0] * ratio[1]
        return state, _outputs(self.function.name, result, self.interface.outputs, rows, self.real)

    def _run(self, state: Any, beats: Beats, python_scalars: bool) -> tuple[Any, Any]:
        function, overflows = self.function, _Overflows()
        values = {port.name: self._argument(port, beats[port.name]) for port in self.interface.inputs}
        token = exact.python_scalars.set(python_scalars)
        try:
            with function.running(), np.errstate(all="ignore", over="log", call=overflows):
                state = copy.deepcopy(state or {}) if self.has_state else None
                keywords = self.extras | ({"state": state} if self.has_state else {})
                arguments = () if self.by_name else values.values()
                result = function.call(*arguments, **keywords, **(values if self.by_name else {}))
        finally:
            exact.python_scalars.reset(token)
        # numpy does not say which type overflowed, and a model that names a narrow one means it to wrap.
        if overflows.seen and not self.real and not any(_NARROW.search(f.read_bytes()) for f in function.files):
            raise ChaosError(f"{function.name} overflows a numpy int64 scalar; convert it with int() first")
        return state, result

    def _argument(self, port: Port, raw: np.ndarray) -> np.ndarray:
        if self.real:
            return to_real(raw, port.format)
        return np.array(raw, object if self.wide else None).view(exact.Exact)


def _outputs(source: str, result: Any, ports: Sequence[Port], rows: int | None, real: bool) -> Beats:
    names = [port.name for port in ports]
    if not isinstance(result, dict):
        several = len(ports) > 1 and isinstance(result, tuple | list) and len(result) == len(ports)
        result = dict(zip(names, result if several else [result], strict=False))
    if set(result) != set(names) or any(value is None for value in result.values()):
        raise ChaosError(f"{source} must return {', '.join(names)}: one array, a tuple in that order, or a dict")
    outputs = {}
    for port in ports:
        values = result[port.name]
        if hasattr(values, "n_frac"):
            values = values.get_val() if real else quantise(values, port.format)
        with users_code(source):
            values = np.asarray(values) if hasattr(values, "dtype") else np.array(values, object)
        if rows is None:  # a frame gives any number of outputs, and a lone one needs no list
            values = values[None] if values.ndim < len(port.shape(0)) else values
        count = len(values) if rows is None else rows
        if values.shape != port.shape(count):
            raise ChaosError(
                f"{source} returned shape {values.shape} for '{port.name}', and {port.shape(count)} is due"
            )
        outputs[port.name] = _reals(source, port, values) if real else _integers(source, port, values)
    if len({len(values) for values in outputs.values()}) > 1:
        raise ChaosError(f"{source} returned outputs of different lengths")
    return outputs


def _reals(source: str, port: Port, values: np.ndarray) -> np.ndarray:
    with users_code(source):
        values = values.astype(np.float64)
    if np.isnan(values).any():
        raise ChaosError(f"{source} returned NaN for '{port.name}'; keep the inputs in its domain with `min` and `max`")
    return values


def _integers(source: str, port: Port, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "ib":
        return values.astype(np.int64)
    with users_code(source), np.errstate(invalid="ignore"):
        fractional = values[values % 1 != 0]
    if fractional.size:
        raise ChaosError(
            f"{source} returned {fractional[0]} for '{port.name}', but a model gives raw integers; "
            "for real values use `reference` and `tolerance`"
        )
    whole = np.frompyfunc(int, 1, 1)(values)
    return whole.astype(np.int64) if whole.min(initial=0) >= -(2**63) and whole.max(initial=0) < 2**63 else whole


def saturated(model: ModelStep, ports: Sequence[Port]) -> ModelStep:
    """A float reference may go beyond the output's range, where the best that hardware can do is saturate."""

    def step(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        state, out = model(state, beats, probe)
        return state, {
            p.name: np.clip(out[p.name], p.format.real(p.range[0]), p.format.real(p.range[1])) for p in ports
        }

    return step


def with_history(model: ModelStep) -> ModelStep:
    """For a function that computes all outputs from all inputs since reset, as a convolution does."""

    def step(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        past, given = state or ({}, 0)
        outputs = model(None, history := join([past, beats]), probe)[1]
        return (history, rows_of(outputs)), select(outputs, slice(given, None))

    return step


def by_frames(model: ModelStep, in_last: str | None, size: int, out_last: str | None) -> ModelStep:
    """Call the model a frame at a time, and flag the last output of each. Without `in_last` a frame is `size` rows."""

    def step(state: Any, beats: Beats, probe: Probe) -> tuple[Any, Beats]:
        ends = np.flatnonzero(beats[in_last]) + 1 if in_last else np.arange(size, rows_of(beats) + 1, size)
        frames = []
        for start, end in zip([0, *ends], ends, strict=False):
            state, out = model(state, select(beats, slice(start, end)), probe)
            frames.append(out | ({out_last: np.arange(rows_of(out))[::-1] == 0} if out_last else {}))
        outputs = join(frames)
        return state, outputs | ({out_last: outputs[out_last].astype(np.int64)} if out_last else {})

    return step
