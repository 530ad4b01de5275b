"""The pass on the netlist: differences between simulation and synthesis, and what is read from it."""

import pytest
from designs import needs_ghdl, only, valid_stage, vhdl_stage

from chaosrtl.reports import Record, compare, update_baseline
from chaosrtl.reports.store import save_results
from chaosrtl.tb import build, replay, resolve
from chaosrtl.tb.netlist.elaborate import elaborate

QUICK = {"only": ["corners", "netlist"]}


def test_logic_under_translate_off(check, tmp_path):
    rtl = valid_stage("y <= 0;\n// synthesis translate_off\ny <= x;\n// synthesis translate_on")
    record = check(rtl)
    assert (record.status, record.netlist) == ("failed", "failed")
    assert record.message.startswith("on the netlist: y (UQ16.0)")
    assert replay(record.failure_file, out=tmp_path)[0].message == record.message
    assert replay(record.failure_file, "icarus", out=tmp_path)[0].status == "passed"


def test_a_counter_that_is_narrower_in_synthesis(check):
    width = "\n`ifdef SYNTHESIS\nreg [11:0] n;\n`else\nreg [15:0] n;\n`endif\n"
    rtl = valid_stage("y <= n; n <= rst ? 0 : n + s_valid;", width)
    record = check(rtl, "f = lambda x: np.arange(len(x)) % 65536", stateful="true", run=only("netlist"))
    assert "transaction 4096," in record.message


@needs_ghdl
def test_a_copied_clock_in_vhdl(check):
    """The copy comes a delta late, so in simulation the data passes both registers on one edge."""
    second = "late <= clk; y <= first when rising_edge(late);"
    rtl = vhdl_stage("first <= x;", "signal late : std_logic; signal first : unsigned(15 downto 0);", second)
    assert check(rtl, source="dut.vhd", run=QUICK).netlist == "failed"


@needs_ghdl
def test_vhdl_gets_its_long_life_on_the_netlist(check):
    body = "y <= x when n < 200000 else not x; n <= 0 when rst else n + 1 when s_valid;"
    record = check(vhdl_stage(body, "signal n : natural;"), source="dut.vhd")
    assert "on the netlist: y (UQ16.0), transaction 200000," in record.message


@needs_ghdl
def test_a_large_initialised_vhdl_memory_and_a_sized_generic(check):
    declarations = """type table is array (0 to 65535) of unsigned(15 downto 0);
      signal words : table := (1 => x"0007", 65535 => x"0009", others => x"0003");"""
    body = "y <= words(to_integer(x)) xor unsigned(MASK); if x = 0 then words(to_integer(x)) <= x + 3; end if;"
    rtl = vhdl_stage(body, declarations)
    rtl = rtl.replace("WIDTH : positive := 16", "MASK : std_logic_vector")
    model = "f = lambda x: np.select([x == 1, x == 65535], [7, 9], 3) ^ 0x1020"
    record = check(rtl, model, source="dut.vhd", parameters="""{ MASK = "16'h1020" }""", run=QUICK)
    assert (record.message, record.netlist) == ("", "passed")


def test_registers_that_need_no_reset_do_not_fail(check):
    """In four states, the sum of these two would stay X for ever."""
    rtl = valid_stage("free <= free + 1; y <= x + free - free;", "reg [15:0] free;")
    assert check(rtl, run=only("corners", "netlist")).netlist == "passed"


def test_systemverilog_that_only_slang_reads(check):
    rtl = """interface link; logic [15:0] data; endinterface
    """ + valid_stage("y <= inner.data;", "link inner(); assign inner.data = x;")
    assert check(rtl, source="dut.sv", run=only("corners", "netlist")).netlist == "passed"


@pytest.mark.parametrize("more", ["", "assert property (@(posedge clk) disable iff (rst) s_valid |=> m_valid);"])
def test_assertions_and_messages_do_not_keep_the_netlist_pass_from_running(check, more):
    checks = f"""initial if ($bits(x) != 16) $fatal(1, "width; (%d", $bits(x));
      if ($bits(x) != 16) $error("in a generate block");
      if ($bits(x) != 16) begin : named $error("and in a named one"); end
      always @(posedge clk) if (y != y) begin $display("stop"); $finish; end else assert (x == x) else $warning;
      {more}"""
    rtl = valid_stage('y <= #1 x; if (x != x) $error("never %t", $time);', checks)
    assert check(rtl, source="dut.sv", run=only("corners", "netlist")).netlist == "passed"


def test_a_design_that_cannot_be_synthesised_says_so(check):
    record = check(valid_stage("scaled = x * 1.0; y <= $rtoi(scaled);", "real scaled;"), run=only("corners", "netlist"))
    assert (record.status, record.netlist) == ("passed", "not run")
    assert record.notes[0].startswith("the netlist pass did not run: Yosys failed")
    assert check(valid_stage("y <= $rtoi(x * 1.0 * r);", "real r = 1;"), run=only("netlist")).status == "error"


def test_the_gate_fails_once_the_netlist_is_no_longer_checked(tmp_path):
    record = Record(command="regress", unit="dut", status="passed", vectors=100, netlist="passed")
    save_results([record], tmp_path)
    update_baseline(baseline := tmp_path / "baseline.json", tmp_path)
    assert compare(baseline, tmp_path).passed
    save_results([record.but(netlist="not run")], tmp_path)
    assert [change.metric for change in compare(baseline, tmp_path).changes if change.fails] == ["netlist"]


def test_what_is_read_from_the_netlist(core):
    declarations = "reg [31:0] timer; reg [7:0] down; reg [23:0] sum; reg [15:0] words[0:999]; reg [7:0] low;"
    body = """timer <= timer == 50000 ? 0 : timer + 1; down <= down ? down - 1 : 200; sum <= sum + x;
        words[timer] <= x; low <= x[7:0]; y <= {low, x[15:8]} == 16'hcafe ? words[down] : sum[23:8];"""
    structure = elaborate(build(resolve([core(valid_stage(body, declarations))])[0])).structure
    counters = {c.name: (c.wraps_after, c.thresholds, c.accumulates) for c in structure.counters}
    assert counters == {"timer": (2**32, [50000], False), "down": (256, [200], False), "sum": (256, [], True)}
    (fields,) = structure.comparisons
    assert {(field.age, field.mask, field.value) for field in fields} == {(0, 0xFF00, 0xFE00), (1, 0xFF, 0xCA)}
    assert 1000 <= structure.capacity < 1010


OPERATORS = """library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
entity Dut is
  port (CLK, rst, s_valid : in std_logic; input, b : in signed(7 downto 0);
        m_valid : out std_logic; output : out signed(8 * 14 - 1 downto 0));
end;
architecture rtl of Dut is
  type grid is array (0 to 1, 0 to 1) of signed(7 downto 0);
  signal reg : signed(7 downto 0) := x"05";
  signal pair : signed(15 downto 0);
  signal wide : signed(39 downto 0);
  signal divisor, chosen, zeroed : signed(7 downto 0);
begin
  divisor <= b(7 downto 1) & '1';
  wide <= resize(input, 40) + x"1200000001";
  with b(1 downto 0) select chosen <= input when "00", -input when "01", b when others;
  with b(1 downto 0) select zeroed <= input when "00", b when "01", x"00" when others;
  reg <= input;
  pair <= input & b;
  process (CLK)
    variable n : natural;
    variable both : signed(15 downto 0);
    variable cells : grid;
  begin
    if rising_edge(CLK) then
      n := to_integer(unsigned(b(2 downto 0)));
      both := input & b;
      both(n + 3 downto n) := b(3 downto 0);
      cells := ((input, b), (not input, not b));
      m_valid <= s_valid and not rst;
      output <= cells(n / 2 mod 2, n mod 2) & both(7 downto 0) & pair(8 * (n mod 2) + 7 downto 8 * (n mod 2))
        & wide(39 downto 32) & zeroed
        & chosen & minimum(input, b) & maximum(input, b) & abs(input) & (input rem divisor) & (input mod divisor)
        & (input / divisor) & shift_right(input, n) & reg;
    end if;
  end process;
end;"""
OPERATORS_MODEL = """
def f(a, b):
    divisor, n = b | 1, b & 7
    remainder = np.fmod(a, divisor)
    both = (a << 8 | b & 255) & ~(15 << n) | (b & 15) << n
    columns = [
        *(a, a >> n, (a - remainder) // divisor, a % divisor, remainder, abs(a), np.maximum(a, b), np.minimum(a, b)),
        *(np.choose(b & 3, [a, -a, b, b]), np.choose(b & 3, [a, b, 0, 0]), (a + 0x1200000001) >> 32),
        *(np.where(n & 1, a, b), both, np.choose(b & 3, [a, b, ~a, ~b])),
    ]
    return np.stack(columns, axis=1) & 255
"""


@needs_ghdl
def test_the_cells_that_ghdl_spells_wrongly_in_verilog(check):
    keys = {"inputs": '{ input = "Q8.0", b = "Q8.0" }', "outputs": '{ output = { format = "UQ8.0", count = 14 } }'}
    record = check(OPERATORS, OPERATORS_MODEL, source="dut.vhd", **keys, run=QUICK)
    assert (record.message, record.netlist, record.exhaustive) == ("", "passed", True)
