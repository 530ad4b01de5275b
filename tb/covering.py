"""`coverage`: line, toggle and functional coverage of the regression, merged over a unit's configurations."""

from dataclasses import dataclass
from pathlib import Path

from ..golden.config import Config
from ..reports.records import Record
from ..reports.store import DEFAULT_OUT
from .describe import attempted, blank_record
from .executor import Workers
from .job import Job, Spec
from .simulate import judge, run_bench, with_structure
from .targets import Target, build, resolve, variants
from .toolchain import find_tool

_VECTORS = 5000


@dataclass(frozen=True)
class CoverageJob:
    specs: tuple[Spec, ...]
    seed: int


def coverage(
    *targets: Target,
    seed: int = 0,
    config: Config | None = None,
    out: str | Path = DEFAULT_OUT,
    workers: Workers | None = None,
) -> list[Record]:
    """A record for each unit. Its configurations are a project's matrix, or a built-in unit's small variants."""
    specs = resolve(targets, config)
    by_name = {spec.name: tuple(v for s in specs if s.name == spec.name for v in variants(s) or [s]) for spec in specs}
    workers = (workers or Workers()).ready(specs, Path(out), "verilator")
    return workers.records(
        run_coverage, [CoverageJob(group, seed) for group in by_name.values()], "Covering", Path(out)
    )


def run_coverage(task: CoverageJob) -> Record:
    record = blank_record("coverage", task.specs[0], "verilator").but(simulator="verilator", seed=task.seed)
    return attempted(record, task.specs[0], lambda record, _: _covered(task, record))


def _covered(task: CoverageJob, record: Record) -> Record:
    tool, vectors, hits = find_tool("verilator"), 0, dict[str, bool]()
    record = record.but(tool_version=tool.version)
    for spec in task.specs:
        job = Job(spec=spec, seed=task.seed, vectors=_VECTORS, effort="long", coverage=True, overflow_fails=False)
        unit = build(spec)
        answer, _ = run_bench(with_structure(job, unit), unit.design, tool)
        if (run := judge(record, job, answer)).status != "passed":
            return record.but(status=run.status, message=f"{spec.config}: {run.message}".removeprefix(": "))
        for name, hit in (answer.points | {f"bin {name}": hit for name, hit in answer.bins.items()}).items():
            hits[name] = hits.get(name, False) or hit
        vectors += run.vectors or 0

    # A line counts once any point on it is hit. Its arms count apart, though a parameter rules some of them out.
    for name, hit in list(hits.items()):
        if name.startswith("branch"):
            line = name.replace("branch", "line", 1).rpartition(" ")[0]
            hits[line] = hits.get(line, False) or hit

    def share(kind: str) -> float | None:
        points = [hit for name, hit in hits.items() if name.startswith(kind)]
        return 100 * sum(points) / len(points) if points else None

    return record.but(
        status="passed",
        vectors=vectors,
        line_coverage=share("line"),
        toggle_coverage=share("toggle"),
        branch_coverage=share("branch"),
        bin_coverage=share("bin"),
        uncovered=[name for name, hit in hits.items() if not hit and name.startswith(("line", "bin"))],
        untaken=[name for name, hit in hits.items() if not hit and name.startswith("branch")],
        metrics={"configurations": len(task.specs), "bins": sum(name.startswith("bin") for name in hits)},
    )
