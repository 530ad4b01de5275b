// The ports of the cell that m9k.txt maps to, so that Yosys knows their directions. It is counted, never built.
(* blackbox *)
module chaosrtl_m9k #(parameter INIT = 0, PORT_R_WIDTH = 36, PORT_W_WIDTH = 36, PORT_W_WR_EN_WIDTH = 4) (
    input PORT_R_CLK, PORT_R_CLK_EN, PORT_W_CLK, PORT_W_CLK_EN,
    input [12:0] PORT_R_ADDR, PORT_W_ADDR,
    input [PORT_W_WIDTH-1:0] PORT_W_WR_DATA,
    input [PORT_W_WR_EN_WIDTH-1:0] PORT_W_WR_EN,
    output [PORT_R_WIDTH-1:0] PORT_R_RD_DATA
);
endmodule
