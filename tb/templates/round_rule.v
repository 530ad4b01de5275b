// fv_bad rises if any of these crtl_round differs from the definition, written here with comparisons.
module chaosrtl_round_rule #(parameter integer IN_W = 8, SHIFT = 0, OUT_W = 8, ROUNDING = 0, WRAP = 0) (
    input wire signed [IN_W-1:0] x,
    output wire bad
);
  localparam integer UP = SHIFT < 0 ? -SHIFT : 0, DOWN = SHIFT > 0 ? SHIFT : 0, W = IN_W + UP + DOWN + OUT_W + 2;
  localparam signed [W-1:0] ONE = 1, STEP = ONE <<< DOWN, HIGH = (ONE <<< (OUT_W - 1)) - 1, LOW = -HIGH - 1;

  wire signed [W-1:0] exact = x * (ONE <<< UP), below = exact >>> DOWN, twice_over = 2 * (exact - below * STEP);
  wire up = ROUNDING == 1 ? exact < 0 && twice_over != 0
          : ROUNDING == 2 ? twice_over >= STEP
          : ROUNDING == 3 ? twice_over > STEP || (twice_over == STEP && below[0]) : 0;
  wire signed [W-1:0] nearest = up ? below + ONE : below;
  wire signed [W-1:0] fitted = WRAP ? nearest : nearest > HIGH ? HIGH : nearest < LOW ? LOW : nearest;
  wire [OUT_W-1:0] y;

  crtl_round #(.IN_W(IN_W), .SHIFT(SHIFT), .OUT_W(OUT_W), .ROUNDING(ROUNDING), .WRAP(WRAP)) dut (.x(x), .y(y));
  assign bad = y != fitted[OUT_W-1:0];
endmodule

module chaosrtl_rules (input wire fv_clock, input wire [{{ shapes | map("first") | max - 1 }}:0] x, output reg fv_bad = 0);
  wire [{{ 8 * shapes | length - 1 }}:0] bad;
{% for in_w, shift, out_w in shapes %}
{% set at = 8 * loop.index0 %}
{% for mode in range(8) %}
  chaosrtl_round_rule #({{ in_w }}, {{ shift }}, {{ out_w }}, {{ mode // 2 }}, {{ mode % 2 }}) rule{{ at + mode }} (x[{{ in_w - 1 }}:0], bad[{{ at + mode }}]);
{% endfor %}
{% endfor %}
  always @(posedge fv_clock) fv_bad <= |bad;
endmodule
