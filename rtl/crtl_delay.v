`default_nettype none

// q is d of CYCLES enabled clocks ago. Tie rst low for data that needs no reset.
module crtl_delay #(
    parameter integer W      = 1,
    parameter integer CYCLES = 1
) (
    // verilator lint_off UNUSEDSIGNAL
    input  wire         clk,  // these three are unused when CYCLES is 0
    input  wire         rst,
    input  wire         en,
    // verilator lint_on UNUSEDSIGNAL
    input  wire [W-1:0] d,
    output wire [W-1:0] q
);
  genvar i;
  generate
    for (i = 0; i <= CYCLES; i = i + 1) begin : g_tap
      wire [W-1:0] value;
      if (i == 0) begin : g_first
        assign value = d;
      end else begin : g_next
        reg [W-1:0] value_q;
        always @(posedge clk) begin
          if (en) value_q <= g_tap[i-1].value;
          if (rst) value_q <= {W{1'b0}};
        end
        assign value = value_q;
      end
    end
  endgenerate
  assign q = g_tap[CYCLES].value;
endmodule

`default_nettype wire
