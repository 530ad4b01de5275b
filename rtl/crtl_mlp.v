`default_nettype none

// A multilayer perceptron folded onto LANES multipliers, which take LANES inputs of one neuron each clock.
// A step runs the WORDS words of PROGRAM beside those of WEIGHTS:
//     PROGRAM word: {first, chunk, layer, row, lane}. Multiply that chunk of LANES operands, numbered over all
//                   layers; `first` starts a sum at the bias; a layer other than 0 ends it, and its result becomes
//                   that lane of chunk `row`, or the next output.
//     WEIGHTS word: LANES weights, element 0 lowest. BIASES has a word for each too, and l_data is {bias, weights}.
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
    parameter                     BIASES              = "",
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
  // verilator coverage_off
  // This runs during elaboration, never in simulation.
  function integer chunks_before(input integer layer);
    integer k;
    begin
      chunks_before = 0;
      for (k = 0; k < layer; k = k + 1) chunks_before = chunks_before + ({16'd0, SIZES[16*k+:16]} + LANES - 1) / LANES;
    end
  endfunction
  // verilator coverage_on

  localparam integer INPUT_CHUNKS = chunks_before(1);
  localparam integer CHUNKS = chunks_before(LAYERS);
  localparam integer CHUNK_W = CHUNKS > 1 ? $clog2(CHUNKS) : 1;
  localparam integer INPUT_CHUNK_W = INPUT_CHUNKS > 1 ? $clog2(INPUT_CHUNKS) : 1;
  localparam integer LANE_W = LANES > 1 ? $clog2(LANES) : 1;
  localparam integer LAYER_W = $clog2(LAYERS + 1);
  localparam integer PROGRAM_W = 1 + 2 * CHUNK_W + LAYER_W + LANE_W;
  localparam integer DOT_LATENCY = 1 + ($clog2(LANES) + 1) / 2;
  localparam integer TANH_LATENCY = TANH_DEGREE > 0 ? 3 + 2 * TANH_DEGREE : 0;
  localparam integer WRITE_LATENCY = DOT_LATENCY + 2 + TANH_LATENCY;
  localparam integer LAST_WORD = WORDS - 1;

  reg [INPUTS*DATA_W-1:0] x_q;
  reg [OUTPUTS*DATA_W-1:0] y_q;
  reg [ADDR_W-1:0] word_q;
  reg [INPUT_CHUNK_W-1:0] input_chunk_q;
  reg running_q, from_input_q;
  reg signed [SUM_W-1:0] sum_q;

  wire start, finish, first, first_late;
  wire [CHUNK_W-1:0] chunk, row, write_row;
  wire [LAYER_W-1:0] ends_layer, write_layer;
  wire [LANE_W-1:0] lane, write_lane;
  wire [LANES*WEIGHT_W-1:0] weights;
  wire [ADDR_W-1:0] word_late;
  wire [LANES*OPERAND_W-1:0] operands;
  wire [DATA_W-1:0] last_result;
  wire signed [WEIGHT_W-1:0] bias;
  wire signed [SUM_W-1:0] dot;
  // verilator lint_off UNUSEDSIGNAL
  wire [(INPUTS+OUTPUTS)*DATA_W-1:0] history = {y_q, x_q};  // the oldest words of these two drop out
  wire [(OUTPUTS+1)*DATA_W-1:0] collected = {last_result, y_q};
  wire [DATA_W-1:0] squashed;  // read by tanh layers alone
  // verilator lint_on UNUSEDSIGNAL

  // The program is read a clock ahead, so that word 0 is waiting when a step starts.
  wire last_word = word_q == LAST_WORD[ADDR_W-1:0];
  wire [ADDR_W-1:0] word_d = running_q && !last_word ? word_q + 1'b1 : {ADDR_W{1'b0}};

  crtl_step_control control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .l_ready(l_ready),
      .m_valid(m_valid), .m_ready(m_ready), .start(start), .finish(finish));
  crtl_memory #(.W(PROGRAM_W), .DEPTH(WORDS), .WRITABLE(0), .IMAGE(PROGRAM)) program_rom (
      .clk(clk), .write(1'b0), .write_addr({ADDR_W{1'b0}}), .write_data({PROGRAM_W{1'b0}}),
      .read_addr(word_d), .read_data({first, chunk, ends_layer, row, lane}));
  crtl_memory #(.W(LANES * WEIGHT_W), .DEPTH(WORDS), .WRITABLE(LOADABLE), .IMAGE(WEIGHTS)) weight_ram (
      .clk(clk), .write(l_valid && l_ready), .write_addr(l_addr), .write_data(l_data[LANES*WEIGHT_W-1:0]),
      .read_addr(word_q), .read_data(weights));
  crtl_sum_products #(.N(LANES), .A_W(WEIGHT_W), .B_W(OPERAND_W), .SUM_W(SUM_W)) products (
      .clk(clk), .en(1'b1), .a(weights), .b(operands), .sum(dot));
  crtl_delay #(.W(ADDR_W), .CYCLES(DOT_LATENCY)) bias_delay (
      .clk(clk), .rst(1'b0), .en(1'b1), .d(word_q), .q(word_late));
  crtl_memory #(.W(WEIGHT_W), .DEPTH(WORDS), .WRITABLE(LOADABLE), .IMAGE(BIASES)) bias_ram (
      .clk(clk), .write(l_valid && l_ready), .write_addr(l_addr), .write_data(l_data[LANES*WEIGHT_W+:WEIGHT_W]),
      .read_addr(word_late), .read_data(bias));
  crtl_delay #(.CYCLES(DOT_LATENCY + 1)) first_delay (.clk(clk), .rst(1'b0), .en(1'b1), .d(first), .q(first_late));
  crtl_delay #(.W(CHUNK_W + LANE_W), .CYCLES(WRITE_LATENCY)) place_delay (
      .clk(clk), .rst(1'b0), .en(1'b1), .d({row, lane}), .q({write_row, write_lane}));
  crtl_delay #(.W(1 + LAYER_W), .CYCLES(WRITE_LATENCY)) write_delay (
      .clk(clk), .rst(rst), .en(1'b1), .d({last_word, ends_layer} & {(1 + LAYER_W) {running_q}}),
      .q({finish, write_layer}));

  always @(posedge clk) begin
    running_q <= !rst && (start || (running_q && !last_word));
    word_q <= word_d;
    from_input_q <= {1'b0, chunk} < INPUT_CHUNKS[CHUNK_W:0];
    input_chunk_q <= INPUT_CHUNKS > 1 ? chunk[INPUT_CHUNK_W-1:0] : {INPUT_CHUNK_W{1'b0}};
    // verilator lint_off WIDTHEXPAND
    // Signed operands extend to the width of their sum.
    sum_q <= (first_late ? bias <<< OPERAND_FRAC : sum_q) + dot;
    // verilator lint_on WIDTHEXPAND
    if (start) x_q <= s_feedback ? history[OUTPUTS*DATA_W+:INPUTS*DATA_W] : s_data;
    if (write_layer == LAYERS[LAYER_W-1:0]) y_q <= collected[DATA_W+:OUTPUTS*DATA_W];
    if (rst) y_q <= 0;
    if (rst && INPUTS > OUTPUTS) x_q <= 0;  // only a window is ever fed back from x_q
  end
  assign m_data = y_q;

  genvar layer, i, n;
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

    for (layer = 1; layer <= LAYERS; layer = layer + 1) begin : g_layer
      localparam integer W = {16'd0, WIDTHS[16*layer+:16]};
      localparam integer FRAC = {16'd0, FRACS[16*layer+:16]};
      localparam [15:0] ACTIVATION = ACTIVATIONS[16*(layer-1)+:16];
      wire [W-1:0] result;
      wire [OPERAND_W-1:0] operand;  // the result being written, if it is of this layer or an earlier one

      if (ACTIVATION == 2) begin : g_squash
        assign result = squashed;
      end else begin : g_round
        wire [W-1:0] rounded;
        crtl_round #(
            .IN_W(SUM_W), .SHIFT(WEIGHT_FRAC + OPERAND_FRAC - FRAC), .OUT_W(W), .ROUNDING(ROUNDING), .WRAP(WRAP)
        ) round (.x(sum_q), .y(rounded));
        crtl_delay #(.W(W), .CYCLES(TANH_LATENCY)) keep_time (
            .clk(clk), .rst(1'b0), .en(1'b1), .d(ACTIVATION == 1 && sum_q[SUM_W-1] ? {W{1'b0}} : rounded), .q(result));
      end

      if (layer < LAYERS || layer == 1) begin : g_hidden
        wire [OPERAND_W-1:0] aligned;
        crtl_round #(.IN_W(W), .SHIFT(FRAC - OPERAND_FRAC), .OUT_W(OPERAND_W), .ROUNDING(0), .WRAP(1)) align (
            .x(result), .y(aligned));
        if (layer == 1) begin : g_first
          assign operand = aligned;
        end else begin : g_later
          localparam [LAYER_W-1:0] LAYER = layer;
          assign operand = write_layer == LAYER ? aligned : g_layer[layer-1].operand;
        end
      end else begin : g_last
        assign operand = g_layer[layer-1].operand;
      end
    end

    assign last_result = g_layer[LAYERS].result;

    // Each multiplier has a RAM of the hidden values that it reads. Words past a layer's end stay zero.
    for (i = 0; i < LANES; i = i + 1) begin : g_lane
      localparam [LANE_W-1:0] LANE = i;
      wire [DATA_W-1:0] inputs[0:INPUT_CHUNKS-1];
      wire [OPERAND_W-1:0] x_aligned, hidden;
      wire write = write_layer != 0 && write_layer != LAYERS[LAYER_W-1:0] && write_lane == LANE;

      for (n = 0; n < INPUT_CHUNKS; n = n + 1) begin : g_input
        assign inputs[n] = n * LANES + i < INPUTS ? x_q[((n*LANES+i)%INPUTS)*DATA_W+:DATA_W] : {DATA_W{1'b0}};
      end
      crtl_round #(
          .IN_W(DATA_W), .SHIFT({16'd0, FRACS[15:0]} - OPERAND_FRAC), .OUT_W(OPERAND_W), .ROUNDING(0), .WRAP(1)
      ) align (.x(inputs[input_chunk_q]), .y(x_aligned));
      crtl_memory #(.W(OPERAND_W), .DEPTH(CHUNKS)) values (
          .clk(clk), .write(write), .write_addr(write_row), .write_data(g_layer[LAYERS].operand),
          .read_addr(chunk), .read_data(hidden));
      assign operands[i*OPERAND_W+:OPERAND_W] = from_input_q ? x_aligned : hidden;
    end
  endgenerate
endmodule

`default_nettype wire
