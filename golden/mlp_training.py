"""Train an MLP to step a chaotic system, and accept it only if it stays chaotic in closed loop, in fixed point."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from .config import Config
from .errors import ChaosError, unknown
from .fixed import to_real
from .forecasting import MIN_ROWS, system_name
from .formats import Format
from .mlp import Mlp, loop_inputs, operating_inputs, published
from .mlp_fixed import fixed_mlp
from .mlp_refining import refined
from .model_file import Model
from .orbits import lyapunov, period
from .oscillators import SYSTEMS, Ode, attractor_distance, domains
from .precision import Precision
from .rounding import Probe
from .scoring import scores

PORT_FORMAT = Format.parse("1.1.30")
LOOP_STEPS = 1_000_000
_TAIL = 20_000  # the steps at the end of that run that are judged
_SHORTEST_PERIOD = 10_000
_FARTHEST = 0.06  # between the attractors, in scaled units
_LEAST_EXPONENT = 1e-3
_EXPONENT_RATIO = 2  # to the ODE's, either way; the kinks of a ReLU network raise its exponent
_AIM = 0.45
_TRAINING_SHARE = 0.8
_KEPT_ROWS = 1500  # of the trajectory, for plots


class DeadOscillator(ChaosError):
    """Every restart gave a network that fails in closed loop."""


@dataclass(frozen=True)
class MlpSettings:
    hidden: tuple[int, ...] = (7, 7)
    window: int = 1  # past samples in the input
    solver: str = "lbfgs"
    iterations: int = 5000
    tolerance: float = 1e-4
    seed: int = 5
    restarts: int = 30

    def __post_init__(self) -> None:
        if not (self.hidden and 1 <= min(self.hidden) <= max(self.hidden) <= 1024 and 1 <= self.window <= 256):
            raise ChaosError("hidden layers have 1 to 1,024 neurons, and the window 1 to 256 samples")
        if min(self.iterations, self.restarts) < 1 or not self.tolerance > 0:
            raise ChaosError("the iterations, the restarts and the tolerance must be above 0")
        if self.solver not in ("lbfgs", "adam"):
            raise unknown("solver", self.solver, ("lbfgs", "adam"))


def load_source(
    source: str, columns: Sequence[str], date_order: str | None, decimal: str | None
) -> tuple[Ode | np.ndarray, int]:
    """A system by name or a file's columns, and the window that suits it: one coordinate alone is not a state."""
    if system_name(source) in SYSTEMS and not Path(source).is_file():
        return SYSTEMS[system_name(source)], 1
    from .series import read_series

    series = [read_series(Path(source), column, date_order, decimal).values for column in [*columns] or [None]]  # type: ignore[list-item]
    if len({len(values) for values in series}) > 1:
        raise ChaosError(f"the columns of {source} start or end on different rows")
    return np.stack(series, axis=1), 1 if len(series) > 1 else 4


def train_mlp(
    source: Ode | np.ndarray, settings: MlpSettings | None = None, progress: Callable[[str], Any] = lambda _: None
) -> Model:
    """From an ODE, or from measured samples [row, coordinate]. Raises DeadOscillator if no seed gives a live one."""
    settings, ode = settings or MlpSettings(), source if isinstance(source, Ode) else None
    states = source.trajectory() if isinstance(source, Ode) else np.reshape(source, (len(source), -1)).astype(float)
    if len(states) < MIN_ROWS + settings.window:
        raise ChaosError(
            f"the series is too short: {len(states)} rows, and training needs {MIN_ROWS + settings.window}"
        )
    split = int(len(states) * _TRAINING_SHARE)
    middle, half = (states[:split].max(axis=0) + states[:split].min(axis=0)) / 2, np.ptp(states[:split], axis=0) / 2
    if not (half > 0).all():
        raise ChaosError("a coordinate is constant over the training rows, so there is nothing to learn")
    scaled = (states - middle) / half
    y, cut = scaled[settings.window :], split - settings.window
    x = loop_inputs(scaled[: settings.window].ravel(), y)
    exponent, verdict = ode.lyapunov(states[:split]) if ode else None, ""
    rival = _rescaled(published(ode.name), x[:cut, -3:], y[:cut]) if ode and ode in SYSTEMS.values() else None
    # A network as large as the published ones should fit the training rows well over twice as closely.
    aim = _AIM * _mse(rival, x[:cut, -3:], y[:cut]) if rival and settings.hidden == MlpSettings().hidden else np.inf
    live = []
    for seed in range(settings.seed, settings.seed + settings.restarts):
        mlp = _fit(x[:cut], y[:cut], settings, seed)
        loop, verdict = _closed_loop(mlp, x[cut // 2], scaled[:split], exponent)
        error = _mse(mlp, x[:cut], y[:cut])
        progress(f"seed {seed}: training MSE {error:.2e}, {verdict or 'chaotic'}")
        live += [] if verdict else [(error, seed, mlp, loop)]
        if not verdict and error <= aim:
            break
    if not live:
        raise DeadOscillator(
            f"none of {settings.restarts} seeds gave a live oscillator; the last one {verdict}. "
            "Try more --restarts, wider --hidden layers or a longer --window; the data may not be chaotic"
        )
    _, seed, mlp, loop = min(live, key=lambda entry: entry[0])
    info = {
        "settings": asdict(settings),
        "metrics": scores(y[cut:], mlp(x[cut:])) | loop | {"source_lyapunov": exponent, "seed": seed},
        "baseline": scores(y[cut:], x[cut:, -y.shape[1] :]),
    }
    if rival:
        info["others"] = {"published weights": scores(y[cut:], rival(x[cut:, -3:]))}
    arrays = mlp.arrays() | {"start": x[cut // 2].copy(), "trajectory": y[cut // 2 :][:_KEPT_ROWS]}
    arrays |= {"middle": middle, "half_range": half}
    if ode and states.shape[1] > 1:
        arrays |= domains(ode, mlp, scaled, middle, half)
    return Model("mlp", arrays, Config(format=str(PORT_FORMAT)), info)


def _mse(mlp: Mlp, x: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean((mlp(x) - y) ** 2))


def _rescaled(mlp: Mlp, x: np.ndarray, y: np.ndarray) -> Mlp:
    """The published networks' own scaling is not known, so give each the one that fits our training rows best."""

    def network(values: np.ndarray) -> Mlp:
        gain, offset = values.reshape(2, -1)
        (w1, w2, w3), (b1, b2, b3) = mlp.weights, mlp.biases
        return replace(
            mlp, weights=(gain[:, None] * w1, w2, w3 / gain), biases=(offset @ w1 + b1, b2, (b3 - offset) / gain)
        )

    return network(least_squares(lambda values: (network(values)(x) - y).ravel(), np.repeat([1.0, 0.0], 3)).x)


def _fit(x: np.ndarray, y: np.ndarray, settings: MlpSettings, seed: int) -> Mlp:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor
    from threadpoolctl import threadpool_limits

    options = {"solver": settings.solver, "max_iter": settings.iterations, "tol": settings.tolerance}
    network = MLPRegressor(hidden_layer_sizes=settings.hidden, random_state=seed, **options)
    # Threads only slow matrices this small, and the closed loop is what judges convergence.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
        network.fit(x, y if y.shape[1] > 1 else y[:, 0])
        activations = ("relu",) * len(settings.hidden) + ("linear",)
        return refined(Mlp(tuple(network.coefs_), tuple(network.intercepts_), activations), x, y)


def _closed_loop(mlp: Mlp, start: np.ndarray, data: np.ndarray, exponent: float | None) -> tuple[dict[str, Any], str]:
    """Its figures, and what is wrong with it, if anything."""
    if not np.abs(mlp.orbit(start, 5000)).max() < 2:
        return {}, "leaves the range of its format"
    fixed, probe = fixed_mlp(mlp, Precision(PORT_FORMAT), operating_inputs(mlp, {"start": start})), Probe()
    orbit = to_real(fixed.orbit(start, LOOP_STEPS, probe), PORT_FORMAT)
    if any(probe.overflows.values()):
        return {}, "overflows in fixed point"
    inputs = loop_inputs(start, orbit)[-_TAIL:]
    own = lyapunov(mlp, inputs) or 0.0
    past = loop_inputs(data[: len(start) // data.shape[1]].ravel(), data[len(start) // data.shape[1] :])
    distance = attractor_distance(inputs, past) / np.sqrt(len(start) / data.shape[1])
    cycle = period(fixed, inputs[-1], 4 * _SHORTEST_PERIOD)
    figures = {"lyapunov": own, "attractor_distance": float(distance), "closed_loop_steps": LOOP_STEPS}
    if own < _LEAST_EXPONENT or (exponent and not 1 / _EXPONENT_RATIO < own / exponent < _EXPONENT_RATIO):
        return figures, f"has a Lyapunov exponent of {own:.2g}" + (
            f" against the ODE's {exponent:.2g}" if exponent else ""
        )
    if cycle and cycle < _SHORTEST_PERIOD:
        return figures, f"falls into a cycle of {cycle} steps"
    return figures, f"is {distance:.2g} from the attractor" if distance > _FARTHEST else ""
