"""The workload of any one-step forecaster: its whole series, scored beside persistence."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...golden.fixed import quantise, to_real
from ...golden.forecasting import Task
from ...golden.formats import Format
from ...golden.rounding import Probe
from ...reports.records import Curve, Plot
from ..unit import Beats, Description, Workload, rows_of

_PLOTTED_ROWS = 600


def forecast_workload(
    task: Task | np.ndarray,
    fmt: Format,
    predict: Callable[[np.ndarray], np.ndarray],
    controls: tuple[str, ...],
    probe: Probe,
) -> Workload:
    """`predict` is the float model, and `controls` are the one-bit ports, all held low. A bare array has no scores."""
    u = task.scaled if isinstance(task, Task) else task

    def describe(task: Task, outputs: Beats) -> Description:
        y = to_real(outputs["m_data"], fmt)
        metrics = task.score(y) | {f"persistence_{name}": value for name, value in task.persistence.items()}
        rows = np.arange(max(task.split, len(u) - _PLOTTED_ROWS), len(u))
        curves = [Curve.of("actual", rows, u[rows]), Curve.of("predicted", rows, y[rows - 1])]
        return metrics, [
            Plot(title=f"Forecast of {task.name}", x_label="test row", y_label="scaled value", curves=curves)
        ]

    beats = {"s_data": quantise(u, fmt, probe)} | {name: np.zeros(len(u), np.int64) for name in controls}
    return Workload(
        beats,
        lambda outputs: {"m_data": predict(u[: rows_of(outputs)])},
        partial(describe, task) if isinstance(task, Task) else None,
    )
