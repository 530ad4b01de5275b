"""Mutants judged a second, builds included and proofs left out: all in one build, against a build for each."""

import os
import tempfile
from pathlib import Path

from timing import seconds

from chaosrtl.tb import build, resolve
from chaosrtl.tb.bundle import bundle
from chaosrtl.tb.job import Job
from chaosrtl.tb.mutation import VECTORS, list_mutants, mutated
from chaosrtl.tb.simulate import run_bench
from chaosrtl.tb.targets import small
from chaosrtl.tb.toolchain import find_tool

COUNT, SAMPLE = 300, 8


def against_one_by_one():
    spec, tool = small(resolve(["dot"])[0]), find_tool("verilator")
    design, job = bundle(build(spec)), Job(spec=spec, vectors=VECTORS, effort="long", overflow_fails=False)
    with tempfile.TemporaryDirectory() as name:
        # New mutants on every run, so that no build is in the cache but Verilator's runtime.
        commands = list_mutants(design, COUNT, int.from_bytes(os.urandom(3)), Path(name))

        def judge(chosen):
            answer, _ = run_bench(job.but(mutants=len(chosen)), mutated(design, chosen, Path(name)), tool)
            return answer.killers

        def numbered_one(command):
            words = command.split()
            return " ".join([*words[:4], "1", *words[5:]])

        together, apart = [], []
        judge([numbered_one(commands[-1])])
        ours = COUNT / seconds(lambda: together.extend(judge(commands)))
        theirs = SAMPLE / seconds(lambda: [apart.extend(judge([numbered_one(c)])) for c in commands[:SAMPLE]])
    assert apart == together[:SAMPLE]
    return ours, theirs


ROWS = {"mutants_vs_one_by_one": against_one_by_one}
