"""A design as synthesis sees it: its netlist, and the counters, memories and constants that are in it."""
