"""A trained oscillator beside what it was trained on: time series, phase portraits and domains of attraction."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from ...golden.mlp import Mlp
from ...reports.records import Curve, Plot

_SERIES_STEPS = 300


def oscillator_plots(arrays: Mapping[str, np.ndarray], start: np.ndarray, orbit: np.ndarray) -> list[Plot]:
    """`orbit` is the hardware's, from `start`."""
    source = arrays["trajectory"]
    orbits = {
        "ODE" if "domain_ode" in arrays else "data": source,
        "float": Mlp.from_arrays(arrays).orbit(start, len(source)),
    }
    orbits["fixed point"] = orbit[: len(source)]
    plots = [
        Plot(
            title=name, x_label="step", y_label="x", figure="time_series", curves=[Curve.of(name, np.arange(len(x)), x)]
        )
        for name, states in orbits.items()
        for x in [states[:_SERIES_STEPS, 0]]
    ]
    for name, states in orbits.items():
        # Too few coordinates are made up for by delays.
        axes = (
            dict(zip("xyz", states.T, strict=False))
            if states.shape[1] > 2
            else {f"x(n + {d})": states[d : d - 9, 0] for d in (0, 4, 8)}
        )
        for a, b in combinations(axes, 2):
            plots.append(
                Plot(
                    title=name,
                    x_label=a,
                    y_label=b,
                    figure="portraits",
                    curves=[Curve.of(name, axes[a], axes[b], "thread")],
                )
            )
    for name, title in (("domain_ode", "Domain of attraction: ODE"), ("domain_mlp", "Domain of attraction: MLP")):
        if name in arrays:
            curves = [Curve.of("reaches it", arrays[name][:, 0], arrays[name][:, 1], "dots")]
            plots.append(Plot(title=title, x_label="starting x", y_label="starting y", figure="domains", curves=curves))
    return plots
