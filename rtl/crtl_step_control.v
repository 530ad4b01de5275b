`default_nettype none

// The handshake of a core that works on one input at a time. `start` marks the clock that accepts an input,
// and the core raises `finish` on the clock that writes its result. Loads are taken between steps; one taken on
// the clock of `start` counts for that step.
module crtl_step_control (
    input  wire clk,
    input  wire rst,
    input  wire s_valid,
    output wire s_ready,
    output wire l_ready,
    output reg  m_valid,
    input  wire m_ready,
    output wire start,
    input  wire finish
);
  reg busy_q;

  assign l_ready = !busy_q;
  assign s_ready = !busy_q && (!m_valid || m_ready);
  assign start   = s_valid && s_ready;

  always @(posedge clk)
    if (rst) begin
      busy_q  <= 1'b0;
      m_valid <= 1'b0;
    end else begin
      busy_q  <= (start || busy_q) && !finish;
      m_valid <= finish || (m_valid && !m_ready);
    end
endmodule

`default_nettype wire
