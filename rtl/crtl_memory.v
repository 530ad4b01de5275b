`default_nettype none

// A memory with one write port and a registered read, filled from a $readmemh image or else with zeros.
// A word has FIELDS fields, each with a write enable. With WRITABLE 0 it is a ROM. Latency: 1.
module crtl_memory #(
    parameter integer W        = 8,
    parameter integer DEPTH    = 4,
    parameter integer ADDR_W   = DEPTH > 1 ? $clog2(DEPTH) : 1,
    parameter integer FIELDS   = 1,
    parameter integer WRITABLE = 1,
    parameter         IMAGE    = ""
) (
    input  wire              clk,
    input  wire [FIELDS-1:0] write,
    input  wire [ADDR_W-1:0] write_addr,
    input  wire [     W-1:0] write_data,
    input  wire [ADDR_W-1:0] read_addr,
    output reg  [     W-1:0] read_data
);
  // No core uses a word that it reads while writing it.
  (* no_rw_check *) reg [W-1:0] words[0:DEPTH-1];

  localparam integer FIELD_W = W / FIELDS;

  genvar field;
  generate
    if (IMAGE != "") begin : g_image
      initial $readmemh(IMAGE, words);
    end else begin : g_zeros
      integer n;
      initial for (n = 0; n < DEPTH; n = n + 1) words[n] = {W{1'b0}};
    end
    for (field = 0; field < FIELDS; field = field + 1) begin : g_field
      always @(posedge clk)
        if (WRITABLE != 0 && write[field])
          words[write_addr][field*FIELD_W+:FIELD_W] <= write_data[field*FIELD_W+:FIELD_W];
    end
  endgenerate

  always @(posedge clk) read_data <= words[read_addr];
endmodule

`default_nettype wire
