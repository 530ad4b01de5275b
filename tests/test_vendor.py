"""Records of single files and of run folders."""

import json
import subprocess
import sys

import pytest
import test_vendor_samples as samples
from test_vendor_samples import figures

from chaosrtl.golden.errors import ChaosError
from chaosrtl.reports.vendor import FIGURES, parse

MET = "All user specified timing constraints are met."
PROJECT = {
    "p.runs/synth_1/runme.log": samples.synth_log(),
    "p.runs/synth_1/u.rpt": samples.utilization(4300, "*", "Synthesized"),
    "p.runs/impl_1/runme.log": samples.impl_log(),
    "p.runs/impl_1/u.rpt": samples.utilization(device="xcku040ffva1156-2"),
    "p.runs/impl_1/t.rpt": samples.timing(device="xcku040-ffva1156", state=None),
    "p.runs/impl_1/p.rpt": samples.power(),
}


@pytest.fixture
def record(tmp_path):
    def read(files):
        for name, text in ({"one.rpt": files} if isinstance(files, str) else files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return parse(tmp_path).summary()

    return read


def test_the_public_reports_give_their_expected_values(shared):
    folder = shared / "vendor-reports"
    cases = json.loads((folder / "expected.json").read_text())
    assert len(cases) >= 32
    for case in cases:
        expected = {key: case[key] for key in ("tool", "version", "device")} | case["expect"]
        found = parse(folder / case["file"]).summary()
        assert {key: found[key] for key in expected} == expected, case["file"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vivado/kcu105-tdc", {"wns_ns": -0.882, "luts": 36197, "total_power_w": 1.701, "status": "passed"}),
        ("vivado/kintex-usp-picorv32", {"luts": 999, "timing_met": True, "fmax_mhz": 207.64}),
        ("vivado/versal-vek280", {"luts": 297337, "wns_ns": 0.003, "static_power_w": 9.253}),
        ("quartus/ep4cgx150-pcie", {"logic_elements": 17183, "registers": 12708, "wns_ns": -3.024}),
        ("quartus/agilex5-fft", {"alms": 6736, "fmax_mhz": 71.31, "timing_met": True}),
        ("quartus/cyclone4-picorv32", {"logic_elements": 1632, "timing_met": False, "status": "passed"}),
        ("quartus/max10-fft", {"multipliers_9bit": 288, "fmax_mhz": 32.36}),
        ("quartus/ep4cgx150-power", {"total_power_w": 0.35988}),
    ],
)
def test_public_run_folders_merge(shared, name, expected):
    found = parse(shared / "vendor-reports" / name).summary()
    assert {key: found[key] for key in expected} == expected


def test_a_project_is_one_run_without_its_ip_cores(record, tmp_path):
    found = record(
        PROJECT
        | {
            "p.runs/fifo_synth_1/runme.log": samples.synth_log("fifo", "-mode out_of_context"),
            "p.runs/fifo_synth_1/u.rpt": samples.utilization(9, "*", "Synthesized", design="fifo"),
            "vivado.log": samples.vivado_log("start_gui", "ERROR: [Common 17-70] a typing mistake"),
            "p.runs/impl_1/drc.rpt": samples.vivado("report_drc", "Report DRC", ""),
            "osc.v": "module osc; endmodule\n",
        }
    )
    assert json.loads(json.dumps(found)).keys() >= set(FIGURES)
    assert (found["design"], found["stage"], found["status"]) == ("osc", "route", "passed")
    assert (found["luts"], found["wns_ns"], found["alms"], found["available"]["luts"]) == (4120, -0.25, None, 242400)
    placed = tmp_path / "p.runs/impl_1/u.rpt"
    origin = found["origins"]["luts"]
    assert (origin["file"], origin["stage"], origin["derived"]) == (str(placed), "place", False)
    assert "CLB LUTs" in placed.read_text().splitlines()[origin["line"] - 1]
    assert found["origins"]["fmax_mhz"]["derived"]
    assert [tuple(clock.values()) for clock in found["clocks"]] == [
        ("board", None, False, 8.0, None, None),
        ("core", 235.29, True, 4.0, -0.25, 0.031),
    ]
    assert len(found["files"]) == 6
    for skipped in ("fifo_synth_1", "vivado.log", "drc.rpt", "osc.v"):
        assert skipped in "\n".join(found["notes"])


@pytest.mark.parametrize(
    "other",
    [
        {"p.runs/impl_2/runme.log": samples.impl_log()},
        {"p.runs/impl_2/other.rpt": samples.timing()},
        {"p.runs/fast_synth_1/runme.log": samples.synth_log()},
        {"b/x.rpt": samples.utilization(design="other")},
        {"b/x.rpt": samples.utilization(device="7a35tcpg236-1")},
        {"b/x.rpt": samples.utilization(4121)},
        {"b/osc.fit.summary": samples.summary(samples.fit_rows())},
    ],
)
def test_several_runs_are_refused_by_name(record, tmp_path, other):
    with pytest.raises(ChaosError, match="several runs") as error:
        record(PROJECT | other)
    assert str((tmp_path / next(iter(other))).parent) in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "other",
    [
        {"fast.fit.summary": samples.summary(samples.fit_rows(revision="fast"))},
        {"fast.sta.summary": samples.SAMPLES["sta summary"][0]},
    ],
)
def test_two_revisions_in_one_folder_are_refused(record, other):
    with pytest.raises(ChaosError, match="different revisions, fast and osc"):
        record({"osc.fit.summary": samples.summary(samples.fit_rows())} | other)


def test_the_fit_wins_over_synthesis_and_the_report_over_the_log(record):
    found = record(
        {
            "osc.map.summary": samples.summary(samples.fit_rows("Analysis & Synthesis", elements="6,000")),
            "osc.fit.summary": samples.summary(samples.fit_rows()),
            "osc.sta.rpt": samples.sta(worst="0.100"),
            "compile.log": samples.compile_log(),
        }
    )
    assert (found["logic_elements"], found["wns_ns"], found["timing_met"]) == (5210, 0.1, True)
    assert (found["design"], found["version"], found["device"]) == ("osc_top", "13.0.1", "EP4CGX150DF31C7")


def test_a_routed_estimate_wins_over_a_synthesis_report(record):
    found = record({"a.rpt": samples.timing("1.000", verdict=MET, state=None, net="unplaced"), "b": samples.impl_log()})
    assert figures(found) == {"wns_ns": -0.262, "whs_ns": 0.03, "timing_met": False}


@pytest.mark.parametrize(
    ("text", "wns", "met"),
    [
        (samples.timing("0.000", verdict=MET), 0, True),
        (samples.timing("0.500", wpws="-0.100"), 0.5, False),
        (samples.timing("NA", "NA", "NA", verdict=MET), None, False),
        (samples.timing("inf", "inf", "NA", "There are no user specified timing constraints."), None, False),
        (samples.sta("1.000", "0.200"), 0.2, False),
        (samples.sta_summary(), None, False),
    ],
    ids=["zero", "pulse width", "NA", "inf", "default clock", "no paths"],
)
def test_timing_is_met_only_when_constrained_and_every_check_passes(record, text, wns, met):
    found = record(text)
    assert (found["wns_ns"], found["timing_met"]) == (wns, met)


def test_a_failed_fit_is_failed_with_its_counts(record):
    found = record(samples.summary(samples.fit_rows(status="Failed")))
    assert (found["status"], found["logic_elements"]) == ("failed", 5210)


def test_a_failed_step_fails_the_run(record):
    assert record(PROJECT | {"p.runs/impl_1/runme.log": samples.impl_log("route_design failed")})["status"] == "failed"


def test_a_report_printed_into_a_log_wins_over_its_estimate(record):
    found = record(samples.impl_log("route_design completed successfully\n" + samples.timing() + samples.power()))
    assert (found["wns_ns"], found["total_power_w"], found["status"]) == (-0.25, 1.25, "passed")


def test_a_report_of_some_cells_gives_way(record):
    part = samples.utilization(7, command="report_utilization -cells mac")
    assert record({"a.rpt": part, "b.rpt": samples.utilization()})["luts"] == 4120


def test_a_truncated_report_stops_its_folder(record):
    with pytest.raises(ChaosError, match=r"t\.rpt: truncated"):
        record(PROJECT | {"p.runs/impl_1/t.rpt": samples.timing()[:600]})


def test_an_unfinished_log_is_noted_and_the_run_has_not_passed(record):
    found = record(PROJECT | {"p.runs/impl_1/runme.log": samples.impl_log()[:400]})
    assert (found["status"], found["luts"]) == (None, 4120)
    assert "runme.log: truncated" in found["notes"][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"\x7fELF\0\1", "binary"), (b"Slice LUTs: 12\n", "not a Vivado"), (None, "no such file")],
)
def test_a_named_file_that_is_no_report_is_an_error(tmp_path, content, message):
    if content is not None:
        (tmp_path / "x.rpt").write_bytes(content)
    with pytest.raises(ChaosError, match=rf"x\.rpt: .*{message}"):
        parse(tmp_path / "x.rpt")
    with pytest.raises(ChaosError, match="holds no Vivado or Quartus report"):
        parse(tmp_path)


def test_importing_loads_no_heavy_library():
    code = "import sys, chaosrtl.reports.vendor; print(sorted({'numpy', 'pydantic', 'pandas'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True).stdout == "[]\n"
