`default_nettype none

// Turns an oscillator of WORDS state words into a random number generator; not a cryptographic one. It sits beside
// an MLP core that interleaves ORBITS orbits, and gives it x. Each output is the low byte of each of the core's words.
// s_reseed, or reset with a seed of 0, starts every orbit at START with its SEED_BITS low bits changed by the seed.
// After that a 64-bit LFSR flips the lowest bit of each word fed back, since a bare orbit falls into a cycle.
// Combinational.
module crtl_prng_loop #(
    parameter integer       WORDS     = 3,
    parameter integer       W         = 32,
    parameter integer       BYTE_W    = 8,
    parameter integer       ORBITS    = 1,
    parameter integer       SEED_BITS = 21,
    parameter integer       PERTURB   = 1,
    parameter [WORDS*W-1:0] START     = 0
) (
    input wire clk,
    input wire rst,

    input wire        s_valid,
    input wire        s_ready,
    input wire [63:0] s_seed,
    input wire        s_reseed,

    input  wire                    m_valid,
    input  wire                    m_ready,
    output wire [WORDS*BYTE_W-1:0] m_data,

    output wire [WORDS*W-1:0] x,
    input  wire [WORDS*W-1:0] y
);
  localparam integer COUNT_W = $clog2(ORBITS + 1);
  localparam [63:0] TAPS = 64'hD800000000000000, ZERO_SEED = 64'h9E3779B97F4A7C15;

  reg [63:0] lfsr_q;
  reg [COUNT_W-1:0] unstarted_q;

  wire [63:0] lfsr = !s_reseed ? lfsr_q : s_seed == 0 ? ZERO_SEED : s_seed;
  wire [COUNT_W-1:0] unstarted = s_reseed ? ORBITS[COUNT_W-1:0] : unstarted_q;
  wire starting = unstarted != 0;
  wire [WORDS*W-1:0] state;

  crtl_orbits #(.ORBITS(ORBITS), .IN_W(WORDS * W), .OUT_W(WORDS * W)) orbits (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .s_data(START), .s_feedback(!starting),
      .m_valid(m_valid), .m_ready(m_ready), .m_data(y), .x(state));

  genvar i;
  generate
    for (i = 0; i < WORDS; i = i + 1) begin : g_word
      wire [W-1:0] noise = {{(W - SEED_BITS) {1'b0}}, lfsr[i*(64/WORDS)+:SEED_BITS]};
      assign x[i*W+:W] = state[i*W+:W] ^ (starting ? noise : {{(W - 1) {1'b0}}, noise[0] && PERTURB != 0});
      assign m_data[i*BYTE_W+:BYTE_W] = y[i*W+:BYTE_W];
    end
  endgenerate

  always @(posedge clk)
    if (rst) begin
      lfsr_q <= ZERO_SEED;
      unstarted_q <= ORBITS[COUNT_W-1:0];
    end else if (s_valid && s_ready) begin
      lfsr_q <= (lfsr >> 1) ^ (TAPS & {64{lfsr[0]}});
      unstarted_q <= starting ? unstarted - 1'b1 : unstarted;
    end
endmodule

`default_nettype wire
