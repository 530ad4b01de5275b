`default_nettype none

// A sparse echo state network that runs a loadable program; the ports are as for crtl_esn. Each of LANES lanes has
// GROUP multiply-accumulators that work through rows of the reservoir, and finishes one neuron a clock.
// A lane numbers its neurons (its slots) in the order that it finishes them.
//
// A program word has a field of FIELD_W bits for each multiply-accumulator, then two for each lane:
//     accumulator  {first, lane, slot, weight}   add weight * that neuron; `first` starts a row
//     lane input   {valid, select, w_in}         finish the row whose last term that accumulator had 3 words ago;
//                                                a select of GROUP is an empty row
//     lane output  {last, w_out}                 the readout weight of the neuron finished 6 + TANH_LATENCY words ago
//     lane bias    {bias}                        with BIASED, after all the other fields, in step with the input field
// Lane 0's output field holds the readout weight of u in word 0 and the leak rate in word 1. Its `last` ends the
// step, and with BIASED that word holds the readout's bias. l_addr is {field, word}; a load also clears the state.
// Latency: the number of the word with `last`, plus 4, which is also the interval.
module crtl_esn_small #(
    parameter integer             LANES               = 2,
    parameter integer             GROUP               = 8,
    parameter integer             SLOT_W              = 6,
    parameter integer             WORD_W              = 7,
    parameter integer             FIELD_W             = 26,
    parameter integer             DATA_W              = 19,
    parameter integer             DATA_FRAC           = 16,
    parameter integer             W_IN_W              = 18,
    parameter integer             W_IN_FRAC           = 16,
    parameter integer             W_RES_W             = 18,
    parameter integer             W_RES_FRAC          = 16,
    parameter integer             W_OUT_W             = 22,
    parameter integer             W_OUT_FRAC          = 16,
    parameter integer             PRE_W               = 21,
    parameter integer             PRE_FRAC            = 16,
    parameter integer             ACT_W               = 18,
    parameter integer             ACT_FRAC            = 16,
    parameter integer             STATE_W             = 18,
    parameter integer             STATE_FRAC          = 16,
    parameter integer             LEAK_W              = 18,
    parameter integer             LEAK_FRAC           = 16,
    parameter integer             TANH_DEGREE         = 2,
    parameter integer             TANH_SEGMENT_BITS   = 7,
    parameter integer             TANH_OFFSET_W       = 12,
    parameter integer             TANH_GUARD          = 4,
    parameter [8*TANH_DEGREE+7:0] TANH_COEFFICIENT_WS = 24'h0c1216,
    parameter                     TANH_TABLE          = "",
    parameter integer             ROUNDING            = 2,
    parameter integer             WRAP                = 0,
    parameter integer             BIASED              = 0,
    parameter                     PROGRAM             = "",
    parameter integer             FIELDS              = LANES * (GROUP + 2 + BIASED),
    parameter integer             ADDR_W              = $clog2(FIELDS) + WORD_W
) (
    input wire clk,
    input wire rst,

    input  wire              s_valid,
    output wire              s_ready,
    input  wire [DATA_W-1:0] s_data,
    input  wire              s_clear,
    input  wire              s_free,

    input  wire               l_valid,
    output wire               l_ready,
    input  wire [ ADDR_W-1:0] l_addr,
    input  wire [FIELD_W-1:0] l_data,

    output wire              m_valid,
    input  wire              m_ready,
    output wire [DATA_W-1:0] m_data
);
  localparam integer MACS = LANES * GROUP;
  localparam integer LANE_W = LANES > 1 ? $clog2(LANES) : 1;
  localparam integer SELECT_W = $clog2(GROUP + 1);
  localparam integer NEURON_W = $clog2(LANES) + SLOT_W;
  localparam integer DOT_W = W_RES_W + STATE_W + NEURON_W;
  localparam integer READOUT_W = W_OUT_W + STATE_W + NEURON_W;
  localparam integer OUTPUT_FIELD = (MACS + 1) * FIELD_W;  // lane 0's

  reg [WORD_W-1:0] address_q;
  reg [4:0] live_q;  // fills with ones from the start: word 0 is in word_q when bit 2 rises
  reg bank_q, empty_q;  // empty: the stored state counts as zero, so that a clear takes no time
  reg signed [DATA_W-1:0] u_q;
  reg [W_OUT_W-1:0] u_weight_q;
  reg [LEAK_W-1:0] leak_q;
  // verilator lint_off UNUSEDSIGNAL
  reg [FIELDS*FIELD_W-1:0] word_q;  // the narrower kinds of field leave bits over
  // verilator lint_on UNUSEDSIGNAL

  wire start;
  wire [FIELDS*FIELD_W-1:0] word;
  wire signed [W_OUT_W+DATA_W-1:0] u_term;
  wire load = l_valid && l_ready;
  wire finish = live_q[2] && word_q[OUTPUT_FIELD+W_OUT_W];
  wire at_word_0 = live_q[2] && !live_q[3];

  crtl_step_control control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .l_ready(l_ready),
      .m_valid(m_valid), .m_ready(m_ready), .start(start), .finish(finish));
  crtl_memory #(.W(FIELDS * FIELD_W), .DEPTH(1 << WORD_W), .FIELDS(FIELDS), .IMAGE(PROGRAM)) program_ram (
      .clk(clk), .write({{(FIELDS - 1) {1'b0}}, load} << l_addr[ADDR_W-1:WORD_W]), .write_addr(l_addr[WORD_W-1:0]),
      .write_data({FIELDS{l_data}}), .read_addr(address_q), .read_data(word));
  crtl_serial_multiply #(.A_W(W_OUT_W), .B_W(DATA_W)) u_product (
      .clk(clk), .start(at_word_0), .a(u_weight_q), .b(u_q), .product(u_term));

  always @(posedge clk) begin
    word_q <= word;  // a block RAM's output is slow, so it drives nothing but this register
    address_q <= live_q[0] && !finish ? address_q + 1'b1 : {WORD_W{1'b0}};
    live_q <= rst || finish ? 5'd0 : {live_q[3:0], live_q[0] || start};
    if (at_word_0) u_weight_q <= word_q[OUTPUT_FIELD+:W_OUT_W];
    if (!live_q[4]) leak_q <= word_q[OUTPUT_FIELD+:LEAK_W];
    if (start) u_q <= s_free ? m_data : s_data;
    bank_q <= !rst && bank_q != finish;
    empty_q <= rst || load || (start && s_clear) || (empty_q && !finish);
  end

  // verilator lint_off WIDTHEXPAND
  // Signed operands extend to the width of their result.
  genvar lane, mac, source;
  generate
    for (lane = 0; lane < LANES; lane = lane + 1) begin : g_lane
      localparam integer AT = (MACS + 2 * lane) * FIELD_W;
      reg [SLOT_W-1:0] leaking_q, written_q;
      reg [STATE_W-1:0] state[0:(1<<SLOT_W)-1];
      reg valid_q, product_valid_q;
      reg signed [DOT_W-1:0] recurrent_q;
      reg signed [W_IN_W+DATA_W+BIASED-1:0] drive_q;
      wire signed [W_IN_W-1:0] bias = BIASED != 0 ? word_q[(MACS+2*LANES+lane)*FIELD_W*BIASED+:W_IN_W] : 0;
      reg signed [W_OUT_W+STATE_W-1:0] product_q;
      reg signed [READOUT_W-1:0] readout_q;
      wire signed [READOUT_W-1:0] total;  // of this lane and those before it
      wire [DOT_W-1:0] sums[0:GROUP];
      wire [SELECT_W-1:0] select = word_q[AT+W_IN_W+:SELECT_W];
      wire [STATE_W-1:0] next_state;
      wire act_valid, write;

      assign sums[GROUP] = {DOT_W{1'b0}};

      crtl_esn_neuron #(
          .DOT_W(DOT_W), .DOT_FRAC(W_RES_FRAC + STATE_FRAC), .DRIVE_W(W_IN_W + DATA_W + BIASED),
          .DRIVE_FRAC(W_IN_FRAC + DATA_FRAC), .PRE_W(PRE_W), .PRE_FRAC(PRE_FRAC), .ACT_W(ACT_W), .ACT_FRAC(ACT_FRAC),
          .STATE_W(STATE_W), .STATE_FRAC(STATE_FRAC), .LEAK_W(LEAK_W), .LEAK_FRAC(LEAK_FRAC),
          .TANH_DEGREE(TANH_DEGREE), .TANH_SEGMENT_BITS(TANH_SEGMENT_BITS), .TANH_OFFSET_W(TANH_OFFSET_W),
          .TANH_GUARD(TANH_GUARD), .TANH_COEFFICIENT_WS(TANH_COEFFICIENT_WS), .TANH_TABLE(TANH_TABLE),
          .ROUNDING(ROUNDING), .WRAP(WRAP)
      ) neuron (
          .clk(clk), .rst(rst), .valid(valid_q), .recurrent(recurrent_q), .drive(drive_q), .leak(leak_q),
          .act_valid(act_valid), .old(empty_q ? {STATE_W{1'b0}} : state[leaking_q]),
          .write(write), .next_state(next_state));

      always @(posedge clk) begin
        valid_q <= !rst && live_q[2] && word_q[AT+W_IN_W+SELECT_W];
        recurrent_q <= empty_q ? {DOT_W{1'b0}} : sums[select];
        drive_q <= $signed(word_q[AT+:W_IN_W]) * u_q + (bias <<< DATA_FRAC);
        product_q <= $signed(word_q[AT+FIELD_W+:W_OUT_W]) * $signed(next_state);
        product_valid_q <= write;
        if (write) state[written_q] <= next_state;
        if (act_valid) leaking_q <= leaking_q + 1'b1;
        if (write) written_q <= written_q + 1'b1;
        if (product_valid_q) readout_q <= readout_q + product_q;
        if (!live_q[2]) {leaking_q, written_q, readout_q} <= 0;
      end

      if (lane == 0) begin : g_first
        assign total = readout_q;
      end else begin : g_later
        assign total = g_lane[lane-1].total + readout_q;
      end

      for (mac = 0; mac < GROUP; mac = mac + 1) begin : g_mac
        localparam integer FIELD = (lane * GROUP + mac) * FIELD_W;
        wire [STATE_W-1:0] candidates[0:LANES-1];
        reg signed [W_RES_W-1:0] weight_q;
        reg signed [STATE_W-1:0] operand_q;
        reg signed [W_RES_W+STATE_W-1:0] term_q;
        reg signed [DOT_W-1:0] sum_q;
        reg [1:0] first_q;

        // Its own copy of every lane's state, in two banks: this step's, while the next one is written.
        for (source = 0; source < LANES; source = source + 1) begin : g_copy
          reg [STATE_W-1:0] banks[0:(2<<SLOT_W)-1];
          always @(posedge clk)
            if (g_lane[source].write) banks[{!bank_q, g_lane[source].written_q}] <= g_lane[source].next_state;
          assign candidates[source] = banks[{bank_q, word_q[FIELD+W_RES_W+:SLOT_W]}];
        end

        always @(posedge clk) begin
          weight_q <= word_q[FIELD+:W_RES_W];
          operand_q <= candidates[LANES > 1 ? word_q[FIELD+W_RES_W+SLOT_W+:LANE_W] : 1'b0];
          first_q <= {first_q[0], word_q[FIELD+W_RES_W+SLOT_W+LANE_W]};
          term_q <= weight_q * operand_q;
          sum_q <= (first_q[1] ? 0 : sum_q) + term_q;
        end
        assign sums[mac] = sum_q;
      end
    end
  endgenerate

  wire signed [W_OUT_W-1:0] out_bias = BIASED != 0 ? word[OUTPUT_FIELD+:W_OUT_W] : 0;  // a clock before word_q has it
  wire signed [W_OUT_W+DATA_W+BIASED-1:0] direct = u_term + (out_bias <<< DATA_FRAC);
  // verilator lint_on WIDTHEXPAND

  crtl_add_round #(
      .A_W(READOUT_W), .A_FRAC(W_OUT_FRAC + STATE_FRAC), .B_W(W_OUT_W + DATA_W + BIASED), .B_FRAC(W_OUT_FRAC + DATA_FRAC),
      .OUT_W(DATA_W), .OUT_FRAC(DATA_FRAC), .ROUNDING(ROUNDING), .WRAP(WRAP)
  ) readout (.clk(clk), .a(g_lane[LANES-1].total), .b(direct), .take(finish), .clear(rst), .y(m_data));
endmodule

`default_nettype wire
