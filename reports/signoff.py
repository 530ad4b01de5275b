"""The evidence that a bench is strong: coverage, mutation score and proofs, apart and in one table."""

from collections.abc import Sequence

from .records import Record
from .tables import Columns, Table


def _percent(value: float | None) -> str | None:
    """Rounded down, so that 100% means all."""
    return None if value is None else f"{int(value * 10 + 1e-9) / 10:g}%"


_STATUS: Columns = {"Unit": lambda r: r.title, "Status": lambda r: r.status}
_COVERAGE: Columns = {
    "Lines": lambda r: _percent(r.line_coverage),
    "Branches": lambda r: _percent(r.branch_coverage),
    "Toggles": lambda r: _percent(r.toggle_coverage),
    "Bins": lambda r: _percent(r.bin_coverage),
}
_SCORE: Columns = {"Mutation score": lambda r: _percent(r.mutation_score)}


def mutation_tables(records: Sequence[Record]) -> list[Table]:
    counts: Columns = {
        "Mutants": lambda r: r.mutants,
        "Killed": lambda r: r.killed,
        "Equivalent": lambda r: r.equivalent,
    }
    open_ones = [(r, s) for r in records for s in r.survivors if s.verdict != "equivalent"]
    columns: Columns = {
        "Unit": lambda pair: pair[0].unit,
        "Undecided mutant at": lambda pair: pair[1].source,
        "Fault": lambda pair: pair[1].fault,
        "Proof": lambda pair: pair[1].detail,
    }
    return [Table.of("Surviving mutants", open_ones, columns), Table.of("Mutation", records, _STATUS | counts | _SCORE)]


def coverage_tables(records: Sequence[Record]) -> list[Table]:
    gaps = Table(
        "Not covered", ["Unit", "Not covered"], [[r.unit, name] for r in records for name in (*r.uncovered, *r.untaken)]
    )
    return [
        gaps,
        Table.of(
            "Coverage", records, _STATUS | _COVERAGE | {"Configurations": lambda r: r.metrics.get("configurations")}
        ),
    ]


def proof_table(records: Sequence[Record]) -> Table:
    return Table("Proofs", ["Unit", "Rule", "Result"], [[r.title, p.rule, str(p)] for r in records for p in r.proofs])


def signoff_table(records: Sequence[Record]) -> Table:
    """A row for each unit. With several configurations it shows the weakest figure, and stale results are left out."""

    def least(own: list[Record], field: str) -> float | None:
        return min((getattr(r, field) for r in own if getattr(r, field) is not None), default=None)

    def proofs(own: list[Record]) -> str | None:
        outcomes = [proof.outcome for r in own for proof in r.proofs]
        return ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in dict.fromkeys(outcomes)) or None

    def regressions(own: list[Record]) -> list[Record]:
        return [r for r in own if r.command == "regress" and r.status == "passed"]

    current = [
        r for r in records if r.command in ("regress", "coverage", "mutate", "prove") and str(r.status) != "stale"
    ]
    units = [[r for r in current if r.unit == name] for name in dict.fromkeys(r.unit for r in current)]
    percentages = {
        "Lines": "line_coverage",
        "Toggles": "toggle_coverage",
        "Bins": "bin_coverage",
        "Mutation score": "mutation_score",
    }
    columns: Columns = {
        "Unit": lambda own: own[0].unit,
        "Vectors": lambda own: sum(r.vectors or 0 for r in regressions(own)) or None,
        "Exhaustive": lambda own: any(r.exhaustive for r in regressions(own)) if regressions(own) else None,
        **{name: lambda own, field=field: _percent(least(own, field)) for name, field in percentages.items()},
        "Proofs": proofs,
    }
    evidence = any(r.command != "regress" for r in current)
    note = "The mutation score and the proofs are of the configurations named in their own tables."
    return Table.of("Sign-off", units, columns, note if evidence else "")
