"""Mutation, coverage and proofs, on our units and on a user's."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from chaosrtl.reports import Record, compare, update_baseline
from chaosrtl.reports.signoff import signoff_table
from chaosrtl.reports.store import save_results
from chaosrtl.tb import coverage, mutate, prove, resolve

MAC = Path(__file__).parent.parent / "examples" / "stream_mac"


def test_a_weak_bench_scores_far_lower(tmp_path):
    rng = np.random.default_rng(0)
    weak_inputs = {name: rng.integers(0, 4, (10, 5)) for name in ("s_a", "s_b")}
    (strong,) = mutate("dot", count=100, proof_seconds=1, out=tmp_path)
    (weak,) = mutate("dot", count=100, proof_seconds=0, stimulus=weak_inputs, min_score=90, out=tmp_path)
    assert strong.mutation_score >= 97
    assert (weak.status, weak.equivalent) == ("failed", 0)
    assert weak.mutation_score < 75
    assert all(".v:" in survivor.source for survivor in weak.survivors)


def test_no_killable_mutant_is_called_equivalent(tmp_path):
    """Under a weak bench most survivors are real faults, and the proof must not excuse any of them."""
    inputs = {"a": np.ones((3, 3), int), "b": np.ones((3, 3), int)}
    (strong,) = mutate(MAC, count=30, proof_seconds=0, out=tmp_path)
    (weak,) = mutate(MAC, count=30, proof_seconds=1, stimulus=inputs, out=tmp_path)
    assert strong.killed > weak.killed + 5
    assert {s.number for s in weak.survivors if s.verdict == "equivalent"} <= {s.number for s in strong.survivors}


def test_a_netlist_that_fails_kills_nothing(edited, tmp_path):
    rtl = edited("crtl_dot", "m_data <= rounded", "m_data <= ~rounded")
    (record,) = mutate(*resolve(["dot"], rtl=rtl), count=5, out=tmp_path)
    assert (record.status, record.killed) == ("error", None)
    assert "without faults does not pass" in record.message


def test_coverage_is_full_and_shows_a_gap(tmp_path):
    project = shutil.copytree(MAC, tmp_path / "mac")
    source = project / "mac.v"
    source.write_text(
        source.read_text().replace(
            "    if (!rst_n)", "    if (sum_q == 1 << 21)\n      case (a) default: y <= 0; endcase\n    if (!rst_n)"
        )
    )
    ours, theirs = coverage("dot", project, out=tmp_path)
    assert (ours.line_coverage, ours.bin_coverage, ours.uncovered) == (100, 100, [])
    assert (theirs.bin_coverage, theirs.uncovered) == (100, ["line mac.v:39"])
    assert "branch mac.v:38 if" in theirs.untaken


def test_proofs(tmp_path):
    ours, theirs = prove("dot", MAC, out=tmp_path)
    assert [(r.status, r.proved) for r in (ours, theirs)] == [("passed", 6), ("passed", 5)]


@pytest.mark.parametrize(
    ("module", "old", "new", "rule"),
    [
        ("crtl_pipeline_control", "s_ready = !m_valid || m_ready", "s_ready = 1'b1", "held while stalled"),
        ("crtl_pipeline_control", "{valid_q, s_valid}", "{valid_q, s_valid && !valid_q[1]}", "nothing lost"),
        ("crtl_pipeline_control", "{valid_q, s_valid}", "{valid_q, s_valid || valid_q[2]}", "nothing repeated"),
        ("crtl_round", "half && (sticky || kept[0])", "half && sticky", "round and saturate"),
    ],
)
def test_a_planted_bug_fails_its_proof(edited, tmp_path, module, old, new, rule):
    (record,) = prove(*resolve(["dot"], rtl=edited(module, old, new)), out=tmp_path)
    assert record.status == "failed"
    assert {proof.rule: proof.outcome for proof in record.proofs}[rule] == "failed"
    assert "$enddefinitions" in Path(record.waveform).read_text()


def test_signoff_table_and_thresholds(tmp_path):
    record = Record(command="mutate", unit="u", status="passed", mutation_score=97.99)
    assert signoff_table([record]).rows == [["u", "97.9%"]]
    save_results([record], tmp_path)
    update_baseline(tmp_path / "base.json", tmp_path, minimums={"mutation_score": "98", "proved": "1"})
    failures = [(c.metric, c.verdict) for c in compare(tmp_path / "base.json", tmp_path).changes if c.fails]
    assert failures == [("mutation_score", "under the minimum"), ("proved", "never measured")]
