`default_nettype none

// The front of a tanh: |x|, clamped to the table, as a segment number and an offset within it. Combinational.
module crtl_tanh_split #(
    parameter integer IN_W         = 19,
    parameter integer SEGMENT_BITS = 6,
    parameter integer OFFSET_W     = 12,
    parameter integer SEGMENT_W    = SEGMENT_BITS > 0 ? SEGMENT_BITS : 1
) (
    input  wire [     IN_W-1:0] x,
    output wire                 negative,
    output wire [SEGMENT_W-1:0] segment,
    output wire [ OFFSET_W-1:0] offset
);
  localparam integer SPAN_W = SEGMENT_BITS + OFFSET_W;
  localparam integer W = (IN_W > SPAN_W ? IN_W : SPAN_W) + 1;

  assign negative = x[IN_W-1];
  wire [W-1:0] magnitude = {{(W - IN_W) {1'b0}}, negative ? -x : x};
  wire [SPAN_W-1:0] clamped = magnitude[SPAN_W-1:0] | {SPAN_W{|magnitude[W-1:SPAN_W]}};

  assign offset  = clamped[OFFSET_W-1:0];
  assign segment = SEGMENT_BITS > 0 ? clamped[SPAN_W-1-:SEGMENT_W] : {SEGMENT_W{1'b0}};
endmodule

`default_nettype wire
