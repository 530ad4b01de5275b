"""The result record: one unit, in one configuration, under one command and tool. Unmeasured is None."""

from typing import Any, Literal

from pydantic import BaseModel

Status = Literal["passed", "failed", "error"]
Scalar = int | float | str | bool | None


class Curve(BaseModel):
    label: str
    x: list[float]
    y: list[float]
    style: Literal["line", "thread", "marks", "dots", "point", "guide", "box"] = "line"

    @classmethod
    def of(cls, label: str, x: Any, y: Any, style: Any = "line", most: int = 2000) -> "Curve":
        """Thinned to about `most` points of six digits, since every point is stored in results.json."""
        import numpy as np  # here, so that the gate starts without it

        xs, ys = np.asarray(x, float), np.asarray(y, float)
        finite = np.isfinite(xs) & np.isfinite(ys)
        stride = max(-(-len(xs) // most), 1)
        short = [[float(f"{v:.6g}") for v in values[finite][::stride]] for values in (xs, ys)]
        return cls(label=label, x=short[0], y=short[1], style=style)


class Plot(BaseModel):
    title: str
    x_label: str
    y_label: str
    curves: list[Curve]
    log_y: bool = False
    figure: str = ""  # plots that share this are drawn as one grid


class NodeRange(BaseModel):
    """A node's format against the values that reach it, before saturation, in real units."""

    name: str
    format: str
    group: str
    stored_bits: int
    limits: tuple[float, float]
    seen: tuple[float, float] | None
    bound: tuple[float, float] | None
    overflows: int
    verdict: Literal["cannot overflow", "did not overflow", "overflowed"]


class Survivor(BaseModel):
    """A mutant that the regression did not catch."""

    number: int
    source: str
    fault: str
    verdict: Literal["equivalent", "undecided"]
    detail: str = ""


class Proof(BaseModel):
    rule: str
    outcome: Literal["proved", "failed", "bounded", "timed out"]
    depth: int | None = None  # clocks

    def __str__(self) -> str:
        return f"bounded to depth {self.depth}" if self.outcome == "bounded" else self.outcome


class Reach(BaseModel):
    """How deep a regression went. What does not apply to the unit, or did not run, is None."""

    life: int | None = None  # transactions without a reset
    full_scale: int | None = None  # transactions at each end of the range
    idle: int | None = None  # clocks
    stall: int | None = None  # clocks
    burst: int | None = None  # transactions offered to a blocked sink
    power_ups: int | None = None
    beyond: list[str] = []  # what the design has that none of these got to

    def __str__(self) -> str:
        parts = {
            "transactions without a reset": self.life,
            "at full scale": self.full_scale,
            "idle clocks": self.idle,
            "stalled clocks": self.stall,
        }
        return "the run went to " + ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)


class Glob(BaseModel):
    """A pattern of a project file, and what it matched in `folder`."""

    folder: str
    pattern: str
    matches: list[str]


class Record(BaseModel):
    command: str
    unit: str
    configuration: str = ""
    family: str | None = None  # in a sweep, the configuration that its points share
    tool: str | None = None
    status: Status = "error"
    message: str = ""
    notes: list[str] = []
    seconds: float | None = None

    simulator: str | None = None
    frac_bits: int | None = None
    vectors: int | None = None
    tests: dict[str, int] = {}  # vectors checked by each
    exhaustive: bool | None = None
    reach: Reach | None = None
    netlist: Literal["passed", "failed", "not run"] | None = None
    mismatches: int | None = None
    failure_file: str | None = None
    waveform: str | None = None

    overflows: int | None = None
    overflows_by_node: dict[str, int] = {}
    max_error: float | None = None
    rms_error: float | None = None
    sqnr_db: float | None = None
    error_vectors: int | None = None  # how many the three figures above come from
    stored_bits: int | None = None
    nodes: list[NodeRange] = []
    metrics: dict[str, float | int | None] = {}
    plots: list[Plot] = []

    latency_cycles: int | None = None
    interval_cycles: float | None = None
    operations: int | None = None  # multiplications and additions for each transaction
    resources: dict[str, Any] | None = None
    published: dict[str, Scalar] = {}

    mutants: int | None = None
    killed: int | None = None
    equivalent: int | None = None
    mutation_score: float | None = None  # this and the four kinds of coverage are percentages
    survivors: list[Survivor] = []
    line_coverage: float | None = None
    branch_coverage: float | None = None
    toggle_coverage: float | None = None
    bin_coverage: float | None = None
    uncovered: list[str] = []  # lines and bins
    untaken: list[str] = []  # branches
    proofs: list[Proof] = []
    nist: list[dict[str, Scalar]] = []  # a row for each test
    proved: int | None = None

    seed: int | None = None
    formats: dict[str, str] = {}
    rounding: str | None = None
    overflow_mode: str | None = None
    parameters: dict[str, Scalar] = {}
    tool_version: str | None = None
    code_hash: str | None = None  # of chaosrtl itself
    source_hash: str | None = None
    sources: dict[str, str] = {}  # the hash of each file that the result depends on
    globs: list[Glob] = []

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.command, self.unit, self.configuration, self.tool or ""

    @property
    def title(self) -> str:
        return f"{self.unit} [{self.configuration}]" if self.configuration else self.unit

    def but(self, **changes: Any) -> "Record":
        return self.model_copy(update=changes)


def exit_status(records: list[Record]) -> int:
    """0 all passed, 1 a check failed, 2 something could not run. No records is no pass."""
    statuses = {record.status for record in records}
    return 1 if "failed" in statuses else 0 if statuses == {"passed"} else 2
