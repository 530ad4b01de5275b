"""Faults that only a long life, a long pause, a burst, a signal or one constant brings out."""

from pathlib import Path

import pytest
from designs import VERILATOR, only, saved_steps, stream_stage, valid_stage

from chaosrtl.tb import replay

INDEX = """
def f(x, state):
    first = state.get("n", 0)
    state["n"] = first + len(x)
    return first + np.arange(len(x))
"""


def indexer(bits):
    body = "y <= n; if (rst) n <= 0; else if (s_valid) n <= n + 1;"
    return valid_stage(body, f"reg [{bits - 1}:0] n;", "input [15:0] x, output reg [31:0] y")


def test_a_20_bit_counter_is_caught_by_default_shrunk_and_replayed(check, tmp_path):
    record = check(indexer(20), INDEX, outputs='{ y = "UQ32.0" }')
    assert "transaction 1048576," in record.message
    (step,) = saved_steps(record)
    assert (step["inputs"], step["repeats"]) == ({"x": [0]}, 2**20 + 1)
    assert "inputs: x = 0, sent 1,048,577 times" in record.notes
    (again,) = replay(record.failure_file, out=tmp_path / "again")
    assert again.message == record.message
    assert Path(again.waveform).stat().st_size < 5_000_000


def test_a_32_bit_counter_is_out_of_reach_and_vectors_go_further(check):
    record = check(indexer(32), INDEX, outputs='{ y = "UQ32.0" }', run=only("long_life", vectors=3_000_000))
    assert (record.status, record.reach.life) == ("passed", 3_000_000)
    assert record.notes[0].startswith("out of reach: the wrap of the 32-bit counter 'n'")


def test_a_life_is_unbroken_where_every_clock_is_a_sample(check):
    rtl = """module dut (input clk, rst, input [15:0] x, output reg [31:0] y);
      reg [%d:0] n;
      always @(posedge clk) begin y <= n; n <= rst ? 0 : n + 1; end
    endmodule"""
    keys = {"kind": "latency", "promise": "latency = 1", "outputs": '{ y = "UQ32.0" }', "run": only("long_life")}
    assert check(rtl % 31, INDEX, **keys).status == "passed"
    assert "transaction 262144," in check(rtl % 17, INDEX, **keys).message


def test_a_model_that_looks_back_over_its_whole_history_gets_a_life_that_it_can_finish(check):
    rtl = valid_stage("if (rst) y <= 0; else if (s_valid && x > y) y <= x;")
    model = "f = lambda x: [x[: n + 1].max() for n in range(len(x))]"
    record = check(rtl, model, stateful="true", run=only("long_life"))
    assert record.status == "passed"
    assert 2**12 < record.reach.life < 2**17


def test_a_count_of_separate_stalls(check):
    body = "was <= !s_ready; stalls <= rst ? 0 : stalls + (!s_ready && !was); if (&stalls) y <= 0;"
    assert (
        check(stream_stage(body, "reg was; reg [17:0] stalls;"), kind="stream", run=only("long_life")).status
        == "failed"
    )


def test_an_accumulator_that_only_sustained_full_scale_overflows(check):
    rtl = valid_stage(
        "y <= sum + x; if (rst) sum <= 0; else if (s_valid) sum <= sum + x;",
        "reg signed [33:0] sum;",
        "input signed [15:0] x, output reg signed [47:0] y",
    )
    keys = {"inputs": '{ x = "Q16.0" }', "outputs": '{ y = "Q48.0" }', "stateful": "true"}
    record = check(rtl, "f = np.cumsum", **keys, run=only("long_life"))
    assert saved_steps(record)[0]["inputs"]["x"] in ([32767], [-32768])


@pytest.mark.parametrize("limit", [255, 70_000])
def test_an_output_dropped_after_a_long_stall(check, limit):
    body = f"waited <= s_ready || rst ? 0 : waited + 1; if (waited == {limit} && !s_ready) m_valid <= 0;"
    record = check(stream_stage(body, "reg [19:0] waited;"), kind="stream", run=VERILATOR)
    assert "m_valid fell" in record.message
    assert f"inputs: x = 0, with output 0 stalled for {limit + 1:,} clocks" in record.notes


@pytest.mark.parametrize("asleep", ["idle > 300000", "idle == 1000"])
def test_an_input_lost_after_a_long_idle_spell_or_one_of_an_exact_length(check, asleep):
    body = f"idle <= rst || s_valid ? 0 : idle + (idle != ~20'd0); y <= {asleep} ? 0 : x;"
    record = check(valid_stage(body, "reg [19:0] idle;"), run=only("pauses"))
    assert record.status == "failed"
    assert saved_steps(record)[-1]["idle"][1] >= 990


FIFO = """module dut (input clk, rst, s_valid, m_ready, input [15:0] x, output s_ready, m_valid, output [15:0] y);
  reg [15:0] words[0:2**17-1];
  reg [17:0] written, read;
  assign s_ready = %s, m_valid = written != read, y = words[read[16:0]];
  always @(posedge clk) begin
    if (s_valid && s_ready) begin words[written[16:0]] <= x; written <= written + 1; end
    if (m_valid && m_ready) read <= read + 1;
    if (rst) {written, read} <= 0;
  end
endmodule"""


def test_a_burst_fills_a_deep_fifo(check):
    right = check(FIFO % "(written ^ read) != 2**17", kind="stream", run=only("pauses"))
    assert right.status == "passed"
    assert right.reach.burst > 2**17
    (step,) = saved_steps(check(FIFO % "1", kind="stream", run=only("pauses")))
    assert len(step["inputs"]["x"]) <= 7
    assert 2**17 < len(step["inputs"]["x"]) * step["repeats"] <= 2**18


WIDE = {"inputs": '{ x = "Q40.0", w = "Q40.0" }', "outputs": '{ y = "Q40.0" }', "model": "f = lambda x, w: x"}
HISTORY = "reg signed [39:0] x1, x2, x3; wire busy = x > 9999 && x < 2**38;"


@pytest.mark.parametrize(
    ("test", "trigger"),
    [
        ("signals", "busy && x == w"),
        ("signals", "busy && x == -w"),
        ("signals", "busy && x == x1 && x1 == x2 && x2 != x3"),
        ("signals", "busy && x == x1 + 1 && x1 == x2 + 1 && x2 == x3 + 1"),
        ("signals", "x == ~x1 && x1 == ~x2 && x2 == ~x3 && x == 40'h7fffffffff && w == x"),
        ("constants", "x == 40'sd123456789012"),
        ("constants", "x > 40'sd123456789012 && x < 40'sd123456789014"),
        ("constants", "x[35:4] == 32'hdeadbeef && w == -40'sd987654321"),
        ("constants", "{x2[15:0], x1[15:0], x[15:0]} == 48'h1acffc1d5a5a"),
        ("constants", "x + w == 40'sd76543210987"),
    ],
)
def test_a_fault_that_noise_would_never_meet(check, test, trigger):
    body = f"if (rst) {{x3, x2, x1}} <= 0; else if (s_valid) {{x3, x2, x1}} <= {{x2, x1, x}}; y <= x ^ ({trigger});"
    rtl = valid_stage(body, HISTORY, "input signed [39:0] x, w, output reg [39:0] y")
    assert check(rtl, **WIDE, run=only(test)).status == "failed"


def test_a_filter_that_overflows_only_on_its_worst_case_input(check):
    taps = [(-1) ** (n * n // 7) for n in range(40)]
    terms = " ".join(f"{'+' if tap > 0 else '-'} $signed(line[{8 * n}+:8])" for n, tap in enumerate(taps))
    rtl = valid_stage(
        "if (rst) past <= 0; else if (s_valid) past <= line; y <= sum > 5000 ? 0 : sum;",
        f"reg [311:0] past; wire [319:0] line = {{past, x}}; wire signed [15:0] sum = 16'sd0 {terms};",
        "input [7:0] x, output reg [15:0] y",
    )
    keys = {"inputs": '{ x = "Q8.0" }', "outputs": '{ y = "Q16.0" }', "stateful": "true"}
    assert check(rtl, f"f = lambda x: np.convolve(x, {taps})[: len(x)]", **keys, run=only("signals")).status == "failed"


def test_two_million_inputs_are_exhausted(check):
    """The wrong input has no constant of its own in the design."""
    rtl = valid_stage("y <= x * 21'd40503 == 21'd777 ? ~x : x;", "", "input [20:0] x, output reg [20:0] y")
    keys = {"inputs": '{ x = "UQ21.0" }', "outputs": '{ y = "UQ21.0" }', "run": only("exhaustive")}
    model = "f = lambda x: np.where(x * 40503 % 2**21 == 777, x ^ 2**21 - 1, x)"
    right = check(rtl, model, **keys)
    assert (right.status, right.exhaustive, right.tests["exhaustive"]) == ("passed", True, 2**21)
    assert check(rtl, **keys).status == "failed"


def test_no_value_outside_the_limits_is_driven_in_reset_or_idle(check):
    rtl = valid_stage('y <= x; if (x < 100 || x > 200) begin $display("ERROR: %d", x); y <= 0; end')
    assert check(rtl, inputs='{ x = { format = "UQ16.0", min = 100, max = 200 } }').status == "passed"
    assert (
        check(rtl, inputs='{ x = { format = "UQ16.0", min = 99, max = 200 } }', run=only("corners")).status == "failed"
    )
