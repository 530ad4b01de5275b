// The limit: a Verilator model of a unit with one word in and one out, clocked with stalls and nothing checked.
#include "Vtop.h"

extern "C" void run(const uint64_t* in, uint64_t* out, int64_t rows, const uint8_t* stalls, int64_t period) {
    VerilatedContext context;
    context.threads(1);
    Vtop top{&context};
    top.rst = 1, top.s_valid = 0, top.clk = 0;
    top.eval();
    top.clk = 1;
    top.eval();
    top.rst = 0;
    for (int64_t sent = 0, got = 0, phase = 0; got < rows; phase = phase + 1 == period ? 0 : phase + 1) {
        top.s_valid |= sent < rows && !(stalls[phase] & 1);
        top.s_data = in[sent];
        top.m_ready = !(stalls[phase] & 2);
        top.clk = 0;
        top.eval();
        const bool taken = top.s_valid && top.s_ready;
        out[got] = top.m_data;
        got += top.m_valid && top.m_ready;
        top.clk = 1;
        top.eval();
        sent += taken;
        top.s_valid &= !taken;
    }
}
