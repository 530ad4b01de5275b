"""Import a reservoirpy Reservoir with its linear readout."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import ChaosError
from .esn import MAX_NEURONS, Esn
from .import_common import DOUBLE_ROUNDING, agreement, imported, require_finite, samples_for
from .model_file import Model

_SOURCE = "reservoirpy"
_READOUTS = ("Ridge", "RLS", "LMS")
_WIRES = ("Input", "Output")
_NOISES = ("noise_in", "noise_rc", "noise_fb")


def from_reservoirpy(model_or_reservoir: Any, readout: Any = None, samples: ArrayLike | None = None) -> Model:
    """A fitted `reservoir >> readout` or `ESN`, or the two nodes apart. `samples` is one series of inputs."""
    # Running a node moves its state, and the caller's must stay where it is.
    source = deepcopy(model_or_reservoir)
    is_model = hasattr(source, "edges")
    if is_model and readout is not None:
        raise ChaosError("a reservoirpy Model holds its own readout; pass the samples as samples=...")
    nodes = list(source.nodes) if is_model else [source] if readout is None else [source, deepcopy(readout)]
    reservoir, readout = _parts(nodes)
    feeds = _readout_feeds(source, reservoir, readout) if is_model else ["state"]
    esn = _network(reservoir, readout, feeds)
    given = samples_for(1, samples)
    for node in nodes:
        if node.initialized:
            node.reset()
    theirs = source.run(given.values) if is_model else readout.run(reservoir.run(given.values))
    if isinstance(theirs, dict):
        raise ChaosError(f"the model returns several outputs ({', '.join(map(str, theirs))}); an ESN has one")
    u = given.values[:, 0]
    ours = esn(u)
    reach = abs(esn.w_out[0]) * np.abs(u).max() + np.abs(esn.w_out[1:]).sum() + abs(esn.offsets[-1])
    rounding = max(DOUBLE_ROUNDING, float(np.finfo(np.result_type(reservoir.lr, 1.0)).eps))
    hint = "; a chaotic reservoir amplifies rounding, so try a lower spectral radius"
    info = agreement(_SOURCE, ours, theirs, rounding * reach, hint) | {"neurons": len(esn.w_in)}
    return imported("esn", esn.arrays(), given._replace(values=u), ours, info)


def _kind(node: Any) -> str:
    return type(node).__name__


def _parts(nodes: list[Any]) -> tuple[Any, Any]:
    for node in nodes:
        if _kind(node) not in ("Reservoir", *_READOUTS, *_WIRES):
            raise ChaosError(f"the node {_kind(node)} is not supported; import a Reservoir with a Ridge, RLS or LMS")
        for noise in _NOISES:
            if getattr(node, noise, 0):
                raise ChaosError(f"the reservoir adds noise ({noise}), which the hardware cannot")
        if hasattr(node, "hypers"):
            raise ChaosError("importing needs a model from reservoirpy 0.4 or later")
    reservoirs, readouts = ([node for node in nodes if _kind(node) in kinds] for kinds in (("Reservoir",), _READOUTS))
    if len(reservoirs) != 1 or len(readouts) != 1:
        raise ChaosError(f"an ESN has one Reservoir and one readout, not {len(reservoirs)} and {len(readouts)}")
    return reservoirs[0], readouts[0]


def _readout_feeds(model: Any, reservoir: Any, readout: Any) -> list[str]:
    """'input' or 'state' for each block of the readout's weights, in order."""
    for start, delay, end in model.edges:
        if delay:
            raise ChaosError(f"feedback or a delay from {_kind(start)} to {_kind(end)} is not supported")
    if len(model.inputs) != 1:
        raise ChaosError(f"the model has {len(model.inputs)} input nodes; an ESN has one")

    def feeds(node: Any) -> list[str]:
        return [signal for parent in model.parents[node] for signal in gives(parent)] or ["input"]

    def gives(node: Any) -> list[str]:
        return ["state"] if node is reservoir else ["output"] if node is readout else feeds(node)

    if [signal for node in model.outputs for signal in gives(node)] != ["output"]:
        raise ChaosError(f"the model's outputs are {', '.join(map(_kind, model.outputs))}; an ESN gives its readout's")
    if feeds(reservoir) != ["input"] or sorted(feeds(readout)) not in (["state"], ["input", "state"]):
        raise ChaosError(
            "the model has branches; only input >> reservoir >> readout and input >> readout are supported"
        )
    return feeds(readout)


def _matrix(values: Any) -> np.ndarray:
    return np.array(values.toarray() if hasattr(values, "toarray") else values, float)


def _network(reservoir: Any, readout: Any, feeds: list[str]) -> Esn:
    for node, weights in ((reservoir, ("Win", "W", "bias")), (readout, ("Wout",))):
        if any(getattr(node, name, None) is None or callable(getattr(node, name)) for name in weights):
            raise ChaosError(f"the {_kind(node)} is not fitted; call fit before importing it")
    activation = getattr(reservoir.activation, "__name__", _kind(reservoir.activation))
    if activation != "tanh":
        raise ChaosError(f"the reservoir's activation '{activation}' is not supported; an ESN uses tanh")
    if (n := reservoir.units) > MAX_NEURONS:
        raise ChaosError(f"an ESN has at most {MAX_NEURONS} neurons, not {n}")
    if len(leaks := np.unique(reservoir.lr)) != 1:
        raise ChaosError("a per-neuron leak rate (lr) is not supported; an ESN has one for all neurons")
    w_in, w_out = _matrix(reservoir.Win), _matrix(readout.Wout)
    if w_in.shape[1] != 1:
        raise ChaosError(f"the reservoir has {w_in.shape[1]} inputs; an ESN has one")
    if w_out.shape[1] != 1:
        raise ChaosError(f"the readout has {w_out.shape[1]} outputs; an ESN has one")
    if len(w_out) != n + ("input" in feeds):
        raise ChaosError(
            f"the readout takes {len(w_out)} values from {n} neurons; pass the whole model that was fitted"
        )
    w_out = np.r_[0, w_out[:, 0]] if feeds == ["state"] else np.roll(w_out[:, 0], feeds.index("input"))
    esn = Esn(w_in[:, 0], _matrix(reservoir.W), w_out, float(leaks[0]))
    offset = 0.0 if readout.bias is None else readout.bias
    bias = np.r_[np.broadcast_to(_matrix(reservoir.bias).ravel(), n), _matrix(offset).ravel()]
    require_finite(_SOURCE, esn.w_in, esn.w_res, esn.w_out, bias)
    return replace(esn, bias=bias) if bias.any() else esn
