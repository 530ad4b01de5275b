"""Which model and reference a unit's table asks for."""

from collections.abc import Callable
from pathlib import Path

from ...golden.precision import Precision
from ...golden.rounding import Probe
from ..unit import Beats, ModelStep
from .functions import load_function
from .golden import golden_model
from .python_models import Interface, arguments_of, by_frames, function_model, saturated, with_history
from .schema import UnitTable


class Oracle:
    """The model that the RTL is checked against, and the float reference that its error is measured against."""

    def __init__(self, table: UnitTable, root: Path, interface: Interface, precision: Precision) -> None:
        self.table, self.root, self.interface = table, root, interface
        self.stateful, self.files = table.stateful, list[Path]()
        self.reference: Callable[[Beats], Beats] | None = None
        framed = bool(table.handshake.in_last or table.handshake.out_last)
        self.slow = framed or any(port.format.dtype == "object" for port in (*interface.inputs, *interface.outputs))
        if table.model and (table.model.startswith("golden:") or table.model.endswith(".npz")):
            fixed, self.reference, self.stateful = golden_model(table.model, root, interface, precision)
            self.files += [root / table.model] if table.model.endswith(".npz") else []
            # Without a stated operating range, saturation is no fault.
            counted = all(port.operating for port in table.inputs.values())
            model: ModelStep = fixed if counted else lambda state, beats, _: fixed(state, beats, Probe())
            self.model = self._framed(with_history(model) if self.stateful else model)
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

    def _function(self, name: str, real: bool) -> ModelStep:
        function = load_function(name, self.root)
        self.files += function.files
        model = function_model(function, self.interface, real)
        if "state" in arguments_of(function) and "state" not in self.table.inputs:
            self.stateful = True
            return model
        return with_history(model) if self.table.stateful else model

    def _framed(self, model: ModelStep) -> ModelStep:
        shape, ratio = self.table.handshake, self.interface.ratio
        return (
            by_frames(model, shape.in_last, ratio[0] if ratio else 1, shape.out_last)
            if shape.in_last or shape.out_last
            else model
        )
