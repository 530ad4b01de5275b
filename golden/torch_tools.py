"""PyTorch, which only training needs."""

import os
from importlib.util import find_spec
from typing import Any

import numpy as np

from .errors import ChaosError

_MOST_LOSS = 1e8  # on data that is scaled to about 1
DIVERGED = "the training diverged; lower --learning-rate"


def require_torch(purpose: str) -> None:
    if not find_spec("torch"):
        raise ChaosError(f"{purpose} needs PyTorch; install it with `pip install torch`, or our extra `.[torch]`")
    # Threads that spin between these small operations make training 20 times slower once a core is busy.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def tensor(values: np.ndarray) -> Any:
    import torch

    return torch.tensor(np.asarray(values), dtype=torch.float32, device=device())


def trainable(arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    return {name: tensor(values).requires_grad_() for name, values in arrays.items()}


def array(values: Any) -> np.ndarray:
    return values.detach().cpu().numpy().astype(np.float64)


def descend(optimiser: Any, error: Any) -> None:
    """One step on the mean square of `error`."""
    loss = error.square().mean()
    if not loss < _MOST_LOSS:
        raise ChaosError(DIVERGED)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
