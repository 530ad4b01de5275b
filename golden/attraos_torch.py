"""Attraos in PyTorch, for training. Its weights are those of attraos.py, by the same names."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from .attraos import EPSILON
from .scan import merges


def diag_mul(d: Tensor, m: Tensor) -> Tensor:
    return d[..., None] * m


def scan(a: Sequence[Tensor], x: Sequence[Tensor], w: Sequence[Tensor]) -> list[Tensor]:
    """A tensor for each step, since autograd would copy a whole stacked one for every merge."""
    a, h = list(a), list(x)
    for left, right, up in merges(len(h)):
        h[right] = torch.addcmul(h[right], a[right], h[left])
        if up:
            h[right], a[right] = h[right] * w[right], a[right] * a[left]
    return h


def forward(p: Mapping[str, Tensor], x: Tensor) -> Tensor:
    """From tokens to the normalised forecast."""
    count = x.shape[1]
    u = functional.layer_norm(x, x.shape[-1:], p["norm_gain"], p["norm_bias"], EPSILON)
    d = functional.softplus(u @ p["to_rank"] @ p["to_step"] + p["step_bias"])
    rate = -p["a_log"].exp()
    a = [diag_mul(step, rate).exp() for step in d.unbind(1)]
    drive, weights = (
        [diag_mul(step, row[:, None]) for step, row in zip(diagonal.unbind(1), (u @ p[name]).unbind(1), strict=True)]
        for diagonal, name in ((d * u, "to_b"), (d, "to_h"))
    )
    # A product of spectra is a circular convolution over the tokens. Applied to C, which lacks the feature axis,
    # it gives the same result as applied to the memory, for a tenth of the work.
    taps = torch.fft.irfft(torch.view_as_complex(p["evolution"]), count, dim=0)
    lags = (torch.arange(count)[None] - torch.arange(count)[:, None]) % count
    readers = torch.einsum("stmn,wtn->swtm", taps[lags], u @ p["to_c"])
    y = x + p["skip"] * u
    for reader, h in zip(readers, scan(a, drive, weights), strict=True):
        y = torch.baddbmm(y, reader, h.mT)
    return y.flatten(1) @ p["head"] + p["head_bias"]
