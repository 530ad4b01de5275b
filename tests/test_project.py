"""Users' own RTL: the examples, planted faults, explanations, and every kind of mistake in a project."""

import json
import re
import shutil
from pathlib import Path

import pytest

from chaosrtl.golden import ChaosError
from chaosrtl.tb import build, export, init, regress, replay, resolve, sweep, synth
from chaosrtl.tb.process import run
from chaosrtl.tb.toolchain import find_tool

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def project(tmp_path):
    """Copy an example with (file, old, new) edits, and regress it."""

    def check(example, *edits, **options):
        folder = shutil.copytree(EXAMPLES / example, tmp_path / "my project", dirs_exist_ok=True)
        for name, old, new in edits:
            text = (folder / name).read_text()
            assert old in text
            (folder / name).write_text(text.replace(old, new))
        try:
            return regress(folder, out=tmp_path / "out", **{"sim": "verilator"} | options)[0]
        except ChaosError as error:
            return error

    return check


@pytest.fixture
def written(tmp_path):
    def check(verilog, table, model="", **options):
        (tmp_path / "dut.v").write_text(verilog)
        (tmp_path / "model.py").write_text(f"import numpy as np\n{model}\n")
        (tmp_path / "chaosrtl.toml").write_text(f'[unit.dut]\nsources = ["dut.v"]\n{table}')
        return regress(tmp_path, out=tmp_path / "out", **{"vectors": 500, "sim": "icarus"} | options)[0]

    return check


@pytest.mark.parametrize("example", ["stream_mac", "start_done_sqrt", "vhdl_average", "myhdl_gain"])
def test_example_passes_and_exports(example, tmp_path, chaosrtl):
    if example.startswith("vhdl") and not shutil.which("ghdl"):
        pytest.skip("needs GHDL")
    chaosrtl(EXAMPLES / example, vectors=2000, out=tmp_path)
    folder = export(EXAMPLES / example, out=tmp_path / "export")[0]
    command = ["sh", "-c", "iverilog -g2012 -s bench -o bench -c bench.f && vvp -n bench"]
    assert "PASS:" in run(command, folder, find_tool("icarus").env, 300)[1]


def test_sweep_recommend_and_synth(tmp_path):
    result = sweep(EXAMPLES / "stream_mac", bits=[4, 8], max_error=0.02, out=tmp_path)
    assert [(r.status, r.frac_bits) for r in result.results] == [("passed", 4), ("passed", 8), ("passed", 8)]
    assert result.results[0].rms_error == pytest.approx(16 * result.results[1].rms_error, rel=0.2)
    (record,) = synth(result.recommended["model"], out=tmp_path)
    assert (record.frac_bits, record.resources["dsps"]) == (8, 3)


def smallest(record):
    return json.loads(Path(record.failure_file).read_text())["scenario"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("i < N;", "i < N - 1;", None),
        ("sum = HALF;", "sum = 0;", r"rounding: \d+% of outputs are 1 LSB low.*floor"),
        ("rounded > HIGH ? HIGH[WIDTH-1:0] : rounded < LOW ? LOW[WIDTH-1:0] : ", "", "wraps on overflow"),
        ("$signed(a[i*WIDTH+:WIDTH])", "$signed({1'b0, a[i*WIDTH+:WIDTH]})", "reads a as unsigned"),
        ("sum_q >>> FRAC", "sum_q >>> (FRAC + 1)", r"binary point.*2\*\*-1"),
    ],
)
def test_arithmetic_faults_are_found_shrunk_and_explained(project, old, new, cause):
    record = project("stream_mac", ("mac.v", old, new))
    assert [len(step["inputs"]["a"]) for step in smallest(record)] == [1]
    hints = [note for note in record.notes if note.startswith("likely cause")]
    assert re.search(cause, hints[0]) if cause else not hints


def test_fault_only_at_the_most_negative_input(project, tmp_path):
    record = project("stream_mac", ("mac.v", "sum = HALF;", "sum = b[WIDTH+:WIDTH] == LOW[WIDTH-1:0] ? 64 : HALF;"))
    assert smallest(record)[0]["inputs"] == {"a": [[0, 0, 0]], "b": [[0, -512, 0]]}
    assert replay(record.failure_file, out=tmp_path)[0].message == record.message


def test_data_lost_only_under_back_pressure(project):
    record = project("stream_mac", ("mac.v", "if (!rst_n)", "else sum_q <= sum;\n    if (!rst_n)"))
    (step,) = smallest(record)
    assert len(step["inputs"]["a"]) <= 3
    assert any(step["stalls"])


ACCUMULATOR = """module dut(input clk, rst, v, input [7:0] x, output reg ov, output reg [7:0] y = 0);
  always @(posedge clk) begin ov <= v && !rst; if (v) y <= y + x; %s end endmodule"""
VALID = 'clock = "clk"\nreset = "rst"\nhandshake = { kind = "valid", in_valid = "v", out_valid = "ov" }\n'
BYTES = 'inputs = { x = "UQ8.0" }\noutputs = { y = "UQ8.0" }\nmodel = "model.py:f"\n'
SUMS = "def f(x, state):\n    y = (state.get('y', 0) + np.cumsum(x)) % 256\n    state['y'] = y[-1]\n    return y"


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_state_that_reset_does_not_clear(written, tmp_path, sim):
    record = written(ACCUMULATOR % "", VALID + BYTES, SUMS, sim=sim)
    assert record.status == "failed"
    assert any(step["cut"] for step in smallest(record))
    assert sum(len(step["inputs"]["x"]) for step in smallest(record)) <= 8
    assert replay(record.failure_file, out=tmp_path)[0].status == "failed"


def test_model_with_state(written):
    assert written(ACCUMULATOR % "if (rst) y <= 0;", VALID + BYTES, SUMS).status == "passed"


def test_latency_off_by_one_is_explained(written):
    verilog = "module dut(input clk, input [7:0] x, output reg [7:0] y); reg [7:0] do; always @(posedge clk) {y, do} <= {do, x}; endmodule"  # noqa: E501
    table = 'clock = "clk"\nhandshake = { kind = "latency", latency = 1 }\n' + BYTES
    assert "the model agrees at latency = 2" in written(verilog, table, "f = lambda x: x").notes[0]


FRAMES = """module dut(input clk, rst, v, last, input [7:0] x, output reg ov, output ol, output reg [7:0] y);
  reg first; assign ol = 1;
  always @(posedge clk) begin
    ov <= v && last && !rst;
    if (v) begin y <= first || x > y ? x : y; first <= last; end
    if (rst) first <= 1;
  end endmodule"""


def test_frames(written):
    table = VALID.replace('"ov"', '"ov", in_last = "last", out_last = "ol", frame = [2, 9]') + BYTES
    assert written(FRAMES, table, "def f(x):\n    assert 2 <= len(x) <= 9\n    return x.max()").status == "passed"
    assert written(FRAMES, table, "f = lambda x: x[1:].max()").status == "failed"


def test_two_inputs_to_one_output(written):
    verilog = """module dut(input clk, rst, v, input [7:0] x, output reg ov, output reg [7:0] y); reg odd;
      always @(posedge clk) begin ov <= v && odd && !rst; odd <= !rst && odd != v; if (v) y <= odd ? y ^ x : x; end
    endmodule"""
    record = written(verilog, VALID.replace('"ov"', '"ov", ratio = [2, 1]') + BYTES, "f = lambda x: x[::2] ^ x[1::2]")
    assert (record.status, record.latency_cycles) == ("passed", 1)


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_file_list_library_include_define_image_and_limits(tmp_path, chaosrtl, sim):
    files = {
        "rtl/dut.v": '`include "k.vh"\nmodule dut(input [3:0] x, output [7:0] y); reg [7:0] m[0:9];\n'
        'initial $readmemh("rom.hex", m); PRIM p(m[x] + `K + `D, y); endmodule',
        "inc/k.vh": "`define K 8'd1",
        "lib/PRIM.v": "module PRIM(input [7:0] i, output [7:0] o); assign o = i; endmodule",
        "data/rom.hex": "\n".join(f"{n * n:x}" for n in range(10)),
        "all.f": "// the design\n+incdir+inc\n+define+D=2\n-y lib\nrtl/dut.v\n",
        "model.py": "f = lambda x: x * x + 3",
        "chaosrtl.toml": '[unit.dut]\nsources = ["all.f"]\nimages = ["data/rom.hex"]\nhandshake = "combinational"\n'
        + BYTES.replace('x = "UQ8.0"', 'x = { format = "UQ4.0", max = 9 }'),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    (record,) = chaosrtl(tmp_path, sim=sim, vectors=100, out=tmp_path / "out")
    assert (record.exhaustive, record.tests["exhaustive"], record.latency_cycles) == (True, 10, 0)
    assert synth(tmp_path, out=tmp_path / "out")[0].resources["luts"] > 0


def test_golden_model_by_name_names_the_mode_that_agrees(project):
    edits = ("chaosrtl.toml", "model.py:mac", "golden:dot"), ("mac.v", "sum = HALF;", "sum = 0;")
    assert 'the model agrees with rounding = "floor"' in project("stream_mac", *edits).notes[0]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("chaosrtl.toml", '"s_valid"', '"s_vaild"'), "did you mean 's_valid'"),
        (("chaosrtl.toml", "clock =", "clok ="), "unknown key 'clok'; did you mean 'clock'"),
        (("chaosrtl.toml", "in_ready", "inready"), "did you mean 'in_ready'"),
        (("chaosrtl.toml", "N = 3", "N = 3, DEPTH = 2"), "DEPTH"),
        (("chaosrtl.toml", 'y = "Q4.', 'y = "Q5.'), "port 'y' of mac has 10 bits, but 1 x Q5.6 needs 11"),
        (("chaosrtl.toml", "{N}", "{M}"), "cannot evaluate {M}"),
        (("chaosrtl.toml", '"mac.v"', '"mca.v"'), "there is no file 'mca.v'"),
        (("mac.v", "input  wire               rst_n,", "input rst_n, input mode,"), "nothing drives the input 'mode'"),
        (("mac.v", "integer i;", "integer i"), r"cannot compile mac: .*mac\.v:\d+"),
        (("mac.v", "{valid_q, s_valid}", "2'b00"), "no answer: m_valid gave 0 of"),
        (("model.py", "(a * b).sum(axis=1), 2", "1 // 0, 2"), "model.py:mac raised ZeroDivisionError at line 6"),
        (("model.py", "(a * b).sum(axis=1), 2", "a * b, 2"), r"returned shape \(4, 3\) for 'y', and \(4,\) is due"),
        (("model.py", "return requantise", "return 0.3 * requantise"), "a model gives raw integers"),
    ],
)
def test_mistakes_are_named_and_never_pass(project, edit, message):
    outcome = project("stream_mac", edit, sim="icarus")
    assert getattr(outcome, "status", None) != "passed"
    assert re.search(message, getattr(outcome, "message", str(outcome)))


def test_init_goes_to_a_verdict_and_never_overwrites(cli, tmp_path):
    shutil.copy(EXAMPLES / "start_done_sqrt" / "isqrt.sv", tmp_path)
    assert cli("init", "isqrt.sv").returncode == 0
    unit = build(resolve([tmp_path])[0])
    assert (unit.clock, unit.reset.name, unit.ties, unit.output.valid.name) == ("CLK", "RESET", {"CE": 1}, "DONE")
    assert "write the model" in cli("regress", "--sim", "icarus").stdout
    model = tmp_path / "model.py"
    model.write_text(model.read_text().replace('raise NotImplementedError("write the model")', "return X**0.5 // 1"))
    assert cli("regress", "isqrt", "--sim", "icarus", "--only", "corners").returncode == 0
    with pytest.raises(ChaosError, match="replaces nothing"):
        init([tmp_path / "isqrt.sv"], out=tmp_path)


def test_init_guesses_a_stream(tmp_path):
    init([EXAMPLES / "stream_mac" / "mac.v"], out=tmp_path)
    unit = build(resolve([tmp_path])[0])
    pins = unit.reset, unit.inputs[0].valid, unit.inputs[0].ready, unit.output.valid, unit.output.ready
    assert [pin.name for pin in pins] == ["rst_n", "s_valid", "s_ready", "m_valid", "m_ready"]
    assert unit.reset.active_low


OWN_BENCH = """
import cocotb, numpy as np, pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from chaosrtl.tb import FixedPort, Scoreboard, Source

@cocotb.test()
async def own(dut):
    Clock(dut.clk, 10, "ns").start()
    dut.rst_n.value, dut.s_valid.value, dut.m_ready.value = 0, 0, 0
    await ClockCycles(dut.clk, 2)
    dut.rst_n.value = 1
    source = Source(dut.clk, [FixedPort(dut.a, "Q4.6", 3), FixedPort(dut.b, "Q4.6", 3)], dut.s_valid, dut.s_ready)
    board = Scoreboard(dut.clk, [FixedPort(dut.y, "Q4.6")], dut.m_valid, dut.m_ready, tolerance=0.04)
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 50, 3))
    cocotb.start_soon(source.send(a, b))
    await board.expect((a * b).sum(axis=1))
    cocotb.start_soon(source.send(a, b))
    with pytest.raises(AssertionError, match=r"y \\(Q4.6\\), transaction 0"):
        await board.expect((a * b).sum(axis=1) + 0.2)
    open("both checked", "w").close()
"""


def test_drivers_inside_a_users_own_cocotb_bench(tmp_path):
    from chaosrtl.tb.process import python

    (tmp_path / "own.py").write_text(OWN_BENCH)
    arguments = {"toplevel": "mac", "module": "own", "verilog_sources": [str(EXAMPLES / "stream_mac" / "mac.v")]}
    (tmp_path / "cocotb.json").write_text(
        json.dumps(arguments | {"sim_build": ".", "python_search": [str(tmp_path)], "timescale": "1ns/1ps"})
    )
    _, log = run(python("cocotb_launch"), tmp_path, find_tool("icarus").env, 120)
    assert (tmp_path / "both checked").exists(), log


def test_done_may_be_unknown_before_the_first_start_where_there_is_no_reset(written):
    verilog = """module dut(input clk, go, input [7:0] x, output reg done, output reg [7:0] y); reg busy;
      always @(posedge clk) if (go) {busy, done} <= 2'b10; else if (busy) {busy, done, y} <= {2'b01, x}; endmodule"""
    table = 'clock = "clk"\nhandshake = { kind = "start_done", start = "go", done = "done" }\n' + BYTES
    assert written(verilog, table, "f = lambda x: x").status == "passed"
