`default_nettype none

// y = old + rate * (target - old), exact and then rounded once into the format of old: a leaky integrator's step.
// Latency: 3. One result a clock, no stalls.
module crtl_blend #(
    parameter integer OLD_W       = 18,
    parameter integer OLD_FRAC    = 16,
    parameter integer TARGET_W    = 18,
    parameter integer TARGET_FRAC = 16,
    parameter integer RATE_W      = 18,
    parameter integer RATE_FRAC   = 16,
    parameter integer ROUNDING    = 2,
    parameter integer WRAP        = 0
) (
    input  wire                       clk,
    input  wire signed [   OLD_W-1:0] old,
    input  wire signed [TARGET_W-1:0] target,
    input  wire signed [  RATE_W-1:0] rate,    // one clock later than old and target
    output reg         [   OLD_W-1:0] y
);
  localparam integer FRAC = OLD_FRAC > TARGET_FRAC ? OLD_FRAC : TARGET_FRAC;
  localparam integer OLD_INT = OLD_W - OLD_FRAC;
  localparam integer TARGET_INT = TARGET_W - TARGET_FRAC;
  localparam integer GAP_W = (OLD_INT > TARGET_INT ? OLD_INT : TARGET_INT) + FRAC + 1;
  localparam integer SUM_W = GAP_W + RATE_W;

  reg signed [OLD_W-1:0] old_q, older_q;
  reg signed [GAP_W-1:0] gap_q;
  reg signed [SUM_W-1:0] move_q;
  wire [OLD_W-1:0] rounded;

  // verilator lint_off WIDTHEXPAND
  // Signed operands extend to the width of their result.
  wire signed [SUM_W-1:0] sum = (older_q <<< (FRAC - OLD_FRAC + RATE_FRAC)) + move_q;

  always @(posedge clk) begin
    gap_q <= (target <<< (FRAC - TARGET_FRAC)) - (old <<< (FRAC - OLD_FRAC));
    old_q <= old;
    move_q <= gap_q * rate;
    older_q <= old_q;
    y <= rounded;
  end
  // verilator lint_on WIDTHEXPAND

  crtl_round #(
      .IN_W(SUM_W), .SHIFT(FRAC - OLD_FRAC + RATE_FRAC), .OUT_W(OLD_W), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) round (.x(sum), .y(rounded));
endmodule

`default_nettype wire
