"""Jobs and their answers as plain data: what passes between a command, its workers and the simulators."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from ..golden.config import Config

TESTS = ("data", "corners", "exhaustive", "random", "resets", "fuzz")
JOB_FILE, ANSWER_FILE, HEARTBEAT_FILE = "job.json", "answer.json", "heartbeat"
MAX_VECTORS = 10**11
Effort = Literal["short", "long", "bulk"]


class Files(BaseModel):
    """What a project's unit names, with its lists, patterns, links and variables resolved."""

    sources: list[Path] = []
    include_dirs: list[Path] = []
    library_dirs: list[Path] = []
    lists: list[Path] = []
    data: list[Path] = []
    images: dict[str, Path] = {}
    defines: list[str] = []

    def moved(self, move: Callable[[str], str]) -> "Files":
        lists = {key: [move(str(path)) for path in paths] for key, paths in self if key not in ("images", "defines")}
        images = {name: move(str(path)) for name, path in self.images.items()}
        return Files.model_validate(lists | {"images": images, "defines": self.defines})


class Spec(BaseModel):
    """All that it takes to build a unit again."""

    name: str  # what results call it
    unit: str  # a built-in unit, or a unit of the project file
    file: str | None = None  # a model or project file
    config: Config = Config()
    rtl: str | None = None  # a folder whose files replace the sources of the same name
    files: Files | None = None  # for a worker, which cannot resolve them itself

    @property
    def is_project(self) -> bool:
        return str(self.file).lower().endswith(".toml")

    def moved(self, move: Callable[[str], str]) -> "Spec":
        paths = {"file": self.file and move(self.file), "rtl": self.rtl and move(self.rtl)}
        return self.model_copy(update=paths | {"files": self.files and self.files.moved(move)})

    def configured(self, **changes: Any) -> "Spec":
        return self.model_copy(update={"config": Config(**changes).over(self.config)})


class SavedStep(BaseModel):
    inputs: dict[str, list[Any]]  # raw integers
    stalls: list[int]
    cut: int | None = None
    overlap: bool = False


class Job(BaseModel):
    spec: Spec
    command: str = "regress"
    simulator: str = "verilator"
    portable: bool = False  # drive Verilator through cocotb too
    seed: int = 0
    effort: Effort = "bulk"
    vectors: int | None = None
    tests: tuple[str, ...] = TESTS
    whole: bool = False  # run the entire workload, whatever the effort
    overflow_fails: bool = True
    mutants: int = 0  # how many the design has behind its selector
    coverage: bool = False
    waves: bool = False
    timeout: float = 120
    scenario: list[SavedStep] | None = None  # run this alone

    @property
    def bulk(self) -> bool:
        return self.simulator == "verilator" and not self.portable

    def but(self, **changes: Any) -> "Job":
        return self.model_copy(update=changes)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that leaving one test out does not change the others."""
        return np.random.default_rng([self.seed, *purpose.encode()])


class Answer(BaseModel):
    """What a bench leaves behind. Without one, the simulation crashed."""

    error: str = ""  # it could not run
    failure: str = ""
    killers: list[str] = []  # for each mutant, the test that caught it, if any
    bins: dict[str, bool] = {}
    points: dict[str, bool] = {}  # of line and toggle coverage
    hints: list[str] = []
    fields: dict[str, Any] = {}  # of the record
    planned: dict[str, int] = {}  # vectors of each test
    checked: dict[str, int] = {}
    reproducers: list[list[SavedStep]] = []  # smallest first
