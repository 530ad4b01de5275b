`default_nettype none

// A multilayer perceptron folded onto LANES multipliers, which take LANES inputs of one neuron each clock.
// A step runs the WORDS words of PROGRAM beside those of WEIGHTS:
//     PROGRAM word: {first, chunk, neuron}. Multiply that chunk of LANES operands (numbered over all layers);
//                   `first` starts a sum at the bias; a neuron other than 0 (numbered from 1) takes the result.
//     WEIGHTS word: LANES weights, element 0 lowest, and then the bias.
// The packed parameters have 16 bits for each layer, the input's first where it has an entry.
// s_feedback takes the tail of [last input, last output] for the input. Reset zeroes both.
// Latency: WORDS + 4 + ceil(log4(LANES)) + TANH_LATENCY, which is also the interval.
module crtl_mlp #(
    parameter integer             LAYERS              = 3,
    parameter [16*LAYERS+15:0]    SIZES               = 64'h0003_0006_0006_0003,
    parameter [16*LAYERS+15:0]    WIDTHS              = 64'h0020_0021_0021_0020,
    parameter [16*LAYERS+15:0]    FRACS               = 64'h001e_001e_001e_001e,
    parameter [16*LAYERS-1:0]     ACTIVATIONS         = 48'h0000_0001_0001,  // 0 linear, 1 ReLU, 2 tanh
    parameter integer             LANES               = 4,
    parameter integer             WORDS               = 30,
    parameter integer             OPERAND_W           = 33,  // holds the input of every layer
    parameter integer             OPERAND_FRAC        = 30,
    parameter integer             WEIGHT_W            = 32,
    parameter integer             WEIGHT_FRAC         = 30,
    parameter integer             SUM_W               = 68,
    parameter integer             PRE_W               = 20,  // from here to TANH_TABLE, only for tanh layers
    parameter integer             PRE_FRAC            = 16,
    parameter integer             TANH_DEGREE         = 0,   // 0 without tanh layers
    parameter integer             TANH_SEGMENT_BITS   = 7,
    parameter integer             TANH_OFFSET_W       = 12,
    parameter integer             TANH_GUARD          = 4,
    parameter [8*TANH_DEGREE+7:0] TANH_COEFFICIENT_WS = 0,
    parameter                     TANH_TABLE          = "",
    parameter integer             ROUNDING            = 2,
    parameter integer             WRAP                = 0,
    parameter integer             LOADABLE            = 0,
    parameter                     PROGRAM             = "",
    parameter                     WEIGHTS             = "",
    parameter integer             ADDR_W              = WORDS > 1 ? $clog2(WORDS) : 1,
    parameter integer             DATA_W              = {16'd0, WIDTHS[15:0]},
    parameter integer             INPUTS              = {16'd0, SIZES[15:0]},
    parameter integer             OUTPUTS             = {16'd0, SIZES[16*LAYERS+:16]}
) (
    input wire clk,
    input wire rst,

    input  wire                     s_valid,
    output wire                     s_ready,
    input  wire [INPUTS*DATA_W-1:0] s_data,
    input  wire                     s_feedback,

    input  wire                          l_valid,
    output wire                          l_ready,
    input  wire [            ADDR_W-1:0] l_addr,
    input  wire [(LANES+1)*WEIGHT_W-1:0] l_data,

    output wire                      m_valid,
    input  wire                      m_ready,
    output wire [OUTPUTS*DATA_W-1:0] m_data
);
  // How many groups of `group` values there are in the layers from `first` up to, but not including, `layer`.
  function integer count(input integer first, input integer layer, input integer group);
    integer k;
    begin
      count = 0;
      for (k = first; k < layer; k = k + 1) count = count + ({16'd0, SIZES[16*k+:16]} + group - 1) / group;
    end
  endfunction

  localparam integer CHUNKS = count(0, LAYERS, LANES);
  localparam integer NEURONS = count(1, LAYERS + 1, 1);
  localparam integer CHUNK_W = CHUNKS > 1 ? $clog2(CHUNKS) : 1;
  localparam integer NEURON_W = $clog2(NEURONS + 1);
  localparam integer DOT_W = WEIGHT_W + OPERAND_W + $clog2(LANES);
  localparam integer DOT_LATENCY = 1 + ($clog2(LANES) + 1) / 2;
  localparam integer TANH_LATENCY = TANH_DEGREE > 0 ? 3 + 2 * TANH_DEGREE : 0;
  localparam integer LAST_WORD = WORDS - 1;

  reg [INPUTS*DATA_W-1:0] x_q;
  reg [ADDR_W-1:0] word_q;
  reg running_q;
  reg signed [SUM_W-1:0] sum_q;

  wire start, first, first_late;
  wire [CHUNK_W-1:0] chunk;
  wire [NEURON_W-1:0] neuron, summed, written;
  wire [(LANES+1)*WEIGHT_W-1:0] weights;
  wire [LANES*OPERAND_W-1:0] chunks[0:CHUNKS-1];
  reg  [LANES*OPERAND_W-1:0] operands_q;
  wire signed [WEIGHT_W-1:0] bias;
  wire signed [DOT_W-1:0] dot;
  // verilator lint_off UNUSEDSIGNAL
  wire [(INPUTS+OUTPUTS)*DATA_W-1:0] history = {m_data, x_q};  // its oldest words drop out
  wire [DATA_W-1:0] squashed;  // read by tanh layers alone
  // verilator lint_on UNUSEDSIGNAL

  // The program is read a clock ahead, so that word 0 is waiting when a step starts.
  wire more = running_q && word_q != LAST_WORD[ADDR_W-1:0];
  wire [ADDR_W-1:0] word_d = more ? word_q + 1'b1 : {ADDR_W{1'b0}};

  crtl_step_control control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .l_valid(l_valid), .l_ready(l_ready),
      .m_valid(m_valid), .m_ready(m_ready), .start(start), .finish(written == NEURONS[NEURON_W-1:0]));
  crtl_memory #(.W(1 + CHUNK_W + NEURON_W), .DEPTH(WORDS), .WRITABLE(0), .IMAGE(PROGRAM)) program_rom (
      .clk(clk), .write(1'b0), .write_addr({ADDR_W{1'b0}}), .write_data({(1 + CHUNK_W + NEURON_W) {1'b0}}),
      .read(1'b1), .read_addr(word_d), .read_data({first, chunk, neuron}));
  crtl_memory #(.W((LANES + 1) * WEIGHT_W), .DEPTH(WORDS), .WRITABLE(LOADABLE), .IMAGE(WEIGHTS)) weight_ram (
      .clk(clk), .write(l_valid && l_ready), .write_addr(l_addr), .write_data(l_data),
      .read(1'b1), .read_addr(word_q), .read_data(weights));
  crtl_sum_products #(.N(LANES), .A_W(WEIGHT_W), .B_W(OPERAND_W)) products (
      .clk(clk), .en(1'b1), .a(weights[LANES*WEIGHT_W-1:0]), .b(operands_q), .sum(dot));
  crtl_delay #(.W(WEIGHT_W), .CYCLES(DOT_LATENCY)) bias_delay (
      .clk(clk), .rst(1'b0), .en(1'b1), .d(weights[LANES*WEIGHT_W+:WEIGHT_W]), .q(bias));
  crtl_delay #(.CYCLES(DOT_LATENCY + 1)) first_delay (.clk(clk), .rst(1'b0), .en(1'b1), .d(first), .q(first_late));
  crtl_delay #(.W(NEURON_W), .CYCLES(DOT_LATENCY + 2)) sum_delay (
      .clk(clk), .rst(rst), .en(1'b1), .d(running_q ? neuron : {NEURON_W{1'b0}}), .q(summed));
  crtl_delay #(.W(NEURON_W), .CYCLES(TANH_LATENCY)) write_delay (
      .clk(clk), .rst(rst), .en(1'b1), .d(summed), .q(written));

  always @(posedge clk) begin
    running_q <= !rst && (start || more);
    word_q <= word_d;
    operands_q <= chunks[chunk];
    // verilator lint_off WIDTHEXPAND
    // Signed operands extend to the width of their sum.
    sum_q <= (first_late ? bias <<< OPERAND_FRAC : sum_q) + dot;
    // verilator lint_on WIDTHEXPAND
    if (rst) x_q <= 0;
    else if (start) x_q <= s_feedback ? history[OUTPUTS*DATA_W+:INPUTS*DATA_W] : s_data;
  end

  genvar layer, i;
  generate
    if (TANH_DEGREE > 0) begin : g_tanh
      wire [PRE_W-1:0] pre;
      // verilator lint_off UNUSEDSIGNAL
      wire ready, valid;  // the program keeps the time
      // verilator lint_on UNUSEDSIGNAL
      crtl_round #(
          .IN_W(SUM_W), .SHIFT(WEIGHT_FRAC + OPERAND_FRAC - PRE_FRAC), .OUT_W(PRE_W), .ROUNDING(ROUNDING), .WRAP(WRAP)
      ) round (.x(sum_q), .y(pre));
      crtl_tanh #(
          .IN_W(PRE_W), .OUT_W(DATA_W), .DEGREE(TANH_DEGREE), .SEGMENT_BITS(TANH_SEGMENT_BITS),
          .OFFSET_W(TANH_OFFSET_W), .GUARD(TANH_GUARD), .COEFFICIENT_WS(TANH_COEFFICIENT_WS),
          .ROUNDING(ROUNDING), .WRAP(WRAP), .TABLE(TANH_TABLE)
      ) tanh (
          .clk(clk), .rst(rst), .s_valid(1'b1), .s_ready(ready), .s_data(pre),
          .m_valid(valid), .m_ready(1'b1), .m_data(squashed));
    end else begin : g_no_tanh
      assign squashed = {DATA_W{1'b0}};
    end

    for (layer = 0; layer <= LAYERS; layer = layer + 1) begin : g_layer
      localparam integer SIZE = {16'd0, SIZES[16*layer+:16]};
      localparam integer W = {16'd0, WIDTHS[16*layer+:16]};
      localparam integer FRAC = {16'd0, FRACS[16*layer+:16]};
      wire [SIZE*W-1:0] values;

      if (layer == 0) begin : g_input
        assign values = x_q;
      end else begin : g_neurons
        localparam [15:0] ACTIVATION = ACTIVATIONS[16*(layer-1)+:16];
        wire [W-1:0] result;
        if (ACTIVATION == 2) begin : g_squash
          assign result = squashed;
        end else begin : g_round
          wire [W-1:0] rounded;
          crtl_round #(
              .IN_W(SUM_W), .SHIFT(WEIGHT_FRAC + OPERAND_FRAC - FRAC), .OUT_W(W), .ROUNDING(ROUNDING), .WRAP(WRAP)
          ) round (.x(sum_q), .y(rounded));
          // A ReLU that saturates is never negative, and saying so spares the sign's logic downstream.
          wire [W-1:0] rectified = sum_q[SUM_W-1] ? {W{1'b0}} : {rounded[W-1] && WRAP != 0, rounded[W-2:0]};
          crtl_delay #(.W(W), .CYCLES(TANH_LATENCY)) keep_time (
              .clk(clk), .rst(1'b0), .en(1'b1), .d(ACTIVATION == 1 ? rectified : rounded), .q(result));
        end
        for (i = 0; i < SIZE; i = i + 1) begin : g_neuron
          localparam integer NUMBER = count(1, layer, 1) + i + 1;
          reg [W-1:0] value_q;
          always @(posedge clk)
            if (rst && layer == LAYERS) value_q <= {W{1'b0}};
            else if (written == NUMBER[NEURON_W-1:0]) value_q <= result;
          assign values[i*W+:W] = value_q;
        end
      end

      if (layer == LAYERS) begin : g_output
        assign m_data = values;
      end else begin : g_operands
        localparam integer FIRST_CHUNK = count(0, layer, LANES);
        localparam integer SLOTS = count(layer, layer + 1, LANES) * LANES;
        wire [SLOTS*OPERAND_W-1:0] slots;
        for (i = 0; i < SLOTS; i = i + 1) begin : g_slot
          if (i < SIZE) begin : g_used
            crtl_round #(.IN_W(W), .SHIFT(FRAC - OPERAND_FRAC), .OUT_W(OPERAND_W), .ROUNDING(0), .WRAP(1)) align (
                .x(values[i*W+:W]), .y(slots[i*OPERAND_W+:OPERAND_W]));
          end else begin : g_unused
            assign slots[i*OPERAND_W+:OPERAND_W] = {OPERAND_W{1'b0}};
          end
        end
        for (i = 0; i < SLOTS / LANES; i = i + 1) begin : g_chunk
          assign chunks[FIRST_CHUNK+i] = slots[i*LANES*OPERAND_W+:LANES*OPERAND_W];
        end
      end
    end
  endgenerate
endmodule

`default_nettype wire
