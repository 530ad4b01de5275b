"""The figure of a phase-space reconstruction."""

from pathlib import Path

import numpy as np

from ..golden.phase_space import Embedding
from .exports import write_figures
from .plots import Figure
from .records import Curve, Plot

_ORBIT_ROWS = 2000


def write_embedding_plots(found: Embedding, series: np.ndarray, folder: Path) -> None:
    """How the delay and the dimension were chosen, and the end of `series` against its delayed self."""

    def choice(title: str, x_label: str, y_label: str, values: np.ndarray, first: int, chosen: int) -> Plot:
        at = np.arange(len(values)) + first
        curves = [Curve.of(title, at, values), Curve.of("chosen", at[at == chosen], values[at == chosen], "point")]
        return Plot(title=f"{x_label.capitalize()} {chosen}", x_label=x_label, y_label=y_label, curves=curves)

    delay, x = found.delay, series[-_ORBIT_ROWS - found.delay :]
    orbit = Curve.of("orbit", x[:-delay], x[delay:], "thread")
    plots = [
        choice("mutual information", "delay", "bits", found.information, 0, delay),
        choice("false neighbours", "dimension", "percent", 100 * found.false_neighbours, 1, found.dimension),
        Plot(title="Reconstruction", x_label=f"x[t - {delay}]", y_label="x[t]", curves=[orbit]),
    ]
    write_figures([Figure("phase_space", plots)], folder)
