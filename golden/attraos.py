"""The Attraos forecaster in float, cut at its two kernels so that either can be replaced by hardware.

A window is normalised, embedded and cut into tokens. One block, x + memory(layernorm(x)), and a linear head follow.
Arrays of the memory are [window, token, feature, state].
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .diagonal import diag_mul
from .phase_space import embed
from .scan import parallel_scan

EPSILON = 1e-5


def tokens_of(windows: np.ndarray, delay: int, dimension: int, patch: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tokens [window, token, patch * dimension], and the mean and deviation that undo the normalisation."""
    normal, mean, deviation = _normalised(windows)
    return embed(normal, delay, dimension).reshape(len(windows), -1, patch * dimension), mean, deviation


def _normalised(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    mean, deviation = x.mean(axis=-1, keepdims=True), np.sqrt(x.var(axis=-1, keepdims=True) + EPSILON)
    return (x - mean) / deviation, mean, deviation


@dataclass(frozen=True)
class Attraos:
    """One forward pass of a trained model's `arrays` over `windows`, a row for each."""

    arrays: Mapping[str, np.ndarray]
    windows: np.ndarray

    @cached_property
    def _front(self) -> tuple[np.ndarray, ...]:
        p = self.arrays
        x, mean, deviation = tokens_of(self.windows, int(p["delay"]), int(p["dimension"]), int(p["patch"]))
        return x, _normalised(x)[0] * p["norm_gain"] + p["norm_bias"], mean, deviation

    def diagonal_inputs(self) -> tuple[np.ndarray, np.ndarray]:
        """The step d, and the three matrices that it multiplies, stacked first: A, x B^T and the rows of H."""
        p, u = self.arrays, self._front[1]
        d = np.logaddexp(0, u @ p["to_rank"] @ p["to_step"] + p["step_bias"])
        matrices = -np.exp(p["a_log"]), u[..., None] * (u @ p["to_b"])[:, :, None], (u @ p["to_h"])[:, :, None]
        return d, np.stack(np.broadcast_arrays(*matrices))

    def scan_inputs(self, products: np.ndarray | None = None) -> np.ndarray:
        """a, x and w of the scan, stacked first and with the tokens last, from the diagonal products."""
        products = diag_mul(*self.diagonal_inputs()) if products is None else products
        return np.moveaxis(np.stack([np.exp(products[0]), products[1], products[2]]), 2, -1)

    def forecast(self, memory: np.ndarray | None = None) -> np.ndarray:
        """[window, horizon], from the scan's result."""
        p, (x, u, mean, deviation) = self.arrays, self._front
        h = np.moveaxis(parallel_scan(*self.scan_inputs()) if memory is None else memory, -1, 1)
        evolution = p["evolution"][..., 0] + 1j * p["evolution"][..., 1]
        h = np.fft.irfft(np.fft.rfft(h, axis=1)[:, : len(evolution)] @ evolution, h.shape[1], axis=1)
        y = x + np.einsum("wtfs,wts->wtf", h, u @ p["to_c"]) + p["skip"] * u
        return (y.reshape(len(y), -1) @ p["head"] + p["head_bias"]) * deviation + mean
