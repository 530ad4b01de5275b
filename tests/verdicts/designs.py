"""Small modules for the tests of verdicts, and a reader of the failures that they leave."""

import json
import shutil
from pathlib import Path

import pytest

VERILATOR = {"sim": "verilator"}
needs_ghdl = pytest.mark.skipif(not shutil.which("ghdl"), reason="needs GHDL")


def only(*tests, sim="verilator", **options):
    """Return the options that run these tests alone."""
    return {"sim": sim, "only": tests, **options}


def valid_stage(body, declarations="", ports="input [15:0] x, output reg [15:0] y"):
    """Return one register stage with a valid and no ready. `body` runs on each clock."""
    return f"""module dut (input clk, rst, s_valid, output reg m_valid, {ports});
      {declarations}
      always @(posedge clk) begin
        m_valid <= s_valid && !rst;
        {body}
      end
    endmodule"""


def stream_stage(body="", declarations=""):
    """Return a right stream register, with `body` run after its own logic and before its reset."""
    return f"""module dut (input clk, rst, s_valid, m_ready, input [15:0] x,
                output s_ready, output reg m_valid, output reg [15:0] y);
      {declarations}
      assign s_ready = !m_valid || m_ready;
      always @(posedge clk) begin
        if (s_ready) {{m_valid, y}} <= {{s_valid, x}};
        {body}
        if (rst) m_valid <= 0;
      end
    endmodule"""


def vhdl_stage(body="y <= x;", declarations="", concurrent=""):
    """Return `valid_stage` in VHDL."""
    return f"""library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
    entity dut is
      generic (WIDTH : positive := 16);
      port (clk, rst, s_valid : in std_logic; x : in unsigned(15 downto 0);
            m_valid : out std_logic; y : out unsigned(15 downto 0));
    end;
    architecture rtl of dut is
      {declarations}
    begin
      {concurrent}
      process (clk) begin
        if rising_edge(clk) then
          m_valid <= s_valid and not rst;
          {body}
        end if;
      end process;
    end;"""


def saved_steps(record):
    return json.loads(Path(record.failure_file).read_text())["scenario"]


def causes(record):
    return [note for note in record.notes if note.startswith("likely cause")]
