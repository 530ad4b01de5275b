// The sum of all products since reset, modulo 2^48, and their number, modulo 2^32.
module mac (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    input  wire signed [15:0] a,
    input  wire signed [15:0] b,
    output reg                m_valid,
    output wire signed [47:0] total,
    output wire        [31:0] terms
);
  reg signed [47:0] sum;
  reg [31:0] count;
  wire signed [31:0] product = a * b;

  assign total = sum;
  assign terms = count;

  always @(posedge clk) begin
    m_valid <= s_valid;
    if (s_valid) begin
      sum <= sum + product;
      count <= count + 1;
    end
    if (rst) begin
      m_valid <= 0;
      sum <= 0;
      count <= 0;
    end
  end
endmodule
