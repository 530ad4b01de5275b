"""Phase-space reconstruction by delay embedding, with the delay and the dimension chosen from the data."""

import math
from dataclasses import dataclass

import numpy as np

from .errors import ChaosError

_MOST_BINS = 64
_MOST_ROWS, _MOST_CHANNELS, _MOST_DIMENSIONS, _MOST_QUERIES = 10_000, 16, 8, 2000
# Kennel, Brown and Abarbanel's two tests: one more coordinate parts a false neighbour by this many times its
# distance, or to this many standard deviations.
_STRETCH, _FAR = 15, 2
_FEW = 0.01


@dataclass(frozen=True)
class Embedding:
    delay: int
    dimension: int
    information: np.ndarray  # bits that x[t] and x[t - delay] share, for delays from 0
    false_neighbours: np.ndarray  # their share, for dimensions from 1
    at_minimum: bool  # whether the delay is the first minimum of the information


def embed(x: np.ndarray, delay: int, dimension: int) -> np.ndarray:
    """[..., time] to [..., time, dimension], the present last, with zeros before the series starts."""
    span = (dimension - 1) * delay
    padded = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(span, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, span + 1, axis=-1)[..., ::delay]


def choose_embedding(
    values: np.ndarray,
    span: int = 200,
    delay: int | None = None,
    dimension: int | None = None,
    name: str = "the series",
) -> Embedding:
    """For a series, or one in each column. A point reaches back less than `span` rows. A given value is kept.

    The delay is the first minimum of mutual information or, for a series that drifts and has none, the longest
    allowed. The dimension is the first at which false nearest neighbours are under 1%, or have stopped falling.
    """
    columns = [x for x in np.reshape(values, (len(values), -1))[-_MOST_ROWS:].T if np.ptp(x)]
    if not columns or len(values) < 50:
        raise ChaosError(f"{name} is constant or has under 50 rows, so it has no phase space to reconstruct")
    if any(given is not None and given < 1 for given in (delay, dimension)):
        raise ChaosError("the delay and the dimension must be at least 1")
    span = min(span, len(values) // 2)
    if ((dimension or 2) - 1) * (delay or 1) >= span and dimension != 1:
        raise ChaosError(f"(dimension - 1) x delay must be under {span} rows: the window, or half of {name}")
    columns = [(x - x.mean()) / x.std() for x in columns[:: -(-len(columns) // _MOST_CHANNELS)]]
    longest = max((span - 1) // max((dimension or 5) - 1, 1), 1)
    information = np.mean([[_information(x, lag) for lag in range(longest + 2)] for x in columns], axis=0)
    # Three further delays must confirm a minimum, so that the noise of the histogram does not make one.
    minima = [lag for lag in range(1, longest + 1) if information[lag] <= information[lag : lag + 4].min()]
    delay = delay or [*minima, longest][0]
    most = min((span - 1) // delay + 1, _MOST_DIMENSIONS, len(columns[0]) // (2 * delay))
    false = np.mean([[_false_share(x, delay, d) for d in range(1, max(most, 1) + 1)] for x in columns], axis=0)
    enough = (false < _FEW) | (false - np.r_[false[1:], 1] < _FEW)
    return Embedding(delay, dimension or int(enough.argmax()) + 1, information, false, delay in minima[:1])


def _information(x: np.ndarray, lag: int) -> float:
    joint = np.histogram2d(x[lag:], x[: len(x) - lag], min(math.isqrt(len(x)), _MOST_BINS))[0] / (len(x) - lag)
    apart, seen = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
    return float(np.sum(joint[seen] * np.log2(joint[seen] / apart[seen])))


def _false_share(x: np.ndarray, delay: int, dimension: int) -> float:
    from scipy.spatial import KDTree

    points = embed(x, delay, dimension + 1)[dimension * delay :]
    asked = np.arange(0, len(points), -(-len(points) // _MOST_QUERIES))
    distances, found = KDTree(points[:, :-1]).query(points[asked, :-1], min(2 * delay + 2, len(points)))
    # A point within one delay in time is the same passage of the orbit, and no neighbour.
    nearest = np.arange(len(asked)), (np.abs(found - asked[:, None]) > delay).argmax(axis=1)
    distance, parted = np.maximum(distances[nearest], 1e-6), np.abs(points[found[nearest], -1] - points[asked, -1])
    return float(np.mean((parted > _STRETCH * distance) | (np.hypot(distance, parted) > _FAR)))
