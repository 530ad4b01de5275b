`default_nettype none

// One merge of a scan: y = h + a * left, times w if WEIGHTED, exact and then rounded once into the format of h.
// Latency: 2 + WEIGHTED enabled clocks.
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
    input  wire signed [H_W-1:0] left,
    input  wire signed [H_W-1:0] h,
    // verilator lint_off UNUSEDSIGNAL
    input  wire signed [W_W-1:0] w,     // unused unless WEIGHTED
    // verilator lint_on UNUSEDSIGNAL
    output reg         [H_W-1:0] y
);
  localparam integer SUM_W = A_W + H_W + 1;
  localparam integer EXACT_W = SUM_W + WEIGHTED * W_W;

  reg signed [SUM_W-1:0] sum_q;
  wire [EXACT_W-1:0] exact;
  wire [H_W-1:0] rounded;

  always @(posedge clk)
    if (en) begin
      // verilator lint_off WIDTHEXPAND
      // Signed operands extend to the width of their sum.
      sum_q <= (h <<< A_FRAC) + a * left;
      // verilator lint_on WIDTHEXPAND
      y <= rounded;
    end

  generate
    if (WEIGHTED != 0) begin : g_weighted
      reg [W_W-1:0] w_q;
      always @(posedge clk) if (en) w_q <= w;
      crtl_sum_products #(.N(1), .A_W(SUM_W), .B_W(W_W)) weigh (.clk(clk), .en(en), .a(sum_q), .b(w_q), .sum(exact));
    end else begin : g_plain
      assign exact = sum_q;
    end
  endgenerate

  crtl_round #(
      .IN_W(EXACT_W), .SHIFT(A_FRAC + WEIGHTED * W_FRAC), .OUT_W(H_W), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) round (.x(exact), .y(rounded));
endmodule

`default_nettype wire
