// Automatic gain control. A loud output lowers the gain; a quiet one raises it, unless the one before was loud.
module agc (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    input  wire signed [15:0] x,
    output reg                m_valid,
    output reg  signed [15:0] y
);
  localparam LOUD = 8192;
  localparam UNITY = 4096;
  localparam MAX_GAIN = 65532;

  reg [15:0] gain;  // UQ4.12; below a quarter nothing is loud, so it needs no floor
  reg hang;

  wire signed [32:0] product = x * $signed({1'b0, gain});
  wire signed [20:0] scaled = product >>> 12;
  wire loud = scaled > LOUD || scaled < -LOUD;

  always @(posedge clk) begin
    m_valid <= s_valid;
    if (s_valid) begin
      y <= scaled > 32767 ? 32767 : scaled < -32768 ? -32768 : scaled;
      hang <= loud;
      if (loud) gain <= gain - 16;
      else if (hang) gain <= gain;
      else if (gain < MAX_GAIN) gain <= gain + 4;
    end
    if (rst) begin
      m_valid <= 0;
      gain <= UNITY;
      hang <= 0;
    end
  end
endmodule
