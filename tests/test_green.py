"""A green run must mean something: plant each kind of fault, and see red with a message of its own."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from chaosrtl.golden import ChaosError, Config
from chaosrtl.tb import build, regress, replay, resolve, simulate
from chaosrtl.tb.job import Answer, Job

SMALL = Config(format="Q3.5", parameters={"length": 2})
OUTPUT = "m_data <= rounded;"
END = "endmodule"


@pytest.fixture
def planted(edited, tmp_path):
    def run(module, old, new, sim, **options):
        specs = resolve(["dot"], SMALL, rtl=edited(module, old, new))
        (record,) = regress(*specs, sim=sim, vectors=2000, out=tmp_path / "out", **options)
        assert record.status != "passed"
        return record

    return run


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_one_lsb_error_is_located_shrunk_and_replayed(planted, tmp_path, sim):
    record = planted("crtl_dot", OUTPUT, "m_data <= rounded + ($signed(rounded) > 37 && $signed(rounded) < 99);", sim)
    assert record.status == "failed"
    assert record.mismatches > 0
    pattern = r"m_data \(Q3.5\), transaction 0, cycle 4: expected 0x(\w+) \([\d.]+\), got 0x(\w+) \([\d.]+\)"
    expected, actual = (int(text, 16) for text in re.fullmatch(pattern, record.message).groups())
    assert actual == expected + 1
    (step,) = json.loads(Path(record.failure_file).read_text())["scenario"]
    assert len(step["inputs"]["s_a"]) == 1
    assert step["stalls"] == [0]

    (again,) = replay(record.failure_file, out=tmp_path / "again")
    assert (again.status, again.message) == ("failed", record.message)
    assert Path(again.waveform).stat().st_size > 200
    for path in (tmp_path / "edited rtl").iterdir():
        path.write_text(path.read_text().replace("> 37", "> 999"))
    assert replay(record.failure_file, out=tmp_path / "again")[0].status == "passed"


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_data_dropped_under_stall(planted, sim):
    record = planted("crtl_pipeline_control", "s_ready = !m_valid || m_ready", "s_ready = 1'b1", sim)
    assert "stalled" in record.message or "expected" in record.message
    assert any(flags & 6 for flags in json.loads(Path(record.failure_file).read_text())["scenario"][0]["stalls"])


def test_data_changed_under_stall(planted):
    record = planted("crtl_dot", f"if (s_ready) {OUTPUT}", "m_data <= s_ready ? rounded : ~m_data;", "icarus")
    assert re.search("the data changed|expected", record.message)


def test_valid_that_waits_for_ready(planted):
    record = planted(
        "crtl_pipeline_control", "m_valid = valid[LATENCY]", "m_valid = valid[LATENCY] && m_ready", "icarus"
    )
    assert record.status == "failed"


def test_x_on_valid_data(planted):
    record = planted("crtl_dot", OUTPUT, "m_data <= rounded == 0 ? 'bx : rounded;", "icarus")
    assert "X or Z" in record.message
    assert "m_data is XXXXXXXX" in record.message


def test_missing_reset(planted):
    record = planted("crtl_pipeline_control", "if (rst)", "if (1'b0)", "icarus")
    assert re.search("X or Z.*(m_valid|s_ready) is X", record.message)


def test_reset_that_misses_work_in_flight(planted):
    old = "if (rst) valid_q <= {LATENCY{1'b0}};"
    record = planted("crtl_pipeline_control", old, "if (rst) valid_q <= valid_q === 1 ? 1 : 0;", "icarus")
    assert any(step["cut"] for step in json.loads(Path(record.failure_file).read_text())["scenario"])


def test_design_that_never_answers(planted):
    record = planted("crtl_pipeline_control", "m_valid = valid[LATENCY]", "m_valid = 1'b0", "verilator")
    assert "no answer" in record.message


def test_broken_latency_promise(edited, tmp_path):
    rtl = edited("crtl_step_control", "s_ready = !busy_q && (!m_valid || m_ready)", "s_ready = !busy_q && !m_valid")
    (record,) = regress(*resolve(["tanh_horner"], rtl=rtl), sim="icarus", out=tmp_path)
    assert "every 6 clocks; the promised interval is 5" in record.message


def test_hang_in_a_zero_delay_loop(planted):
    loop = "integer spin;\n  always @(posedge m_valid) while (m_valid) spin = 0;\n"
    record = planted("crtl_dot", END, loop + END, "icarus", timeout=15)
    assert record.status == "error"
    assert "hung" in record.message


def test_crash(planted):
    record = planted("crtl_dot", END, 'always @(posedge clk) if (m_valid && !rst) $c("abort();");\n' + END, "verilator")
    assert record.status == "error"
    assert "crashed (signal SIGABRT)" in record.message


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_design_that_ends_the_simulation(planted, sim):
    record = planted("crtl_dot", END, "always @(posedge clk) if (m_valid && !rst) $finish;\n" + END, sim)
    assert "stopped the simulation" in record.message


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("pass", "left no result file"),
        ("open('answer.json', 'w')", "empty or damaged result file"),
        ("open('answer.json', 'w').write('{}')", "0 of 0 planned vectors were checked, and 'data' never ran"),
    ],
)
def test_missing_or_empty_result_file(monkeypatch, script, message):
    monkeypatch.setattr(simulate, "python", lambda module: ["python3", "-c", script])
    record = simulate.simulate(Job(spec=resolve(["dot"], SMALL)[0])).record
    assert record.status == "error"
    assert message in record.message


def test_fewer_vectors_than_planned(monkeypatch):
    answer = Answer(planned={"random": 100}, checked={"random": 99})
    monkeypatch.setattr(simulate, "run_bench", lambda *_: (answer, {}))
    record = simulate.simulate(Job(spec=resolve(["dot"], SMALL)[0], tests=("random",))).record
    assert (record.status, record.message) == ("error", "incomplete run: 99 of 100 planned vectors were checked")


def test_filter_that_matches_nothing(tmp_path):
    with pytest.raises(ChaosError, match="matches no test"):
        regress("tanh", only=["randon"], out=tmp_path)
    (record,) = regress("dot", only=["exhaustive"], sim="icarus", out=tmp_path)  # too many inputs for that test
    assert record.status == "error"


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_parameter_that_the_simulator_ignores(planted, sim):
    record = planted("crtl_dot", "parameter integer ROUNDING", "localparam integer ROUNDING = 0, UNUSED", sim)
    assert record.status == "error"
    assert "ROUNDING" in record.message


def test_missing_tool(cli, tmp_path):
    done = cli("regress", "tanh", env={"PATH": "", "CHAOSRTL_CACHE": str(tmp_path), "CHAOSRTL_NO_DOWNLOAD": "1"})
    assert done.returncode == 2
    assert re.fullmatch(
        r"error: \w+ is missing \(not on PATH\), and CHAOSRTL_NO_DOWNLOAD forbids downloading it\n", done.stderr
    )


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_no_stale_build_after_a_parameter_change(tmp_path, sim):
    """The ports stay the same, so a stale build would run, and round the wrong way."""
    for rounding in ("half_up", "floor"):
        config = Config(rounding=rounding).over(SMALL)
        assert regress("dot", config=config, sim=sim, vectors=500, out=tmp_path)[0].status == "passed"


def test_build_key_follows_includes(tmp_path):
    (tmp_path / "top.v").write_text('`include "sub/widths.vh"\n')
    (tmp_path / "sub").mkdir()
    design = replace(build(resolve(["dot"])[0]).design, sources=(tmp_path / "top.v",))
    keys = set()
    for width in (8, 9):
        (tmp_path / "sub" / "widths.vh").write_text(f"`define W {width}")
        keys.add(design.logic_hash())
    assert len(keys) == 2


def test_shell_variables_do_not_choose_the_simulator(cli):
    done = cli("regress", "dot", "--sim", "icarus", "--only", "corners", "-p", "length=2", "--json",
               env={"SIM": "questa", "COCOTB_TEST_FILTER": "nothing"})  # fmt: skip
    assert [(r["simulator"], r["status"]) for r in done.json["results"]] == [("icarus", "passed")]


def test_rtl_that_one_simulator_refuses_runs_on_the_other(edited, tmp_path):
    rtl = edited("crtl_dot", END, "`ifndef VERILATOR\n  nonsense!\n`endif\n" + END)
    (record,) = regress(*resolve(["dot"], SMALL, rtl=rtl), vectors=100, out=tmp_path)
    assert (record.simulator, record.status) == ("verilator", "passed")
    assert "ran on verilator alone: icarus cannot compile" in record.notes[0]
