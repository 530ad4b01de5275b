"""What every one-step forecaster shares: its data, the split, the scaling and the scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from .errors import ChaosError
from .systems import FLOWS, integrate, mackey_glass

SYSTEMS = ("mackey_glass", *FLOWS)
WASHOUT = 50
MIN_ROWS = 100
_TRAINING_SHARE = 0.8
_SYSTEM_ROWS, _TRANSIENT = 3000, 500


@dataclass(frozen=True)
class Task:
    """Predict each value from those before it. The first `split` values are for training."""

    name: str
    values: np.ndarray
    split: int

    def __post_init__(self) -> None:
        if self.values.ndim != 1 or len(self.values) < MIN_ROWS:
            raise ChaosError(
                f"{self.name} is too short: it has {len(self.values)} values, and training needs {MIN_ROWS}"
            )
        if not WASHOUT + 1 < self.split < len(self.values):
            raise ChaosError(f"{self.name} cannot be split for training at row {self.split}")
        if not np.isfinite(self.values).all():
            raise ChaosError(f"{self.name} holds a value that is infinite or not a number")
        if np.ptp(self.values[: self.split]) == 0:
            raise ChaosError(f"{self.name} is constant over its first {self.split} rows, so there is nothing to learn")

    @classmethod
    def of(cls, name: str, values: np.ndarray) -> Self:
        return cls(name, np.asarray(values, float), int(len(values) * _TRAINING_SHARE))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(str(arrays["series_name"]), arrays["series"], int(arrays["split"]))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"series_name": np.array(self.name), "series": self.values, "split": np.array(self.split)}

    @property
    def scaled(self) -> np.ndarray:
        """Min-max scaled by the training part alone, so test values may leave [0, 1]."""
        training = self.values[: self.split]
        return (self.values - training.min()) / np.ptp(training)

    def score(self, predictions: np.ndarray) -> dict[str, float | None]:
        """Test scores of `predictions`, where element n is made after seeing value n."""
        return scores(self.scaled[self.split :], predictions[self.split - 1 : len(self.values) - 1])

    @property
    def persistence(self) -> dict[str, float | None]:
        """The scores of repeating the last value."""
        return self.score(self.scaled)


def system_name(source: str) -> str:
    return source.lower().replace("-", "_").replace("ö", "o")


def load_task(
    source: str | Path, column: str | None = None, date_order: str | None = None, decimal: str | None = None
) -> Task:
    """A series file, or the x coordinate of a chaotic system by name."""
    name, rows = system_name(str(source)), _SYSTEM_ROWS + _TRANSIENT
    if name in SYSTEMS and not Path(source).is_file():
        x = mackey_glass(rows) if name == "mackey_glass" else integrate(FLOWS[name], (1, 1, 1), 0.005, rows, 4)[:, 0]
        return Task.of(name, x[_TRANSIENT:])
    from .series import read_series

    series = read_series(Path(source), column, date_order, decimal)
    return Task.of(series.name, series.values)


def scores(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float | None]:
    """MAPE is in percent, over the targets that are not zero. A score that is undefined is None."""
    error, nonzero, variance = predicted - truth, truth != 0, truth.var(axis=0).mean()
    mse = float(np.mean(error**2))
    return {
        "mse": mse,
        "mae": float(np.mean(np.abs(error))),
        "mape": float(100 * np.mean(np.abs(error[nonzero] / truth[nonzero]))) if nonzero.any() else None,
        "r2": float(1 - mse / variance) if variance else None,
    }
