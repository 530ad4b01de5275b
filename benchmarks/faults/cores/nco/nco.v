// A triangle oscillator. Each tuning word gives the sample at the present phase, and then advances the phase.
module nco (
    input  wire        clk,
    input  wire        rst,
    input  wire        s_valid,
    input  wire [31:0] tuning,
    output reg         m_valid,
    output reg  [15:0] triangle
);
  reg [31:0] phase;
  wire [15:0] folded = phase[31] ? ~phase[30:15] : phase[30:15];

  always @(posedge clk) begin
    m_valid <= s_valid && !rst;
    triangle <= folded;
    if (s_valid) phase <= phase + tuning;
    if (rst) phase <= 0;
  end
endmodule
