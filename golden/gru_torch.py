"""The GRU in PyTorch, for training. Its weights are those of gru.py, by the same names."""

from collections.abc import Mapping

import torch
from torch import Tensor


def forward(p: Mapping[str, Tensor], windows: Tensor, keep: Tensor | None = None) -> Tensor:
    """The forecast after each window. `keep` [layer - 1, sample, window, unit] is dropout's factor between layers."""
    x, n = windows.T[..., None], len(p["head"]) - 1
    for k in range(len(p) // 3):
        if k and keep is not None:
            x = x * keep[k - 1]
        gate_drives, drives = (x @ p[f"W{k + 1}"] + p[f"b{k + 1}"]).split(2 * n, dim=-1)
        gate_weights, weights = p[f"U{k + 1}"].split(2 * n, dim=-1)
        h, states = x.new_zeros(len(windows), n), []
        for gate_drive, drive in zip(gate_drives.unbind(), drives.unbind(), strict=True):
            z, r = torch.addmm(gate_drive, h, gate_weights).sigmoid().chunk(2, dim=1)
            h = torch.lerp(h, torch.addmm(drive, r * h, weights).tanh(), z)
            states.append(h)
        x = torch.stack(states)
    return h @ p["head"][:-1] + p["head"][-1]
