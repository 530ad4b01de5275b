// The sum of the last 600 samples. The memory has no reset, so it is ignored until it has been filled.
module moving_sum (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    input  wire signed [15:0] x,
    output reg                m_valid,
    output wire signed [25:0] y
);
  localparam WINDOW = 600;

  reg signed [15:0] memory[0:WINDOW-1];
  reg [9:0] slot;
  reg [9:0] seen;
  reg signed [25:0] sum;

  wire filled = seen >= WINDOW;
  wire signed [15:0] oldest = filled ? memory[slot] : 16'sd0;

  assign y = sum;

  always @(posedge clk) begin
    m_valid <= s_valid;
    if (s_valid) begin
      memory[slot] <= x;
      slot <= slot == WINDOW - 1 ? 0 : slot + 1;
      sum <= sum + x - oldest;
      if (!filled) seen <= seen + 1;
    end
    if (rst) begin
      m_valid <= 0;
      slot <= 0;
      seen <= 0;
      sum <= 0;
    end
  end
endmodule
