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
        wire [OUT_W-1:0] h;
        // verilator lint_off UNUSEDSIGNAL
        wire [A_W-1:0] a;  // these two end at a node's last merge, and synthesis drops the rest
        wire [W_W-1:0] w;
        // verilator lint_on UNUSEDSIGNAL

        if (level == 0) begin : g_input
          wire [A_W-1:0] factor = s_reverse ? s_a[(N-i)%N*A_W+:A_W] : s_a[i*A_W+:A_W];
          wire [W_W-1:0] weight = s_reverse ? s_w[(N-1-i)*W_W+:W_W] : s_w[i*W_W+:W_W];
          wire [OUT_W-1:0] x;
          crtl_round #(.IN_W(X_W), .SHIFT(X_FRAC - OUT_FRAC), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) round (
              .x(s_reverse ? s_x[(N-1-i)*X_W+:X_W] : s_x[i*X_W+:X_W]), .y(x));
          crtl_delay #(.W(OUT_W)) h_delay (.clk(clk), .rst(1'b0), .en(en), .d(x), .q(h));
          crtl_delay #(.W(A_W)) a_delay (.clk(clk), .rst(1'b0), .en(en), .d(factor), .q(a));
          crtl_delay #(.W(W_W)) w_delay (.clk(clk), .rst(1'b0), .en(en), .d(weight), .q(w));
        end else begin : g_sweep
          localparam integer WEIGH = level <= UP ? WEIGHTED : 0;
          localparam integer STRIDE = level <= UP ? 1 << (level - 1) : 1 << (UP + DOWN - level);
          localparam MERGES = i >= STRIDE && (i + 1) % (2 * STRIDE) == (level <= UP ? 0 : STRIDE);

          if (MERGES) begin : g_merge
            crtl_scan_merge #(
                .A_W(A_W), .A_FRAC(A_FRAC), .H_W(OUT_W), .W_W(W_W), .W_FRAC(W_FRAC), .WEIGHTED(WEIGH),
                .ROUNDING(ROUNDING), .WRAP(WRAP)
            ) merge (
                .clk(clk), .en(en), .a(g_level[level-1].g_node[i].a), .left(g_level[level-1].g_node[i-STRIDE].h),
                .h(g_level[level-1].g_node[i].h), .w(g_level[level-1].g_node[i].w), .y(h));
          end else begin : g_pass
            crtl_delay #(.W(OUT_W), .CYCLES(2 + WEIGH)) h_delay (
                .clk(clk), .rst(1'b0), .en(en), .d(g_level[level-1].g_node[i].h), .q(h));
          end
          if (MERGES && level <= UP) begin : g_decay
            wire [2*A_W-1:0] product;
            wire [A_W-1:0] rounded;
            crtl_sum_products #(.N(1), .A_W(A_W), .B_W(A_W)) multiply (
                .clk(clk), .en(en), .a(g_level[level-1].g_node[i].a), .b(g_level[level-1].g_node[i-STRIDE].a),
                .sum(product));
            crtl_round #(.IN_W(2 * A_W), .SHIFT(A_FRAC), .OUT_W(A_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) round (
                .x(product), .y(rounded));
            crtl_delay #(.W(A_W), .CYCLES(1 + WEIGH)) a_delay (.clk(clk), .rst(1'b0), .en(en), .d(rounded), .q(a));
          end else begin : g_keep
            crtl_delay #(.W(A_W), .CYCLES(2 + WEIGH)) a_delay (
                .clk(clk), .rst(1'b0), .en(en), .d(g_level[level-1].g_node[i].a), .q(a));
          end
          crtl_delay #(.W(W_W), .CYCLES(2 + WEIGH)) w_delay (
              .clk(clk), .rst(1'b0), .en(en), .d(g_level[level-1].g_node[i].w), .q(w));
        end
      end
    end
    for (i = 0; i < N; i = i + 1) begin : g_output
      assign m_data[i*OUT_W+:OUT_W] = reversed ? g_level[UP+DOWN].g_node[N-1-i].h : g_level[UP+DOWN].g_node[i].h;
    end
  endgenerate
endmodule

`default_nettype wire
