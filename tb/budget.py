"""The fastest architecture for a network within a budget of DSPs."""

from pathlib import Path

import numpy as np

from ..golden.config import Config
from ..golden.errors import ChaosError
from ..reports.exports import write_figures
from ..reports.plots import Figure
from ..reports.records import Curve, Plot, Record
from ..reports.store import DEFAULT_OUT, save_results
from .job import Spec
from .regression import file_stem
from .targets import built_in, setup_of
from .units import Sizing, built_in_units

_LADDER = 9  # budgets tried for the plot


def fastest(spec: Spec, max_dsp: int, only: str | None = None, out: str | Path = DEFAULT_OUT) -> Spec:
    """The spec on the architecture, and at the size, with the fewest cycles. Also plots cycles against DSPs.

    `only` keeps to one architecture. DSPs are DSP48E2 slices as Yosys maps them.
    """
    entry = built_in_units().get(spec.unit) if not spec.is_project else None
    if not entry or not entry.network:
        raise ChaosError(f"{spec.name} has only one architecture, so --max-dsp has nothing to choose from")
    names = [name for name, other in built_in_units().items() if other.network == entry.network and other.sized]
    setup, refusals = setup_of(spec), []

    def sized(name: str, budget: int) -> Sizing | None:
        try:
            return built_in(name).sized(setup, budget)  # type: ignore[misc]
        except ChaosError as error:
            refusals.append(str(error))
            return None

    fitting = {name: found for name in names if name == (only or name) and (found := sized(name, max_dsp))}
    if not fitting:
        raise ChaosError(f"no architecture fits {spec.name} into {max_dsp} DSPs: {'; '.join(dict.fromkeys(refusals))}")
    name, best = min(fitting.items(), key=lambda item: (item[1].cycles, item[1].dsps))

    curves = []
    for other in names:
        ladder = (sized(other, int(budget)) for budget in np.geomspace(4, max(2 * max_dsp, 400), _LADDER))
        if points := sorted({(s.dsps, s.cycles) for s in (*ladder, fitting.get(other)) if s}):
            curves.append(Curve.of(other, [dsps for dsps, _ in points], [cycles for _, cycles in points], "marks"))
    curves.append(Curve.of(f"chosen for {max_dsp} DSPs", [best.dsps], [best.cycles], "point"))
    plot = Plot(title=f"{spec.name}: cycles against DSPs", x_label="DSPs", y_label="cycles", curves=curves, log_y=True)
    write_figures([Figure("cycles_dsps", [plot])], Path(out) / "budgets" / file_stem(spec))
    metrics = {"predicted_cycles": best.cycles, "predicted_dsps": best.dsps}
    record = Record(
        command="budget", unit=spec.name, configuration=f"within {max_dsp} DSPs", status="passed", tool=name
    )
    save_results([record.but(plots=[plot], metrics=metrics)], Path(out), drop=lambda old: old.key[:3] == record.key[:3])

    parameters: dict[str, int | float | str] = {**({} if spec.file else entry.defaults), **best.parameters}
    title = f"{spec.name}.{name}" if spec.file else name
    return spec.model_copy(
        update={"name": title, "unit": name, "config": Config(parameters=parameters).over(spec.config)}
    )
