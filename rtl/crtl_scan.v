`default_nettype none

// h[t] = a[t] * h[t-1] + x[t] for a whole sequence of N, element 0 lowest, on a pipelined Brent-Kung tree.
// With WEIGHTED, each merge of the up-sweep is multiplied by the w of its right node; else tie s_w low.
// s_reverse gives g[t] = a[t+1] * g[t+1] + x[t], which is the scan's gradient.
// Latency: 1 + (2 + WEIGHTED) * floor(log2(N)) + 2 * floor(log2(2 * N / 3)), or 1 if N is 1. One sequence a clock.
module crtl_scan #(
    parameter integer N        = 16,
    parameter integer A_W      = 19,
    parameter integer A_FRAC   = 16,
    parameter integer X_W      = 19,
    parameter integer X_FRAC   = 16,
    parameter integer W_W      = 19,
    parameter integer W_FRAC   = 16,
    parameter integer OUT_W    = 22,
    parameter integer OUT_FRAC = 16,
    parameter integer WEIGHTED = 0,
    parameter integer ROUNDING = 2,
    parameter integer WRAP     = 0
) (
    input wire clk,
    input wire rst,

    input  wire             s_valid,
    output wire             s_ready,
    input  wire [N*A_W-1:0] s_a,
    input  wire [N*X_W-1:0] s_x,
    input  wire [N*W_W-1:0] s_w,
    input  wire             s_reverse,

    output wire               m_valid,
    input  wire               m_ready,
    output wire [N*OUT_W-1:0] m_data
);
  localparam integer UP = $clog2(N + 1) - 1;
  localparam integer DOWN = $clog2(N / 3 + 1);
  localparam integer LATENCY = 1 + (2 + WEIGHTED) * UP + 2 * DOWN;

  wire en = s_ready;
  wire reversed;

  crtl_pipeline_control #(.LATENCY(LATENCY)) control (
      .clk(clk), .rst(rst), .s_valid(s_valid), .s_ready(s_ready), .m_valid(m_valid), .m_ready(m_ready));
  crtl_delay #(.CYCLES(LATENCY)) reverse_delay (.clk(clk), .rst(1'b0), .en(en), .d(s_reverse), .q(reversed));

  // Level 0 takes the inputs in, levels 1 to UP are the up-sweep, and the rest the down-sweep.
  genvar level, i;
  generate
    for (level = 0; level <= UP + DOWN; level = level + 1) begin : g_level
      for (i = 0; i < N; i = i + 1) begin : g_node
        localparam integer WEIGH = level <= UP ? WEIGHTED : 0;
        localparam integer STRIDE = level == 0 ? 1 : level <= UP ? 1 << (level - 1) : 1 << (UP + DOWN - level);
        localparam MERGES = level > 0 && i >= STRIDE && (i + 1) % (2 * STRIDE) == (level <= UP ? 0 : STRIDE);

        // What enters a node waits here for as long as a merge takes. Synthesis drops what nothing reads.
        // verilator lint_off UNUSEDSIGNAL
        wire [OUT_W-1:0] h_in, h;
        wire [A_W-1:0] a_in, a;
        wire [W_W-1:0] w_in;
        reg [OUT_W-1:0] h1_q, h2_q, h3_q;
        reg [A_W-1:0] a1_q, a2_q, a3_q;
        reg [W_W-1:0] w1_q, w2_q, w3_q;
        wire [OUT_W-1:0] h_late = level == 0 ? h1_q : WEIGH != 0 ? h3_q : h2_q;
        wire [A_W-1:0] a_late = level == 0 ? a1_q : WEIGH != 0 ? a3_q : a2_q;
        wire [W_W-1:0] w = level == 0 ? w1_q : WEIGH != 0 ? w3_q : w2_q;
        // verilator lint_on UNUSEDSIGNAL

        always @(posedge clk)
          if (en) begin
            h1_q <= h_in;
            h2_q <= h1_q;
            h3_q <= h2_q;
            a1_q <= a_in;
            a2_q <= a1_q;
            a3_q <= a2_q;
            w1_q <= w_in;
            w2_q <= w1_q;
            w3_q <= w2_q;
          end

        if (level == 0) begin : g_input
          assign a_in = s_reverse ? s_a[(N-i)%N*A_W+:A_W] : s_a[i*A_W+:A_W];
          assign w_in = s_reverse ? s_w[(N-1-i)*W_W+:W_W] : s_w[i*W_W+:W_W];
          crtl_round #(.IN_W(X_W), .SHIFT(X_FRAC - OUT_FRAC), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) round (
              .x(s_reverse ? s_x[(N-1-i)*X_W+:X_W] : s_x[i*X_W+:X_W]), .y(h_in));
        end else begin : g_chained
          assign h_in = g_level[level-1].g_node[i].h;
          assign a_in = g_level[level-1].g_node[i].a;
          assign w_in = g_level[level-1].g_node[i].w;
        end

        if (MERGES) begin : g_merge
          crtl_scan_merge #(
              .A_W(A_W), .A_FRAC(A_FRAC), .H_W(OUT_W), .W_W(W_W), .W_FRAC(W_FRAC), .WEIGHTED(WEIGH),
              .ROUNDING(ROUNDING), .WRAP(WRAP)
          ) merge (
              .clk(clk), .en(en), .a(a_in), .h(h_in), .w(w_in), .left_a(g_level[level-1].g_node[i-STRIDE].a),
              .left_h(g_level[level-1].g_node[i-STRIDE].h), .decay(a), .y(h));
        end else begin : g_pass
          assign h = h_late;
          assign a = a_late;
        end
      end
    end
    for (i = 0; i < N; i = i + 1) begin : g_output
      assign m_data[i*OUT_W+:OUT_W] = reversed ? g_level[UP+DOWN].g_node[N-1-i].h : g_level[UP+DOWN].g_node[i].h;
    end
  endgenerate
endmodule

`default_nettype wire
