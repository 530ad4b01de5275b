"""Train an echo state network to forecast a series one step ahead."""

from dataclasses import asdict, dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from .config import Config
from .errors import ChaosError, unknown
from .esn import MAX_NEURONS, Activation, Esn
from .forecasting import WASHOUT, Task, port_format
from .initialisers import initial_weights
from .model_file import Model
from .tanh import float_published

TANHS: dict[str, Activation] = {"table": np.tanh, "published": float_published}
_RIDGES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_EARLY_SHARE = 0.8


@dataclass(frozen=True)
class EsnSettings:
    neurons: int = 100
    density: float = 0.1
    spectral_radius: float = 0.9
    leak: float = 0.3
    ridge: float | None = None  # by default chosen from the training rows; 1e-4 is the published fit
    initialiser: str = "lorenz"
    tanh: str = "table"
    input_scale: float | None = None  # rms of w_in; by default whatever the initialiser gives
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.neurons <= MAX_NEURONS:
            raise ChaosError(f"an ESN has 1 to {MAX_NEURONS} neurons, not {self.neurons}")
        if not 0 < self.density <= 1:
            raise ChaosError(f"the density must be above 0 and at most 1, not {self.density}")
        if not ((self.ridge is None or 0 < self.ridge < np.inf) and 0 < self.spectral_radius < np.inf):
            raise ChaosError("the ridge parameter and the spectral radius must be above 0")
        if self.tanh not in TANHS:
            raise unknown("tanh", self.tanh, TANHS)


def reservoir(settings: EsnSettings) -> Esn:
    """An untrained network: its readout is zero."""
    n, rng = settings.neurons, np.random.default_rng(settings.seed)
    count = max(round(settings.density * n * n), 1)
    w_in = initial_weights(settings.initialiser, n, 1, n, rng, settings.input_scale)
    w_res = np.zeros((n, n))
    w_res.flat[rng.choice(n * n, count, replace=False)] = initial_weights(settings.initialiser, count, n, n, rng)
    radius = np.abs(np.linalg.eigvals(w_res)).max()
    # A pattern without a cycle has no eigenvalue to scale by.
    scale = settings.spectral_radius / radius if radius > 1e-9 else 1.0
    return Esn(w_in, w_res * scale, np.zeros(n + 1), settings.leak)


def train_esn(task: Task, settings: EsnSettings | None = None) -> Model:
    """Fit the readout by ridge regression, through the activation that the hardware will use."""
    settings = settings or EsnSettings()
    esn = reservoir(settings)
    with threadpool_limits(1):  # between the steps of the recurrence, BLAS threads only spin
        return _fitted(esn, task, settings)


def _fitted(esn: Esn, task: Task, settings: EsnSettings) -> Model:
    activation, u = TANHS[settings.tanh], task.scaled
    # Sums of products of [u, s, next u], over the early and the late part of the training rows.
    early, late = np.zeros((2, settings.neurons + 2, settings.neurons + 2))
    start, boundary = 0, WASHOUT + int(_EARLY_SHARE * (task.split - 1 - WASHOUT))
    for features in esn.features(u[: task.split - 1], activation):
        at = start + np.arange(len(features))
        rows, start = np.c_[features, u[at + 1]], start + len(features)
        for sums, part in ((early, rows[(at >= WASHOUT) & (at < boundary)]), (late, rows[at >= boundary])):
            sums += part.T @ part
    prior, ridge = np.zeros(settings.neurons + 1), settings.ridge
    if ridge is None:
        # Prices leave the range that they were trained on, where a readout that is free to bend does worse than
        # repeating the last value. So shrink toward that, as strongly as the late training rows call for.
        prior[0] = 1
        residuals = {value: np.r_[_readout(early, value, prior), -1] for value in _RIDGES}
        ridge = min(_RIDGES, key=lambda value: residuals[value] @ late @ residuals[value])
    esn = replace(esn, w_out=_readout(early + late, ridge, prior))
    predictions = esn(u, activation)
    info = {
        "settings": asdict(settings),
        "ridge": ridge,
        "metrics": task.score(predictions),
        "baseline": task.persistence,
    }
    config = Config(format=str(port_format(u, predictions)), parameters={"tanh": settings.tanh})
    return Model("esn", esn.arrays() | task.arrays(), config, info)


def _readout(sums: np.ndarray, ridge: float, prior: np.ndarray) -> np.ndarray:
    return np.linalg.solve(sums[:-1, :-1] + ridge * np.eye(len(prior)), sums[:-1, -1] + ridge * prior)
