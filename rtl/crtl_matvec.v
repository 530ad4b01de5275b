`default_nettype none

// y = W x, a row a clock through one dot product. Word r of the memory is row r of W, element 0 lowest.
// SHIFT is the fractional bits of W and x together, less those of y.
// Latency: ROWS + 4 + ceil(log4(COLS)), which is also the interval.
module crtl_matvec #(
    parameter integer ROWS     = 16,
    parameter integer COLS     = 16,
    parameter integer WEIGHT_W = 17,
    parameter integer IN_W     = 19,
    parameter integer OUT_W    = 21,
    parameter integer SHIFT    = 16,
    parameter integer ROUNDING = 2,
    parameter integer WRAP     = 0,
    parameter integer LOADABLE = 1,
    parameter         WEIGHTS  = "",
    parameter integer ADDR_W   = ROWS > 1 ? $clog2(ROWS) : 1
) (
    input wire clk,
    input wire rst,

    input  wire                 s_valid,
    output wire                 s_ready,
    input  wire [COLS*IN_W-1:0] s_data,

    input  wire                     l_valid,
    output wire                     l_ready,
    input  wire [       ADDR_W-1:0] l_addr,
    input  wire [COLS*WEIGHT_W-1:0] l_data,

    output wire                  m_valid,
    input  wire                  m_ready,
    output wire [ROWS*OUT_W-1:0] m_data
);
  localparam integer LAST_ROW = ROWS - 1;
  localparam [ADDR_W-1:0] LAST = LAST_ROW[ADDR_W-1:0];

  reg [COLS*IN_W-1:0] x_q;
  reg [ADDR_W-1:0] row_q, done_q;
  reg reading_q, row_valid_q;
  reg [ROWS*OUT_W-1:0] y_q;

  wire start, result_valid;
  wire [COLS*WEIGHT_W-1:0] row;
  wire [OUT_W-1:0] result;
  // verilator lint_off UNUSEDSIGNAL
  wire never_stalled;
  wire [(ROWS+1)*OUT_W-1:0] shifted = {result, y_q};  // its lowest word drops out
  // verilator lint_on UNUSEDSIGNAL

  crtl_step_control control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .l_ready(l_ready),
      .m_valid(m_valid), .m_ready(m_ready), .start(start), .finish(result_valid && done_q == LAST));
  crtl_memory #(.W(COLS * WEIGHT_W), .DEPTH(ROWS), .WRITABLE(LOADABLE), .IMAGE(WEIGHTS)) weights (
      .clk(clk), .write(l_valid && l_ready), .write_addr(l_addr), .write_data(l_data),
      .read_addr(row_q), .read_data(row));
  crtl_dot #(
      .N(COLS), .A_W(WEIGHT_W), .B_W(IN_W), .OUT_W(OUT_W), .SHIFT(SHIFT), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) dot (
      .clk(clk), .rst(rst), .s_valid(row_valid_q), .s_ready(never_stalled), .s_a(row), .s_b(x_q),
      .m_valid(result_valid), .m_ready(1'b1), .m_data(result));

  always @(posedge clk) begin
    if (start) x_q <= s_data;
    if (result_valid) y_q <= shifted[(ROWS+1)*OUT_W-1:OUT_W];
    row_q <= reading_q ? row_q + 1'b1 : {ADDR_W{1'b0}};
    done_q <= result_valid ? done_q + 1'b1 : {ADDR_W{1'b0}};
    reading_q <= !rst && (start || (reading_q && row_q != LAST));
    row_valid_q <= !rst && reading_q;
  end
  assign m_data = y_q;
endmodule

`default_nettype wire
