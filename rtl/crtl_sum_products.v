`default_nettype none

// The exact sum of N signed products, element 0 lowest: a register after the multipliers, and after each
// level of a four-input adder tree. Latency: 1 + ceil(log4(N)) enabled clocks.
module crtl_sum_products #(
    parameter integer N     = 4,
    parameter integer A_W   = 19,
    parameter integer B_W   = 19,
    parameter integer SUM_W = A_W + B_W + $clog2(N)  // fewer, down to A_W + B_W, gives the sum's low bits
) (
    input  wire                    clk,
    input  wire                    en,
    input  wire        [N*A_W-1:0] a,
    input  wire        [N*B_W-1:0] b,
    output wire signed [SUM_W-1:0] sum
);
  localparam integer LEVELS = ($clog2(N) + 1) / 2;

  // verilator lint_off WIDTH
  // Signed operands extend, or wrap, to the width of their sum.
  genvar level, i, k;
  generate
    for (level = 0; level <= LEVELS; level = level + 1) begin : g_level
      localparam integer W = level == LEVELS ? SUM_W : A_W + B_W + 2 * level;
      for (i = 0; i << 2 * level < N; i = i + 1) begin : g_node
        reg signed [W-1:0] value_q;
        if (level == 0) begin : g_product
          always @(posedge clk) if (en) value_q <= $signed(a[i*A_W+:A_W]) * $signed(b[i*B_W+:B_W]);
        end else begin : g_sum
          for (k = 0; k < 4; k = k + 1) begin : g_term
            wire signed [A_W+B_W+2*level-3:0] value;
            if ((4 * i + k) << 2 * (level - 1) < N) begin : g_used
              assign value = g_level[level-1].g_node[4*i+k].value_q;
            end else begin : g_unused
              assign value = 0;
            end
          end
          always @(posedge clk)
            if (en) value_q <= (g_term[0].value + g_term[1].value) + (g_term[2].value + g_term[3].value);
        end
      end
    end
  endgenerate
  // verilator lint_on WIDTH

  assign sum = g_level[LEVELS].g_node[0].value_q;
endmodule

`default_nettype wire
