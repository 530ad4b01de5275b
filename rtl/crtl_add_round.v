`default_nettype none

// y = a + b, exact across their binary points and then rounded once. y changes only when `take` is high, a clock
// after a and b, and `clear` zeroes it. Latency: 2.
module crtl_add_round #(
    parameter integer A_W      = 43,
    parameter integer A_FRAC   = 32,
    parameter integer B_W      = 37,
    parameter integer B_FRAC   = 32,
    parameter integer OUT_W    = 19,
    parameter integer OUT_FRAC = 16,
    parameter integer ROUNDING = 2,
    parameter integer WRAP     = 0
) (
    input  wire                    clk,
    input  wire signed [  A_W-1:0] a,
    input  wire signed [  B_W-1:0] b,
    input  wire                    take,
    input  wire                    clear,
    output reg         [OUT_W-1:0] y
);
  localparam integer FRAC = A_FRAC > B_FRAC ? A_FRAC : B_FRAC;
  localparam integer SUM_W = (A_W - A_FRAC > B_W - B_FRAC ? A_W - A_FRAC : B_W - B_FRAC) + FRAC + 1;

  reg signed [SUM_W-1:0] sum_q;
  wire [OUT_W-1:0] rounded;

  crtl_round #(.IN_W(SUM_W), .SHIFT(FRAC - OUT_FRAC), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) round (
      .x(sum_q), .y(rounded));

  always @(posedge clk) begin
    // verilator lint_off WIDTHEXPAND
    // Signed operands extend to the width of their sum.
    sum_q <= (a <<< (FRAC - A_FRAC)) + (b <<< (FRAC - B_FRAC));
    // verilator lint_on WIDTHEXPAND
    if (clear) y <= {OUT_W{1'b0}};
    else if (take) y <= rounded;
  end
endmodule

`default_nettype wire
