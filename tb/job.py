"""Jobs and their answers as plain data: what passes between a command, its workers and the simulators."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from ..golden.config import Config
from ..reports.records import Glob
from .netlist.structure import Structure
from .scenario import Pause, PowerUp

# In the order in which they run: those whose failures are short come first.
BENCH_TESTS = (
    *("data", "corners", "exhaustive", "random", "resets", "fuzz"),
    *("signals", "constants", "power_up", "pauses", "long_life"),
)
NETLIST = "netlist"  # a pass of its own, which runs the others again
TESTS = (*BENCH_TESTS, NETLIST)
JOB_FILE, ANSWER_FILE, HEARTBEAT_FILE = "job.json", "answer.json", "heartbeat"
MAX_VECTORS = 10**11
# The first three are for a simulator that runs a clock at a time, and the last two for Verilator's bulk driver.
Effort = Literal["short", "medium", "long", "brief", "bulk"]


class Files(BaseModel):
    """What a project's unit names, with its lists, patterns, links and variables resolved."""

    sources: list[Path] = []
    include_dirs: list[Path] = []
    library_dirs: list[Path] = []
    lists: list[Path] = []
    data: list[Path] = []
    images: dict[str, Path] = {}
    defines: list[str] = []
    globs: list[Glob] = []  # as they were expanded, on the machine that has the project

    def moved(self, move: Callable[[str], str]) -> "Files":
        keys = "sources", "include_dirs", "library_dirs", "lists", "data"
        lists = {key: [move(str(path)) for path in getattr(self, key)] for key in keys}
        images = {name: move(str(path)) for name, path in self.images.items()}
        return Files.model_validate(lists | {"images": images, "defines": self.defines, "globs": self.globs})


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
    repeats: int = Field(default=1, ge=1, le=MAX_VECTORS)
    idle: Pause | None = None
    blocked: Pause | None = None
    eager: bool = False


class SavedScenario(BaseModel):
    steps: list[SavedStep]
    power_up: PowerUp = 0
    cycles: int = 0  # until it failed


class Job(BaseModel):
    spec: Spec
    command: str = "regress"
    simulator: str = "verilator"
    portable: bool = False  # drive Verilator through cocotb too
    seed: int = 0
    effort: Effort = "bulk"
    vectors: int | None = None
    tests: tuple[str, ...] = BENCH_TESTS
    netlist: bool = False  # simulate the design as Yosys elaborates it
    structure: Structure | None = None  # where the netlist has been read
    whole: bool = False  # run the entire workload, whatever the effort
    overflow_fails: bool = True
    mutants: int = 0  # how many the design has behind its selector
    coverage: bool = False
    waves: bool = False
    timeout: float = 120
    scenario: SavedScenario | None = None  # run this alone

    @property
    def bulk(self) -> bool:
        return self.simulator == "verilator" and not self.portable

    @property
    def is_netlist_pass(self) -> bool:
        """Whether its result goes into the record of another job, as that of a replay does not."""
        return self.netlist and self.scenario is None

    @property
    def bench_tests(self) -> list[str]:
        return [test for test in self.tests if test != NETLIST]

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
    planned: dict[str, int] = {}  # inputs of each test, set before it ran
    checked: dict[str, int] = {}  # inputs that went in, and whose results were right
    compared: dict[str, int] = {}  # outputs
    reproducers: list[SavedScenario] = []  # smallest first
    read: list[Path] = []  # the files that the compiler and the model opened
