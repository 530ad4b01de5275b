"""Which model and reference a unit's table asks for."""

from collections.abc import Callable
from pathlib import Path

from ...golden.precision import Precision
from ...golden.rounding import Probe
from ..unit import Beats, ModelStep
from .functions import Function
from .golden import golden_model
from .python_models import FunctionModel, Interface, by_frames, saturated, with_history
from .schema import UnitTable


class Oracle:
    """The model that the RTL is checked against, and the float reference that its error is measured against."""

    def __init__(self, table: UnitTable, root: Path, interface: Interface, precision: Precision) -> None:
        self.table, self.root, self.interface = table, root, interface
        self.stateful, self.needs_history = table.stateful, False
        self.files: list[Path] = []
        self.functions: list[Function] = []
        self.reference: Callable[[Beats], Beats] | None = None
        if table.model and (table.model.startswith("golden:") or table.model.endswith(".npz")):
            fixed, self.reference, self.stateful = golden_model(table.model, root, interface, precision)
            self.files += [root / table.model] if table.model.endswith(".npz") else []
            # Without a stated operating range, saturation is no fault.
            counted = all(port.operating for port in table.inputs.values())
            model: ModelStep = fixed if counted else lambda state, beats, _: fixed(state, beats, Probe())
            self.model = self._framed(self._with_history(model) if self.stateful else model)
        elif table.model:
            self.model = self._framed(self._function(table.model, real=False))
        if table.reference:
            ideal = self._function(table.reference, real=True)
            if not table.model:
                self.model = self._framed(saturated(ideal, interface.outputs))
            # The reference takes raw values, so hand it the unrounded ones in raw units.
            scales = {port.name: 2.0**port.format.frac for port in interface.inputs}
            by_frame = self._framed(ideal)
            self.reference = lambda x: by_frame(None, {n: v * scales.get(n, 1) for n, v in x.items()}, Probe())[1]

    def imported(self) -> list[Path]:
        """Return the modules and other files that the model and the reference have read so far."""
        return [file for function in self.functions for file in (*function.files, *function.data)]

    def _function(self, name: str, real: bool) -> ModelStep:
        self.functions.append(function := Function(name, self.root, exact=not real))
        model = FunctionModel(function, self.interface, real)
        self.stateful |= model.has_state
        return self._with_history(model) if self.table.stateful and not model.has_state else model

    def _with_history(self, model: ModelStep) -> ModelStep:
        self.needs_history = True
        return with_history(model)

    def _framed(self, model: ModelStep) -> ModelStep:
        shape, ratio = self.table.handshake, self.interface.ratio
        return (
            by_frames(model, shape.in_last, ratio[0] if ratio else 1, shape.out_last)
            if shape.in_last or shape.out_last
            else model
        )
