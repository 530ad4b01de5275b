"""Ask ABC, which comes with Yosys, whether a circuit's one output can ever be high."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..golden.errors import ChaosError
from .process import Timeout, first_error, run
from .toolchain import find_tool

# To single-clock gates and flip-flops. Uninitialised ones keep an arbitrary start.
TO_GATES = (
    "proc; flatten; memory -nordff; async2sync; opt -nodffe -nosdff -keepdc",
    "techmap; opt -fast -nodffe -nosdff -keepdc",
    "dffunmap; setundef -undriven -zero; delete t:$scopeinfo t:$check t:$print; aigmap; opt_clean",
)

_SEEDS, _SHORT_SHARE = (99, 1, 2, 3, 4, 5), 0.05


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["proved", "failed", "bounded", "timed out"]
    depth: int | None = None  # clocks: of the counterexample, or known to be safe


def check(folder: Path, name: str, seconds: float, simplify: bool = False) -> Verdict:
    """Check name.aig. A counterexample goes to name.aiw, unless `simplify` has first merged equal signals."""
    if simplify:
        return _search(folder, name, seconds, simplify)
    # A lucky abstraction ends in under a second and an unlucky one never, so several get a short try first.
    for seed in _SEEDS:
        verdict = _search(folder, name, seconds * _SHORT_SHARE, seed=seed)
        if verdict.outcome in ("proved", "failed"):
            return verdict
    return _search(folder, name, seconds * (1 - _SHORT_SHARE * len(_SEEDS)))


def _search(folder: Path, name: str, seconds: float, simplify: bool = False, seed: int | None = None) -> Verdict:
    steps = "scleanup; &get; &scorr; &dc2; &put; scorr -F 4; " if simplify else ""
    # With -t it leaves the datapath abstract until a counterexample needs it.
    search = f"pdr -T {max(int(seconds), 1)}{f' -S {seed}' if seed else ''}" + (
        "" if simplify else f" -t; write_cex -a {name}.aiw"
    )
    # Where no flip-flop is left, it is dsat and not pdr that answers.
    script = f"read_aiger {name}.aig; strash; {steps}print_stats; {search}; dsat"
    try:
        _, log = run(["yosys-abc", "-q", script], folder, find_tool("yosys").env, 2 * seconds + 5)
    except Timeout:
        return Verdict("timed out")
    if "Property proved" in log or (re.search(r"lat =\s+0 ", log) and "UNSATISFIABLE" in log):
        return Verdict("proved")
    if found := re.search(r"was asserted in frame (\d+)", log):
        return Verdict("failed", int(found[1]) + 1)
    if not (found := re.search(r"Reached timeout(?:.* in frame (\d+))?", log)):
        raise ChaosError(f"ABC gave no verdict: {first_error(log)}")
    depth = int(found[1] or 0)
    return Verdict("bounded", depth) if depth > 1 else Verdict("timed out")
