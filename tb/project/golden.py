"""Our golden models as a user's oracle, in the formats of the user's ports."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...golden.errors import ChaosError, unknown
from ...golden.esn import Esn, fixed_esn
from ...golden.fixed import requantise
from ...golden.gru import Gru, fixed_gru
from ...golden.linear import dot, matvec
from ...golden.mlp import Mlp, operating_inputs
from ...golden.mlp_fixed import fixed_mlp
from ...golden.model_file import load_model
from ...golden.precision import Precision
from ...golden.rounding import Probe
from ...golden.tanh import fixed_tanh
from ..unit import Beats, ModelStep, Port
from .python_models import Interface


@dataclass(frozen=True)
class Golden:
    """Both take one [rows, count] array for each input."""

    fixed: Callable[..., np.ndarray]  # and first a probe
    real: Callable[..., np.ndarray]
    counts: tuple[int, ...]  # what each input, and then the output, must have
    stateful: bool = False


def _elementwise(name: str, inputs: list[Port], out: Port, p: Precision) -> Golden:
    fracs = [port.format.frac for port in inputs]

    def fixed(probe: Probe, *values: np.ndarray) -> np.ndarray:
        exact = [v.astype(object) for v in values] if sum(port.format.width for port in inputs) > 61 else values
        if name == "multiply":
            total, frac = exact[0] * exact[1], sum(fracs)
        else:
            total, frac = (
                sum(
                    v.astype(object) << (max(fracs) - f) if len(set(fracs)) > 1 else v
                    for v, f in zip(exact, fracs, strict=True)
                ),
                max(fracs),
            )
        return requantise(total, frac, out.format, p.rounding, p.overflow, probe)

    real: Any = np.multiply if name == "multiply" else lambda *values: sum(values)
    return Golden(fixed, real, (out.count or 1,) * (len(inputs) + 1))


def _named(name: str, inputs: list[Port], out: Port, p: Precision) -> Golden:
    arity = {"round": 1, "tanh": 1, "tanh_published": 1, "add": 2, "multiply": 2, "dot": 2, "matvec": 2}
    if name not in arity:
        raise unknown("golden model", name, arity)
    if len(inputs) != arity[name]:
        raise ChaosError(f"golden:{name} takes {arity[name]} inputs, not {len(inputs)}")
    formats, modes = (inputs[0].format, inputs[-1].format, out.format), (p.rounding, p.overflow)
    rows, columns = out.count or 1, inputs[-1].count or 1
    if name.startswith("tanh"):
        tanh = fixed_tanh(p, inputs[0].format, published=name != "tanh", default=out.format)
        return Golden(lambda probe, x: tanh(x, probe), np.tanh, (rows, rows))
    if name == "dot":
        return Golden(
            lambda probe, a, b: dot(a, b, formats, *modes, probe),
            lambda a, b: (a * b).sum(axis=1),
            (columns, columns, 1),
        )
    if name == "matvec":
        return Golden(
            lambda probe, w, x: matvec(w.reshape(-1, rows, columns), x, formats, *modes, probe),
            lambda w, x: np.einsum("nrc,nc->nr", w.reshape(-1, rows, columns), x),
            (rows * columns, columns, rows),
        )
    return _elementwise(name, inputs, out, p)


def _trained(path: Path, inputs: list[Port], out: Port, p: Precision) -> Golden:
    model = load_model(path)
    if len(inputs) != 1 or inputs[0].format != out.format:
        raise ChaosError(f"{path.name} needs one input and one output, in the same format")
    if "w_res" in model.arrays:
        esn = Esn.from_arrays(model.arrays)
        network = fixed_esn(esn, p, model.config.parameters.get("tanh") == "published")
        return Golden(lambda probe, u: network(u[:, 0].copy(), probe), lambda u: esn(u[:, 0]), (1, 1), stateful=True)
    if "U1" in model.arrays:
        gru = fixed_gru(ideal := Gru.from_arrays(model.arrays), p)
        return Golden(lambda probe, u: gru(u.T, probe), lambda u: ideal(u.T), (1, 1), stateful=True)
    if "W1" not in model.arrays:
        raise ChaosError(f"{path.name} is not the model of an MLP, an ESN or a GRU")
    mlp = Mlp.from_arrays(model.arrays)
    fixed = fixed_mlp(mlp, p, operating_inputs(mlp, model.arrays))
    return Golden(lambda probe, x: fixed(x, probe), mlp, (mlp.sizes[0], mlp.sizes[-1]))


def golden_model(
    name: str, root: Path, interface: Interface, precision: Precision
) -> tuple[ModelStep, Callable[[Beats], Beats], bool]:
    """For "golden:NAME" or a model file: the fixed model, its float twin over real values, and whether it has state."""
    inputs = list(interface.inputs)
    if len(interface.outputs) != 1 or interface.ratio != (1, 1):
        raise ChaosError(f"{name} gives one output for each transaction; wrap it in a Python model for anything else")
    out, is_named = interface.outputs[0], name.startswith("golden:")
    golden = _named(name[7:], inputs, out, precision) if is_named else _trained(root / name, inputs, out, precision)
    for port, count in zip((*inputs, out), golden.counts, strict=True):
        if (port.count or 1) != count:
            raise ChaosError(f"{name} needs {count} elements on '{port.name}', which has {port.count or 1}")

    def call(function: Callable[..., np.ndarray], beats: Beats, *first: Any) -> Beats:
        values = [beats[port.name].reshape(-1, port.count or 1) for port in inputs]
        return {out.name: function(*first, *values).reshape(out.shape(len(values[0])))}

    return (
        lambda state, beats, probe: (state, call(golden.fixed, beats, probe)),
        lambda x: call(golden.real, x),
        golden.stateful,
    )
