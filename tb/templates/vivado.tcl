# Run with: vivado -mode batch -source vivado.tcl
# Then read the reports with: chaosrtl parse vivado
cd [file dirname [file normalize [info script]]]
file delete -force vivado/utilization.rpt vivado/timing.rpt vivado/power.rpt
file mkdir vivado

{% for file in bundle.sources %}
read_verilog {{ "-sv " if file.endswith(".sv") }}[list {{ file | tcl }}]
{% endfor %}
read_xdc clock.xdc

# Out of context, so that the core's ports need no pins.
synth_design -mode out_of_context -top {{ top }} -part {{ parts.vivado | tcl }} \
    -include_dirs [list {{ (bundle.include_dirs or ["rtl"]) | map("tcl") | join(" ") }}]{% for define in bundle.defines %} -verilog_define {{ define | tcl }}{% endfor %}

opt_design
place_design
phys_opt_design
route_design

report_utilization -file vivado/utilization.rpt
report_timing_summary -file vivado/timing.rpt
report_power -file vivado/power.rpt
