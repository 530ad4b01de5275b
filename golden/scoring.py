"""The scores of a forecast, and the two baselines that it has to beat."""

from collections.abc import Callable, Iterable

import numpy as np

Scores = dict[str, float | None]
Pairs = Iterable[tuple[np.ndarray, np.ndarray]]


def scores(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    """MAPE is in percent, over the targets that are not zero. A score that is undefined is None."""
    return pooled_scores([(truth, predicted)])


def pooled_scores(chunks: Pairs) -> Scores:
    """Of (truth, predicted) in chunks of rows, so that memory stays flat."""
    sums, moments, rows, origin = np.zeros(5), np.zeros((2, 1)), 0, None
    for truth, predicted in chunks:
        error, nonzero = np.abs(predicted - truth), truth != 0
        sums += error.size, np.sum(error**2), error.sum(), nonzero.sum(), np.abs(error[nonzero] / truth[nonzero]).sum()
        origin = truth[0] if origin is None else origin  # near the mean, so that the variance keeps its digits
        shifted = (truth - origin).reshape(len(truth), -1)
        moments, rows = moments + np.array([shifted.sum(axis=0), np.sum(shifted**2, axis=0)]), rows + len(truth)
    count, squares, absolute, nonzeros, relative = sums.tolist()
    variance = float(np.mean(moments[1] / rows - (moments[0] / rows) ** 2))
    return {
        "mse": squares / count,
        "mae": absolute / count,
        "mape": 100 * relative / nonzeros if nonzeros else None,
        "r2": 1 - squares / count / variance if variance else None,
    }


def persistence(windows: np.ndarray) -> np.ndarray:
    """The last value, however far ahead."""
    return windows[:, -1:]


def fit_linear(chunks: Pairs) -> Callable[[np.ndarray], np.ndarray]:
    """The least-squares map, with an intercept, from windows to targets: a linear autoregression."""
    gram = moment = np.zeros(())
    for windows, targets in chunks:
        inputs = np.c_[windows, np.ones(len(windows))]
        gram, moment = gram + inputs.T @ inputs, moment + inputs.T @ targets
    weights = np.linalg.lstsq(gram, moment)[0]
    return lambda windows: windows @ weights[:-1] + weights[-1]
