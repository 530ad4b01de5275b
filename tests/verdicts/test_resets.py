"""Power-up states, reset, and the first clock after it."""

import pytest
from designs import only, saved_steps, stream_stage, valid_stage

from chaosrtl.tb import replay


@pytest.mark.parametrize("seed", range(5))
def test_a_flag_without_a_reset_shows_at_every_seed(check, tmp_path, seed):
    rtl = valid_stage("if (halt) y <= 0; else y <= x; if (m_valid && y != y) halt <= 1;", "reg halt;")
    record = check(rtl, run=only("power_up", seed=seed))
    assert any("depends on the state at power-up" in note for note in record.notes)
    if not seed:
        assert replay(record.failure_file, out=tmp_path)[0].message == record.message


def test_a_wide_register_that_locks_up_at_one_value(check):
    rtl = valid_stage("if (state == 24'hbadbad) y <= 0; else begin y <= x; state <= 0; end", "reg [23:0] state;")
    assert check(rtl, run=only("netlist")).netlist == "failed"


def test_a_delay_line_that_reset_clears_only_in_part(check):
    body = "if (s_valid) line <= {line, x[0]}; y <= line[99]; if (rst) line[98:0] <= 0;"
    model = "f = lambda x: np.r_[np.zeros(100, int), x & 1][: len(x)]"
    record = check(valid_stage(body, "reg [99:0] line = 0;"), model, stateful="true", run=only("resets"))
    assert saved_steps(record)[0]["cut"] >= 100


LOSES_FIRST = stream_stage("was_reset <= rst; if (was_reset) m_valid <= 0;", "reg was_reset;")


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
def test_an_input_lost_on_the_first_clock_after_reset(check, sim):
    record = check(LOSES_FIRST, kind="stream", run=only("resets", sim=sim))
    assert saved_steps(record)[-1]["eager"]
    assert "`settle`" in record.notes[0]


def test_a_design_that_asks_for_time_to_settle_gets_it(check):
    record = check(LOSES_FIRST, kind="stream", reset='{ port = "rst", settle = 1 }', run=only("resets", "power_up"))
    assert record.status == "passed"


@pytest.mark.parametrize("sim", ["icarus", "verilator"])
@pytest.mark.parametrize(("extra", "when"), [("rst", "at the end of a reset"), ("was_reset && !rst", "just after")])
def test_valid_must_be_low_in_reset_and_after_it(check, sim, extra, when):
    rtl = f"""module dut (input clk, rst, s_valid, input [15:0] x, output m_valid, output reg [15:0] y);
      reg valid, was_reset;
      assign m_valid = valid || ({extra});
      always @(posedge clk) {{valid, was_reset, y}} <= {{s_valid && !rst, rst, x}};
    endmodule"""
    assert when in check(rtl, run=only("corners", sim=sim)).message


def test_an_assertion_on_state_that_is_not_yet_reset_is_no_fault(check):
    body = "y <= x; level <= rst ? 0 : level; assert (level < 3);"
    assert (
        check(valid_stage(body, "reg [3:0] level;"), source="dut.sv", run={"only": ["power_up", "corners"]}).status
        == "passed"
    )
