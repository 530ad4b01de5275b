"""The two distributions behind nearly every p-value."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfc, gammaincc


def normal(deviations: ArrayLike) -> np.ndarray:
    """The two-sided tail beyond this many standard deviations."""
    return erfc(np.abs(deviations) / np.sqrt(2))


def chi_square(statistic: ArrayLike, freedom: int) -> np.ndarray:
    # Rounding can leave a perfect fit just below zero, where the tail is undefined.
    return gammaincc(freedom / 2, np.maximum(statistic, 0) / 2)


def fit(counts: np.ndarray, probabilities: ArrayLike) -> np.ndarray:
    """Pearson's goodness of fit along the last axis."""
    expected = counts.sum(axis=-1, keepdims=True) * np.asarray(probabilities)
    return chi_square(((counts - expected) ** 2 / expected).sum(axis=-1), counts.shape[-1] - 1)


def classes(values: np.ndarray, lowest: int, count: int) -> np.ndarray:
    """A histogram of integers whose first and last classes are open-ended."""
    return np.bincount(np.clip(values - lowest, 0, count - 1), minlength=count)


def blocks(bits: np.ndarray, length: int) -> np.ndarray:
    """One whole block a row. The remainder is dropped."""
    return bits[: bits.size - bits.size % length].reshape(-1, length)
