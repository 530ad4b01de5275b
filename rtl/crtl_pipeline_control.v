`default_nettype none

// The handshake of a pipeline that takes one input a clock. All its registers advance when s_ready is high.
// Latency: LATENCY, at least 1.
module crtl_pipeline_control #(
    parameter integer LATENCY = 1
) (
    input  wire clk,
    input  wire rst,
    input  wire s_valid,
    output wire s_ready,
    output wire m_valid,
    input  wire m_ready
);
  reg  [LATENCY-1:0] valid_q;
  wire [  LATENCY:0] valid = {valid_q, s_valid};

  assign m_valid = valid[LATENCY];
  assign s_ready = !m_valid || m_ready;

  always @(posedge clk)
    if (rst) valid_q <= {LATENCY{1'b0}};
    else if (s_ready) valid_q <= valid[LATENCY-1:0];
endmodule

`default_nettype wire
