"""What `diag_mul` and `scan` share when a trained Attraos supplies their data."""

from collections.abc import Mapping

import numpy as np

from ...golden.attraos import Attraos
from ...golden.forecasting import port_format
from ...golden.precision import Precision
from ...golden.scoring import persistence, scores
from ...reports.records import Curve, Plot
from ..unit import Description
from .forecast import beside
from .setup import Setup


def forward_pass(arrays: Mapping[str, np.ndarray]) -> Attraos:
    """Over the test windows that the model keeps."""
    return Attraos(arrays, arrays["windows"])


def precision_for(setup: Setup, *inputs: np.ndarray) -> Precision:
    return setup.precision(str(port_format(*inputs)))


def describe_horizon(net: Attraos, forecast: np.ndarray) -> Description:
    """`forecast` was finished in float from one kernel's fixed-point results."""
    windows, targets, ideal = net.windows, net.arrays["targets"], net.forecast()
    metrics = beside(
        scores(targets, forecast), float=scores(targets, ideal), persistence=scores(targets, persistence(windows))
    )
    metrics |= {"forecast_error": float(np.abs(forecast - ideal).max()), "windows": len(windows)}
    ahead = np.arange(1, targets.shape[1] + 1)
    curves = [
        Curve.of("actual", np.r_[1 - windows.shape[1] : len(ahead) + 1], np.r_[windows[0], targets[0]]),
        Curve.of("predicted", ahead, forecast[0]),
        Curve.of("in float", ahead, ideal[0], "guide"),
    ]
    title = f"A forecast of {net.arrays['series_name']}"
    return metrics, [Plot(title=title, x_label="rows ahead", y_label="z-score", curves=curves)]
