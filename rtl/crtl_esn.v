`default_nettype none

// Echo state network on one shared dot product, a neuron at a time:
//     s = s + leak * (tanh(w_in * u + w_res * s) - s)        y = w_out . [u, s]
// Word n of the weights is neuron n's [w_in, w_res], element 0 lowest, and word N is w_out. With BIASED, each
// word ends with a bias.
// s_clear zeroes the state before its step; s_free takes the last y for u. Reset zeroes both.
// Latency: (N - 1) * PACE + 2 * ceil(log4(N)) + TANH_LATENCY + 13, which is also the interval.
// PACE is 1 for crtl_tanh and TANH_DEGREE for crtl_tanh_horner.
module crtl_esn #(
    parameter integer             N                   = 100,
    parameter integer             DATA_W              = 19,
    parameter integer             DATA_FRAC           = 16,
    parameter integer             WEIGHT_W            = 20,
    parameter integer             WEIGHT_FRAC         = 16,
    parameter integer             PRE_W               = 20,
    parameter integer             PRE_FRAC            = 16,
    parameter integer             ACT_W               = 18,
    parameter integer             ACT_FRAC            = 16,
    parameter integer             STATE_W             = 18,
    parameter integer             STATE_FRAC          = 16,
    parameter integer             LEAK_W              = 18,
    parameter integer             LEAK_FRAC           = 16,
    parameter [LEAK_W-1:0]        LEAK                = 19661,
    parameter integer             HORNER              = 0,
    parameter integer             TANH_DEGREE         = 2,
    parameter integer             TANH_SEGMENT_BITS   = 7,
    parameter integer             TANH_OFFSET_W       = 12,
    parameter integer             TANH_GUARD          = 4,
    parameter [8*TANH_DEGREE+7:0] TANH_COEFFICIENT_WS = 24'h0c1216,
    parameter                     TANH_TABLE          = "",
    parameter integer             ROUNDING            = 2,
    parameter integer             WRAP                = 0,
    parameter integer             BIASED              = 0,
    parameter integer             LOADABLE            = 0,
    parameter                     WEIGHTS             = "",
    parameter integer             ADDR_W              = $clog2(N + 1)
) (
    input wire clk,
    input wire rst,

    input  wire              s_valid,
    output wire              s_ready,
    input  wire [DATA_W-1:0] s_data,
    input  wire              s_clear,
    input  wire              s_free,

    input  wire                      l_valid,
    output wire                      l_ready,
    input  wire [        ADDR_W-1:0] l_addr,
    input  wire [(N+1+BIASED)*WEIGHT_W-1:0] l_data,

    output wire              m_valid,
    input  wire              m_ready,
    output wire [DATA_W-1:0] m_data
);
  localparam integer DOT_W = WEIGHT_W + STATE_W + $clog2(N);
  localparam integer DRIVE_W = WEIGHT_W + DATA_W + BIASED;
  localparam integer DOT_LATENCY = 1 + ($clog2(N) + 1) / 2;
  localparam integer INDEX_W = N > 1 ? $clog2(N) : 1;
  localparam integer LAST_NEURON = N - 1;
  localparam integer PAUSE = HORNER != 0 ? TANH_DEGREE - 1 : 0;
  localparam [1:0] IDLE = 2'd0, STATE = 2'd1, SETTLE = 2'd2, OUTPUT = 2'd3;

  reg [1:0] phase_q;
  reg [ADDR_W-1:0] row_q;
  reg [3:0] pause_q;
  reg [INDEX_W-1:0] leaking_q, written_q;
  reg bank_q, empty_q;  // empty: the stored state counts as zero, so that a clear takes no time
  reg signed [DATA_W-1:0] u_q;
  reg [STATE_W-1:0] state[0:N-1];

  wire start, finish, dot_valid, act_valid, write;
  wire [(N+1+BIASED)*WEIGHT_W-1:0] row;
  wire [N*STATE_W-1:0] operands;
  wire signed [DOT_W-1:0] dot;
  wire signed [WEIGHT_W-1:0] bias = BIASED != 0 ? row[(N+BIASED)*WEIGHT_W+:WEIGHT_W] : {WEIGHT_W{1'b0}};
  // verilator lint_off WIDTHEXPAND
  // Signed operands extend to the width of their sum.
  wire signed [DRIVE_W-1:0] drive = $signed(row[WEIGHT_W-1:0]) * u_q + (bias <<< DATA_FRAC);
  // verilator lint_on WIDTHEXPAND
  wire signed [DRIVE_W-1:0] drive_late;
  wire [STATE_W-1:0] next_state;

  wire neuron_row = phase_q == STATE && (PAUSE == 0 || pause_q == 0);
  wire state_done = write && written_q == LAST_NEURON[INDEX_W-1:0];

  crtl_step_control control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .l_ready(l_ready),
      .m_valid(m_valid), .m_ready(m_ready), .start(start), .finish(finish));

  always @(posedge clk) begin
    pause_q <= neuron_row ? PAUSE[3:0] : pause_q - 1'b1;
    if (neuron_row) row_q <= row_q + 1'b1;
    if (act_valid) leaking_q <= leaking_q + 1'b1;
    if (write) written_q <= written_q + 1'b1;
    case (phase_q)
      IDLE:
      if (start) begin
        phase_q <= STATE;
        u_q <= s_free ? m_data : s_data;
        empty_q <= empty_q || s_clear;
        {row_q, pause_q, leaking_q, written_q} <= 0;
      end
      STATE:  if (neuron_row && row_q == LAST_NEURON[ADDR_W-1:0]) phase_q <= SETTLE;
      SETTLE:
      if (state_done) begin
        phase_q <= OUTPUT;
        bank_q  <= !bank_q;
        empty_q <= 1'b0;
      end
      OUTPUT: phase_q <= IDLE;
    endcase
    if (rst) begin
      phase_q <= IDLE;
      bank_q  <= 1'b0;
      empty_q <= 1'b1;
    end
  end

  // Each multiplier reads its neuron from a two-word RAM: this step's state, while the next one is written.
  genvar i;
  generate
    for (i = 0; i < N; i = i + 1) begin : g_neuron
      localparam [INDEX_W-1:0] INDEX = i;
      reg [STATE_W-1:0] banks[0:1];
      always @(posedge clk) if (write && written_q == INDEX) banks[!bank_q] <= next_state;
      assign operands[i*STATE_W+:STATE_W] = banks[bank_q];
    end
  endgenerate

  crtl_memory #(.W((N + 1 + BIASED) * WEIGHT_W), .DEPTH(N + 1), .WRITABLE(LOADABLE), .IMAGE(WEIGHTS)) weights (
      .clk(clk), .write(l_valid && l_ready), .write_addr(l_addr), .write_data(l_data),
      .read_addr(row_q), .read_data(row));
  crtl_sum_products #(.N(N), .A_W(WEIGHT_W), .B_W(STATE_W)) products (
      .clk(clk), .en(1'b1), .a(row[(N+1)*WEIGHT_W-1:WEIGHT_W]), .b(operands), .sum(dot));
  crtl_delay #(.W(DRIVE_W), .CYCLES(DOT_LATENCY)) drive_delay (
      .clk(clk), .rst(1'b0), .en(1'b1), .d(drive), .q(drive_late));
  crtl_delay #(.CYCLES(DOT_LATENCY + 1)) dot_delay (
      .clk(clk), .rst(rst), .en(1'b1), .d(neuron_row), .q(dot_valid));
  crtl_delay #(.CYCLES(DOT_LATENCY + 2)) finish_delay (
      .clk(clk), .rst(rst), .en(1'b1), .d(phase_q == OUTPUT), .q(finish));

  crtl_esn_neuron #(
      .DOT_W(DOT_W), .DOT_FRAC(WEIGHT_FRAC + STATE_FRAC), .DRIVE_W(DRIVE_W), .DRIVE_FRAC(WEIGHT_FRAC + DATA_FRAC),
      .PRE_W(PRE_W), .PRE_FRAC(PRE_FRAC), .ACT_W(ACT_W), .ACT_FRAC(ACT_FRAC), .STATE_W(STATE_W),
      .STATE_FRAC(STATE_FRAC), .LEAK_W(LEAK_W), .LEAK_FRAC(LEAK_FRAC), .HORNER(HORNER), .TANH_DEGREE(TANH_DEGREE),
      .TANH_SEGMENT_BITS(TANH_SEGMENT_BITS), .TANH_OFFSET_W(TANH_OFFSET_W), .TANH_GUARD(TANH_GUARD),
      .TANH_COEFFICIENT_WS(TANH_COEFFICIENT_WS), .TANH_TABLE(TANH_TABLE), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) neuron (
      .clk(clk), .rst(rst), .valid(dot_valid), .recurrent(empty_q ? {DOT_W{1'b0}} : dot), .drive(drive_late),
      .leak(LEAK), .act_valid(act_valid), .old(empty_q ? {STATE_W{1'b0}} : state[leaking_q]),
      .write(write), .next_state(next_state));
  crtl_add_round #(
      .A_W(DOT_W), .A_FRAC(WEIGHT_FRAC + STATE_FRAC), .B_W(DRIVE_W), .B_FRAC(WEIGHT_FRAC + DATA_FRAC),
      .OUT_W(DATA_W), .OUT_FRAC(DATA_FRAC), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) readout (.clk(clk), .a(dot), .b(drive_late), .take(finish), .clear(rst), .y(m_data));

  always @(posedge clk) if (write) state[written_q] <= next_state;
endmodule

`default_nettype wire
