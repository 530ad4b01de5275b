"""What the importers share: the samples, the folding of affine steps into layers, and the check against the source."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .config import Config
from .errors import ChaosError
from .forecasting import port_format
from .mlp import Mlp
from .model_file import Model

DEFAULT_ROWS = 1000
DOUBLE_ROUNDING = 2.0**-40  # above a double's own, since folding hides the cancellation inside the source's steps
_MARGIN = 32  # over the typical rounding error


class Samples(NamedTuple):
    values: np.ndarray  # [rows, inputs]
    origin: str


def samples_for(inputs: int, given: ArrayLike | None) -> Samples:
    if given is None:
        values = np.random.default_rng(0).uniform(-1, 1, (DEFAULT_ROWS, inputs))
        return Samples(values, "none given, so seeded uniform in [-1, 1]")
    try:
        values = np.asarray(given).astype(float, casting="unsafe" if np.isrealobj(given) else "safe")
    except (TypeError, ValueError) as error:
        raise ChaosError("the samples must be a table of real numbers") from error
    if values.ndim < 2 and inputs in (1, values.size):
        values = values.reshape(-1, inputs)
    if values.ndim < 2 or not values.size or values[0].size != inputs:
        raise ChaosError(f"the samples must have the shape (rows, {inputs}), not {values.shape}")
    if not np.isfinite(values).all():
        raise ChaosError("the samples must be finite, and some are NaN or infinite")
    return Samples(values.reshape(-1, inputs), "given")


def read_samples(path: Path) -> np.ndarray:
    """A .npy array, or comma-separated rows under an optional header."""
    try:
        if path.suffix.lower() == ".npy":
            with path.open("rb") as file:
                return np.lib.format.read_array(file, allow_pickle=False)
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        if lines and not any(_is_number(cell) for cell in lines[0].split(",")):
            del lines[0]
        if not lines:
            raise ChaosError(f"{path} has no rows of samples")
        return np.loadtxt(lines, delimiter=",", quotechar='"', comments=None, ndmin=2)
    except (ValueError, EOFError) as error:
        raise ChaosError(f"{path} is not a .npy or comma-separated table of numbers: {first_line(error)}") from error


def _is_number(cell: str) -> bool:
    try:
        float(cell.strip(' "'))
    except ValueError:
        return False
    return True


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


class Chain(NamedTuple):
    """Finished layers, then x @ weights + bias still open. Weights of one dimension stand for a diagonal."""

    layers: tuple[tuple[np.ndarray, np.ndarray, str], ...]
    weights: np.ndarray
    bias: np.ndarray


def empty_chain(inputs: int) -> Chain:
    return Chain((), np.ones(inputs), np.zeros(inputs))


def scaled(chain: Chain, scale: Any = 1.0, offset: Any = 0.0) -> Chain:
    return Chain(chain.layers, chain.weights * scale, chain.bias * scale + offset)


def dense(chain: Chain, weights: np.ndarray, bias: Any = 0.0) -> Chain:
    product = chain.weights[:, None] * weights if chain.weights.ndim == 1 else chain.weights @ weights
    return Chain(chain.layers, product, chain.bias @ weights + bias)


def activated(chain: Chain, activation: str) -> Chain:
    if activation == "logistic":  # 1 / (1 + exp(-z)) = (1 + tanh(z / 2)) / 2
        return scaled(activated(scaled(chain, 0.5), "tanh"), 0.5, 0.5)
    weights = np.diag(chain.weights) if chain.weights.ndim == 1 else chain.weights
    return empty_chain(len(chain.bias))._replace(layers=(*chain.layers, (weights, chain.bias, activation)))


def mlp_model(
    chain: Chain, samples: Samples, predict: Callable[[np.ndarray], np.ndarray], source: str, rounding: float
) -> Model:
    """`rounding` is the relative error of one operation in the source."""
    nothing_open = chain.weights.ndim == 1 and (chain.weights == 1).all() and not chain.bias.any()
    layers = chain.layers if chain.layers and nothing_open else activated(chain, "linear").layers
    mlp = Mlp(*zip(*layers, strict=True))
    require_finite(source, *mlp.weights, *mlp.biases)
    x, variance = samples.values, np.zeros_like(samples.values)
    # Errors add in quadrature: a worst-case bound grows so fast with depth that it would accept anything.
    for w, b, y in zip(mlp.weights, mlp.biases, mlp.layers(x), strict=True):
        x, variance = y, variance @ w**2 + (np.abs(x) @ np.abs(w) + np.abs(b) + np.abs(y)) ** 2
    info = agreement(source, x, predict(samples.values), rounding * np.sqrt(variance.max(axis=0)))
    info |= {"sizes": list(mlp.sizes), "activations": list(mlp.activations)}
    return imported("mlp", mlp.arrays(), samples, x, info)


def require_finite(source: str, *weights: np.ndarray) -> None:
    if not all(np.isfinite(values).all() for values in weights):
        raise ChaosError(f"{source} has weights that are NaN or infinite")


def agreement(source: str, ours: np.ndarray, theirs: np.ndarray, typical: Any, hint: str = "") -> dict[str, Any]:
    """`typical` is the error that float rounding alone gives, for each output."""
    if np.size(theirs) != ours.size:
        raise ChaosError(f"{source} predicts {np.size(theirs)} values for the samples, and its import {ours.size}")
    difference = np.abs(ours - np.reshape(theirs, ours.shape))
    if not np.isfinite(difference).all():
        raise ChaosError(f"{source} predicts NaN or infinity for the samples")
    if (difference > _MARGIN * typical).any():
        raise ChaosError(
            f"the import differs from the predictions of {source} by up to {difference.max():.3g}, "
            f"which is beyond float rounding{hint}"
        )
    return {"source": source, "max_difference": float(difference.max())}


def imported(
    unit: str, arrays: dict[str, np.ndarray], samples: Samples, outputs: np.ndarray, info: dict[str, Any]
) -> Model:
    config = Config(format=str(port_format(samples.values, outputs)))
    described = {"samples": samples.origin, "sample_rows": len(samples.values)}
    return Model(unit, arrays | {"samples": samples.values}, config, info | described)
