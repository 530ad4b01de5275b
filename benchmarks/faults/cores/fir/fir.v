// A low-pass filter of 16 symmetric taps with a gain of 1.008. Q1.15 in, Q2.14 out, rounded half up.
module fir (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    output wire               s_ready,
    input  wire signed [15:0] x,
    output reg                m_valid,
    input  wire               m_ready,
    output reg  signed [15:0] y
);
  localparam SUM_W = 32;

  function signed [15:0] tap(input integer index);
    case (index < 8 ? index : 15 - index)
      0: tap = 212;
      1: tap = 489;
      2: tap = 1034;
      3: tap = 1768;
      4: tap = 2553;
      5: tap = 3180;
      6: tap = 3548;
      default: tap = 3728;
    endcase
  endfunction

  reg [239:0] past;
  wire [255:0] window = {past, x};
  reg signed [SUM_W-1:0] sum;
  integer k;

  always @* begin
    sum = 0;
    for (k = 0; k < 16; k = k + 1) sum = sum + tap(k) * $signed(window[16*k+:16]);
  end

  assign s_ready = !m_valid || m_ready;

  always @(posedge clk) begin
    if (s_ready) begin
      m_valid <= s_valid;
      y <= (sum + 32768) >>> 16;
    end
    if (s_valid && s_ready) past <= window[239:0];
    if (rst) begin
      m_valid <= 0;
      past <= 0;
    end
  end
endmodule
