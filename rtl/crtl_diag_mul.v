`default_nettype none

// A diagonal matrix times a matrix, a row a clock: m_data = activation(s_d * s_row), element 0 lowest.
// Each product is rounded once, into PRE_W bits. SHIFT is the fractional bits of d and the row together, less
// those of that result. Latency: 2, and 3 + 2 * TANH_DEGREE more with tanh. One row a clock.
module crtl_diag_mul #(
    parameter integer             N                   = 16,
    parameter integer             D_W                 = 19,
    parameter integer             ROW_W               = 19,
    parameter integer             PRE_W               = 19,
    parameter integer             OUT_W               = PRE_W,  // may differ only with tanh
    parameter integer             SHIFT               = 16,
    parameter integer             ACTIVATION          = 0,      // 0 none, 1 ReLU, 2 tanh
    parameter integer             TANH_DEGREE         = 2,
    parameter integer             TANH_SEGMENT_BITS   = 6,
    parameter integer             TANH_OFFSET_W       = 12,
    parameter integer             TANH_GUARD          = 4,
    parameter [8*TANH_DEGREE+7:0] TANH_COEFFICIENT_WS = 24'h0c1216,
    // verilator lint_off UNUSEDPARAM
    parameter                     TANH_TABLE          = "",     // like the five above, only tanh reads it
    // verilator lint_on UNUSEDPARAM
    parameter integer             ROUNDING            = 2,
    parameter integer             WRAP                = 0
) (
    input wire clk,
    input wire rst,

    input  wire               s_valid,
    output wire               s_ready,
    input  wire [    D_W-1:0] s_d,
    input  wire [N*ROW_W-1:0] s_row,

    output wire               m_valid,
    input  wire               m_ready,
    output wire [N*OUT_W-1:0] m_data
);
  // The lanes move in step, so the handshake of the first speaks for all.
  // verilator lint_off UNUSEDSIGNAL
  wire [N-1:0] ready, valid;
  // verilator lint_on UNUSEDSIGNAL
  assign s_ready = ready[0];
  assign m_valid = valid[0];

  genvar i;
  generate
    if (ACTIVATION < 0 || ACTIVATION > 2 || (ACTIVATION != 2 && OUT_W != PRE_W)) begin : g_check
      crtl_error_ACTIVATION_is_0_to_2_and_only_tanh_changes_the_width stop ();
    end
    for (i = 0; i < N; i = i + 1) begin : g_lane
      wire pre_valid, pre_ready;
      wire [PRE_W-1:0] pre;

      crtl_dot #(.N(1), .A_W(D_W), .B_W(ROW_W), .OUT_W(PRE_W), .SHIFT(SHIFT), .ROUNDING(ROUNDING), .WRAP(WRAP)) dot (
          .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(ready[i]), .s_a(s_d), .s_b(s_row[i*ROW_W+:ROW_W]),
          .m_valid(pre_valid), .m_ready(pre_ready), .m_data(pre));

      if (ACTIVATION == 2) begin : g_tanh
        crtl_tanh #(
            .IN_W(PRE_W), .OUT_W(OUT_W), .DEGREE(TANH_DEGREE), .SEGMENT_BITS(TANH_SEGMENT_BITS),
            .OFFSET_W(TANH_OFFSET_W), .GUARD(TANH_GUARD), .COEFFICIENT_WS(TANH_COEFFICIENT_WS),
            .ROUNDING(ROUNDING), .WRAP(WRAP), .TABLE(TANH_TABLE)
        ) tanh (
            .clk(clk), .rst(rst), .s_valid(pre_valid), .s_ready(pre_ready), .s_data(pre),
            .m_valid(valid[i]), .m_ready(m_ready), .m_data(m_data[i*OUT_W+:OUT_W]));
      end else begin : g_plain
        assign valid[i] = pre_valid;
        assign pre_ready = m_ready;
        assign m_data[i*OUT_W+:OUT_W] = ACTIVATION == 1 && pre[PRE_W-1] ? {OUT_W{1'b0}} : pre;
      end
    end
  endgenerate
endmodule

`default_nettype wire
