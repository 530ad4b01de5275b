// Q8.32 times Q8.32, truncated to Q16.32. It takes operands on every clock, has a latency of three, and needs no reset.
module multiplier (
    input  wire               clk,
    input  wire signed [39:0] a,
    input  wire signed [39:0] b,
    output reg  signed [47:0] y
);
  reg signed [39:0] a_q;
  reg signed [39:0] b_q;
  reg signed [79:0] product;

  always @(posedge clk) begin
    a_q <= a;
    b_q <= b;
  end

  always @(posedge clk) product <= a_q * b_q;

  always @(posedge clk) y <= product >>> 32;
endmodule
