`default_nettype none

// One merge of a scan: y = h + a * left_h, times w if WEIGHTED, and decay = a * left_a. Each is exact and then
// rounded once, into the format of h and of a. Latency: 2 + WEIGHTED enabled clocks.
module crtl_scan_merge #(
    parameter integer A_W      = 19,
    parameter integer A_FRAC   = 16,
    parameter integer H_W      = 22,
    parameter integer W_W      = 19,
    parameter integer W_FRAC   = 16,
    parameter integer WEIGHTED = 1,
    parameter integer ROUNDING = 2,
    parameter integer WRAP     = 0
) (
    input  wire                  clk,
    input  wire                  en,
    input  wire signed [A_W-1:0] a,
    input  wire signed [H_W-1:0] h,
    input  wire signed [W_W-1:0] w,
    input  wire signed [A_W-1:0] left_a,
    input  wire signed [H_W-1:0] left_h,
    output reg         [A_W-1:0] decay,
    output reg         [H_W-1:0] y
);
  localparam integer SUM_W = A_W + H_W + 1;
  localparam integer EXACT_W = SUM_W + WEIGHTED * W_W;

  reg signed [SUM_W-1:0] sum_q;
  reg signed [EXACT_W-1:0] weighted_q;
  reg signed [2*A_W-1:0] product_q;
  reg signed [W_W-1:0] w_q;
  reg [A_W-1:0] decay_q;
  wire [A_W-1:0] rounded_decay;
  wire [H_W-1:0] rounded;

  // verilator lint_off WIDTHEXPAND
  // Signed operands extend to the width of their result.
  wire signed [EXACT_W-1:0] exact = WEIGHTED != 0 ? weighted_q : sum_q;

  always @(posedge clk)
    if (en) begin
      sum_q <= (h <<< A_FRAC) + a * left_h;
      product_q <= a * left_a;
      w_q <= w;
      weighted_q <= sum_q * w_q;
      decay_q <= rounded_decay;
      decay <= WEIGHTED != 0 ? decay_q : rounded_decay;
      y <= rounded;
    end
  // verilator lint_on WIDTHEXPAND

  crtl_round #(.IN_W(2 * A_W), .SHIFT(A_FRAC), .OUT_W(A_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) round_decay (
      .x(product_q), .y(rounded_decay));
  crtl_round #(
      .IN_W(EXACT_W), .SHIFT(A_FRAC + WEIGHTED * W_FRAC), .OUT_W(H_W), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) round (.x(exact), .y(rounded));
endmodule

`default_nettype wire
