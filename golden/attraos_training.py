"""Train Attraos. The embedding comes from the training part, and the epoch and the learning rate from validation."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from .attraos import tokens_of
from .errors import ChaosError
from .model_file import Model
from .panel import Panel
from .phase_space import Embedding, choose_embedding
from .scoring import fit_linear, persistence
from .torch_tools import DIVERGED, array, descend, device, require_torch, tensor, trainable

_RANK, _MOST_MODES = 16, 16
_MOST_MEMORY = 2**20  # values for each window: tokens x features x states
_SAMPLES, _SAMPLE_VALUES = 48, 2**21  # the test windows that a model keeps for the RTL, and their memory in all


@dataclass(frozen=True)
class AttraosSettings:
    delay: int | None = None  # this and the dimension are chosen from the training part by default
    dimension: int | None = None
    patch: int = 16
    states: int = 64
    learning_rates: tuple[float, ...] = (1e-4,)
    epochs: int = 10
    patience: int = 2  # epochs without a better validation score
    batch: int = 32
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.patch, self.states, self.epochs, self.patience, self.batch) < 1:
            raise ChaosError("the patch, states, epochs, patience and batch must each be at least 1")
        if not self.learning_rates or not all(0 < rate < np.inf for rate in self.learning_rates):
            raise ChaosError("a learning rate must be above 0")


def embedding_of(panel: Panel, settings: AttraosSettings) -> Embedding:
    training, name = panel.scaled[: panel.rows[0]], f"the training part of {panel.name}"
    return choose_embedding(training, panel.window, settings.delay, settings.dimension, name)


def initial_arrays(
    tokens: int, width: int, states: int, horizon: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    def uniform(*shape: int) -> np.ndarray:
        return rng.uniform(-1, 1, shape) / np.sqrt(shape[0])

    steps = np.exp(rng.uniform(np.log(1e-3), np.log(0.1), width))
    return {
        "norm_gain": np.ones(width),
        "norm_bias": np.zeros(width),
        "to_rank": uniform(width, _RANK),
        "to_step": uniform(_RANK, width),
        "step_bias": np.log(np.expm1(steps)),
        **{name: uniform(width, states) for name in ("to_b", "to_c", "to_h")},
        "a_log": np.zeros((width, states)),
        "evolution": rng.random((min(tokens // 2 + 1, _MOST_MODES), states, states, 2)) / states**2,
        "skip": np.ones(width),
        "head": np.zeros((tokens * width, horizon)),
        "head_bias": np.zeros(horizon),
    }


def train_attraos(
    panel: Panel, settings: AttraosSettings | None = None, say: Callable[[str], None] = lambda line: None
) -> Model:
    """The scores are on the z-scored test part, which is read once, after every choice is made."""
    require_torch("training Attraos")
    import torch

    from .attraos_torch import forward

    settings = settings or AttraosSettings()
    if panel.window % settings.patch:
        raise ChaosError(f"the window of {panel.window} must be a multiple of the patch of {settings.patch}")
    embedding = embedding_of(panel, settings)
    shape = {"delay": embedding.delay, "dimension": embedding.dimension, "patch": settings.patch}
    if (memory := panel.window * embedding.dimension * settings.states) > _MOST_MEMORY:
        raise ChaosError(f"window x dimension x states is {memory:,}, and the limit is {_MOST_MEMORY:,}")
    for note in panel.notes:
        say(note)
    say(f"Delay {embedding.delay}, dimension {embedding.dimension}; training on the {device().upper()}")

    def forecast(weights: dict[str, Any], windows: np.ndarray) -> Any:
        tokens, mean, deviation = map(tensor, tokens_of(windows, **shape))
        return forward(weights, tokens) * deviation + mean

    def score(part: str, weights: dict[str, Any]) -> dict[str, Any]:
        def predict(windows: np.ndarray) -> np.ndarray:
            batches = np.split(windows, range(settings.batch, len(windows), settings.batch))
            return array(torch.cat(list(map(partial(forecast, weights), batches))))

        with torch.no_grad():
            return panel.score(part, predict)

    best: dict[str, Any] = {"validation_mse": np.inf}
    for rate in settings.learning_rates:
        rng, history = np.random.default_rng(settings.seed), list[float]()
        sizes = panel.window // settings.patch, settings.patch * embedding.dimension, settings.states, panel.horizon
        weights = trainable(initial_arrays(*sizes, rng))
        optimiser = torch.optim.Adam(weights.values(), rate, fused=True)
        while len(history) < settings.epochs and len(history) - np.argmin([np.inf, *history]) < settings.patience:
            order = rng.permutation(panel.count("training"))
            for at in range(0, len(order), settings.batch):
                windows, targets = panel.take("training", order[at : at + settings.batch])
                descend(optimiser, forecast(weights, windows) - tensor(targets))
            optimiser.param_groups[0]["lr"] /= 2
            history.append(score("validation", weights)["mse"])
            if not np.isfinite(history[-1]):
                raise ChaosError(DIVERGED)
            say(f"Learning rate {rate:g}, epoch {len(history)}: validation MSE {history[-1]:.4f}")
            if history[-1] < best["validation_mse"]:
                best = {"validation_mse": history[-1], "learning_rate": rate, "epoch": len(history)}
                arrays = {name: array(values) for name, values in weights.items()}

    count = min(_SAMPLES, _SAMPLE_VALUES // memory, panel.count("test"))
    windows, targets = panel.take("test", np.random.default_rng(0).choice(panel.count("test"), count, replace=False))
    info = {
        "settings": asdict(settings) | {"window": panel.window, "horizon": panel.horizon},
        "chosen": best | shape | {"channels": panel.values.shape[1], "split": "/".join(map(str, panel.rows))},
        "notes": list(panel.notes),
        "metrics": score("test", trainable(arrays)),
        "baseline": panel.score("test", persistence),
        "others": {"linear": panel.score("test", fit_linear(panel.chunks("training")))},
    }
    kept = {"windows": windows, "targets": targets, "series_name": np.array(panel.name)}
    return Model("diag_mul,scan", arrays | kept | {name: np.array(n) for name, n in shape.items()}, info=info)
