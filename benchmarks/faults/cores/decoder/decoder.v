// Routes an address to the memory (1), the doorbell register (2) or nowhere (0). The latency is one clock.
module decoder (
    input  wire        clk,
    input  wire        rst,
    input  wire        s_valid,
    input  wire [31:0] address,
    output wire        m_valid,
    output wire [ 1:0] target
);
  localparam [31:0] MEMORY_BASE = 32'h43C1_2400;
  localparam [31:0] MEMORY_END = 32'h9A57_6C00;  // the first address past it
  localparam [31:0] DOORBELL = 32'hE00F_F13C;

  wire in_memory = address >= MEMORY_BASE && address < MEMORY_END;
  wire at_doorbell = address == DOORBELL;

  reg valid_q;
  reg [1:0] target_q;

  always @(posedge clk) begin
    valid_q <= s_valid && !rst;
    target_q <= {at_doorbell, in_memory};
  end

  assign {m_valid, target} = {valid_q, target_q};
endmodule
