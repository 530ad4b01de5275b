`default_nettype none

// A memory with one write port and a registered read, filled from a $readmemh image.
// With WRITABLE 0 it is a ROM. Latency: 1.
module crtl_memory #(
    parameter integer W        = 8,
    parameter integer DEPTH    = 4,
    parameter integer ADDR_W   = DEPTH > 1 ? $clog2(DEPTH) : 1,
    parameter integer WRITABLE = 1,
    parameter         IMAGE    = ""
) (
    input  wire              clk,
    input  wire              write,
    input  wire [ADDR_W-1:0] write_addr,
    input  wire [     W-1:0] write_data,
    input  wire              read,
    input  wire [ADDR_W-1:0] read_addr,
    output reg  [     W-1:0] read_data
);
  // No core uses a word that it reads while writing it.
  (* no_rw_check *) reg [W-1:0] words[0:DEPTH-1];

  initial if (IMAGE != "") $readmemh(IMAGE, words);

  always @(posedge clk) begin
    if (WRITABLE != 0 && write) words[write_addr] <= write_data;
    if (read) read_data <= words[read_addr];
  end
endmodule

`default_nettype wire
