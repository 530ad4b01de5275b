// A register slice. Ready is registered, so a spare register catches the word that arrives as the output stalls.
module skid (
    input  wire        clk,
    input  wire        rst_n,
    input  wire        s_valid,
    output wire        s_ready,
    input  wire [31:0] x,
    output wire        m_valid,
    input  wire        m_ready,
    output reg  [31:0] y
);
  reg main_valid;
  reg spare_valid;
  reg [31:0] spare;

  wire advance = !main_valid || m_ready;

  assign s_ready = !spare_valid;
  assign m_valid = main_valid;

  always @(posedge clk) begin
    if (s_ready) spare <= x;
    if (advance) begin
      main_valid <= spare_valid || s_valid;
      y <= spare_valid ? spare : x;
      spare_valid <= 0;
    end else if (s_valid) begin
      spare_valid <= 1;
    end
    if (!rst_n) begin
      main_valid <= 0;
      spare_valid <= 0;
    end
  end
endmodule
