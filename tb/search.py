"""The cheapest formats that meet an error bound: one width for all, and then each group of nodes apart.

The cost is stored bits. The search sees the errors of seven tenths of the workload, and its choice is then
confirmed on the other three, which are spread through the data and include its end.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..golden.errors import ChaosError
from ..golden.model_file import Model
from .accuracy import errors, evaluate
from .describe import stored_bits
from .job import Job, Spec
from .targets import as_model, build
from .unit import Unit

_BLOCKS, _HELD_OUT = 10, (2, 5, 9)
_SPARE_BITS = 3  # a small group may be widened by this much, to let a large one be narrowed


class Unreachable(ChaosError):
    pass


@dataclass(frozen=True)
class Candidate:
    spec: Spec
    unit: Unit
    search_error: float
    held_out_error: float
    overflows: int

    @property
    def error(self) -> float:
        return max(self.search_error, self.held_out_error)

    def summary(self) -> dict[str, Any]:
        config = self.spec.config
        return {
            "frac_bits": config.frac_bits,
            "format": self.unit.precision and str(self.unit.precision.base),
            "group_bits": config.group_bits,
            "formats": {node.name: str(node.format) for node in self.unit.nodes},
            "stored_bits": stored_bits(self.unit),
            "max_error": self.error,
            "held_out_error": self.held_out_error,
        }


@dataclass(frozen=True)
class Choice:
    best: Candidate
    uniform: Candidate
    target: float
    rejected: int  # cheaper candidates that the held-out data turned down

    @property
    def spec(self) -> Spec:
        return self.best.spec

    def model(self) -> Model:
        model = as_model(self.spec)
        return replace(model, info=model.info | {"recommended": self.summary()})

    def summary(self) -> dict[str, Any]:
        more = {"target_error": self.target, "uniform": self.uniform.summary(), "rejected_on_held_out": self.rejected}
        return self.best.summary() | more


class _Search:
    def __init__(self, spec: Spec, target: float, job: Job) -> None:
        self.spec, self.target, self.job = spec, target, job
        self.tried: dict[str, Candidate | None] = {}

    def attempt(self, frac: int, groups: dict[str, int]) -> Candidate | None:
        """None where the unit cannot be built so."""
        spec = self.spec.configured(frac_bits=frac, group_bits={g: n for g, n in groups.items() if n != frac})
        key = str(spec.config)
        if key not in self.tried:
            try:
                unit = build(spec)
            except ChaosError:
                return self.tried.setdefault(key, None)
            workload, outputs, probe = evaluate(unit, self.job.rng("workload"))
            if not (compared := errors(unit, workload, outputs)):
                raise ChaosError(f"{spec.name} has no float reference to measure an error against")
            worst = np.abs(compared[0]).max(axis=1)
            held_out = np.isin(np.arange(len(worst)) * _BLOCKS // len(worst), _HELD_OUT)
            folds = float(worst[~held_out].max()), float(worst[held_out].max(initial=0))
            self.tried[key] = Candidate(spec, unit, *folds, sum(probe.overflows.values()))
        return self.tried[key]

    def meets(self, candidate: Candidate | None) -> bool:
        return candidate is not None and not candidate.overflows and candidate.search_error <= self.target

    def narrow(self, frac: int, groups: dict[str, int]) -> None:
        """Take bits from each group in turn, until none can spare another."""
        narrowed = True
        while narrowed:
            narrowed = False
            for group in groups:
                while groups[group] > 1 and self.meets(self.attempt(frac, groups | {group: groups[group] - 1})):
                    groups[group] -= 1
                    narrowed = True

    def uniform(self, widths: list[int]) -> Candidate:
        for width in widths:
            if (found := self.attempt(width, {})) and self.meets(found) and found.error <= self.target:
                return found
        built = [candidate for candidate in self.tried.values() if candidate]
        clean = [candidate for candidate in built if not candidate.overflows]
        start = f"no width from {widths[0]} to {widths[-1]} fractional bits gives an error of {self.target:g}"
        if not clean:
            raise Unreachable(f"{start}: every one {'overflows' if built else 'fails to build'}")
        best = min(clean, key=lambda candidate: candidate.error)
        raise Unreachable(f"{start}; the best is {best.error:.3g}, at {best.spec.config.frac_bits} bits")


def recommend(spec: Spec, target: float, widths: list[int], job: Job) -> Choice:
    search = _Search(spec, target, job)
    uniform = search.uniform(widths)
    frac = int(uniform.spec.config.frac_bits or 0)
    words: dict[str, int] = {}
    for node in uniform.unit.nodes:
        if node.group != "ports":
            words[node.group] = words.get(node.group, 0) + node.words
    for spare in range(_SPARE_BITS + 1 if words else 0):
        search.narrow(frac, dict.fromkeys(sorted(words, key=lambda group: -words[group]), frac + spare))
    passing = [candidate for candidate in search.tried.values() if candidate and search.meets(candidate)]
    passing.sort(key=lambda candidate: stored_bits(candidate.unit))
    rejected = next(n for n, candidate in enumerate(passing) if candidate.held_out_error <= target)
    return Choice(passing[rejected], uniform, target, rejected)
