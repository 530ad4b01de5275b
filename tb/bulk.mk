# Builds a Verilated model as a library for bulk.py. Verilator's runtime and its precompiled header are made
# once, by the `support` target, and later builds find them in ./runtime.
include Vtop.mk

FLAGS = $(CXXFLAGS) $(filter-out -MMD,$(CPPFLAGS)) -O2 -fPIC -fvisibility=hidden -DVL_TIME_CONTEXT -w
SUPPORT = $(VK_GLOBAL_OBJS) common.h.gch

support: $(addprefix support/,$(SUPPORT))

support/common.h.gch:
	echo '#include "verilated.h"' > support/common.h
	$(CXX) $(FLAGS) -x c++-header support/common.h -o $@

support/%.o: %.cpp
	$(CXX) $(FLAGS) -c $< -o $@

# The C++ library is linked in, since Python may already have loaded an older one.
model.so:
	$(CXX) $(FLAGS) -include runtime/common.h -shared bulk.cpp $(addprefix runtime/,$(VK_GLOBAL_OBJS)) -o $@ \
		-pthread -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -Wl,-z,defs -s \
		$(foreach call,lock trylock unlock,-Wl,--wrap=pthread_mutex_$(call))
