"""The corpus of faults: small cores that are right, and the edits that make each of them wrong."""

import shutil
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

CORES = Path(__file__).resolve().with_name("cores")
TWIN = "right"


@dataclass(frozen=True)
class Case:
    """One design of the corpus: a core with one fault or, with no edits, its right twin."""

    core: str
    fault: str = TWIN
    kind: str = "twin"
    what: str = "The core as it is on disk."
    edits: tuple[tuple[str, str], ...] = ()

    @property
    def name(self):
        return f"{self.core}/{self.fault}"

    @property
    def is_faulty(self):
        return self.fault != TWIN

    @property
    def source(self):
        """The path of the twin's RTL."""
        (path,) = (CORES / self.core).glob(f"{self.core}.v*")
        return path

    def rtl(self):
        """Return the RTL with the edits made in order. Each must match in exactly one place."""
        text = self.source.read_text()
        for old, new in self.edits:
            if text.count(old) != 1:
                raise ValueError(f"{self.name}: {old!r} occurs {text.count(old)} times in the RTL, and must occur once")
            text = text.replace(old, new)
        return text

    def lay_out(self, folder):
        """Write the design as a project in `folder`, with no word of its fault, and return the folder."""
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("chaosrtl.toml", "model.py"):
            shutil.copy(CORES / self.core / name, folder)
        (folder / self.source.name).write_text(self.rtl())
        return folder


def cases_of(core):
    """Return a core's twin, followed by its faults."""
    tables = tomllib.loads((CORES / core / "faults.toml").read_text())
    cases = [Case(core)]
    for fault, table in tables.items():
        edits = tuple((old, new) for old, new in table["edits"])
        cases.append(Case(core, fault, table["kind"], table["what"], edits))
    return cases


def load(*globs):
    """Return the designs whose `core/fault` names match any of the globs, or all of them if none is given.

    For example, `load("fir/*", "*/right")` gives the FIR filter's faults and every twin.
    """
    cores = sorted(path.parent.name for path in CORES.glob("*/faults.toml"))
    cases = [case for core in cores for case in cases_of(core)]
    for glob in globs:
        if not any(fnmatchcase(case.name, glob) for case in cases):
            raise LookupError(f"no design matches '{glob}'; names look like '{cases[0].name}'")
    return [case for case in cases if any(fnmatchcase(case.name, glob) for glob in globs or ["*"])]
