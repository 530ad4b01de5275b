// The change from each sample to the next, and for how many samples, up to 1,023, there has been none.
module delta (
    input  wire               clk,
    input  wire               rst,
    input  wire               s_valid,
    input  wire signed [23:0] x,
    output reg                m_valid,
    output reg  signed [24:0] change,
    output reg         [ 9:0] repeats
);
  reg signed [23:0] newest;
  reg signed [23:0] previous;

  always @* change = newest - previous;

  always @(posedge clk) begin
    m_valid <= s_valid;
    if (s_valid) begin
      newest <= x;
      previous <= newest;
      if (x != newest) repeats <= 0;
      else if (repeats != 1023) repeats <= repeats + 1;
    end
    if (rst) begin
      m_valid <= 0;
      newest <= 0;
      previous <= 0;
      repeats <= 0;
    end
  end
endmodule
