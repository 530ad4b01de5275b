// The CRC-32 of each frame of bytes, as Ethernet and zlib compute it.
module crc (
    input  wire        clk,
    input  wire        rst,
    input  wire        s_valid,
    input  wire        s_last,
    input  wire [ 7:0] x,
    output reg         m_valid,
    output wire [31:0] y
);
  localparam [31:0] POLYNOMIAL = 32'hEDB88320;

  reg in_frame;
  reg [31:0] residue;
  reg [31:0] updated;
  integer k;

  always @* begin
    if (in_frame) updated = residue;
    else updated = 32'hFFFFFFFF;
    for (k = 0; k < 8; k = k + 1) updated = (updated >> 1) ^ (updated[0] ^ x[k] ? POLYNOMIAL : 32'd0);
  end

  assign y = ~residue;

  always @(posedge clk) begin
    m_valid <= s_valid && s_last;
    if (s_valid) begin
      residue <= updated;
      in_frame <= !s_last;
    end
    if (rst) begin
      m_valid <= 0;
      in_frame <= 0;
    end
  end
endmodule
