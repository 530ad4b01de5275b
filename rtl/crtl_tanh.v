`default_nettype none

// Pipelined piecewise-polynomial tanh. Word s of TABLE holds segment s's coefficients, the constant lowest;
// byte k of COEFFICIENT_WS is the width of the coefficient of t**k. They have GUARD more fractional bits
// than the result. Latency: 3 + DEGREE * (1 + PRODUCT_REGISTER). One result a clock.
module crtl_tanh #(
    parameter integer        IN_W             = 19,
    parameter integer        OUT_W            = 19,
    parameter integer        DEGREE           = 2,
    parameter integer        SEGMENT_BITS     = 6,
    parameter integer        OFFSET_W         = 12,
    parameter integer        GUARD            = 4,
    parameter [8*DEGREE+7:0] COEFFICIENT_WS   = 24'h0c1216,
    parameter integer        PRODUCT_REGISTER = 1,
    parameter integer        ROUNDING         = 2,
    parameter integer        WRAP             = 0,
    parameter                TABLE            = ""
) (
    input wire clk,
    input wire rst,

    input  wire            s_valid,
    output wire            s_ready,
    input  wire [IN_W-1:0] s_data,

    output wire             m_valid,
    input  wire             m_ready,
    output reg  [OUT_W-1:0] m_data
);
  // verilator coverage_off
  // These two run during elaboration, never in simulation.
  function integer width(input integer power);
    width = {24'd0, COEFFICIENT_WS[8*power+:8]};
  endfunction

  function integer position(input integer power);
    integer lower;
    begin
      position = 0;
      for (lower = 0; lower < power; lower = lower + 1) position = position + width(lower);
    end
  endfunction
  // verilator coverage_on

  localparam integer STEP = 1 + PRODUCT_REGISTER;
  localparam integer SEGMENT_W = SEGMENT_BITS > 0 ? SEGMENT_BITS : 1;
  localparam integer WORD_W = position(DEGREE + 1);

  wire en = s_ready;
  wire negative, negative_late;
  wire [SEGMENT_W-1:0] segment;
  reg  [SEGMENT_W-1:0] segment_q;
  wire [OFFSET_W-1:0] offset;
  reg  [WORD_W-1:0] word;
  wire [OUT_W-1:0] rounded;

  // In logic, since a block RAM's output is too slow to feed a multiplier.
  (* romstyle = "logic" *) reg [WORD_W-1:0] coefficients[0:(1<<SEGMENT_BITS)-1];
  initial if (TABLE != "") $readmemh(TABLE, coefficients);

  crtl_pipeline_control #(.LATENCY(3 + DEGREE * STEP)) control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .m_valid(m_valid), .m_ready(m_ready));
  crtl_tanh_split #(.IN_W(IN_W), .SEGMENT_BITS(SEGMENT_BITS), .OFFSET_W(OFFSET_W)) split (
      .x(s_data), .negative(negative), .segment(segment), .offset(offset));
  crtl_delay #(.W(1), .CYCLES(2 + DEGREE * STEP)) sign_delay (
      .clk(clk), .rst(1'b0), .en(en), .d(negative), .q(negative_late));

  // Step n of Horner's rule brings in the coefficient of t**(DEGREE - n).
  genvar n;
  generate
    for (n = 0; n <= DEGREE; n = n + 1) begin : g_step
      localparam integer W = width(DEGREE - n);
      localparam integer AT = position(DEGREE - n);
      wire signed [W-1:0] total;
      if (n == 0) begin : g_first
        assign total = word[AT+:W];
      end else begin : g_next
        localparam integer PRODUCT_W = width(DEGREE - n + 1) + OFFSET_W + 1;
        wire [OFFSET_W-1:0] t;
        wire [W-1:0] coefficient, scaled, scaled_late;
        wire [PRODUCT_W-1:0] product = g_step[n-1].total * $signed({1'b0, t});
        reg [W-1:0] total_q;

        if (n == 1) begin : g_offset
          crtl_delay #(.W(OFFSET_W), .CYCLES(2)) offset_delay (
              .clk(clk), .rst(1'b0), .en(en), .d(offset), .q(t));
        end else begin : g_offset
          crtl_delay #(.W(OFFSET_W), .CYCLES(STEP)) offset_delay (
              .clk(clk), .rst(1'b0), .en(en), .d(g_step[n-1].g_next.t), .q(t));
        end
        // The widths are sized so that the sum fits, so its terms may wrap.
        crtl_round #(.IN_W(PRODUCT_W), .SHIFT(OFFSET_W), .OUT_W(W), .ROUNDING(0), .WRAP(1)) floor (
            .x(product), .y(scaled));
        crtl_delay #(.W(W), .CYCLES(PRODUCT_REGISTER)) product_delay (
            .clk(clk), .rst(1'b0), .en(en), .d(scaled), .q(scaled_late));
        crtl_delay #(.W(W), .CYCLES(n * STEP - 1)) coefficient_delay (
            .clk(clk), .rst(1'b0), .en(en), .d(word[AT+:W]), .q(coefficient));

        always @(posedge clk) if (en) total_q <= coefficient + scaled_late;
        assign total = total_q;
      end
    end
  endgenerate

  crtl_tanh_join #(.VALUE_W(width(0)), .GUARD(GUARD), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) finish (
      .negative(negative_late), .value(g_step[DEGREE].total), .y(rounded));

  always @(posedge clk)
    if (en) begin
      segment_q <= segment;
      word <= coefficients[segment_q];
      m_data <= rounded;
    end
endmodule

`default_nettype wire
