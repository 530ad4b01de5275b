// For each frame of 1 to 1,024 samples: its length, its sum, its greatest sample and where that first occurs.
module frame_stats (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    output wire               s_ready,
    input  wire               s_last,
    input  wire signed [15:0] x,
    output reg                m_valid,
    input  wire               m_ready,
    output reg         [10:0] length,
    output wire signed [25:0] total,
    output reg  signed [15:0] peak,
    output reg         [ 9:0] peak_at
);
  reg [9:0] index;
  reg signed [25:0] sum;
  wire first = index == 0;

  assign s_ready = !m_valid || m_ready;
  assign total = sum;

  always @(posedge clk) begin
    if (m_ready) m_valid <= 0;
    if (s_valid && s_ready) begin
      m_valid <= s_last;
      index <= s_last ? 0 : index + 1;
      length <= index + 11'd1;
      sum <= first ? x : sum + x;
      if (first || x > peak) begin
        peak <= x;
        peak_at <= index;
      end
    end
    if (rst) begin
      m_valid <= 0;
      index <= 0;
    end
  end
endmodule
