// A 1.1.30 sample as the code for a 16-bit parallel DAC: rounded, saturated, and in offset binary, so that
// -2 is 0x0000, zero is 0x8000 and just under 2 is 0xffff. The code holds until the next sample.
module dac16 (
    input  wire        clk,
    input  wire        rst,
    input  wire        valid,
    input  wire [31:0] sample,
    output reg         write,
    output reg  [15:0] code
);
  wire [15:0] rounded = sample[31:16] == 16'h7fff ? 16'h7fff : sample[31:16] + {15'd0, sample[15]};

  always @(posedge clk) begin
    write <= valid && !rst;
    if (rst) code <= 16'h8000;
    else if (valid) code <= rounded ^ 16'h8000;
  end
endmodule
