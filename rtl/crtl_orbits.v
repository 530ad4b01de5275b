`default_nettype none

// The feedback of a pipeline that interleaves ORBITS closed loops, ORBITS being at least its latency. With
// s_feedback, x is the tail of [input, output] of the transaction ORBITS earlier, or zero if there was none since
// reset. Otherwise it is s_data. Combinational.
module crtl_orbits #(
    parameter integer ORBITS = 8,
    parameter integer IN_W   = 96,
    parameter integer OUT_W  = 96
) (
    input wire clk,
    input wire rst,

    input wire            s_valid,
    input wire            s_ready,
    input wire [IN_W-1:0] s_data,
    input wire            s_feedback,

    input wire             m_valid,
    input wire             m_ready,
    input wire [OUT_W-1:0] m_data,

    output wire [IN_W-1:0] x
);
  localparam integer INDEX_W = ORBITS > 1 ? $clog2(ORBITS) : 1;
  localparam integer LAST_ORBIT = ORBITS - 1;
  localparam [INDEX_W-1:0] LAST = LAST_ORBIT[INDEX_W-1:0];

  reg [IN_W-1:0] inputs[0:ORBITS-1];
  reg [OUT_W-1:0] outputs[0:ORBITS-1];
  reg [INDEX_W-1:0] entering_q, leaving_q;
  reg started_q;

  // With the pipeline full, the orbit that is due is the one that leaves on this very clock.
  wire [OUT_W-1:0] last_output = m_valid && entering_q == leaving_q ? m_data : outputs[entering_q];
  // verilator lint_off UNUSEDSIGNAL
  wire [OUT_W+IN_W-1:0] history = {last_output, inputs[entering_q]};  // its oldest words drop out
  // verilator lint_on UNUSEDSIGNAL
  assign x = !s_feedback ? s_data : started_q ? history[OUT_W+:IN_W] : {IN_W{1'b0}};

  always @(posedge clk) begin
    if (s_valid && s_ready) begin
      inputs[entering_q] <= x;
      entering_q <= entering_q == LAST ? {INDEX_W{1'b0}} : entering_q + 1'b1;
      started_q <= started_q || entering_q == LAST;
    end
    if (m_valid && m_ready) begin
      outputs[leaving_q] <= m_data;
      leaving_q <= leaving_q == LAST ? {INDEX_W{1'b0}} : leaving_q + 1'b1;
    end
    if (rst) {entering_q, leaving_q, started_q} <= 0;
  end
endmodule

`default_nettype wire
