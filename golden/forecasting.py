"""What every one-step forecaster shares: its data, the split and the scaling."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np

from .errors import ChaosError
from .formats import Format
from .scoring import Scores, scores
from .systems import FLOWS, integrate, mackey_glass

SYSTEMS = ("mackey_glass", *FLOWS)
PORT_FORMAT = Format.parse("Q3.16")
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

    def windows(self, length: int, test: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The `length` values before each target of the training or the test part, and the targets."""
        if length >= self.split:
            raise ChaosError(f"{self.name} has {self.split} training rows, too few for a window of {length}")
        part = self.scaled[self.split - length :] if test else self.scaled[: self.split]
        return np.lib.stride_tricks.sliding_window_view(part[:-1], length), part[length:]

    def score(self, predictions: np.ndarray) -> Scores:
        """Test scores of `predictions`, where element n is made after seeing value n."""
        return scores(self.scaled[self.split :], predictions[self.split - 1 : len(self.values) - 1])

    @property
    def persistence(self) -> Scores:
        """The scores of repeating the last value."""
        return self.score(self.scaled)


def system_name(source: str) -> str:
    return source.lower().replace("-", "_").replace("ö", "o")


def is_system(source: str | Path) -> bool:
    return system_name(str(source)) in SYSTEMS and not Path(source).is_file()


def load_task(
    source: str | Path,
    column: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    start: str | None = None,
    end: str | None = None,
) -> Task:
    """A series file, from the day `start` to the day `end`, or the x coordinate of a chaotic system by name."""
    name, values, dates = load_values(source, column, date_order, decimal)
    if not (start or end):
        return Task.of(name, values)
    if dates is None:
        raise ChaosError(f"{source} has no dates for --from and --to to choose by")
    try:
        first, last = (np.datetime64(date.fromisoformat(day)) for day in (start or "0001-01-01", end or "9999-12-31"))
    except ValueError as error:
        raise ChaosError(f"--from and --to take a day like 2021-01-04: {error}") from None
    days = dates.astype("datetime64[D]")
    if len(values := values[(first <= days) & (days <= last)]) < MIN_ROWS:
        raise ChaosError(
            f"--from and --to leave {len(values)} rows of {name}, which runs from {days[0]} to {days[-1]}; "
            f"training needs {MIN_ROWS}"
        )
    return Task.of(name, values)


def load_values(
    source: str | Path, column: str | None = None, date_order: str | None = None, decimal: str | None = None
) -> tuple[str, np.ndarray, np.ndarray | None]:
    """The name, the values and the dates of a file's column or of a system."""
    if is_system(source):
        name, rows = system_name(str(source)), _SYSTEM_ROWS + _TRANSIENT
        if column not in (None, "x"):
            raise ChaosError(f"{name} is a system, of which x is taken; --column is for files")
        x = mackey_glass(rows) if name == "mackey_glass" else integrate(FLOWS[name], (1, 1, 1), 0.005, rows, 4)[:, 0]
        return name, x[_TRANSIENT:], None
    from .series import read_series

    series = read_series(Path(source), column, date_order, decimal)
    return series.name, series.values, series.dates


def port_format(*signals: np.ndarray) -> Format:
    """Q3.16, with more integer bits where the test part leaves the training range by that much."""
    peak = 1.1 * max(float(np.abs(signal).max()) for signal in signals)
    return Format.union(PORT_FORMAT, Format.covering(-peak, peak, PORT_FORMAT.frac))
