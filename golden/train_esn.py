"""Train an echo state network to forecast a series one step ahead."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from .config import Config
from .errors import ChaosError, unknown
from .esn import MAX_NEURONS, Esn
from .forecasting import WASHOUT, Task
from .formats import Format
from .initialisers import initial_weights
from .model_file import Model
from .tanh import float_published

TANHS = {"table": np.tanh, "published": float_published}
PORT_FORMAT = Format.parse("Q3.16")


@dataclass(frozen=True)
class EsnSettings:
    neurons: int = 100
    density: float = 0.1
    spectral_radius: float = 0.9
    leak: float = 0.3
    ridge: float = 1e-4
    initialiser: str = "lorenz"
    tanh: str = "table"
    input_scale: float | None = None  # rms of w_in; by default whatever the initialiser gives
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.neurons <= MAX_NEURONS:
            raise ChaosError(f"an ESN has 1 to {MAX_NEURONS} neurons, not {self.neurons}")
        if not 0 < self.density <= 1:
            raise ChaosError(f"the density must be above 0 and at most 1, not {self.density}")
        if not (0 < self.ridge < np.inf and 0 < self.spectral_radius < np.inf):
            raise ChaosError("the ridge parameter and the spectral radius must be above 0")
        if self.tanh not in TANHS:
            raise unknown("tanh", self.tanh, TANHS)


def reservoir(settings: EsnSettings) -> Esn:
    """An untrained network: its readout is zero."""
    n, rng = settings.neurons, np.random.default_rng(settings.seed)
    count = max(round(settings.density * n * n), 1)
    w_in = initial_weights(settings.initialiser, n, 1, n, rng)
    if settings.input_scale:
        w_in *= settings.input_scale / np.sqrt(np.mean(w_in**2))
    w_res = np.zeros((n, n))
    w_res.flat[rng.choice(n * n, count, replace=False)] = initial_weights(
        settings.initialiser, count, n, n, rng
    )
    radius = np.abs(np.linalg.eigvals(w_res)).max()
    # A pattern without a cycle has no eigenvalue to scale by.
    scale = settings.spectral_radius / radius if radius > 1e-9 else 1.0
    return Esn(w_in, w_res * scale, np.zeros(n + 1), settings.leak)


def train_esn(task: Task, settings: EsnSettings | None = None) -> Model:
    """Fit the readout by ridge regression, through the activation that the hardware will use."""
    settings = settings or EsnSettings()
    esn, activation, u = reservoir(settings), TANHS[settings.tanh], task.scaled
    gram, moment, start = settings.ridge * np.eye(settings.neurons + 1), np.zeros(settings.neurons + 1), 0
    for rows in esn.features(u[: task.split - 1], activation):
        skip = max(WASHOUT - start, 0)
        gram += rows[skip:].T @ rows[skip:]
        moment += rows[skip:].T @ u[start + skip + 1 : start + len(rows) + 1]
        start += len(rows)
    esn = replace(esn, w_out=np.linalg.solve(gram, moment))
    predictions = esn(u, activation)
    info = {"settings": asdict(settings), "metrics": task.score(predictions), "baseline": task.persistence}
    config = Config(format=str(port_format(u, predictions)), parameters={"tanh": settings.tanh})
    return Model("esn", esn.arrays() | task.arrays(), config, info)


def port_format(*signals: np.ndarray) -> Format:
    """Q3.16, with more integer bits where the test part leaves the training range by that much."""
    peak = 1.1 * max(float(np.abs(signal).max()) for signal in signals)
    return Format.union(PORT_FORMAT, Format.covering(-peak, peak, PORT_FORMAT.frac))
