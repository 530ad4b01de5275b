"""Assertions, timing, references and outputs: checks that once let a wrong design through, or failed a right one."""

import shutil
from pathlib import Path

import pytest
from designs import needs_ghdl, only, saved_steps, valid_stage, vhdl_stage

from chaosrtl.golden import ChaosError
from chaosrtl.tb import build, init, regress, replay, resolve, simulate
from chaosrtl.tb.job import Job

ON_GHDL = only("corners", sim="ghdl")
STAGE = valid_stage("y <= x;")


@needs_ghdl
@pytest.mark.parametrize(
    "statement",
    [
        'assert x < 1000 report "too large" severity error;',
        'assert x < 1000 report "too large" severity failure;',
        'if x >= 1000 then report "too large" severity error; end if;',
    ],
)
def test_a_vhdl_assertion_fails_the_run_and_is_quoted(check, statement):
    record = check(vhdl_stage(f"y <= x; if s_valid then {statement} end if;"), source="dut.vhd", run=ON_GHDL)
    assert record.status == "failed"
    assert record.message.startswith("an assertion in the design failed: dut.vhd:")
    assert record.message.endswith("too large")
    assert saved_steps(record)[0]["inputs"] == {"x": [1000]}


@needs_ghdl
@pytest.mark.parametrize(
    ("concurrent", "status"),
    [
        ('assert x < 5 report "only a warning" severity warning;', "passed"),
        ('assert x <= 65535 report "U, before the bench can drive it" severity error;', "passed"),
        ('assert WIDTH > 16 report "a wrong generic" severity error;', "failed"),
        ("small <= to_integer(x);", "failed"),
    ],
)
def test_which_vhdl_reports_count(check, concurrent, status):
    rtl = vhdl_stage(declarations="signal small : natural range 0 to 99;", concurrent=concurrent)
    assert check(rtl, source="dut.vhd", run=ON_GHDL).status == status


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_a_verilog_assertion_is_quoted_and_shrunk(check, sim):
    rtl = valid_stage('y <= x; if (s_valid && x >= 1000) $error("too large");')
    record = check(rtl, source="dut.sv", run=only("corners", sim=sim))
    assert "dut.sv:5" in record.message
    assert record.message.endswith("too large")
    assert saved_steps(record)[0]["inputs"] == {"x": [1000]}


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_a_check_of_parameters_at_time_zero_counts(check, sim):
    rtl = valid_stage("y <= x;", 'integer depth = 3; initial if (depth & 1) $error("depth must be even");')
    assert "depth must be even" in check(rtl, source="dut.sv", run=only("corners", sim=sim)).message


def test_a_promised_latency_holds_after_gaps(check):
    rtl = """module dut (input clk, rst, s_valid, input [15:0] x, output m_valid, output [15:0] y);
      reg [16:0] first, second;
      reg [3:0] idle;
      reg slow;
      assign {m_valid, y} = slow ? second : first;
      always @(posedge clk) begin
        {second, first} <= {first, s_valid, x};
        idle <= s_valid ? 0 : idle + 1;
        if (idle == 8 && !s_valid) slow <= 1;
        if (rst) {first, second, idle, slow} <= 0;
      end
    endmodule"""
    assert "a latency of 2 clocks; the promised" in check(rtl, promise="latency = 1", run=only("random")).message
    assert check(rtl, run=only("random")).status == "passed"


def timed(done):
    return f"""module dut (input clk, rst, start, input [15:0] x, output reg done, output reg [15:0] y);
      reg [15:0] t;
      always @(posedge clk) begin
        t <= start ? 1 : t + (t != 0);
        {{done, y}} <= {{!start && ({done}), x}};
        if (rst) {{t, done}} <= 0;
      end
    endmodule"""


@pytest.mark.parametrize(("sim", "test", "again"), [("icarus", "corners", 6), ("verilator", "pauses", 40_000)])
def test_a_second_done_fails(check, sim, test, again):
    record = check(timed(f"t == 3 || t == {again}"), kind="start_done", run=only(test, sim=sim))
    assert "done came a second time" in record.message


def test_patience_follows_a_latency_that_nobody_promised(check):
    record = check(timed("t == 30000"), kind="start_done", run=only("corners"))
    assert (record.status, record.latency_cycles) == ("passed", 30_001)
    impatient = check(timed("t == 30000"), kind="start_done", promise="timeout = 500", run=only("corners"))
    assert "no answer" in impatient.message


def test_patience_follows_the_latency_of_our_own_units():
    unit = build(resolve(["matvec"])[0])
    assert unit.patience > 10_000 + unit.latency


GAIN = valid_stage(
    "y <= product > 32767 ? 32767 : product < -32768 ? -32768 : product;",
    "wire signed [31:0] product = x * 100;",
    "input signed [15:0] x, output reg [15:0] y",
)


@pytest.mark.parametrize(
    ("operating", "status"), [("[-4, 4]", "failed"), ("[-0.07, 0.07]", "passed"), (None, "passed")]
)
def test_a_reference_that_leaves_the_range_is_an_overflow(check, operating, status):
    port = f'{{ format = "Q4.12", operating = {operating} }}' if operating else '"Q4.12"'
    keys = {
        "inputs": f"{{ x = {port} }}",
        "outputs": '{ y = "Q4.12" }',
        "reference": '"model.py:f"',
        "tolerance": 0.001,
    }
    record = check(GAIN, "f = lambda x: 100 * x", **keys, run=only("data"))
    assert (record.status, bool(record.overflows)) == (status, status == "failed")


def test_a_golden_model_that_overflows_in_the_operating_range_fails(core):
    rtl = valid_stage("y <= x > 127 ? 127 : x;", "", "input [15:0] x, output reg [7:0] y")
    keys = {"inputs": '{ x = { format = "UQ16.0", operating = [0, 200] } }', "outputs": '{ y = "Q8.0" }'}
    folder = core(rtl, **keys)
    (folder / "chaosrtl.toml").write_text((folder / "chaosrtl.toml").read_text().replace("model.py:f", "golden:round"))
    assert "node 'out' overflowed" in regress(folder, out=folder / "out", **only("data"))[0].message


@pytest.mark.parametrize(("tolerance", "words"), [(1, "a constant output would meet it"), (0.01, "within 0.01")])
def test_numpy_tanh_and_a_tolerance_that_checks_nothing(check, tolerance, words):
    keys = {"inputs": '{ x = "Q3.13" }', "outputs": '{ y = "Q1.15" }', "reference": '"numpy:tanh"'}
    record = check(valid_stage("y <= 0;"), **keys, tolerance=tolerance, run=only("corners"))
    assert record.status == ("error" if tolerance == 1 else "failed")
    assert words in record.message


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_every_output_is_checked_or_listed(check, sim):
    rtl, run = valid_stage("y <= x;", "", "input [15:0] x, output reg [15:0] y, output ovf"), only("corners", sim=sim)
    omitted = check(rtl, run=run)
    assert omitted.status == "error"
    assert 'unchecked = ["ovf"]' in omitted.message
    assert check(rtl, unchecked='["ovf"]', run=run).status == "passed"
    assert "nothing checks the output 'ovf'" in check(rtl, unchecked='["ovff"]', run=run).message


def test_init_lists_the_outputs_that_it_leaves_out(tmp_path):
    ports = "input clk, rst, start, input [7:0] x, output busy, done, output [7:0] y"
    (tmp_path / "dut.v").write_text(f"module dut ({ports}); endmodule")
    init([tmp_path / "dut.v"], out=tmp_path)
    assert build(resolve([tmp_path])[0]).unchecked == ("busy",)


@pytest.mark.parametrize(
    ("test", "generator"),
    [("random", "basic.random"), ("signals", "signals"), ("pauses", "pauses.pauses"), ("long_life", "long_lives")],
)
def test_a_stimulus_that_stops_short_is_no_pass(core, monkeypatch, test, generator):
    script = f"""
import itertools, runpy
from chaosrtl.tb.stimulus import plan
whole = plan.{generator}
plan.{generator} = lambda *arguments: list(whole(*arguments))[:-1]
runpy.run_module("chaosrtl.tb.bulk_bench", run_name="__main__")
"""
    command = simulate.python("bulk_bench")[0]
    monkeypatch.setattr(simulate, "python", lambda module: [command, "-c", script])
    record = simulate.simulate(Job(spec=resolve([core(STAGE)])[0], tests=("corners", test), vectors=1000)).record
    assert record.status == "error"
    assert record.message.startswith("incomplete run")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ('"8\'h1G"', "not a Verilog number"),
        ('"4\'b102"', "not a Verilog number"),
        ('"8\'hxx"', "not a Verilog number"),
        ('"4\'hff"', "does not fit in 4 bits"),
        ('"0\'h0"', "must have 1 to"),
        (f'"36864\'h1{"0" * 9000}"', "must have 1 to"),
        ('"{2 ** 20000}"', "write it as a sized value"),
        ("1" * 5000, "not valid TOML"),
        ("inf", "finite"),
    ],
    ids=lambda text: text[:12],
)
def test_a_malformed_or_huge_parameter_is_refused_in_a_line(core, value, words):
    with pytest.raises(ChaosError, match=words) as refusal:
        regress(core(STAGE, parameters=f"{{ P = {value} }}"))
    assert len(str(refusal.value)) < 300


def test_the_widest_parameter_reaches_every_tool(check):
    rtl = valid_stage("y <= x ^ P[16383-:16] ^ (S < 0);").replace(
        "dut", "dut #(parameter [16383:0] P = 0, parameter S = 0)"
    )
    parameters = f"""{{ P = "16384'habcd{"0" * 4092}", S = "8'shff" }}"""
    record = check(rtl, "f = lambda x: x ^ 0xABCC", parameters=parameters, run={"only": ["corners", "netlist"]})
    assert (record.message, record.notes, record.netlist) == ("", [], "passed")


def test_a_compile_error_is_quoted_and_not_the_warnings_before_it(check, tmp_path):
    (tmp_path / "lib").mkdir()
    leaf = ["module leaf (input a, output reg error);", "always @(a) #1 error = 1;", "nowhere n();", "endmodule", ""]
    (tmp_path / "lib" / "leaf.v").write_text("\n".join(leaf))
    record = check(valid_stage("y <= x;", "leaf l (.a(clk));"), library_dirs='["lib"]', run=only("corners"))
    assert "cannot compile dut: %Error" in record.message
    assert "leaf.v:3" in record.message


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_a_failure_saved_in_version_1_replays(tmp_path, simulator):
    project = shutil.copytree(Path(__file__).parent / "version_1", tmp_path / "project")
    (record,) = replay(project / "results" / "failures" / f"mac-{simulator}.json", out=tmp_path)
    assert record.message == "y (Q4.6), transaction 0, cycle 7: expected 0x001 (0.015625), got 0x000 (0)"
