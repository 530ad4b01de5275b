`default_nettype none

// Round and saturate: y = fit(round(x / 2**SHIFT)). Signed, combinational.
// Every result of every core passes through this module once.
module crtl_round #(
    parameter integer IN_W     = 38,
    parameter integer SHIFT    = 16,  // fractional bits to drop; negative appends zeros
    parameter integer OUT_W    = 19,
    parameter integer ROUNDING = 2,   // 0 floor, 1 toward zero, 2 half up, 3 half even
    parameter integer WRAP     = 0    // 0 saturate, 1 wrap
) (
    input  wire [ IN_W-1:0] x,
    output wire [OUT_W-1:0] y
);
  localparam integer UP = SHIFT < 0 ? -SHIFT : 0;
  localparam integer DOWN = SHIFT > 0 ? SHIFT : 0;
  // One bit more than either side needs, so that rounding up cannot carry out.
  localparam integer KEPT_W = (IN_W - SHIFT > OUT_W ? IN_W - SHIFT : OUT_W) + 1;
  localparam integer WIDE_W = KEPT_W + DOWN;

  generate
    if (ROUNDING < 0 || ROUNDING > 3 || OUT_W < 2) begin : g_check
      crtl_error_ROUNDING_is_0_to_3_and_OUT_W_at_least_2 stop ();
    end
  endgenerate

  // Two zeros below the value give `half` and `sticky` a place even when nothing is dropped.
  wire [WIDE_W+1:0] wide = {{(WIDE_W - IN_W - UP) {x[IN_W-1]}}, x, {(UP + 2) {1'b0}}};
  wire [KEPT_W-1:0] kept = wide[WIDE_W+1:DOWN+2];
  wire half = wide[DOWN+1];
  wire sticky = |wide[DOWN:0];
  wire increment = ROUNDING == 1 ? x[IN_W-1] && (half || sticky)
                 : ROUNDING == 2 ? half
                 : ROUNDING == 3 ? half && (sticky || kept[0]) : 1'b0;

  wire [KEPT_W-1:0] rounded = kept + {{(KEPT_W - 1) {1'b0}}, increment};
  wire negative = rounded[KEPT_W-1];
  wire fits = rounded[KEPT_W-1:OUT_W-1] == {(KEPT_W - OUT_W + 1) {negative}};
  assign y = fits || WRAP != 0 ? rounded[OUT_W-1:0] : {negative, {(OUT_W - 1) {!negative}}};
endmodule

`default_nettype wire
