// Glue between a Verilated model and bulk.py, on Verilator's public API. It holds no checking and no protocol.
#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif
#if VM_COVERAGE
#include "verilated_cov.h"
#endif
#include "design.h"  // the model's sources, so that eval() can be inlined, and the PORTS list

struct Instance {
    VerilatedContext context;
    std::unique_ptr<Vtop> top;
#if VM_TRACE
    uint64_t waves_from;
    VerilatedVcdC waves;
#endif
};

// Verilator's runtime takes a lock in every eval, a fifth of a small design's time. Only one thread ever enters
// this library, so the linker sends those calls here.
extern "C" int __wrap_pthread_mutex_lock(void*) { return 0; }
extern "C" int __wrap_pthread_mutex_trylock(void*) { return 0; }
extern "C" int __wrap_pthread_mutex_unlock(void*) { return 0; }

#pragma GCC visibility push(default)
extern "C" {

// Registers power up as zeros if `fill` is 0, as ones if it is 1, and at random if it is 2.
Instance* create(int fill, int seed, const char* wave_file, uint64_t first_wave_cycle, void** ports) {
    Instance* it = new Instance;
    it->context.threads(1);
    it->context.randReset(fill);
    it->context.randSeed(seed);
    it->context.fatalOnError(false);
    it->context.traceEverOn(VM_TRACE);
    it->top.reset(new Vtop{&it->context});
#if VM_TRACE
    it->waves_from = 10000 * first_wave_cycle;
    it->top->trace(&it->waves, 99);
    it->waves.open(wave_file);
#endif
#define PORT(name) *ports++ = &it->top->name;
    PORTS
    return it;
}

// Half a clock. Returns 1 once the design has called $finish, $stop or $error.
int64_t settle(Instance* it) {
    it->top->eval_step();
#if VM_TRACE
    if (it->context.time() >= it->waves_from) it->waves.dump(it->context.time());
#endif
    it->context.timeInc(5000);
    return it->context.gotFinish() || it->context.gotError();
}

void forgive(Instance* it) {
    it->context.gotFinish(false);
    it->context.gotError(false);
}

void destroy(Instance* it, const char* coverage_file) {
    it->top->final();
#if VM_TRACE
    it->waves.close();
#endif
#if VM_COVERAGE
    it->context.coveragep()->write(coverage_file);
#endif
    delete it;
    fflush(stdout);
}
}
#pragma GCC visibility pop
