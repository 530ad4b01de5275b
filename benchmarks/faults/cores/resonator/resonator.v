// Two poles of radius 0.98 at an eighth of the sample rate. No input drives the output past 43 times full scale.
module resonator (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    input  wire signed [15:0] x,
    output reg                m_valid,
    output wire signed [21:0] y
);
  localparam STATE_W = 22;
  localparam signed [15:0] A1 = 22707;  // Q2.14
  localparam signed [15:0] A2 = 15735;

  reg signed [STATE_W-1:0] y1;
  reg signed [STATE_W-1:0] y2;
  wire signed [39:0] feedback = A1 * y1 - A2 * y2;

  assign y = y1;

  always @(posedge clk) begin
    m_valid <= s_valid;
    if (s_valid) begin
      y1 <= x + (feedback >>> 14);
      y2 <= y1;
    end
    if (rst) begin
      m_valid <= 0;
      y1 <= 0;
      y2 <= 0;
    end
  end
endmodule
