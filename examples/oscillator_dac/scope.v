// The Lorenz oscillator running free into two DACs, for an oscilloscope in X-Y mode.
// `chaosrtl export mlp_lorenz --out core` writes mlp_lorenz_top and its memory images.
module scope (
    input  wire        clk,
    input  wire        rst,
    output wire        write,
    output wire [15:0] x_code,
    output wire [15:0] z_code
);
  wire valid;
  wire [95:0] state;

  // Reset leaves the state at zero, from where the orbit falls onto the attractor.
  mlp_lorenz_top oscillator (
      .clk(clk), .rst(rst), .s_valid(1'b1), .s_ready(), .s_data(96'd0), .s_feedback(1'b1),
      .m_valid(valid), .m_ready(1'b1), .m_data(state));
  dac16 x_dac (.clk(clk), .rst(rst), .valid(valid), .sample(state[31:0]), .write(write), .code(x_code));
  dac16 z_dac (.clk(clk), .rst(rst), .valid(valid), .sample(state[95:64]), .write(), .code(z_code));
endmodule
