"""Refuse a tolerance so wide that it checks nothing."""

import numpy as np

from ..golden.errors import ChaosError
from ..golden.rounding import Probe
from .stimulus.lives import steady
from .stimulus.signals import varied_beats
from .unit import Unit, join, select
from .values import corner_beats

_ROWS = 1024


def check_tolerance(unit: Unit, rng: np.random.Generator) -> None:
    """Raise ChaosError if some output could stay at one value, and yet be within the tolerance for every input."""
    if unit.tolerance is None:
        return
    kinds = [unit.workload(rng, Probe()).beats, corner_beats(unit.inputs[0], rng), varied_beats(unit, rng, _ROWS)]
    kinds += [steady(unit, signal, rng, _ROWS) for signal in ("high", "low")]
    outputs = unit.model(None, unit.legalise(join([select(beats, slice(_ROWS)) for beats in kinds])), Probe())[1]
    for port in (port for port in unit.output.ports if not port.ends_frame):
        values = outputs[port.name].astype(float)
        low, high = (port.format.real(end) for end in port.range)
        # A reference that is constant itself is still checked, unless no value of the port could miss it.
        spread = float(np.ptp(values, axis=0).max()) or 2 * max(high - values.min(), values.max() - low)
        if spread <= 2 * unit.tolerance:
            raise ChaosError(
                f"a tolerance of {unit.tolerance:g} checks nothing on '{port.name}': the reference stays within "
                f"{values.min():.4g} to {values.max():.4g}, so a constant output would meet it"
            )
