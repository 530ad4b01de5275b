"""`prove` on designs that do nothing, that are only wires, that are slow, or that misbehave in reset."""

import pytest
from designs import stream_stage

from chaosrtl.tb import prove

RULES = ["held while stalled", "inputs accepted", "nothing lost", "nothing repeated", "quiet in reset"]


def wires(ready, valid):
    return f"""module dut (input clk, rst, s_valid, m_ready, input [15:0] x, output s_ready, m_valid, output [15:0] y);
      assign s_ready = {ready}, m_valid = {valid}, y = x;
    endmodule"""


SLOW = """module dut (input clk, rst, s_valid, m_ready, input [15:0] x, output s_ready, m_valid, output reg [15:0] y);
  reg [8:0] t;
  assign s_ready = t == 0, m_valid = t == 300;
  always @(posedge clk) begin
    if (s_ready) y <= x;
    t <= rst || (m_valid && m_ready) ? 0 : t + (s_ready ? s_valid : !m_valid);
  end
endmodule"""


@pytest.mark.parametrize(
    ("rtl", "broken"),
    [
        (stream_stage(), []),
        (wires("m_ready", "s_valid"), []),
        (wires("0", "0"), ["inputs accepted"]),
        (wires("0", "s_valid"), ["nothing repeated"]),
        (wires("m_ready", "s_valid || rst"), ["quiet in reset"]),
    ],
    ids=["register", "combinational", "dead", "never takes what it shows", "valid in reset"],
)
def test_each_rule_gets_a_verdict(core, tmp_path, rtl, broken):
    (record,) = prove(core(rtl, kind="stream"), seconds=300, out=tmp_path / "out")
    assert {proof.rule: proof.outcome for proof in record.proofs} == {
        rule: "failed" if rule in broken else "proved" for rule in RULES
    }


def test_a_slow_design_is_not_taken_for_a_dead_one(core, tmp_path):
    (record,) = prove(core(SLOW, kind="stream"), seconds=8, out=tmp_path / "out")
    assert "failed" not in {proof.outcome for proof in record.proofs}
