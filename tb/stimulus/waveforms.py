"""Signals for one port, of the kinds that real data has and noise does not. Each gives [rows, elements]."""

from collections.abc import Callable

import numpy as np

from ..unit import Port
from ..values import corner_values, random_values

Waveform = Callable[[Port, np.random.Generator, int], np.ndarray]
_FRACTION_BITS = 52


def noise(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    return random_values(port, rng, rows).reshape(rows, -1)


def exact(port: Port, values: object) -> np.ndarray:
    """Return the values in a type in which sums of a few of them cannot overflow."""
    return np.asarray(values, np.int64 if port.format.width < 60 else object)


def _either(port: Port, choice: np.ndarray, first: int, second: int) -> np.ndarray:
    return exact(port, [first, second])[choice.astype(np.intp)]


def _levels(port: Port, rng: np.random.Generator) -> list[int]:
    """Draw two levels: mostly the two ends of the range, and else corners or any values."""
    others = [*corner_values(port), *noise(port, rng, 8).ravel()[:8].tolist()]
    pool = list(port.range) if rng.random() < 0.6 or len(others) < 2 else others
    return [pool[n] for n in rng.permutation(len(pool))[:2]]


def _times(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Number the samples. The elements of a packed port are either channels, or samples in a row."""
    count = port.count or 1
    if rng.random() < 0.5:
        return np.arange(rows * count).reshape(rows, count)
    return np.arange(rows).repeat(count).reshape(rows, count)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(max(high, low)))))


def _scaled(port: Port, wave: np.ndarray) -> np.ndarray:
    """Map -1 to 1 onto the port's range."""
    low, high = port.range
    share = (wave + 1) / 2
    if port.format.width <= _FRACTION_BITS:
        return low + np.rint(share * (high - low)).astype(np.int64)
    return low + ((share * 2**_FRACTION_BITS).astype(np.int64).astype(object) * (high - low) >> _FRACTION_BITS)


def full_scale(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Hold an end of the range: on all elements the same one, or each its own."""
    ends = rng.random(rng.choice([1, port.count or 1])) < 0.5
    return _either(port, np.broadcast_to(ends, (rows, port.count or 1)), *port.range)


def step(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    times = _times(port, rng, rows)
    return _either(port, times > times.max() // 2, *_levels(port, rng))


def impulses(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    times = _times(port, rng, rows)
    period = int(_log_uniform(rng, 3, times.size))
    return _either(port, times % period == period // 2, port.rest, _levels(port, rng)[0])


def alternation(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Swing between two levels, on every sample or more slowly."""
    half_period = 1 if rng.random() < 0.5 else int(_log_uniform(rng, 2, rows / 2))
    return _either(port, _times(port, rng, rows) // half_period % 2, *_levels(port, rng))


def rails(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Jump at random between the ends of the range."""
    return _either(port, rng.random((rows, port.count or 1)) < 0.5, *port.range)


def ramp(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Rise or fall through a level: by one LSB, by a few, or across the whole range."""
    times, (low, high) = _times(port, rng, rows), port.range
    across = max((high - low) // (int(times.max()) + 1), 1)
    slope = [1, 1, int(rng.integers(1, 17)), across][rng.integers(4)] * int(rng.choice([-1, 1]))
    middle = [port.rest, (low + high) // 2, _levels(port, rng)[0]][rng.integers(3)]
    return (exact(port, times - times.max() // 2) * slope + middle - low) % (high - low + 1) + low


def sine(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Give a tone or a sweep, at full scale, clipped, or small."""
    times = _times(port, rng, rows)
    frequency = _log_uniform(rng, min(1 / rows, 0.5), 0.5)
    sweep = times / (2 * times.max() + 1) if rng.random() < 0.3 else 1
    amplitude = [1, 1, 1.3, _log_uniform(rng, 1e-3, 1)][rng.integers(4)]
    return _scaled(port, np.clip(amplitude * np.sin(2 * np.pi * (frequency * times * sweep + rng.random())), -1, 1))


def repeats(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Give noise in which a value comes again: at once, many times over, or a few rows later."""
    if rng.random() < 0.3:
        return noise(port, rng, 4)[rng.integers(0, 4, rows)]
    changes = rng.random(rows) < [0.6, 0.2, 0.02][rng.integers(3)]
    return noise(port, rng, rows + 1)[np.cumsum(changes)]


def drift(port: Port, rng: np.random.Generator, rows: int) -> np.ndarray:
    """Wander from a level by an LSB or two at a time, as a slow signal with a little noise does."""
    walk = rng.integers(-2, 3, (rows, port.count or 1)).cumsum(axis=0)
    return np.clip(exact(port, walk) + [port.rest, _levels(port, rng)[0]][rng.integers(2)], *exact(port, port.range))


WAVEFORMS: tuple[Waveform, ...] = (full_scale, alternation, ramp, repeats, sine, step, rails, impulses, drift)
