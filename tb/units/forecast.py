"""The workload of a one-step forecaster, scored beside persistence."""

from collections.abc import Callable

import numpy as np

from ...golden.fixed import quantise, to_real
from ...golden.forecasting import Task
from ...golden.formats import Format
from ...golden.rounding import Probe
from ...golden.scoring import Scores, scores
from ...reports.records import Curve, Plot
from ..unit import Beats, Description, Workload, rows_of

_PLOTTED_ROWS = 600


def beside(metrics: Scores, **others: Scores) -> Scores:
    return metrics | {f"{other}_{name}": value for other in others for name, value in others[other].items()}


def describe_forecast(task: Task, predicted: np.ndarray) -> Description:
    """`predicted` has a value for each test row."""
    rows, actual = np.arange(task.split, len(task.values)), task.scaled[task.split :]
    curves = [
        Curve.of(label, rows[-_PLOTTED_ROWS:], values[-_PLOTTED_ROWS:])
        for label, values in (("actual", actual), ("predicted", predicted))
    ]
    plot = Plot(title=f"Forecast of {task.name}", x_label="test row", y_label="scaled value", curves=curves)
    return beside(scores(actual, predicted), persistence=task.persistence), [plot]


def forecast_workload(
    task: Task | np.ndarray,
    fmt: Format,
    predict: Callable[[np.ndarray], np.ndarray],
    controls: tuple[str, ...],
    probe: Probe,
) -> Workload:
    """The whole series. `predict` is the float model, and the one-bit `controls` stay low. An array has no scores."""
    u = task.scaled if isinstance(task, Task) else task

    def reference(outputs: Beats) -> Beats:
        return {"m_data": predict(u[: rows_of(outputs)])}

    beats = {"s_data": quantise(u, fmt, probe)} | {name: np.zeros(len(u), np.int64) for name in controls}
    if not isinstance(task, Task):
        return Workload(beats, reference)
    return Workload(beats, reference, lambda y: describe_forecast(task, to_real(y["m_data"][task.split - 1 : -1], fmt)))
