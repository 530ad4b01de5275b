// A FIFO of 2^14 bytes in block memory, with a registered output. Each pointer has a lap bit above its address.
module deep_fifo (
    input  wire       clk,
    input  wire       rst,
    input  wire       s_valid,
    output wire       s_ready,
    input  wire [7:0] x,
    output reg        m_valid,
    input  wire       m_ready,
    output reg  [7:0] y
);
  reg [7:0] memory[0:16383];
  reg [14:0] write_at;
  reg [14:0] read_at;

  wire [14:0] level = write_at - read_at;
  wire full = level == 16384;
  wire empty = write_at == read_at;
  wire advance = !m_valid || m_ready;

  assign s_ready = !full;

  always @(posedge clk) begin
    if (s_valid && s_ready) begin
      memory[write_at[13:0]] <= x;
      write_at <= write_at + 1;
    end
    if (advance) m_valid <= !empty;
    if (advance && !empty) begin
      y <= memory[read_at[13:0]];
      read_at <= read_at + 1;
    end
    if (rst) begin
      m_valid <= 0;
      write_at <= 0;
      read_at <= 0;
    end
  end
endmodule
