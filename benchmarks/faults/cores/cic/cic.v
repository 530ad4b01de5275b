// A third-order CIC filter that keeps one sample in 24. Its integrators wrap by design; its gain is 24^3.
module cic (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    input  wire signed [15:0] x,
    output reg                m_valid,
    output reg  signed [29:0] y
);
  localparam W = 30;

  reg [4:0] phase;
  reg signed [W-1:0] integral1, integral2, integral3;
  reg signed [W-1:0] delayed1, delayed2, delayed3;

  wire signed [W-1:0] sum1 = integral1 + x;
  wire signed [W-1:0] sum2 = integral2 + sum1;
  wire signed [W-1:0] sum3 = integral3 + sum2;
  wire signed [W-1:0] comb1 = sum3 - delayed1;
  wire signed [W-1:0] comb2 = comb1 - delayed2;
  wire signed [W-1:0] comb3 = comb2 - delayed3;
  wire keep = s_valid && phase == 23;

  always @(posedge clk) begin
    m_valid <= keep;
    if (s_valid) begin
      phase <= keep ? 0 : phase + 1;
      {integral1, integral2, integral3} <= {sum1, sum2, sum3};
    end
    if (keep) begin
      {delayed1, delayed2, delayed3} <= {sum3, comb1, comb2};
      y <= comb3;
    end
    if (rst) begin
      m_valid <= 0;
      phase <= 0;
      {integral1, integral2, integral3} <= 0;
      {delayed1, delayed2, delayed3} <= 0;
    end
  end
endmodule
