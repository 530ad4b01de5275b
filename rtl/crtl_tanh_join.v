`default_nettype none

// The back of a tanh: give the polynomial's value the sign of x, and round its guard bits away. Combinational.
module crtl_tanh_join #(
    parameter integer VALUE_W  = 22,
    parameter integer GUARD    = 4,
    parameter integer OUT_W    = 19,
    parameter integer ROUNDING = 2,
    parameter integer WRAP     = 0
) (
    input  wire               negative,
    input  wire [VALUE_W-1:0] value,
    output wire [  OUT_W-1:0] y
);
  wire [VALUE_W:0] wide = {value[VALUE_W-1], value};

  crtl_round #(.IN_W(VALUE_W + 1), .SHIFT(GUARD), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) round (
      .x(negative ? -wide : wide), .y(y));
endmodule

`default_nettype wire
