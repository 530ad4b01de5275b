"""Sweeps: the shape of the curves, the recommendation, resuming, and points that fail."""

import csv

import numpy as np
import pytest

from chaosrtl.golden import ChaosError, Config, load_task, train_esn
from chaosrtl.tb import regress, resolve, sweep, sweeping


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch, request):
    if "files" not in request.node.name:
        monkeypatch.setattr(sweeping, "write_sweep_files", lambda *_: None)


def test_tanh_is_within_one_lsb_at_every_width(tmp_path):
    results = sweep("tanh", bits="1:30", rtl=False, out=tmp_path).results
    assert [r.frac_bits for r in results] == list(range(1, 31))
    assert all(r.max_error < 2.0**-r.frac_bits for r in results)


def test_esn_error_halves_with_each_bit_unless_the_polynomial_limits_it(tmp_path):
    def slope(tanh):
        results = sweep("esn", bits="12:20", config=Config(parameters={"tanh": tanh}), rtl=False, out=tmp_path).results
        return np.polyfit(range(12, 21), np.log2([r.rms_error for r in results]), 1)[0]

    assert slope("table") == pytest.approx(-1, abs=0.25)
    assert slope("published") == pytest.approx(0, abs=0.05)


def test_recommendation_for_sp500(shared, tmp_path):
    train_esn(load_task(shared / "series/investing-sp500/S&P 500 Historical Data.csv")).save(tmp_path / "sp.npz")
    result = sweep(tmp_path / "sp.npz", max_error=1e-3, rtl=False, out=tmp_path)
    best, errors = (result.recommended, {r.frac_bits: r.max_error for r in result.results if r.command == "sweep"})
    assert errors[best["uniform"]["frac_bits"]] <= 1e-3 < errors[best["uniform"]["frac_bits"] - 1]
    assert best["stored_bits"] < best["uniform"]["stored_bits"]
    (record,) = regress(best["model"], sim="verilator", only=["data"], out=tmp_path)
    assert (record.status, record.max_error, record.stored_bits) == ("passed", best["max_error"], best["stored_bits"])
    assert record.max_error <= 1e-3


def test_points_run_in_rtl_resume_and_write_their_files(tmp_path, monkeypatch):
    first = sweep("tanh", bits=[5, 14], out=tmp_path).results
    assert [(r.simulator, r.status, r.mismatches) for r in first] == [
        ("icarus", "passed", 0),
        ("verilator", "passed", 0),
    ]
    ran, point = [], sweeping.point
    monkeypatch.setattr(sweeping, "point", lambda job: ran.append(job.spec.config.frac_bits) or point(job))
    result = sweep("tanh", bits=[5, 6, 14], out=tmp_path)
    assert ran == [6]
    (folder,) = result.folders
    assert [row["frac_bits"] for row in csv.DictReader((folder / "sweep.csv").read_text().splitlines())] == [
        "5",
        "6",
        "14",
    ]
    assert {"error.png", "error.svg", "error.pdf", "ranges.png", "by_width.png"} <= {p.name for p in folder.iterdir()}


def test_a_failing_point_does_not_stop_the_rest(edited, tmp_path):
    rtl = edited("crtl_tanh", "m_data <= rounded;", "m_data <= rounded + (OUT_W == 8);")
    results = sweep(*resolve(["tanh"], rtl=rtl), bits="4:6", out=tmp_path).results
    assert [r.status for r in results] == ["passed", "failed", "passed"]


def test_closed_loop_figures(tmp_path):
    coarse, fine = sweep("mlp_lorenz", bits=[8, 24], rtl=False, out=tmp_path).results
    assert coarse.metrics["period"] < 5000
    assert coarse.metrics["steps_with_float"] < fine.metrics["steps_with_float"]
    assert {node.name: node.verdict for node in fine.nodes}["out"] == "did not overflow"


def test_unreachable_error_names_the_best(cli):
    done = cli("sweep", "tanh_horner", "--bits", "8:10", "--max-error", "1e-3", "--no-rtl", "--json")
    assert (done.returncode, done.json["recommended"]) == (1, None)
    assert "the best is 0.0273, at 8 bits" in done.stderr


@pytest.mark.parametrize(("bits", "message"), [("20:5", "reversed"), ("5:999999", "1 to 30"), ("five", "cannot read")])
def test_bad_ranges(bits, message):
    with pytest.raises(ChaosError, match=message):
        sweep("tanh", bits=bits)
