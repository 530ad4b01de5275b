`default_nettype none

// A signed product by shift and add, for a core with time to spare and no multiplier. `start` takes b, and a
// must hold until the product is ready; it then holds until the next start. Latency: B_W + 1.
module crtl_serial_multiply #(
    parameter integer A_W = 22,
    parameter integer B_W = 19
) (
    input  wire                      clk,
    input  wire                      start,
    input  wire signed [    A_W-1:0] a,
    input  wire        [    B_W-1:0] b,
    output reg  signed [A_W+B_W-1:0] product
);
  reg [B_W:0] bits_q;  // those of b still to do, highest first, and then a 1 that marks the end
  reg sign_bit_q;

  // verilator lint_off WIDTHEXPAND
  // Signed operands extend to the width of their sum.
  wire signed [A_W+B_W-1:0] term = !bits_q[B_W] ? 0 : sign_bit_q ? -a : a;
  // verilator lint_on WIDTHEXPAND

  always @(posedge clk) begin
    sign_bit_q <= start;
    if (start) begin
      bits_q  <= {b, 1'b1};
      product <= 0;
    end else if (bits_q[B_W-1:0] != 0) begin
      bits_q  <= bits_q << 1;
      product <= (product <<< 1) + term;
    end
  end
endmodule

`default_nettype wire
