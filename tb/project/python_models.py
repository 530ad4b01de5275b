"""A user's Python function as a unit's model or float reference."""

import copy
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...golden.errors import ChaosError
from ...golden.fixed import quantise, to_real
from ...golden.rounding import Probe
from ..unit import Beats, ModelStep, Port, join, rows_of, select
from .functions import Function, users_code


@dataclass(frozen=True)
class Interface:
    """The data ports, without the `last` flags of frames."""

    inputs: Sequence[Port]
    outputs: Sequence[Port]
    ratio: tuple[int, int] | None
    extras: Mapping[str, Any]  # passed to a function that has an argument of that name


def arguments_of(function: Function) -> list[str]:
    try:
        return list(inspect.signature(function.call).parameters)
    except (TypeError, ValueError):
        return []


def function_model(function: Function, interface: Interface, real: bool) -> ModelStep:
    """Over raw integers or, with `real`, over real values, which are then what it returns."""
    wanted, names = arguments_of(function), [port.name for port in interface.inputs]
    extras = {name: value for name, value in interface.extras.items() if name in wanted and name not in names}
    # Sums that need more than 64 bits would wrap silently in the user's numpy code.
    wide = any(port.format.dtype == "object" for port in interface.outputs)

    def step(state: Any, beats: Beats, _probe: Probe) -> tuple[Any, Beats]:
        values = {
            port.name: to_real(beats[port.name], port.format)
            if real
            else np.array(beats[port.name], object if wide else None)
            for port in interface.inputs
        }
        state = copy.deepcopy(state or {}) if "state" in wanted and "state" not in names else None
        keywords = extras | ({} if state is None else {"state": state})
        with users_code(function.name), np.errstate(all="ignore"):
            by_name = set(names) <= set(wanted)
            result = function.call(**values, **keywords) if by_name else function.call(*values.values(), **keywords)
        rows = interface.ratio and rows_of(beats) // interface.ratio[0] * interface.ratio[1]
        return state, _outputs(function.name, result, interface.outputs, rows, real)

    return step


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
    exact = np.frompyfunc(int, 1, 1)(values)
    return exact.astype(np.int64) if exact.min(initial=0) >= -(2**63) and exact.max(initial=0) < 2**63 else exact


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
