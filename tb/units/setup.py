"""What a built-in unit is built from, and what the definitions share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...golden import model_file
from ...golden.cache import cached, code_hash
from ...golden.config import Config
from ...golden.errors import ChaosError, unknown
from ...golden.files import digest
from ...golden.formats import Format, Overflow, Rounding, index_format
from ...golden.precision import Precision
from ...reports.records import Scalar
from ...rtl.parameters import Bits
from ..unit import Beats, Channel, Port, Unit
from ..values import random_values

WORKLOAD_VALUES = 500_000  # for a unit whose data is synthetic
WEIGHTS = Path(model_file.__file__).parent / "weights"


@dataclass
class Setup:
    config: Config
    arrays: Mapping[str, np.ndarray] | None = None  # of a trained model
    settings: dict[str, Scalar] = field(default_factory=dict)  # the parameters that were read

    def precision(self, default: str) -> Precision:
        config = self.config
        base = Format.parse(config.format or default)
        return Precision(
            base if config.frac_bits is None else base.with_frac(config.frac_bits),
            config.rounding or Rounding.HALF_UP,
            config.overflow or Overflow.SATURATE,
            {node: Format.parse(name) for node, name in config.formats.items()},
            config.group_bits,
        )

    def integer(self, name: str, default: int, low: int, high: int) -> int:
        value = self.config.parameters.get(name, default)
        if not isinstance(value, int) or not low <= value <= high:
            raise ChaosError(f"the parameter '{name}' must be a whole number from {low} to {high}, not {value}")
        self.settings[name] = value
        return value

    def share(self, name: str, default: float) -> float:
        value = self.config.parameters.get(name, default)
        if isinstance(value, str) or not 0 < value <= 1:
            raise ChaosError(f"the parameter '{name}' must be above 0 and at most 1, not {value}")
        self.settings[name] = value
        return value

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """The first is the default."""
        value = str(self.config.parameters.get(name, choices[0]))
        if value not in choices:
            raise unknown(name, value, choices)
        self.settings[name] = value
        return value

    def check_all_used(self, unit: Unit) -> None:
        """A setting that nothing read would otherwise pass for one that took effect."""
        for kind, given, known in (
            ("parameter", self.config.parameters, self.settings),
            ("node", self.config.formats, [node.name for node in unit.nodes]),
            ("group", self.config.group_bits, [node.group for node in unit.nodes]),
        ):
            for name in given:
                if name not in known:
                    raise unknown(kind, name, known)


@dataclass(frozen=True)
class Sizing:
    parameters: dict[str, int]
    dsps: int  # DSP48E2 slices, at most
    cycles: int


@dataclass(frozen=True)
class BuiltIn:
    summary: str
    build: Callable[[Setup], Unit]
    defaults: Mapping[str, str] = field(default_factory=dict)  # parameters
    variants: tuple[Config, ...] = ()  # a small one for mutation and proofs, then more for coverage
    listed: bool = True  # one that is not only runs model files
    network: str | None = None  # units of one kind of network can stand in for each other
    runs: str | None = None  # the kind of model file that it takes, where that is not its `network`
    sized: Callable[[Setup, int], Sizing] | None = None  # its fastest form within so many DSPs


def generated(name: str, generate: Callable[[], str], *inputs: Any) -> dict[str, str]:
    """A generator's output, cached under its `inputs` and our own code, since MyHDL takes seconds."""

    def build(folder: Path) -> None:
        (folder / name).write_text(generate())

    parts = [part.tobytes() + repr(part.shape).encode() if isinstance(part, np.ndarray) else part for part in inputs]
    return {name: (cached("generated", digest(name, code_hash(), *parts), build) / name).read_text()}


def weight_port(data: Channel, words: np.ndarray, fmt: Format, loadable: bool) -> dict[str, Any]:
    """The fields of a Unit whose weight memory holds `words` and has our load port, tied off unless `loadable`."""
    address, port = Port("l_addr", index_format(len(words))), Port("l_data", fmt, words.shape[1])
    if not loadable:
        ties = {"l_valid": Bits(1, 0)} | {p.name: Bits(p.bits, 0) for p in (address, port)}
        return {"inputs": (data,), "ties": ties, "unchecked": ("l_ready",)}

    def loads(rng: np.random.Generator | None) -> Beats:
        if rng is None:
            return {"l_addr": np.arange(len(words)), "l_data": words}
        return {"l_addr": rng.permutation(len(words)), "l_data": random_values(port, rng, len(words))}

    return {"inputs": (data, Channel.stream("l", address, port)), "loads": loads}


def loaded(words: np.ndarray, beats: Beats) -> np.ndarray:
    """The weight memory after a load."""
    words = words.copy()
    words[beats["l_addr"]] = beats["l_data"]
    return words
