// Q8.32 to Q4.12, rounded half to even and then saturated.
module requantiser (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    output wire               s_ready,
    input  wire signed [39:0] x,
    output reg                m_valid,
    input  wire               m_ready,
    output reg  signed [15:0] y
);
  wire signed [20:0] truncated = x >>> 20;
  wire half = x[19];
  wire sticky = |x[18:0];
  wire round_up = half && (sticky || truncated[0]);
  wire signed [20:0] rounded = truncated + round_up;

  assign s_ready = !m_valid || m_ready;

  always @(posedge clk) begin
    if (s_ready) begin
      m_valid <= s_valid;
      y <= rounded[15:0];
      if (rounded > 32767) y <= 16'h7FFF;
      if (rounded < -32768) y <= 16'h8000;
    end
    if (rst) m_valid <= 0;
  end
endmodule
