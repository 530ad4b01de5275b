"""`mutate`: inject faults with Yosys, all into one build, and count those that the regression catches."""

import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..golden.config import Config
from ..golden.errors import ChaosError
from ..reports.records import Record, Survivor
from ..reports.store import DEFAULT_OUT
from .bundle import Bundle, bundle
from .describe import attempted, blank_record
from .design import Design
from .equivalence import SELECTOR, Equivalence
from .executor import Workers
from .job import Job
from .saved import save_scenario
from .scenario import Scenario, Step
from .simulate import judge, run_bench, with_structure
from .targets import Target, resolve, small
from .toolchain import find_tool
from .unit import Beats, Unit
from .yosys import read_commands, run_yosys

MAX_MUTANTS = 10_000
VECTORS = 5000  # in the random test, which every survivor has to sit through
_MAX_PROOF_BITS = 200_000  # of memory, beyond which no proof would finish


@dataclass(frozen=True)
class MutationJob:
    job: Job
    count: int
    proof_seconds: float
    min_score: float = 0


def mutate(
    *targets: Target,
    count: int = 300,
    seed: int = 0,
    vectors: int = VECTORS,
    stimulus: Beats | None = None,
    proof_seconds: float = 10,
    min_score: float = 0,
    full: bool = False,
    config: Config | None = None,
    out: str | Path = DEFAULT_OUT,
    workers: Workers | None = None,
) -> list[Record]:
    """A record for each target, whose `mutation_score` is killed over those not proved equivalent.

    A built-in unit is mutated in its small configuration, unless `full` or configured. `stimulus` scores those raw
    inputs alone, without stalls, in place of the regression.
    """
    if not 1 <= count <= MAX_MUTANTS:
        raise ChaosError(f"--count must be from 1 to {MAX_MUTANTS:,}, not {count:,}")
    specs = [spec if full else small(spec) for spec in resolve(targets, config)]
    scenario = save_scenario(Scenario((Step(stimulus),))) if stimulus else None
    options = {
        "command": "mutate",
        "seed": seed,
        "vectors": vectors,
        "scenario": scenario,
        "overflow_fails": False,
        "effort": "long",
    }
    jobs = [MutationJob(Job(spec=spec).but(**options), count, proof_seconds, min_score) for spec in specs]
    workers = (workers or Workers()).ready(specs, Path(out), "yosys", "verilator")
    return workers.records(run_mutation, jobs, "Mutating", Path(out))


def run_mutation(task: MutationJob) -> Record:
    job = task.job

    def work(record: Record, unit: Unit) -> Record:
        tool, design = find_tool("verilator"), bundle(unit)
        with tempfile.TemporaryDirectory(prefix="chaosrtl-") as name:
            folder = Path(name)
            commands = list_mutants(design, task.count, job.seed, folder)
            answer, _ = run_bench(
                with_structure(job, unit).but(mutants=len(commands)), mutated(design, commands, folder), tool
            )
            if (clean := judge(record, job, answer)).status != "passed":
                raise ChaosError(
                    f"the netlist without faults does not pass, so no mutant can be judged: {clean.message}"
                )
            alive = [n for n, test in enumerate(answer.killers, 1) if not test]
            survivors = _survivors(unit, design, commands, alive, task.proof_seconds, folder)
        record = record.but(vectors=clean.vectors, tests=clean.tests, tool_version=tool.version)
        return _scored(record, answer.killers, survivors, task.min_score)

    return attempted(
        blank_record("mutate", job.spec, "verilator").but(simulator="verilator", seed=job.seed), job.spec, work
    )


def _scored(record: Record, killers: list[str], survivors: list[Survivor], min_score: float) -> Record:
    killed, equivalent = sum(map(bool, killers)), sum(s.verdict == "equivalent" for s in survivors)
    score = 100 * killed / (len(killers) - equivalent) if killed else 0.0
    return record.but(
        status="passed" if score >= min_score else "failed",
        message="" if score >= min_score else f"the mutation score is {score:.1f}%, under the {min_score:g}% required",
        mutants=len(killers),
        killed=killed,
        equivalent=equivalent,
        mutation_score=score,
        survivors=survivors,
        metrics={f"killed by {test}": count for test, count in Counter(filter(None, killers)).items()},
    )


def list_mutants(design: Bundle, count: int, seed: int, folder: Path) -> list[str]:
    """Yosys's commands for them, numbered from 1. Leaves the netlist that they apply to in design.il.

    Memories are primitives here, as in an FPGA: the logic on their ports is mutated, and their insides are not.
    """
    design.write(folder)
    selector = f"{SELECTOR} {count.bit_length()} 1"
    commands = [
        *read_commands(design),
        f"prep -flatten -top {design.top}; delete t:$scopeinfo t:$check t:$print; setundef -zero",
        "opt -full -nodffe -nosdff -keepdc; wreduce -keepdc; opt_clean -purge; write_rtlil design.il",
        f"mutate -list {count} -seed {seed + 1} -ctrl {selector} -o mutants.ys t:$mem* %n",
    ]
    run_yosys(commands, folder)
    return (folder / "mutants.ys").read_text().splitlines()


def mutated(design: Bundle, commands: list[str], folder: Path) -> Design:
    """The netlist with these mutants behind the selector. Leaves it in mutants.il too."""
    if not commands:
        raise ChaosError("the design has no logic to mutate")
    bare = [command.partition(" -src ")[0] for command in commands]
    run_yosys(["read_rtlil design.il", *bare, "write_rtlil mutants.il", "write_verilog -noattr mutants.v"], folder)
    return Design(design.top, (), generated={"mutants.v": (folder / "mutants.v").read_text()})


def _survivors(
    unit: Unit, design: Bundle, commands: list[str], alive: list[int], seconds: float, folder: Path
) -> list[Survivor]:
    provable = alive and seconds and sum(map(len, unit.design.images.values())) * 4 < _MAX_PROOF_BITS
    prover = Equivalence(unit, design.top, int(commands[0].split()[3]), folder) if provable else None
    survivors = []
    for number in alive:
        command = commands[number - 1]
        option = dict(re.findall(r" -(\w+) (\S+)", command))
        # The proof has one clock, so it cannot see what a fault on a clock pin does.
        outcome = prover.verdict(number, seconds).outcome if prover and option["port"] != "CLK" else ""
        places = re.findall(r"-src (?:\S*/)?([^/\s]+:\d+)", command)
        own = re.search(r"([\w.-]+\.s?v:\d+)", option["cell"])
        wire = f" ({option['wire']}[{option['wirebit']}])" if "wire" in option else ""
        survivors.append(
            Survivor(
                number=number,
                source=own[1] if own else ", ".join(dict.fromkeys(places)),
                fault=f"{option['mode']} on bit {option['portbit']} of port {option['port']}{wire}",
                verdict="equivalent" if outcome == "proved" else "undecided",
                detail="some input tells it apart"
                if outcome == "failed"
                else ""
                if outcome == "proved"
                else "no proof",
            )
        )
    return survivors
