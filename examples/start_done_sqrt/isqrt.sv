// An integer square root that stops early for small numbers, so its latency varies. DONE idles high.
module isqrt #(
    parameter int W = 16
) (
    input  logic           CLK,
    input  logic           RESET,
    input  logic           CE,
    input  logic           START,
    input  logic [  W-1:0] X,     // must hold until DONE
    output logic           DONE,
    output logic [W/2-1:0] ROOT
);
  logic [W/2-1:0] trial_bit, trial;
  logic start_q;

  assign trial = ROOT | trial_bit;
  assign DONE  = trial_bit == 0;

  always_ff @(posedge CLK)
    if (RESET) begin
      trial_bit <= 0;
      start_q   <= 0;
    end else if (CE) begin
      start_q <= START;
      if (START && !start_q) begin
        trial_bit <= X < 16 ? 2 : 1 << (W / 2 - 1);
        ROOT <= 0;
      end else if (!DONE) begin
        if (W'(trial) * W'(trial) <= X) ROOT <= trial;
        trial_bit <= trial_bit >> 1;
      end
    end
endmodule
