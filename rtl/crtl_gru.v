`default_nettype none

// LAYERS of N gated recurrent units and a linear head, a row a clock on one dot product and one tanh:
//     z = sig(Wz x + Uz h + bz), r likewise     g = tanh(Wg x + Ug (r * h) + bg)     h = h + z * (g - h)
// sig(p) is (1 + tanh(p / 2)) / 2, and the rows of z and r hold half their weights. Each layer has N words for z,
// then r, then g, and the last word is the head's. A word is, lowest first: the weight of s_data, those of the layer
// below, those of its own layer, and the bias. s_clear zeroes the state before its step, as reset does.
// Latency: LAYERS * (3 * N + 2 * ceil(log4(2 * N)) + 4 * TANH_DEGREE + 20) + ceil(log4(2 * N)) + 5, which is also
// the interval.
module crtl_gru #(
    parameter integer             N                   = 64,
    parameter integer             LAYERS              = 2,
    parameter integer             IN_W                = 19,
    parameter integer             IN_FRAC             = 16,
    parameter integer             WEIGHT_W            = 17,
    parameter integer             WEIGHT_FRAC         = 16,
    parameter integer             PRE_W               = 22,
    parameter integer             PRE_FRAC            = 16,
    parameter integer             STATE_W             = 18,
    parameter integer             STATE_FRAC          = 16,
    parameter integer             OUT_W               = 19,
    parameter integer             OUT_FRAC            = 16,
    parameter integer             TANH_DEGREE         = 2,
    parameter integer             TANH_SEGMENT_BITS   = 7,
    parameter integer             TANH_OFFSET_W       = 12,
    parameter integer             TANH_GUARD          = 4,
    parameter [8*TANH_DEGREE+7:0] TANH_COEFFICIENT_WS = 24'h0c1216,
    parameter                     TANH_TABLE          = "",
    parameter integer             ROUNDING            = 2,
    parameter integer             WRAP                = 0,
    parameter integer             LOADABLE            = 0,
    parameter                     WEIGHTS             = "",
    parameter integer             ADDR_W              = $clog2(3 * N * LAYERS + 1)
) (
    input wire clk,
    input wire rst,

    input  wire            s_valid,
    output wire            s_ready,
    input  wire [IN_W-1:0] s_data,
    input  wire            s_clear,

    input  wire                        l_valid,
    output wire                        l_ready,
    input  wire [          ADDR_W-1:0] l_addr,
    input  wire [(2*N+2)*WEIGHT_W-1:0] l_data,

    output wire             m_valid,
    input  wire             m_ready,
    output wire [OUT_W-1:0] m_data
);
  localparam integer VECTOR_W = N * STATE_W;
  localparam integer DOT_W = WEIGHT_W + STATE_W + $clog2(2 * N);
  localparam integer DRIVE_W = WEIGHT_W + IN_W + 1;
  localparam integer DOT_LATENCY = 1 + ($clog2(2 * N) + 1) / 2;
  localparam integer INDEX_W = N > 1 ? $clog2(N) : 1;
  localparam integer LAYER_W = LAYERS > 1 ? $clog2(LAYERS) : 1;
  localparam integer LAST_UNIT = N - 1, LAST_LAYER = LAYERS - 1, GATE_ROWS = 2 * N;
  localparam [STATE_W:0] ONE = {{STATE_W{1'b0}}, 1'b1} << STATE_FRAC;
  localparam [1:0] IDLE = 2'd0, GATES = 2'd1, CANDIDATE = 2'd2, HEAD = 2'd3;

  reg [1:0] phase_q;
  reg entering_q;  // the first clock of a phase, which loads the operands
  reg empty_q;  // the stored state counts as zero, so that a clear takes no time
  reg [ADDR_W-1:0] row_q, rows_left_q;
  reg [LAYER_W-1:0] layer_q;
  reg [INDEX_W-1:0] unit_q;
  reg past_z_q;
  reg signed [IN_W-1:0] u_q;
  reg [VECTOR_W-1:0] below_q, own_q;  // the dot product's operands
  reg [VECTOR_W-1:0] fresh_q;  // results shift in: r * h, or the new h
  reg [VECTOR_W-1:0] state[0:LAYERS-1];
  reg [STATE_W-1:0] z[0:N-1];
  reg [STATE_W:0] rate_q;

  wire start, finish, pre_valid, act_valid, write_next, write;
  wire [(2*N+2)*WEIGHT_W-1:0] row;
  wire signed [DOT_W-1:0] dot;
  // verilator lint_off WIDTHEXPAND
  // Signed operands extend to the width of their sum.
  wire signed [DRIVE_W-1:0] drive = $signed(row[WEIGHT_W-1:0]) * u_q
                                  + ($signed(row[(2*N+1)*WEIGHT_W+:WEIGHT_W]) <<< IN_FRAC);
  // verilator lint_on WIDTHEXPAND
  wire signed [DRIVE_W-1:0] drive_late;
  wire [PRE_W-1:0] pre;
  wire [STATE_W-1:0] act, blended;
  // verilator lint_off UNUSEDSIGNAL
  wire never_stalled;
  wire [VECTOR_W+STATE_W-1:0] shifted = {blended, fresh_q};  // its lowest word drops out
  // verilator lint_on UNUSEDSIGNAL

  wire reading = rows_left_q != 0;
  wire drained = write && !write_next;
  wire gating = phase_q == GATES;
  wire [STATE_W-1:0] old = empty_q ? {STATE_W{1'b0}} : state[layer_q][unit_q*STATE_W+:STATE_W];
  wire [STATE_W-1:0] gate = gating ? act : z[unit_q];

  crtl_step_control control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .l_ready(l_ready),
      .m_valid(m_valid), .m_ready(m_ready), .start(start), .finish(finish));

  always @(posedge clk) begin
    entering_q <= start || drained;
    if (reading) begin
      row_q <= row_q + 1'b1;
      rows_left_q <= rows_left_q - 1'b1;
    end
    if (act_valid) begin
      unit_q <= unit_q == LAST_UNIT[INDEX_W-1:0] ? {INDEX_W{1'b0}} : unit_q + 1'b1;
      if (unit_q == LAST_UNIT[INDEX_W-1:0]) past_z_q <= gating;
    end
    case (phase_q)
      IDLE:
      if (start) begin
        phase_q <= GATES;
        rows_left_q <= GATE_ROWS[ADDR_W-1:0];
        u_q <= s_data;
        empty_q <= empty_q || s_clear;
        {row_q, layer_q, unit_q, past_z_q} <= 0;
      end
      GATES:
      if (drained) begin
        phase_q <= CANDIDATE;
        rows_left_q <= N[ADDR_W-1:0];
      end
      CANDIDATE:
      if (drained && layer_q == LAST_LAYER[LAYER_W-1:0]) begin
        phase_q <= HEAD;
        empty_q <= 1'b0;
      end else if (drained) begin
        phase_q <= GATES;
        rows_left_q <= GATE_ROWS[ADDR_W-1:0];
        layer_q <= layer_q + 1'b1;
      end
      HEAD: phase_q <= IDLE;
    endcase
    if (rst) begin
      phase_q <= IDLE;
      rows_left_q <= {ADDR_W{1'b0}};
      empty_q <= 1'b1;
    end
  end

  always @(posedge clk) begin
    if (entering_q) own_q <= !gating ? fresh_q : empty_q ? {VECTOR_W{1'b0}} : state[layer_q];
    if (entering_q && gating) below_q <= LAYERS == 1 || layer_q == 0 ? {VECTOR_W{1'b0}} : fresh_q;
    if (act_valid && !past_z_q) z[unit_q] <= act;
    rate_q <= {gate[STATE_W-1], gate} + ONE;  // with one more fractional bit, this is (1 + tanh) / 2
    if (write) fresh_q <= shifted[VECTOR_W+STATE_W-1:STATE_W];
    if (drained && !gating) state[layer_q] <= shifted[VECTOR_W+STATE_W-1:STATE_W];
  end

  crtl_memory #(.W((2 * N + 2) * WEIGHT_W), .DEPTH(3 * N * LAYERS + 1), .WRITABLE(LOADABLE), .IMAGE(WEIGHTS)) weights (
      .clk(clk), .write(l_valid && l_ready), .write_addr(l_addr), .write_data(l_data),
      .read_addr(row_q), .read_data(row));
  crtl_sum_products #(.N(2 * N), .A_W(WEIGHT_W), .B_W(STATE_W)) products (
      .clk(clk), .en(1'b1), .a(row[WEIGHT_W+:2*N*WEIGHT_W]), .b({own_q, below_q}), .sum(dot));
  crtl_delay #(.W(DRIVE_W), .CYCLES(DOT_LATENCY)) drive_delay (
      .clk(clk), .rst(1'b0), .en(1'b1), .d(drive), .q(drive_late));
  crtl_add_round #(
      .A_W(DOT_W), .A_FRAC(WEIGHT_FRAC + STATE_FRAC), .B_W(DRIVE_W), .B_FRAC(WEIGHT_FRAC + IN_FRAC),
      .OUT_W(PRE_W), .OUT_FRAC(PRE_FRAC), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) add (.clk(clk), .a(dot), .b(drive_late), .take(1'b1), .clear(1'b0), .y(pre));
  crtl_delay #(.CYCLES(DOT_LATENCY + 3)) pre_delay (.clk(clk), .rst(rst), .en(1'b1), .d(reading), .q(pre_valid));
  crtl_tanh #(
      .IN_W(PRE_W), .OUT_W(STATE_W), .DEGREE(TANH_DEGREE), .SEGMENT_BITS(TANH_SEGMENT_BITS),
      .OFFSET_W(TANH_OFFSET_W), .GUARD(TANH_GUARD), .COEFFICIENT_WS(TANH_COEFFICIENT_WS),
      .ROUNDING(ROUNDING), .WRAP(WRAP), .TABLE(TANH_TABLE)
  ) tanh (
      .clk(clk), .rst(rst), .s_valid(pre_valid), .s_ready(never_stalled), .s_data(pre),
      .m_valid(act_valid), .m_ready(1'b1), .m_data(act));

  // r * h is a blend from zero toward h. What the rows of z leave in fresh_q, those of r push out.
  crtl_blend #(
      .OLD_W(STATE_W), .OLD_FRAC(STATE_FRAC), .TARGET_W(STATE_W), .TARGET_FRAC(STATE_FRAC),
      .RATE_W(STATE_W + 1), .RATE_FRAC(STATE_FRAC + 1), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) blend (
      .clk(clk), .old(gating ? {STATE_W{1'b0}} : old), .target(gating ? old : act), .rate(rate_q), .y(blended));
  crtl_delay #(.CYCLES(2)) blend_delay (.clk(clk), .rst(rst), .en(1'b1), .d(act_valid), .q(write_next));
  crtl_delay write_delay (.clk(clk), .rst(rst), .en(1'b1), .d(write_next), .q(write));

  crtl_delay #(.CYCLES(DOT_LATENCY + 2)) finish_delay (
      .clk(clk), .rst(rst), .en(1'b1), .d(phase_q == HEAD), .q(finish));
  crtl_add_round #(
      .A_W(DOT_W), .A_FRAC(WEIGHT_FRAC + STATE_FRAC), .B_W(DRIVE_W), .B_FRAC(WEIGHT_FRAC + IN_FRAC),
      .OUT_W(OUT_W), .OUT_FRAC(OUT_FRAC), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) head (.clk(clk), .a(dot), .b(drive_late), .take(finish), .clear(rst), .y(m_data));
endmodule

`default_nettype wire
