`default_nettype none

// The end of a neuron's update, one neuron a clock: add the input's term to the recurrent sum, round, take the
// tanh, and leak. `recurrent` and `drive` have DOT_FRAC and DRIVE_FRAC fractional bits.
// `old` is due with act_valid, 2 + TANH_LATENCY clocks after them. Latency: 5 + TANH_LATENCY.
module crtl_esn_neuron #(
    parameter integer             DOT_W               = 43,
    parameter integer             DOT_FRAC            = 32,
    parameter integer             DRIVE_W             = 37,
    parameter integer             DRIVE_FRAC          = 32,
    parameter integer             PRE_W               = 20,
    parameter integer             PRE_FRAC            = 16,
    parameter integer             ACT_W               = 18,
    parameter integer             ACT_FRAC            = 16,
    parameter integer             STATE_W             = 18,
    parameter integer             STATE_FRAC          = 16,
    parameter integer             LEAK_W              = 18,
    parameter integer             LEAK_FRAC           = 16,
    parameter integer             HORNER              = 0,
    parameter integer             TANH_DEGREE         = 2,
    parameter integer             TANH_SEGMENT_BITS   = 7,
    parameter integer             TANH_OFFSET_W       = 12,
    parameter integer             TANH_GUARD          = 4,
    parameter [8*TANH_DEGREE+7:0] TANH_COEFFICIENT_WS = 24'h0c1216,
    parameter                     TANH_TABLE          = "",
    parameter integer             PRODUCT_REGISTER    = 1,
    parameter integer             ROUNDING            = 2,
    parameter integer             WRAP                = 0
) (
    input wire clk,
    input wire rst,

    input wire                      valid,
    input wire signed [  DOT_W-1:0] recurrent,
    input wire signed [DRIVE_W-1:0] drive,
    input wire        [ LEAK_W-1:0] leak,

    output wire               act_valid,
    input  wire [STATE_W-1:0] old,

    output wire               write,
    output wire [STATE_W-1:0] next_state
);
  wire pre_valid;
  wire [PRE_W-1:0] pre;
  wire [ACT_W-1:0] act;
  // verilator lint_off UNUSEDSIGNAL
  wire tanh_ready;  // the pace of the neurons sees to it
  // verilator lint_on UNUSEDSIGNAL

  crtl_add_round #(
      .A_W(DOT_W), .A_FRAC(DOT_FRAC), .B_W(DRIVE_W), .B_FRAC(DRIVE_FRAC), .OUT_W(PRE_W), .OUT_FRAC(PRE_FRAC),
      .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) add (.clk(clk), .a(recurrent), .b(drive), .take(1'b1), .clear(1'b0), .y(pre));
  crtl_delay #(.CYCLES(2)) pre_delay (.clk(clk), .rst(rst), .en(1'b1), .d(valid), .q(pre_valid));

  generate
    if (HORNER != 0) begin : g_horner
      crtl_tanh_horner #(
          .IN_W(PRE_W), .OUT_W(ACT_W), .DEGREE(TANH_DEGREE), .OFFSET_W(TANH_OFFSET_W), .GUARD(TANH_GUARD),
          .TOTAL_W({24'd0, TANH_COEFFICIENT_WS[7:0]}), .ROUNDING(ROUNDING), .WRAP(WRAP), .TABLE(TANH_TABLE)
      ) tanh (
          .clk(clk), .rst(rst), .s_valid(pre_valid), .s_ready(tanh_ready), .s_data(pre),
          .m_valid(act_valid), .m_ready(1'b1), .m_data(act));
    end else begin : g_table
      crtl_tanh #(
          .IN_W(PRE_W), .OUT_W(ACT_W), .DEGREE(TANH_DEGREE), .SEGMENT_BITS(TANH_SEGMENT_BITS),
          .OFFSET_W(TANH_OFFSET_W), .GUARD(TANH_GUARD), .COEFFICIENT_WS(TANH_COEFFICIENT_WS),
          .PRODUCT_REGISTER(PRODUCT_REGISTER), .ROUNDING(ROUNDING), .WRAP(WRAP), .TABLE(TANH_TABLE)
      ) tanh (
          .clk(clk), .rst(rst), .s_valid(pre_valid), .s_ready(tanh_ready), .s_data(pre),
          .m_valid(act_valid), .m_ready(1'b1), .m_data(act));
    end
  endgenerate

  crtl_blend #(
      .OLD_W(STATE_W), .OLD_FRAC(STATE_FRAC), .TARGET_W(ACT_W), .TARGET_FRAC(ACT_FRAC),
      .RATE_W(LEAK_W), .RATE_FRAC(LEAK_FRAC), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) blend (.clk(clk), .old(old), .target(act), .rate(leak), .y(next_state));
  crtl_delay #(.CYCLES(3)) write_delay (.clk(clk), .rst(rst), .en(1'b1), .d(act_valid), .q(write));
endmodule

`default_nettype wire
