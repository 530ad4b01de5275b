"""A likely cause is named only where a model with that change gives all of the RTL's outputs."""

import pytest
from designs import causes, only, valid_stage

MODELS = {
    "requantise": "from chaosrtl.golden import Format, requantise\nf = lambda x: requantise(x, 4, Format(8))",
    "numpy": "f = lambda x: np.clip((x + 8) >> 4, -128, 127)",
}
PORTS = {"inputs": '{ x = "Q16.0" }', "outputs": '{ y = "Q8.0" }', "run": only("corners", "random", vectors=3000)}
SATURATED = "r > 127 ? 127 : r < -128 ? -128 : r"


def rounder(bias, output=SATURATED):
    return valid_stage(
        f"y <= {output};", f"wire signed [19:0] r = (x + {bias}) >>> 4;", "input signed [15:0] x, output reg [7:0] y"
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("rtl", "cause"),
    [
        (rounder("(x < 0 ? 7 : 8)"), "the RTL rounds ties away from zero ("),
        (rounder("(x[4] ? 8 : 7)"), "the RTL rounds half to even ("),
        (rounder("(x < 0 ? 15 : 0)"), "the RTL truncates toward zero ("),
        (rounder("8", SATURATED.replace("128", "127")), "the RTL saturates symmetrically"),
        (rounder("0", "r"), "the RTL truncates (floor) and wraps on overflow ("),
        (rounder("5"), None),
        (rounder("8", f"r == 3 ? 4 : r == 5 ? 6 : {SATURATED}"), None),
    ],
    ids=["away", "even", "toward zero", "symmetric", "two changes", "no mode", "two wrong entries"],
)
def test_rounding_and_saturation(check, model, rtl, cause):
    record = check(rtl, MODELS[model], **PORTS)
    assert record.status == "failed"
    assert [cause in note for note in causes(record)] == [True] if cause else not causes(record)


@pytest.mark.parametrize(("sim", "depth"), [("icarus", 18), ("icarus", 300), ("verilator", 5000)])
def test_any_latency_is_named(check, sim, depth):
    rtl = f"""module dut (input clk, rst, input [15:0] x, output [15:0] y);
      reg [15:0] line[0:{depth - 1}];
      reg [12:0] at;
      assign y = line[at];
      always @(posedge clk) begin line[at] <= x; at <= rst || at == {depth - 1} ? 0 : at + 1; end
    endmodule"""
    record = check(rtl, kind="latency", promise="latency = 1, interval = 7", run=only("corners", sim=sim))
    assert causes(record)[0].endswith(f"the model agrees at latency = {depth}")


def test_a_failure_prints_its_inputs(check):
    ports = "input [23:0] a, input [7:0] b, output reg [15:0] y"
    keys = {"inputs": '{ a = { format = "UQ4.4", count = 3 }, b = "UQ8.0" }', "run": only("random")}
    record = check(valid_stage("y <= a[15:8] > 40 && b > 9;", "", ports), "f = lambda a, b: 0 * b", **keys)
    assert "inputs: a = [0, 0x29 (2.5625), 0]; b = 10" in record.notes
