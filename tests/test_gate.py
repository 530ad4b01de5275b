"""The gate, and the report that joins error, cycles and cost."""

import json

import pytest

from chaosrtl.golden import ChaosError
from chaosrtl.reports import Record, compare, update_baseline
from chaosrtl.reports.costs import joined
from chaosrtl.reports.html import render
from chaosrtl.reports.records import Curve, Plot
from chaosrtl.reports.store import fingerprint, save_results

SIM = Record(command="regress", unit="u", tool="icarus", status="passed", max_error=1e-4, latency_cycles=7)
FIGURES = {"tool": "vivado", "device": "xc7a35t", "luts": 1000, "fmax_mhz": 100.0, "timing_met": True}
COST = Record(command="synth", unit="u", tool="vivado", tool_version="1", status="passed", resources=FIGURES)


@pytest.fixture
def gate(tmp_path):
    save_results([SIM, COST], tmp_path / "old")
    update_baseline(tmp_path / "base.json", tmp_path / "old")

    def check(*records, **tolerances):
        save_results(list(records), tmp_path / "new", drop=lambda _: True)
        return [
            (c.metric, c.verdict)
            for c in compare(tmp_path / "base.json", tmp_path / "new", tolerances).changes
            if c.fails
        ]

    return check


def cost(**changes):
    return COST.but(resources=FIGURES | changes)


def test_tolerances(gate):
    assert gate(SIM, COST) == gate(SIM.but(latency_cycles=6), cost(luts=1019, fmax_mhz=120.0)) == []
    assert gate(SIM, cost(luts=1100)) == [("luts", "regressed")]
    assert gate(SIM, cost(luts=1100), luts="15%") == []
    assert gate(SIM.but(max_error=2e-4), cost(fmax_mhz=90.0, timing_met=False)) == [
        (metric, "regressed") for metric in ("max_error", "fmax_mhz", "timing_met")
    ]
    with pytest.raises(ChaosError, match="did you mean 'luts'"):
        gate(SIM, COST, lut="5%")


def test_what_vanished_or_cannot_be_compared_fails(gate):
    assert gate(SIM) == [("result", "vanished")]
    assert gate(SIM, cost(luts=None)) == [("luts", "vanished")]
    assert gate(SIM, cost(device="xcku040")) == [("device", "not comparable")]
    assert "yosys-xcu, which is not comparable" in gate(SIM, COST.but(tool="yosys-xcu"))[0][1]
    assert gate(SIM, COST, SIM.but(unit="new", status="failed", message="no")) == [("result", "failed: no")]


def test_a_stale_result_never_passes(gate, tmp_path):
    source = tmp_path / "u.v"
    source.write_text("before")
    record = SIM.but(sources=fingerprint([source]))
    assert gate(record, COST) == []
    source.write_text("after")
    assert gate(record, COST) == [("result", f"stale: {source} has changed")]
    assert gate(SIM, COST, record.but(unit="new")) == [("result", f"stale: {source} has changed")]
    with pytest.raises(ChaosError, match="cannot become the baseline"):
        update_baseline(tmp_path / "base.json", tmp_path / "new")


def test_more_luts_in_real_rtl_fail_the_gate(cli, edited, tmp_path):
    arguments = "synth", "dot", "-p", "length=2", "--family", "ecp5", "--json"
    before = cli(*arguments).json["results"][0]["resources"]["luts"]
    assert cli("compare", "base.json", "--update").returncode == cli("compare", "base.json").returncode == 0
    after = cli(*arguments, "--rtl", edited("crtl_dot", "m_data <= rounded", "m_data <= rounded + s_a[11:0]"))
    assert after.json["results"][0]["resources"]["luts"] > 1.05 * before
    assert cli("compare", "base.json", "--markdown", "pr.md").returncode == 1
    assert "| luts |" in (tmp_path / "pr.md").read_text()


def test_one_more_pipeline_stage_fails_the_gate(cli, tmp_path):
    """A fifth term adds a level of registers to the adder tree."""
    from chaosrtl.golden import Config, Model

    for length, step in ((4, ["--update"]), (5, ["--json"])):
        Model("dot", config=Config(parameters={"length": length})).save(tmp_path / "core.npz")
        assert cli("regress", "core.npz", "--sim", "icarus", "--only", "corners").returncode == 0
        done = cli("compare", "base.json", *step)
    assert done.returncode == 1
    assert [(c["metric"], c["baseline"], c["current"]) for c in done.json["changes"] if c["fails"]] == [
        ("latency_cycles", 3, 4)
    ]


def test_attached_vendor_run(cli, shared, tmp_path):
    assert cli("parse", shared / "vendor-reports/vivado/kcu105-tdc", "--attach", "tdc", "--json").json["luts"] == 36197
    cli("compare", "base.json", "--update")
    assert json.loads((tmp_path / "base.json").read_text())["results"][0]["resources"]["wns_ns"] == -0.882


def test_speed_needs_a_clock_and_efficiency_needs_power():
    simulated = SIM.but(interval_cycles=4, operations=40)
    (row,) = joined([simulated, cost(total_power_w=0.5)])
    assert (row["latency_us"], row["million_per_s"], row["gops"], row["gops_per_w"]) == (0.07, 25, 1, 2)
    assert "gops" not in joined([simulated, cost(fmax_mhz=None)])[0]


def test_names_stay_text(tmp_path):
    name = '<script>"$x$" [a](b) | \\frac{'
    plot = Plot(title=name, x_label=name, y_label=name, curves=[Curve.of(name, [0, 1], [0, 1])] * 2)
    page = render([SIM.but(unit=name, message=name, status="failed", plots=[plot])])
    assert "<script>" not in page
    assert "&lt;script&gt;&#34;$x$&#34; [a](b)" in page
    assert "http" not in page.partition("<img")[0]

    for folder, cycles in (("old", 1), ("new", 2)):
        save_results([SIM.but(unit=name, latency_cycles=cycles)], tmp_path / folder)
    assert r'\<script\>"\$x\$" \[a\](b) \| \\frac{' in compare(tmp_path / "old", tmp_path / "new").table().markdown()
