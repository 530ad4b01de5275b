`default_nettype none

// h[t] = a[t] * h[t-1] + x[t], an element a clock on one multiplier, for sequences of any length.
// s_first starts a sequence from h = 0, as reset does. Latency: 1.
module crtl_scan_serial #(
    parameter integer A_W      = 19,
    parameter integer A_FRAC   = 16,
    parameter integer X_W      = 19,
    parameter integer X_FRAC   = 16,
    parameter integer OUT_W    = 22,
    parameter integer OUT_FRAC = 16,
    parameter integer ROUNDING = 2,
    parameter integer WRAP     = 0
) (
    input wire clk,
    input wire rst,

    input  wire           s_valid,
    output wire           s_ready,
    input  wire [A_W-1:0] s_a,
    input  wire [X_W-1:0] s_x,
    input  wire           s_first,

    output wire             m_valid,
    input  wire             m_ready,
    output reg  [OUT_W-1:0] m_data
);
  localparam integer SUM_W = A_W + OUT_W + 1;

  wire signed [OUT_W-1:0] x;
  wire signed [OUT_W-1:0] last = s_first ? {OUT_W{1'b0}} : m_data;
  // verilator lint_off WIDTHEXPAND
  // Signed operands extend to the width of their sum.
  wire signed [SUM_W-1:0] sum = (x <<< A_FRAC) + $signed(s_a) * last;
  // verilator lint_on WIDTHEXPAND
  wire [OUT_W-1:0] rounded;

  crtl_pipeline_control control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .m_valid(m_valid), .m_ready(m_ready));
  crtl_round #(.IN_W(X_W), .SHIFT(X_FRAC - OUT_FRAC), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) enter (
      .x(s_x), .y(x));
  crtl_round #(.IN_W(SUM_W), .SHIFT(A_FRAC), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) round (
      .x(sum), .y(rounded));

  always @(posedge clk)
    if (rst) m_data <= {OUT_W{1'b0}};
    else if (s_valid && s_ready) m_data <= rounded;
endmodule

`default_nettype wire
