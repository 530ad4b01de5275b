"""Train a GRU to forecast a series one step ahead. The defaults are the published settings."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np

from .config import Config
from .errors import ChaosError
from .forecasting import Task, port_format
from .gru import Gru, check_size
from .initialisers import initial_weights
from .model_file import Model
from .scoring import scores
from .torch_tools import array, descend, require_torch, tensor, trainable


@dataclass(frozen=True)
class GruSettings:
    hidden: int = 64
    layers: int = 2
    window: int = 10
    epochs: int = 150
    batch: int = 64
    learning_rate: float = 1e-3
    dropout: float = 0.2  # between layers
    initialiser: str = "lorenz"
    input_scale: float | None = None  # rms of the input's weights; by default whatever the initialiser gives
    seed: int = 0

    def __post_init__(self) -> None:
        check_size(self.hidden, self.layers)
        if min(self.window, self.epochs, self.batch) < 1:
            raise ChaosError("the window, epochs and batch must each be at least 1")
        if not (0 < self.learning_rate < np.inf and 0 <= self.dropout < 1):
            raise ChaosError("the learning rate must be above 0, and the dropout at least 0 and under 1")


def initial_gru(settings: GruSettings) -> Gru:
    n, rng = settings.hidden, np.random.default_rng(settings.seed)

    def drawn(inputs: int, *shape: int, rms: float | None = None) -> np.ndarray:
        return initial_weights(settings.initialiser, int(np.prod(shape)), inputs, n, rng, rms).reshape(shape)

    inputs = [drawn(1, 1, 3 * n, rms=settings.input_scale), *(drawn(n, n, 3 * n) for _ in range(settings.layers - 1))]
    return Gru(tuple((w, drawn(n, n, 3 * n), drawn(n, 3 * n)) for w in inputs), drawn(n, n + 1))


def with_fitted_head(gru: Gru, task: Task, window: int) -> Gru:
    """Least squares on the last state alone, which makes a working network of any size without PyTorch."""
    windows, targets = task.windows(window)
    features = np.c_[gru.features(windows)[:, -1], np.ones(len(windows))]
    return replace(gru, head=np.linalg.solve(features.T @ features + np.eye(gru.hidden + 1), features.T @ targets))


def train_gru(task: Task, settings: GruSettings | None = None, say: Callable[[str], None] = lambda line: None) -> Model:
    """Adam on the mean square error. The scores are those of the golden model with the trained weights."""
    require_torch("training a GRU")
    import torch

    from .gru_torch import forward

    settings = settings or GruSettings()
    (windows, targets), rng = task.windows(settings.window), np.random.default_rng(settings.seed)
    weights = trainable(initial_gru(settings).arrays())
    optimiser = torch.optim.Adam(weights.values(), settings.learning_rate, fused=True)
    for epoch in range(1, settings.epochs + 1):
        for batch in np.split(rng.permutation(len(windows)), range(settings.batch, len(windows), settings.batch)):
            shape = settings.layers - 1, settings.window, len(batch), settings.hidden
            keep = tensor(rng.random(shape, np.float32) >= settings.dropout) / (1 - settings.dropout)
            descend(optimiser, forward(weights, tensor(windows[batch]), keep) - tensor(targets[batch]))
        if epoch % 10 == 0:
            say(f"Epoch {epoch} of {settings.epochs}")
    gru = Gru.from_arrays({name: array(values) for name, values in weights.items()})
    windows, targets = task.windows(settings.window, test=True)
    outputs = gru(windows)
    info = {"settings": asdict(settings), "metrics": scores(targets, outputs[:, -1]), "baseline": task.persistence}
    arrays = gru.arrays() | task.arrays() | {"window": np.array(settings.window)}
    return Model("gru", arrays, Config(format=str(port_format(windows, outputs))), info)
