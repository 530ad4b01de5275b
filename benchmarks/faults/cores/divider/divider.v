// Restoring division, four bits a clock, or at once if a < b. Dividing by zero gives all ones and leaves a over.
module divider (
    input  wire        clk,
    input  wire        rst,
    input  wire        start,
    input  wire [23:0] a,
    input  wire [23:0] b,
    output reg         done,
    output reg  [23:0] quotient,
    output reg  [23:0] remainder
);
  reg busy;
  reg [2:0] step;
  reg [23:0] divisor;
  reg [23:0] digits;
  reg [24:0] partial;
  integer k;

  always @* begin
    digits = quotient;
    partial = remainder;
    for (k = 0; k < 4; k = k + 1) begin
      partial = {partial[23:0], digits[23]};
      digits = {digits[22:0], partial >= divisor};
      if (digits[0]) partial = partial - divisor;
    end
  end

  always @(posedge clk) begin
    done <= 0;
    if (start) begin
      divisor <= b;
      step <= 0;
      if (a < b) begin
        quotient <= 0;
        remainder <= a;
        done <= 1;
      end else begin
        quotient <= a;
        remainder <= 0;
        busy <= 1;
      end
    end else if (busy) begin
      quotient <= digits;
      remainder <= partial[23:0];
      step <= step + 1;
      busy <= step != 5;
      done <= step == 5;
    end
    if (rst) begin
      busy <= 0;
      done <= 0;
    end
  end
endmodule
