// A FIFO of 500 words, whose first word falls through.
module fifo (
    input  wire        clk,
    input  wire        rst,
    input  wire        s_valid,
    output wire        s_ready,
    input  wire [15:0] x,
    output wire        m_valid,
    input  wire        m_ready,
    output wire [15:0] y
);
  localparam DEPTH = 500;

  reg [15:0] memory[0:DEPTH-1];
  reg [8:0] write_at;
  reg [8:0] read_at;
  reg [8:0] level;

  wire push = s_valid && s_ready;
  wire pop = m_valid && m_ready;

  assign s_ready = level < DEPTH;
  assign m_valid = level != 0;
  assign y = memory[read_at];

  always @(posedge clk) begin
    if (push) memory[write_at] <= x;
    if (push) write_at <= write_at == DEPTH - 1 ? 0 : write_at + 1;
    if (pop) read_at <= read_at == DEPTH - 1 ? 0 : read_at + 1;
    level <= level + push - pop;
    if (rst) begin
      write_at <= 0;
      read_at <= 0;
      level <= 0;
    end
  end
endmodule
