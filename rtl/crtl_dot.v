`default_nettype none

// Dot product of two vectors of N signed elements, element 0 lowest: an exact sum, rounded once.
// SHIFT is the fractional bits of a and b together, less those of the result.
// Latency: 2 + ceil(log4(N)). One result a clock.
module crtl_dot #(
    parameter integer N        = 100,
    parameter integer A_W      = 19,
    parameter integer B_W      = 19,
    parameter integer OUT_W    = 24,
    parameter integer SHIFT    = 16,
    parameter integer ROUNDING = 2,
    parameter integer WRAP     = 0
) (
    input wire clk,
    input wire rst,

    input  wire             s_valid,
    output wire             s_ready,
    input  wire [N*A_W-1:0] s_a,
    input  wire [N*B_W-1:0] s_b,

    output wire             m_valid,
    input  wire             m_ready,
    output reg  [OUT_W-1:0] m_data
);
  localparam integer SUM_W = A_W + B_W + $clog2(N);

  wire [SUM_W-1:0] sum;
  wire [OUT_W-1:0] rounded;

  crtl_pipeline_control #(.LATENCY(2 + ($clog2(N) + 1) / 2)) control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .m_valid(m_valid), .m_ready(m_ready));
  crtl_sum_products #(.N(N), .A_W(A_W), .B_W(B_W)) products (
      .clk(clk), .en(s_ready), .a(s_a), .b(s_b), .sum(sum));
  crtl_round #(.IN_W(SUM_W), .SHIFT(SHIFT), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) round (
      .x(sum), .y(rounded));

  always @(posedge clk) if (s_ready) m_data <= rounded;
endmodule

`default_nettype wire
