`default_nettype none

// tanh as one polynomial for x >= 0, mirrored: Horner's rule on one multiplier and one adder.
// Word k of TABLE is the coefficient of t**k, where t is |x| over the span of the polynomial, with GUARD
// more fractional bits than the result. Latency: DEGREE, which is also the interval.
module crtl_tanh_horner #(
    parameter integer IN_W     = 19,
    parameter integer OUT_W    = 19,
    parameter integer DEGREE   = 5,
    parameter integer OFFSET_W = 18,
    parameter integer GUARD    = 6,
    parameter integer TOTAL_W  = 27,
    parameter integer ROUNDING = 2,
    parameter integer WRAP     = 0,
    parameter         TABLE    = ""
) (
    input wire clk,
    input wire rst,

    input  wire            s_valid,
    output wire            s_ready,
    input  wire [IN_W-1:0] s_data,

    output wire             m_valid,
    input  wire             m_ready,
    output wire [OUT_W-1:0] m_data
);
  localparam integer POWER_W = $clog2(DEGREE + 1);
  localparam integer FIRST_POWER = DEGREE - 1;

  reg [TOTAL_W-1:0] coefficients[0:DEGREE];
  initial if (TABLE != "") $readmemh(TABLE, coefficients);

  reg [TOTAL_W-1:0] total_q;
  reg [OFFSET_W-1:0] offset_q;
  reg [POWER_W-1:0] power_q;
  reg negative_q;

  wire idle, start, negative;
  wire [OFFSET_W-1:0] offset;
  wire [TOTAL_W-1:0] scaled;
  // verilator lint_off UNUSEDSIGNAL
  wire only_segment;
  // verilator lint_on UNUSEDSIGNAL

  // The first step works on the input itself, on the clock that accepts it.
  wire step = start || !idle;
  wire [POWER_W-1:0] power = idle ? FIRST_POWER[POWER_W-1:0] : power_q;
  wire [OFFSET_W-1:0] t = idle ? offset : offset_q;
  wire [TOTAL_W-1:0] total = idle ? coefficients[DEGREE] : total_q;
  wire [TOTAL_W+OFFSET_W:0] product = $signed(total) * $signed({1'b0, t});

  crtl_step_control control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .l_ready(idle),
      .m_valid(m_valid), .m_ready(m_ready), .start(start), .finish(step && power == 0));
  crtl_tanh_split #(.IN_W(IN_W), .SEGMENT_BITS(0), .OFFSET_W(OFFSET_W)) split (
      .x(s_data), .negative(negative), .segment(only_segment), .offset(offset));
  crtl_round #(.IN_W(TOTAL_W + OFFSET_W + 1), .SHIFT(OFFSET_W), .OUT_W(TOTAL_W), .ROUNDING(0), .WRAP(1)) floor (
      .x(product), .y(scaled));
  crtl_tanh_join #(.VALUE_W(TOTAL_W), .GUARD(GUARD), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) finish (
      .negative(negative_q), .value(total_q), .y(m_data));

  always @(posedge clk) begin
    if (start) begin
      negative_q <= negative;
      offset_q   <= offset;
    end
    if (step) begin
      total_q <= coefficients[power] + scaled;
      power_q <= power - 1'b1;
    end
  end
endmodule

`default_nettype wire
