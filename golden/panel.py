"""Many channels forecast far ahead: the split, the scaling, and the windows of each part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .errors import ChaosError
from .forecasting import is_system, load_values
from .scoring import Scores, pooled_scores

if TYPE_CHECKING:
    from .series import Series

PARTS = ("training", "validation", "test")
_SHARES = (70, 10, 20)
# The ETT benchmarks are split by custom into 12, 4 and 4 months of 30 days.
_ETT_COLUMNS, _ETT_DAYS = {"hufl", "hull", "mufl", "mull", "lufl", "lull", "ot"}, (360, 120, 120)
_CHUNK = 256


@dataclass(frozen=True)
class Panel:
    """Each channel is forecast from its own past: `horizon` rows from the `window` before them."""

    name: str
    values: np.ndarray  # [row, channel]
    rows: tuple[int, ...]  # of each part, in time order
    window: int = 96
    horizon: int = 96
    notes: tuple[str, ...] = ()  # on how its file was read

    def __post_init__(self) -> None:
        if min(self.window, self.horizon) < 1:
            raise ChaosError("the window and the horizon must be at least 1")
        if sum(self.rows) > len(self.values):
            raise ChaosError(f"the split takes {sum(self.rows):,} rows, and {self.name} has {len(self.values):,}")
        for part, rows, least in zip(PARTS, self.rows, (self.window + self.horizon, *[self.horizon] * 2), strict=True):
            if rows < least:
                raise ChaosError(
                    f"the {part} part of {self.name} has {rows:,} rows, and a window of {self.window} with a horizon "
                    f"of {self.horizon} needs {least}; shorten them, or change --split: shares that add up to 100, "
                    "or else rows"
                )

    @cached_property
    def scaled(self) -> np.ndarray:
        """Z-scored by the training part alone. A channel that is constant there is only shifted."""
        training = self.values[: self.rows[0]]
        return (self.values - training.mean(axis=0)) / np.where(np.ptp(training, axis=0), training.std(axis=0), 1)

    def count(self, part: str) -> int:
        return len(self._spans(part)) * self.values.shape[1]

    def take(self, part: str, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These windows of a part, and their targets. Windows may reach into the part before; targets never do."""
        spans = self._spans(part)[np.divmod(numbers, self.values.shape[1])]
        return spans[:, : self.window], spans[:, self.window :]

    def chunks(self, part: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        count = self.count(part)
        return (self.take(part, np.arange(at, min(at + _CHUNK, count))) for at in range(0, count, _CHUNK))

    def score(self, part: str, predict: Callable[[np.ndarray], np.ndarray]) -> Scores:
        return pooled_scores((targets, predict(windows)) for windows, targets in self.chunks(part))

    def _spans(self, part: str) -> np.ndarray:
        end = sum(self.rows[: PARTS.index(part) + 1])
        start = max(end - self.rows[PARTS.index(part)] - self.window, 0)
        return np.lib.stride_tricks.sliding_window_view(self.scaled[start:end], self.window + self.horizon, axis=0)


def _customary_split(channels: "list[Series]") -> tuple[int, ...] | None:
    dates = channels[0].dates
    if dates is None or len(dates) < 2 or not {str(series.column).lower() for series in channels} <= _ETT_COLUMNS:
        return None
    rows = tuple(int(np.timedelta64(days, "D") / np.median(np.diff(dates))) for days in _ETT_DAYS)
    return rows if sum(rows) <= len(dates) else None


def _notes(channels: "list[Series]", training_rows: int) -> Iterator[str]:
    names = [series.column or f"column {series.column_index}" for series in channels]
    yield f"Channels (--column picks some): {', '.join(names[:20])}{', ...' * (len(names) > 20)}"
    for name, series in zip(names, channels, strict=True):
        if series.missing_rows:
            yield f"{name} lacks {series.missing_rows:,} of its {len(series.values):,} values, which were filled in"
        if not np.ptp(series.values[:training_rows]):
            yield f"{name} is constant in the training part, so it stays unscaled and can dominate the scores"


def load_panel(
    source: str | Path,
    columns: Sequence[str] = (),
    window: int = 96,
    horizon: int = 96,
    split: Sequence[float] | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> Panel:
    """`split` is three shares that add up to 1 or 100, or else three counts of rows."""
    if is_system(source):
        name, x, _ = load_values(source, *columns[:1])
        values, channels = x[:, None], []
    else:
        from .series import read_channels

        channels = read_channels(source, date_order, decimal, columns)
        name, values = channels[0].name, np.column_stack([series.values for series in channels])
    custom = _customary_split(channels) if channels else None
    parts = np.array(split or custom or _SHARES, float)
    if len(parts) != 3 or not (np.isfinite(parts) & (parts > 0)).all():
        raise ChaosError("a split is three numbers above 0: training, validation and test")
    if np.isclose(parts.sum(), (1, 100)).any():
        training, _, test = (len(values) * parts / parts.sum() + 1e-6).astype(int)
        parts = np.array([training, len(values) - training - test, test])
    if (parts % 1).any():
        raise ChaosError("the shares of a split must add up to 1 or to 100")
    panel = Panel(name, values, tuple(map(int, parts)), window, horizon)
    return replace(panel, notes=tuple(_notes(channels, panel.rows[0]))) if channels else panel
